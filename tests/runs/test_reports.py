"""A run's report follows from what its workflow does, and never from what the workflow is called."""

import re
import zipfile
from pathlib import Path

import pytest

from lakatos import Workspace, strategies
from lakatos.store import claim_records
from tests.support import MODEL, ROOT
from tests.tree_proof import PROOF

NAMES = ["grade", "plant", "ask", "formalise", "verify", "recheck", "doctor", "extract", "routes", "council"]


def renamed(file, name):
    Path(file).write_text(re.sub(r"(?m)^name: .*", f"name: {name}", Path(file).read_text()))
    return str(Path(file).absolute())


@pytest.fixture
def old_copy():
    """As the first release made it."""
    with zipfile.ZipFile(ROOT / "tests/stored/copies.zip") as stored:
        stored.extractall("old")
    return lambda file, name: renamed(f"old/my-{file}", name)


@pytest.fixture
def travelled(workspace, tmp_path):
    def send(report):
        file = workspace.export(report.run, tmp_path / f"{report.run}.zip").files["bundle"]
        return Workspace(tmp_path / "referee").open_bundle(file)

    return send


@pytest.mark.parametrize("name", NAMES)
def test_no_name_changes_what_a_search_shows(name, workspace, solve, cli, travelled):
    report = solve(strategy=str(workspace.copy_workflow("direct", name)), verify=True)
    assert (report.strategy, report.kind, report.outcome, report.label) == (name, "search", "proved", "promoted")
    assert re.search(rf"completed +proved +promoted +{name} ", cli("show").out)
    shown = cli("show", report.run).out
    assert all(text in shown for text in (report.verdict, "(rounds: 1;", "(status.md, output.md, proofs.md, notes.md)"))
    assert not Path(report.folder, "REGISTRY.md").exists()
    opened = travelled(report)
    assert (opened.strategy, opened.imported.outcome, opened.imported.label) == (name, "proved", "promoted")


def test_a_name_does_not_pass_for_an_outcome_in_the_list(workspace, simulator, cli):
    Path("own.yaml").write_text("name: proved\nnodes: {it: {gate: true}}")
    workspace.run("own.yaml", model=MODEL)
    assert re.search("completed +outputs +- +proved ", cli("show").out)


@pytest.mark.parametrize("is_old", [False, True])
def test_a_copy_of_routes_has_its_routes_and_pages(is_old, old_copy, workspace, solve, cli, travelled):
    file = old_copy("routes/workflow.yaml", "my-routes") if is_old else workspace.copy_workflow("routes", "my-routes")
    report = solve(strategy=str(file), provers=1, verify=True)
    for each, status in [(report, "closed"), (travelled(report), "open")]:  # a sender's checks close nothing
        assert (each.strategy, each.routes[0].status) == ("my-routes", status)
        assert f"## R1 (proof): {status}" in Path(each.folder, "REGISTRY.md").read_text()
    assert all(text in cli("show", report.run).out for text in ("routes: 2;", "(PROVED.md, REGISTRY.md, FAILED.md)"))


def test_a_copy_of_extract_lists_its_tasks(old_copy, workspace, simulator, services, cli):
    file = old_copy("extract/workflow.yaml", "mine")
    report = workspace.extract(ROOT / "examples/union-closed.tex", strategy=file, model=MODEL)
    assert (report.strategy, "Tasks: 1. Excluded candidates" in cli("show", report.run).out) == ("mine", True)


def test_an_unchanged_copy_of_the_ladder_is_a_check_that_needs_no_approval(workspace, solve):
    Path("proof.md").write_text(PROOF)
    report = solve(strategy=str(workspace.copy_workflow("verify", "my-verify")), proofs="proof.md", verify=True)
    assert (report.strategy, report.kind, report.label) == ("my-verify", "check", "promoted")
    assert (report.awaits_approval, report.files) == (False, ["status.md", "PROVED.md"])


def test_a_side_job_takes_no_label_from_its_problem_here_or_in_a_bundle(check, workspace, solve, old_copy, travelled):
    checked = check(PROOF)
    with workspace.database.read() as conn:
        claim = claim_records.load(conn, checked.run).find(checked.claim)
    asked = workspace.ask(checked.run, checked.claim, "Why?")
    copied = solve(strategy=old_copy("verify/ask.yaml", "why"), inputs={"claim": claim, "question": "Why?"})
    graded = solve(strategy=strategies.GRADE, inputs={"proof": PROOF})
    for report, outcome in [(asked, "answer"), (copied, "answer"), (graded, "outputs")]:
        assert [(each.outcome, each.label) for each in (report, travelled(report))] == [(outcome, None)] * 2


def test_a_search_that_borrows_the_graders_reply_keeps_its_label(workspace, solve):
    file = workspace.copy_workflow("direct", "mine")
    grader = "{model: prover, prompt: '@measure/prompts/grader.md', reply: 'lakatos.strategies.measure.replies:Grade'"
    node = f"  graded: {grader}, with: {{problem: problem, proof: problem}}}}\n"
    file.write_text(file.read_text().replace("\nnodes:\n", f"\nnodes:\n{node}"))
    report = solve(strategy=str(file), verify=True)
    assert (report.state, report.outcome, report.label) == ("completed", "proved", "promoted")


def test_the_doctors_calls_are_known_as_such(workspace, simulator, cli):
    cli("doctor", "--live", "--model", MODEL)
    assert [(each.kind, each.outcome) for each in workspace.runs()] == [("checkup", "outputs")]
