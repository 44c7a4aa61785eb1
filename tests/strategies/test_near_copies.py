"""A finding follows a proof through small edits, and two answers to one problem have to agree."""

import pytest

from bench.provider.replies import audit, claim, judgement, ruling
from tests.support import in_turn
from tests.tree_proof import GAP, PROOF, STATEMENT, WHOLE

ASKED = "Let T be a finite tree, with at least one edge. Prove that T has two leaves."


@pytest.mark.parametrize(
    ("asked", "proof"),
    [
        (ASKED.replace(",", ""), PROOF.replace(",", "", 1)),
        ("Show: trees with an edge have at least 2 leaves.", PROOF.replace("Suppose", "Assume")),
        ("Show: trees with an edge have at least 2 leaves.", f"Here is my solution.\n{PROOF.upper()}"),
    ],
    ids=["commas", "a word", "a preface"],
)
def test_a_finding_follows_a_near_copy_under_another_problem(either_database, check, simulator, problem, asked, proof):
    problem.write_text(ASKED)
    simulator.script = in_turn(splitter=[WHOLE], auditor=[audit(GAP)])
    assert check(PROOF).outcome == "flawed"
    problem.write_text(asked)
    reworded = claim("Result", "Each tree that has an edge has two leaves or more.", lines="1-5")
    simulator.script = in_turn(splitter=[reworded], auditor=[audit()] * 9)  # none of them closes it
    again = check(proof)
    assert (again.label, GAP[1] in [each.text for each in again.findings]) == ("candidate", True)


def test_another_proof_of_another_problem_inherits_nothing(check, simulator, problem):
    simulator.script = in_turn(splitter=[WHOLE], auditor=[audit(GAP)])
    check(PROOF)
    problem.write_text("Show that a forest with an edge has two leaves.")
    simulator.script = in_turn(splitter=[claim("Result", STATEMENT.replace("tree", "forest"), lines="1")])
    report = check("The degrees in a component sum to 2n - 2, and none is 0, so two of them are 1.")
    assert (report.outcome, "earlier_finding" in simulator.of_role("auditor")[-1].prompt) == ("proved", False)


def test_a_comma_may_change_the_problem_so_it_is_judged_again(check, simulator, problem, workspace):
    problem.write_text("Let $a, b > 0$. Prove that $a + b > 0$.")
    assert check("Add.").outcome == "proved"
    problem.write_text("Let $a b > 0$. Prove that $a + b > 0$.")
    simulator.script = in_turn(judge=[judgement("partial", text="It assumes more.")])
    report = check("Add.")
    assert (report.outcome, sorted(report.by_role)) == ("partial_progress", ["judge", "reader"])
    assert workspace.open_bundle(workspace.export(report.run, "sent.zip").files["bundle"]).outcome == report.outcome

    problem.write_text("Let $a b > 0$. Prove, that $a + b > 0$.")
    simulator.script = in_turn(judge=[judgement()] * 9)
    assert check("Add.").outcome == "claimed_proof"
    assert "It assumes more." in simulator.of_role("judge")[-1].prompt


@pytest.fixture
def answer(check, simulator, problem):
    problem.write_text("Find the maximum of f.")

    def run(statement, proof, **script):
        simulator.script = in_turn(splitter=[claim("Answer", statement, lines="1")], **script)
        return check(proof)

    return run


@pytest.mark.parametrize("asked", ["Find the maximum of f.", "Find the maximum of f"])
def test_two_full_answers_that_cannot_both_hold_are_suspended(answer, workspace, simulator, problem, asked):
    first = answer("The maximum is 17.", "Differentiate, and compare the critical points.")
    problem.write_text(asked)
    second = answer("The maximum is 23.", "Complete the square.", arbiter=[ruling("conflict")])
    assert [workspace.report(each.run).outcome for each in (first, second)] == ["contradictory"] * 2
    assert all(each in simulator.of_role("arbiter")[0].prompt for each in ("is 17", "is 23"))

    workspace.retract(first.run, first.claim, "It misses an end point.", "Ada")
    assert workspace.report(second.run).outcome == "proved"


@pytest.mark.parametrize(("said", "outcome"), [(ruling("compatible"), "proved"), ("Who knows?", "claimed_proof")])
def test_two_full_answers_stand_only_once_they_are_found_to_agree(answer, workspace, said, outcome):
    first = answer("The maximum is 17.", "Differentiate, and compare the critical points.")
    second = answer("The maximum is 34/2.", "Complete the square.", arbiter=[said] * 9)
    assert [workspace.report(each.run).outcome for each in (first, second)] == [outcome] * 2
