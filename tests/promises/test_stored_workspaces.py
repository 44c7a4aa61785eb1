"""A workspace of each released format opens whole, and goes on without buying anything twice."""

import json
import time
import zipfile
from pathlib import Path

import pytest

from lakatos import Workspace
from tests.stored.halted import BATCH
from tests.stored.write import HERE, digest, seen_in


@pytest.mark.parametrize("name", ["first", "second", "third"])
def test_a_stored_workspace_opens_and_resumes(name, simulator, no_programs):
    with zipfile.ZipFile(HERE / f"{name}.zip") as stored:
        stored.extractall()
    workspace, expected = Workspace("research"), json.loads(Path("expected.json").read_text())
    assert seen_in(workspace) == expected["seen"]

    for run in expected["unfinished"]:
        before, asked = workspace.report(run), len(simulator.calls)
        paid = {prompt for prompt, reply in expected["seen"]["runs"][run]["calls"] if reply}
        after = workspace.resume(run)
        assert (before.state, after.state) == ("parked", "completed")
        assert "promoted" in [each.label for each in after.claims]
        bought = [digest(workspace.call(run, each.number).prompt) for each in after.call_log[len(before.call_log) :]]
        assert paid
        assert paid.isdisjoint(bought)
        assert len(bought) == len(simulator.calls) - asked

    asked = len(simulator.calls)
    assert workspace.campaign(name="open").state == "completed"
    assert simulator.calls[asked].role == "screener"
    assert len(workspace.review_queue(everything=True)) == 2


def test_stored_work_of_every_kind_goes_on(simulator, no_programs):
    with zipfile.ZipFile(HERE / "halted.zip") as stored:
        stored.extractall()
    workspace, expected = Workspace("research"), json.loads(Path("expected.json").read_text())
    for name in ("capped", "short"):  # one has used up a run's own budget, and the other the study's
        found = workspace.comparison(name)
        assert [found.state, found.strategies[0].problems[0].strategy.reason] == expected["studies"][name]
    record = Path("out/.first-proof.json")
    record.write_text(json.dumps(json.loads(record.read_text()) | {"started_at": time.time()}))

    assert workspace.compare(name="short", budget=500).state == "completed"
    assert workspace.campaign(name="killed").items == {"done": 2}
    assert workspace.first_proof("input.json", "out", **BATCH)["completed_count"] == 1

    for run, paid in expected["paid"].items():
        made = [digest(workspace.call(run, each.number).prompt) for each in workspace.report(run).call_log]
        assert [made.count(prompt) for prompt in paid] == [1] * len(paid)
