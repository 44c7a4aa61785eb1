"""`python -m tests.stored.write NAME` adds a workspace of today's format. One that is here is never written again."""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from bench import harness
from bench.provider import Act, Simulator, replies
from lakatos import Workspace
from tests.support import MODEL, PROBLEM

HERE = Path(__file__).parent


def digest(value):
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def seen_in(workspace):
    """What a user could read of it. Add nothing here that an older zip lacks."""
    runs = {}
    for report in workspace.runs():
        calls = [workspace.call(report.run, each.number) for each in report.call_log]
        runs[report.run] = {
            "ending": [report.state, report.outcome, report.label, round(report.cost_usd, 6)],
            "calibration": report.calibration.false_accept_rate,
            "claims": {each.claim: each.label for each in report.claims},
            "calls": [[digest(each.prompt), each.reply and digest(each.reply)] for each in calls],
            "documents": [workspace.document(report.run, name) for name in ("output.md", "proofs.md")],
        }
    results = [[each.number, each.label, each.rulings] for each in workspace.review_queue(everything=True)]
    return {"runs": runs, "results": results, "false_accepts": workspace.calibration("graded").false_accepts}


def fill(simulator):
    """Finished work of each kind, and each strategy stopped half way. Returns the runs that can go on."""
    workspace, usual = Workspace("research"), {"model": MODEL, "retries": 0}
    solved = workspace.solve(text=PROBLEM, rounds=1, provers=1, **usual)
    workspace.open_bundle(workspace.export(solved.run, "sent.zip").files["bundle"])
    workspace.endorse(solved.run, solved.claim, by="A reader")
    graded = [{"problem": f"Is {number} odd?", "proof": "It is.", "grade": number % 2} for number in (3, 4)]
    Path("graded.json").write_text(json.dumps(graded))
    workspace.calibrate("graded.json", name="graded", **usual)
    listed = {"rounds": 1, "verify": False, "literature": False, "sample": 0, "name": "open", "parallel": 1}
    Path("open.json").write_text(json.dumps([{"problem": "Is every knot tame?"}]))
    workspace.campaign("open.json", **listed, **usual)
    workspace.rule(1, by="A reader", fidelity="partial")

    halted = {"rounds": "summarizer", "routes": "reconstructor", "council": "referee", "direct": "auditor"}
    unfinished = []
    for strategy, role in halted.items():
        simulator.script = lambda call, role=role: Act(fault="no_credit") if call.role == role else None
        sizes = {"rounds": 1, "provers": 1} if strategy in ("rounds", "routes") else {}
        unfinished.append(workspace.solve(text=f"Do all {strategy} end?", strategy=strategy, **sizes, **usual).run)
    simulator.script = lambda call: Act(fault="no_credit") if call.role == "screener" else None
    Path("more.json").write_text(json.dumps([{"problem": "Has every matroid a dual?"}]))
    workspace.campaign("more.json", **listed, **usual)
    return {"unfinished": unfinished, "seen": seen_in(workspace)}


def main(name):
    """Another process fills it, so that the database is closed when it is packed."""
    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(HERE / f"{name}.zip", "x", zipfile.ZIP_LZMA) as kept:
        variables = {"PYTHONPATH": os.pathsep.join(sys.path), "PATH": "", "LAKATOS_DENO": "none"}  # a PDF is large
        subprocess.run([sys.executable, __file__], cwd=scratch, env=variables, check=True)
        for file in sorted([*Path(scratch, "research").rglob("*"), Path(scratch, "expected.json")]):
            kept.write(file, file.relative_to(scratch))


if __name__ == "__main__":
    if sys.argv[1:]:
        main(*sys.argv[1:])
    else:
        replies.SIZE = 1100
        with Simulator() as running:
            variables = harness.variables_for(running.url)  # a second family's key would bring in a referee
            os.environ.update({name: value for name, value in variables.items() if name.startswith("OPENAI")})
            Path("expected.json").write_text(json.dumps(fill(running)))
