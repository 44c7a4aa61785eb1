"""How halted.zip was made, by the code of format 2: comparisons, a batch and a campaign that are not finished."""

import json
import os
import subprocess
import sys
from pathlib import Path

from bench import harness
from bench.provider import Act, Simulator, replies
from lakatos import Workspace
from tests.stored.write import digest
from tests.support import MODEL

BATCH = {"model": MODEL, "rounds": 1, "verify": False, "retries": 0, "inputs": {"exposition": False}}


def fill(simulator):
    workspace, usual = Workspace("research"), {"model": MODEL, "verify": False, "max_tokens": 4000, "provers": 1}
    Path("one.json").write_text(json.dumps(["Is every tree a path?"]))
    capped = workspace.compare("one.json", name="capped", rounds=20, problem_budget=0.3, budget=50, **usual)
    short = workspace.compare("one.json", name="short", rounds=2, problem_budget=50, budget=0.2, **usual)
    studies = {each.name: [each.state, each.strategies[0].problems[0].strategy.reason] for each in (capped, short)}

    Path("input.json").write_text(json.dumps({"problems": [{"id": "a", "latex": "Is every prime odd?"}]}))
    simulator.script = lambda call: Act(fault="no_credit") if call.role == "reviewer" else None
    batch = workspace.first_proof("input.json", "out", **BATCH)

    Path("two.json").write_text(json.dumps(["Is every knot tame?", "Has every matroid a dual?"]))
    flags = ["--name", "killed", "--rounds", "1", "--parallel", "1", "--sample", "0", "--budget", "500", "--yes"]
    command = ["campaign", "two.json", "--model", MODEL, "--no-verify", "--no-literature", *flags]
    process = subprocess.Popen([sys.executable, "-m", "lakatos", *command])
    simulator.script = lambda call: (process.kill(), Act("drop"))[1] if call.role == "verifier" else None
    process.wait()

    paid = {}
    for run in ("short-001s1", batch["per_problem"][0]["run"], workspace.campaign_items("killed")[0]["run"]):
        answered = [each.number for each in workspace.report(run).call_log if each.status == "answered"]
        paid[run] = [digest(workspace.call(run, number).prompt) for number in answered]
    return {"studies": studies, "paid": paid}


if __name__ == "__main__":
    replies.SIZE = 1100
    with Simulator() as running:
        os.environ.update({k: v for k, v in harness.variables_for(running.url).items() if k.startswith("OPENAI")})
        Path("expected.json").write_text(json.dumps(fill(running)))
