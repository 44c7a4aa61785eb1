"""What the mathematics did, as opposed to what the machinery did."""

from dataclasses import dataclass
from typing import Literal

from lakatos.claims import claim_views
from lakatos.claims.quotation_views import ExternalView
from lakatos.plurals import counted
from lakatos.store.claim_records import Case
from lakatos.strategies.common import RoundRecord
from lakatos.strategies.construct.views import Best
from lakatos.strategies.verify.certificates import lemmas_promoted
from lakatos.trust import Label
from lakatos.trust.facts import handle

Outcome = Literal[
    "proved",
    "refuted",
    "conditional",
    "claimed_proof",
    "claimed_refutation",
    "constructed",
    "claimed_construction",
    "partial_progress",
    "different_problem",
    "flawed",
    "contradictory",
    "unresolved",
    "demonstration",
    "refereed",
    "answer",
    "outputs",
]

_IN_WORDS: dict[Outcome, str] = {
    "proved": "Solved, as far as the checks can tell: the result answers all of the problem.",
    "refuted": "The statement is false, as far as the checks can tell.",
    "conditional": "Conditional: {what} if one grants {theorems} that could not be confirmed.",
    "claimed_proof": "A full solution is claimed, and not established.",
    "claimed_refutation": "The statement is claimed to be false, and that is not established.",
    "partial_progress": "Not solved: there is only a partial result.",
    "different_problem": "Not solved: the result is about a different problem.",
    "flawed": "Not solved: the proof that was offered does not stand.",
    "contradictory": "Not solved: two claims that contradict each other have both passed, and both are suspended.",
    "unresolved": "Not solved.",
    "demonstration": "Nothing is established: this model only shows the machinery, and its verdicts carry no weight.",
    "refereed": "The paper has not been read yet.",
    "answer": "This is a model's answer to a question, which is unchecked and changes no label.",
    "outputs": "This workflow claims no solution of a problem; its results are its outputs and files.",
}
_SO_FAR: dict[Outcome, str] = {
    "partial_progress": "Not finished. So far there is a partial result.",
    "different_problem": "Not finished. So far the result is about a different problem.",
    "flawed": "Not finished. The proof that was offered so far does not stand.",
    "contradictory": "Not finished. Two claims that contradict each other have both passed, and both are suspended.",
    "unresolved": "Not finished, and no result so far.",
}
_MOST_NAMED = 6
_BY_VERDICT: dict[str | None, Outcome] = {
    "proved": "claimed_proof",
    "refuted": "claimed_refutation",
    "partial": "partial_progress",
}


def outcome_in_words(outcome: str, state: str) -> str:
    """For a listing. A run that has not ended has left nothing unresolved."""
    return (
        "no result yet" if outcome in ("unresolved", "refereed") and state != "completed" else outcome.replace("_", " ")
    )


@dataclass(frozen=True)
class RunStanding:
    outcome: Outcome
    label: Label | None = None
    claim: str | None = None  # the one that the label belongs to
    caveats: tuple[str, ...] = ()
    conditions: tuple[ExternalView, ...] = ()  # of that claim
    refutes: bool = False
    has_ended: bool = True
    tally: str = ""  # of a paper's results, or an object's score

    @property
    def verdict(self) -> str:
        """One sentence."""
        if self.tally:
            return self.tally[0].upper() + self.tally[1:] if self.has_ended else f"Not finished. So far {self.tally}"
        what = "the statement is false" if self.refutes else "the problem is solved"
        words = _IN_WORDS if self.has_ended else _IN_WORDS | _SO_FAR
        return words[self.outcome].format(what=what, theorems=counted(len(self.conditions), "quoted theorem"))

    @property
    def in_words(self) -> str:
        assumed = f"It rests on {'; '.join(map(str, self.conditions))}." * bool(self.conditions)
        return " ".join(filter(None, [self.verdict, assumed, *self.caveats]))


def standing(case: Case, rounds: list[RoundRecord], proofs: str, doubts: list[str]) -> RunStanding:
    """`proofs` is the fingerprint of proofs.md as it is now."""
    last = next((each for each in reversed(rounds) if each.verdict and not each.set_aside), None)
    sent, caveats = case.submission, []
    is_current = last is None or (
        last.verdict in ("proved", "refuted") and sent and sent.text in (last.proofs_hash, proofs)
    )
    resolution = case.resolution or case.on_trust.resolution
    claim = resolution or ((sent.final if sent else _best_answer(case)) if is_current else None)
    label: Label | None
    if claim is not None:
        outcome, label = _of_claim(case, claim, last), case.standings[claim].label
        caveats += _about_claim(case, claim)
        if last and last.verdict not in ("proved", "refuted"):
            caveats.append(f"The last word of round {last.number} doubts it: its verdict is {last.verdict!r}.")
    elif last and last.weightless:
        return RunStanding("demonstration")
    else:
        promoted = lemmas_promoted(case)
        outcome = _BY_VERDICT.get(last.verdict if last else None, "partial_progress" if promoted else "unresolved")
        label = Label.CANDIDATE if last and last.verdict != "open" else None  # a verdict of the search is no check
        caveats += [
            "Label: candidate (not examined: nothing has checked it independently; read it before you rely on it)."
        ] * bool(label)
        caveats += [f"Promoted claims: {promoted}, in PROVED.md."] * bool(promoted)
    judged = sent.text if claim and sent else last and last.proofs_hash
    if label and judged and judged != proofs:
        caveats.append("proofs.md has changed since, and no model has judged the change.")
    elif claim and sent and sent.final not in (None, claim):
        caveats.append(f"The label is that of {handle(claim)}. proofs.md has a newer text, which is not promoted.")
    caveats += doubts if label else []
    if label and last and rounds[-1].verdict is None:
        caveats.append(f"The review of round {rounds[-1].number} did not finish, and may have found a fault.")
    if suspended := [handle(each) for each in case.filings if case.standings[each].label is Label.SUSPENDED]:
        caveats.append(f"Suspended, because the opposite has passed too: {', '.join(suspended)}.")
    fallen = [each for each in case.premises if not case.standings[each].citable]
    if label and claim is None and fallen:  # no ladder has said which of them the text uses
        named = ", ".join(f"{handle(each)} ({case.standings[each].label})" for each in fallen)
        caveats.append(f"It was offered premises that are no longer citable: {named}.")
    if claim is None:
        return RunStanding(outcome, label, claim, tuple(caveats))
    assumed = tuple(each for each in claim_views.view_of(case, claim).externals if each.is_assumed)
    reading = case.fidelity(claim)
    return RunStanding(outcome, label, claim, tuple(caveats), assumed, bool(reading and reading.side == "refutes"))


def of_object(case: Case, best: Best | None) -> RunStanding:
    """However good it is, it solves no problem: nothing says that there is no better one."""
    if best is None:
        return RunStanding("unresolved", tally="no valid object has been found.")
    if best.claim is None:
        return RunStanding("claimed_construction", caveats=tuple(best.remarks), tally=best.headline)
    found = case.standings[claim := case.find(best.claim)]
    has_fallen = found.broken and case.on_trust.standings[claim].broken
    outcome: Outcome = "constructed" if found.citable else "flawed" if has_fallen else "claimed_construction"
    view = claim_views.view_of(case, claim)
    of_scorer = (claim_views.view_of(case, each) for each in case.claim(claim).premises)
    said = (f"Models wrote the scorer. That it is right is {each.claim}: {each.in_words}." for each in of_scorer)
    return RunStanding(
        outcome, found.label, claim, (f"Label: {view.basis}.", *said, *best.remarks), tally=best.headline
    )


def _best_answer(case: Case) -> str | None:
    """The newest of those that have got furthest."""

    def rank(claim: str) -> tuple[bool, bool, bool]:
        standing = case.standings[claim]
        return standing.label is Label.SUSPENDED, standing.citable, case.on_trust.standings[claim].citable

    return max(reversed(case.answers), key=rank, default=None)


def _of_claim(case: Case, claim: str, last: RoundRecord | None) -> Outcome:
    found, fidelity = case.standings[claim], case.fidelity(claim) or case.on_trust.fidelity(claim)
    if found.label is Label.SUSPENDED:
        return "contradictory"
    if found.broken and case.on_trust.standings[claim].broken:  # a fault that a sender has answered is in doubt
        return "flawed"
    if fidelity and fidelity.extent != "full":
        return "partial_progress" if fidelity.extent == "partial" else "different_problem"
    refutes = fidelity.side == "refutes" if fidelity else bool(last and last.verdict == "refuted")
    settlement = case.settlement(claim)
    if claim == case.resolution and settlement != "unsettled" and not _is_read_both_ways(case, claim):
        return "conditional" if settlement == "conditional" else "refuted" if refutes else "proved"
    return "claimed_refutation" if refutes else "claimed_proof"


def _is_read_both_ways(case: Case, claim: str) -> bool:
    ours, senders = case.fidelity(claim), claim in case.as_sent.standings and case.as_sent.fidelity(claim)
    return bool(ours and senders and ours.side != senders.side)


def _about_claim(case: Case, claim: str) -> list[str]:
    view = claim_views.view_of(case, claim)
    said = [f"Label: {view.basis}."]
    if view.label == Label.PROMOTED:
        said.append("NO INDEPENDENT AUDIT: no second person or other model family has passed all of it.")
    if view.citable and case.fidelity(claim) is None:
        said.append("Whether it answers the problem has not been judged.")
    if _is_read_both_ways(case, claim):
        said.append("The judge here and the sender's disagree on whether it proves the statement or refutes it.")
    if view.citable and (rivals := [handle(each) for each in case.uncompared(claim) if case.standings[each].citable]):
        said.append(f"It has not been compared with the other full answer {', '.join(rivals[:5])}; `resume` does that.")
    if case.submission and case.submission.final == claim and (skipped := case.submission.skipped):
        more = f" and {len(skipped) - _MOST_NAMED} more" * (len(skipped) > _MOST_NAMED)
        said.append(f"Not checked, since the result does not use them: {', '.join(skipped[:_MOST_NAMED])}{more}.")
    return said
