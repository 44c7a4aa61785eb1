"""What a person can do about a claim."""

from pathlib import Path

import pytest

from bench.provider import Act
from bench.provider.replies import audit, block, judgement
from lakatos import LakatosError
from tests.support import MODEL, faulting, in_turn
from tests.tree_proof import CLAUDE, GAP, LEMMA, PROOF, SPLIT, STATEMENT, WHOLE, labels, roles


def test_a_published_theorem_is_listed_beside_every_label_above_it(check, simulator, cli):
    quoted = block("external", "Every tree is bipartite.", source="Kőnig 1936")
    simulator.script = in_turn(splitter=[LEMMA.replace("</claim>", f"{quoted}</claim>") + SPLIT.removeprefix(LEMMA)])
    report = check(PROOF)
    (external,) = report.claims[-1].externals

    assert f"Kőnig 1936 ({external.id}, NOT CONFIRMED" in report.in_words
    assert (report.check_first[0].level, report.check_first[0].quote) == ("high", "Every tree is bipartite.")
    assert Path(report.folder, "PROVED.md").read_text().count("conditional on Kőnig 1936") == 2
    assert "Solved, as far as" in cli("endorse", report.run, external.id, "--by", "Ada").out
    assert "conditional" not in Path(report.folder, "PROVED.md").read_text()
    assert "source checked by Ada" in Path(report.folder, "status.md").read_text()


def test_a_person_can_stand_in_for_the_models_and_the_label_says_who(check, simulator, cli):
    simulator.script = faulting(GAP, times=1, then=in_turn(splitter=[SPLIT]))
    run = check(PROOF, author=["person:Carl"]).run
    assert "--overrule" in cli("endorse", run, "Lemma 1").err
    assert "candidate -> promoted" in cli("endorse", run, "Lemma 1", "--by", "Ada", "--overrule").out
    assert (
        f"checked by Ada in place of the models; findings by {MODEL} were overruled"
        in cli("show", run, "--claim", "Lemma 1").out
    )

    assert cli("resume", run, "--json").json["outcome"] == "proved"
    assert cli("endorse", run, "Theorem", "--by", "Ada", "--json").json["label"] == "promoted"
    assert cli("endorse", run, "Lemma 1", "--by", "Emmy", "--json").json["label"] == "independently audited"


def test_an_objection_holds_everything_above_it_until_it_is_withdrawn(check, simulator, cli):
    simulator.script = in_turn(splitter=[SPLIT])
    first, report = check(PROOF), check(PROOF)
    assert cli("object", report.run, "Lemma 1", "Why?", "--quote", "not there").code == 2
    objected = cli("object", report.run, "Lemma 1", "Why?", "--quote", "close a cycle", "--by", "Ada", "--json").json

    assert [each["after"] for each in objected["changes"]] == ["verifier-backed"] * 2
    assert objected["outcome"] == "claimed_proof"
    assert all(STATEMENT not in Path(each.folder, "PROVED.md").read_text() for each in (first, report))
    assert cli("object", report.run, "Lemma 1", "--withdraw", "--by", "Emmy").code == 2
    assert cli("object", report.run, "Lemma 1", "--withdraw", "--by", "ada", "--json").json["outcome"] == "proved"


def test_a_retraction_is_for_good_and_an_edited_view_is_kept(check, simulator, cli):
    simulator.script = in_turn(splitter=[SPLIT])
    report = check(PROOF)
    proved = Path(report.folder, "PROVED.md")
    proved.write_text(f"My comment.\n{proved.read_text()}")
    after = cli("retract", report.run, report.claims[0].claim[:6], "It is false.", "--json").json

    assert ([each["label"] for each in after["claims"]], after["outcome"]) == (["retracted", "candidate"], "flawed")
    assert [file.name for file in proved.parent.glob("*.edited-*")] == ["PROVED.edited-1.md"]
    assert "Not solved" in Path(report.folder, "status.md").read_text()
    assert cli("endorse", report.run, "Lemma 1", "--overrule").code == 2


def test_a_question_is_one_recorded_call_and_changes_nothing(check, simulator, workspace, cli):
    simulator.script = in_turn(splitter=[SPLIT], explainer=["Because a tree has no cycle."])
    report = check(PROOF)
    asked = cli("ask", report.run, "Lemma 1", "Why can it not close?")

    assert "Because a tree has no cycle." in asked.out
    assert all(text in simulator.calls[-1].prompt for text in ("Why can it not close?", "close a cycle"))
    assert workspace.report(report.run) == report
    assert sum(each.cost_usd for each in workspace.runs()) == pytest.approx(simulator.billed_usd)


def test_amending_the_problem_voids_the_resolution_and_keeps_the_labels(check, simulator, workspace, problem):
    simulator.script = in_turn(splitter=[SPLIT], judge=[judgement(), judgement("partial")])
    run = check(PROOF).run
    amended = workspace.amend(run, text="Prove that it has three leaves.")

    assert (amended.outcome == "proved", amended.label, labels(amended)) == (False, None, ["promoted"] * 2)
    assert Path(amended.folder, "problem.md").read_text() == "Prove that it has three leaves.\n"
    resumed = workspace.resume(run)
    assert (resumed.outcome, roles(simulator)[9:]) == ("partial_progress", ["reader", "judge"])
    assert workspace.amend(run, problem).outcome != "proved"
    with pytest.raises(LakatosError, match="as it stands"):
        workspace.amend(run, problem)


@pytest.mark.usefixtures("every_key")
def test_overruling_a_failure_or_vouching_for_ones_own_proof_is_no_independent_audit(check, simulator, workspace):
    unstated = check("One line.", roles={"referee": "none"})
    workspace.endorse(unstated.run, "Main result", by="Ada")
    assert workspace.report(unstated.run).label == "promoted"

    simulator.script = lambda call: Act(text=audit(GAP)) if call.protocol == "messages" else None
    run = check("One line.", roles={"referee": CLAUDE}, author=["person:Carl"]).run
    workspace.endorse(run, "Main result", by="Ada", overrule=True)
    report = workspace.report(run)
    assert (report.label, GAP[1] in report.check_first[0].text) == ("promoted", True)


def test_a_finding_or_a_retraction_reaches_a_twin(check, simulator, workspace, cli):
    simulator.script = in_turn(
        splitter=[WHOLE, WHOLE.replace("A finite", "Any finite"), WHOLE], auditor=[None, None, audit(GAP)]
    )
    first, reworded = check(PROOF), check(PROOF.replace("zookeeper.", "zookeeper!"))
    assert first.claim in cli("retract", reworded.run, "Theorem").err
    check(PROOF.replace("zookeeper.", "zookeeper?"))
    assert workspace.report(first.run).outcome == "flawed"


def test_a_revision_whose_earlier_failure_was_overruled_rests_on_that_person(check, simulator, workspace):
    simulator.script = in_turn(splitter=[WHOLE, WHOLE], auditor=[audit(GAP)])
    failed = check(PROOF)
    workspace.endorse(failed.run, failed.claim, by="Ada", overrule=True)
    revised = check(PROOF.replace("Thanks to the zookeeper.", "A tree has no cycle, which settles that case."))
    assert (revised.claim != failed.claim, revised.label) == (True, "promoted")
    assert "were overruled" in revised.in_words
    assert "rests on a person's ruling" in revised.calibration.in_words
