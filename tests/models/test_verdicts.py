"""A checker's reply: harmless forms buy no repair, and nothing that speaks against a proof is lost."""

import json

import pytest

from bench.provider import Act
from bench.provider.replies import audit, block, judgement, ruling
from tests.support import FAULTS, in_turn
from tests.tree_proof import GAP, PROOF, WHOLE

PASSES, FAILURES, WITHDRAWN = json.loads((FAULTS / "audit-replies.json").read_text()).values()
PASS = audit()
PASSES |= {
    "courtesies": f"Sure! Here is the audit.\n\n{PASS}\nLet me know if you would like more detail.",
    "capitals and a stop": "<Report>Checked.</Report>\r\n<VERDICT> Pass. </VERDICT>",
    "headings": "## Report\n<report>Checked.</report>\n\n---\n## Verdict\n<verdict>**pass**</verdict>",
    "an empty list": "<report>Checked.</report>\n<findings></findings>\n<risks/>\n<verdict>pass</verdict>",
    "none, in a sentence": f"<finding>None. All steps are justified.</finding>\n{PASS}",
    "the verdict first": "<verdict>pass</verdict>\n<report>No step fails.</report>",
    "said twice": f"{PASS}\n<verdict>pass</verdict>",
    "faults that it looked for": audit(report="I looked for a gap or a counterexample, and no step fails."),
}
WITHDRAWN |= {
    "in a fence": f"{PASS}\n```xml\n<verdict>fail</verdict>\n```",
    "in no set words": f"{PASS}\nHmm, although step 2 only treats even n.",
    "in German": f"{PASS}\nMoment, Schritt 2 stimmt nicht.",
    "beforehand": f"Step 2 has a hole, but you asked for a word.\n{PASS}",
    "inside the verdict": "<report>Checked.</report>\n<verdict>pass, unless n = 1</verdict>",
    "in a second report": f"{PASS}\n<report>Step 2 does not hold.</report>",
    "in a tag of its own": f"{PASS}\n<note>Step 2 is unjustified.</note>",
    "like an offer": f"{PASS}\nIf you want this to be a proof, step 2 needs a new argument.",
    "in a risk": f"{PASS}<risk level='high'>Step 2 is false.</risk>",
    "in the report": "<verdict>pass</verdict><report>Step 2 treats only even n. I withdraw my pass.</report>",
    "only quoted": "<report>I could not finish.</report>\n```\n<verdict>pass</verdict>\n```",
}


def audited(check, simulator, *replies):
    simulator.script = in_turn(splitter=[WHOLE], auditor=replies)
    return check(PROOF)


@pytest.mark.parametrize("reply", PASSES.values(), ids=PASSES)
def test_a_harmless_form_of_a_pass_buys_no_repair(check, simulator, reply):
    assert (audited(check, simulator, reply).outcome, len(simulator.of_role("auditor"))) == ("proved", 1)


@pytest.mark.parametrize("reply", FAILURES.values(), ids=FAILURES)
def test_a_harmless_form_of_a_failure_keeps_its_finding_and_buys_no_repair(check, simulator, reply):
    report = audited(check, simulator, reply)
    assert (report.outcome, report.findings[0].text[0], len(simulator.of_role("auditor"))) == ("flawed", "b", 1)


@pytest.mark.parametrize("reply", WITHDRAWN.values(), ids=WITHDRAWN)
def test_a_withdrawn_pass_never_promotes(check, simulator, reply):
    assert audited(check, simulator, *[reply] * 9).label == "candidate"


@pytest.mark.parametrize(
    ("role", "reply"),
    [
        ("comparer", ruling("valid") + "Wait.\n**<verdict>weaker</verdict>**"),
        ("comparer", ruling("valid") + "\nActually its second case is wrong."),
        ("judge", judgement() + "Correction: <extent>partial</extent>"),
        ("judge", judgement() + "\nThough it only covers even n."),
    ],
)
def test_no_other_checker_is_held_to_a_verdict_that_it_withdrew(check, simulator, role, reply):
    simulator.script = in_turn(splitter=[WHOLE], **{role: [reply] * 9})
    assert check(PROOF).outcome != "proved"


@pytest.mark.parametrize(
    "reply",
    [
        f"The step “{GAP[0]}” is wrong. {GAP[1]}\nVerdict: FAIL",
        block("finding", GAP[1]) + "<verdict>fail",
        ruling("incorrect", text=GAP[1]),
        f"{GAP[1]} So the proof fails.",
        f"{PASS}<risk>{GAP[1]} I withdraw my pass.</risk>",
        f"{PASS}I had not noticed that one step is wrong. {GAP[1]}",
        Act(text=audit(GAP) + "and so on, " * 900, fault="cut_off"),
    ],
    ids=["prose", "unclosed", "another word", "no verdict", "in a risk", "an afterthought", "cut off"],
)
def test_a_failure_out_of_form_is_a_failure(check, simulator, reply):
    report = audited(check, simulator, reply, reply)  # a third auditor would pass it
    assert (report.outcome, GAP[1] in report.findings[0].text) == ("flawed", True)


@pytest.mark.parametrize(
    ("role", "reply"),
    [
        ("auditor", f"{PASS}I could not find any errors."),
        ("auditor", f"{PASS}No gaps, errors or circular steps."),
        ("comparer", ruling("valid") + "Nothing contradicts the statement."),
        ("judge", judgement() + "The result is no different from the problem."),
    ],
)
def test_denying_a_fault_is_asked_about_and_is_no_finding(check, simulator, role, reply):
    simulator.script = in_turn(splitter=[WHOLE], **{role: [reply]})
    assert check(PROOF).outcome == "proved"


def test_the_next_auditor_hears_of_a_doubt_that_had_no_verdict(check, simulator):
    audited(check, simulator, *["I am uneasy about the predecessor."] * 2)
    assert "uneasy about the predecessor" in simulator.of_role("auditor")[2].prompt
