"""What format 1 stored gets today's outcomes, and goes on with the calls that it has paid for."""

import json
import zipfile
from pathlib import Path

import pytest

from bench.provider.replies import audit, ruling
from lakatos import Workspace
from tests.quotations import publish, quotes
from tests.stored.write import HERE
from tests.support import MODEL, in_turn
from tests.tree_proof import roles


@pytest.fixture
def runs():
    with zipfile.ZipFile(HERE / "lax.zip") as stored:
        stored.extractall()
    was = json.loads(Path("expected.json").read_text())
    assert [name for name, (_, outcome) in was.items() if outcome != "proved"] == ["waiting"]
    return {name: run for name, (run, _) in was.items()}


def test_each_run_gets_todays_outcome(runs, workspace):
    assert {name: workspace.report(run).outcome for name, run in runs.items()} == {
        "sound": "proved",
        "quoted": "conditional",
        "unlisted": "conditional",
        "collated": "proved",
        "withdrawn": "flawed",
        "forgotten": "flawed",
        "substituted": "claimed_proof",
        "17": "claimed_proof",
        "23": "claimed_proof",
        "forged": "flawed",
        "waiting": "claimed_proof",
    }


def test_the_pages_in_the_folders_follow(runs, workspace):
    assert "conditional on" in Path(workspace.report(runs["quoted"]).folder, "PROVED.md").read_text()
    assert "## C-" not in Path(workspace.report(runs["withdrawn"]).folder, "PROVED.md").read_text()


@pytest.mark.parametrize(
    ("name", "bought", "outcome"),
    [
        ("sound", [], "proved"),
        ("quoted", ["collator"], "proved"),
        ("unlisted", ["collator"], "proved"),
        ("substituted", ["auditor"], "proved"),
        ("23", ["arbiter", "auditor"], "contradictory"),
    ],
)
def test_resume_buys_only_what_is_missing(runs, workspace, simulator, services, name, bought, outcome):
    publish(services)
    simulator.script = in_turn(arbiter=[ruling("conflict")])
    assert (workspace.resume(runs[name]).outcome, roles(simulator)) == (outcome, bought)


def test_the_reply_to_a_prompt_that_was_waiting_is_taken(runs, workspace, simulator):
    [waiting] = workspace.report(runs["waiting"]).relay
    end = Path(waiting.prompt_file).read_text().rpartition("this line: ")[2]
    Path(waiting.reply_file).write_text(f"{audit()}\n{end}")
    assert (workspace.resume(runs["waiting"]).outcome, roles(simulator)) == ("proved", ["reconstructor", "comparer"])


def test_an_unchanged_copy_of_that_ladder_needs_no_approval_and_compares_quotations(
    runs, workspace, simulator, services, problem
):
    publish(services)
    simulator.script = quotes("A path has n - 1 edges.")
    Path("given.md").write_text("Count the edges of a longest path.")
    report = workspace.solve(problem, proofs="given.md", model=MODEL, strategy="copy/workflow.yaml")
    assert (report.outcome, report.awaits_approval, "collator" in roles(simulator)) == ("proved", False, True)


def test_a_bundle_of_format_1_opens_and_is_checked_by_todays_rules(runs, simulator):
    theirs = Workspace("theirs")
    opened = theirs.open_bundle("sent.zip")
    assert (opened.outcome, theirs.recheck(opened.run, model=MODEL).outcome) == ("claimed_proof", "conditional")


def test_the_same_command_finds_its_calibration_and_buys_nothing(workspace, simulator):
    with zipfile.ZipFile(HERE / "first.zip") as stored:
        stored.extractall()
    graded = [{"problem": f"Is {number} odd?", "proof": "It is.", "grade": number % 2} for number in (3, 4)]
    Path("graded.json").write_text(json.dumps(graded))
    assert (workspace.calibrate("graded.json", name="graded", model=MODEL).state, simulator.calls) == ("completed", [])
