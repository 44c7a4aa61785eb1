"""How far a result can be trusted, in words that a reader needs no manual for. They restate the kernel's labels."""

from collections.abc import Mapping

from lakatos.claims.claim_views import ClaimView
from lakatos.claims.quotation_views import ExternalView
from lakatos.plurals import listed
from lakatos.runs.report import Report
from lakatos.store.claim_records import Case
from lakatos.strategies.verify.certificates import Certificate
from lakatos.trust import Label, labels, quotations

_WHY_NOT: dict[str, str] = {
    Label.RETRACTED: "a person has withdrawn it",
    Label.REFUTED: "its opposite has passed the checks",
    Label.SUSPENDED: "its opposite has passed the same checks, so one of the two is wrong",
    "failed": "a check found a fault in the argument",
    "waiting on a premise": "it rests on a claim that is not established",
    "not examined": "nobody has checked the argument",
    "undecided": "the argument has neither failed nor passed all the checks",
}
_SCOPE = {
    "partial": "It answers only part of the question.",
    "different": "It is about something other than what was asked.",
    None: "Whether it answers the question has not been judged.",
}
_OPENINGS = {
    "proved": "We answer the question below in full.",
    "refuted": "We disprove the assertion in the question below.",
    "conditional": "We answer the question below, on the condition that the results which we quote are true.",
    "claimed_proof": "A solution of the question below is claimed.",
    "claimed_refutation": "The assertion in the question below is claimed to be false.",
    "constructed": "We give an object for the question below. We do not claim that it is the best possible.",
    "claimed_construction": "An object for the question below is claimed.",
    "partial_progress": "The question below is not settled here: there is only a partial result.",
    "different_problem": "The question below is not settled here: the result is about a different problem.",
    "flawed": "The question below is not settled here: this note records an attempt that does not stand.",
    "contradictory": "The question below is not settled here: two answers contradict each other.",
    "unresolved": "The question below is not settled here.",
    "demonstration": "Nothing is established here: the model only shows the machinery.",
    "answer": "This is a model's answer to a question.",
    "outputs": "These are the outputs of a workflow that claims no solution of a problem.",
}
_UNFINISHED = {"running": "is still going on", "parked": "is waiting", "stopped": "was stopped", "failed": "broke off"}


def opening(report: Report) -> str:
    return _OPENINGS[report.outcome]


def of_claim(case: Case, claim: str, view: ClaimView, quoted: Mapping[str, str]) -> str:
    """Nothing, for one that is established and assumes nothing. `quoted` names the quotations."""
    if not view.citable:
        return f"Not established: {_why_not(case, claim, view)}."
    if assumed := [quoted[each.id] for each in view.externals if each.is_assumed]:
        return f"Conditional: it rests on {listed(assumed)}, which could not be confirmed."
    return ""


def _why_not(case: Case, claim: str, view: ClaimView) -> str:
    if view.label == Label.CANDIDATE and case.on_trust.standings[claim].citable:
        return "it is reported to have passed its checks elsewhere, and has not passed them here"
    if view.label == Label.VERIFIER_BACKED:
        return "an objection to it is open" if view.findings else _WHY_NOT["waiting on a premise"]
    if view.held_back == "waiting on a premise" and case.standings[claim].broken and view.label not in _WHY_NOT:
        return "the argument relies on a step that does not stand"
    return _WHY_NOT.get(view.label) or _WHY_NOT[view.held_back or "undecided"]


def of_scope(report: Report, view: ClaimView) -> str:
    if report.best:
        return ""  # an object settles nothing, and the note's opening says so
    if report.fidelity == "full":
        is_open = view.citable and report.outcome.startswith("claimed")
        return "That this settles the question is not established: the answers on record may disagree." * is_open
    return _SCOPE[report.fidelity] if report.fidelity or view.citable else ""


def of_run(report: Report) -> list[str]:
    said = []
    if sent := report.imported:
        said.append(
            f"This note is made from {'a recording' if sent.recording else 'the record'} of work done elsewhere."
        )
        said += ["That work was not finished."] * (not sent.finished)
    if state := _UNFINISHED.get(report.state):
        said.append(f"Not finished: the work {state}, so the outcome may change.")
    return said


def of_checkers(case: Case, claims: list[str]) -> str:
    """Of claims that are established."""
    entries = [case.book.entries[claim] for claim in claims]
    read = [bool(labels.endorsers(case.book, each)) for each in entries]
    if all(read):
        return "A person has checked the proofs; the last paragraph says who."
    who = "a person has checked only some of them" if any(read) else "no person is on record as having done so"
    if scored := [each for each in claims if Certificate.of(case, each)]:
        rest = ", and language models have checked the rest" * (len(scored) < len(claims))
        return f"A program has verified the object{rest}; see the last paragraph."
    return f"Language models have checked the proofs, and {who}; see the last paragraph."


def of_quotation(case: Case, view: ExternalView) -> str:
    found = quotations.collation(case.book, case.quoted[view.id])
    if view.objections:
        return "Not confirmed: a person objects to this quotation."
    if view.is_assumed:
        why = {"absent": "a model did not find it in the source", "differs": "the source says less"}
        return f"Not confirmed: {why.get(view.verdict, 'it could not be compared with its source')}."
    if view.checked_by:
        return f"{view.checked_by} has compared it with its source."
    if view.standing.startswith("granted"):
        return f"The question lets one assume it{', though its source does not bear it out' * (',' in view.standing)}."
    if view.verdict == "differs":
        return "The source says less, and the proof passed its checks with the source's own statement."
    from_memory = found and found.is_recalled
    return f"A model has compared it with {'the theorem of this name, from memory' if from_memory else 'its source'}."
