"""What `routes` gets from the stages before it, and what a wave or a search adds to the run's rounds."""

from dataclasses import replace
from typing import Any, Literal

from lakatos.flow import Context, quick
from lakatos.plurals import counted
from lakatos.store import claim_records
from lakatos.store.claim_records import Case, Submission
from lakatos.strategies.common import RoundRecord, Verdict, appended, last_verdict
from lakatos.strategies.construct.errands import Account
from lakatos.strategies.council.state import NOTES, CouncilMemory
from lakatos.strategies.verify.certificates import lemmas_promoted
from lakatos.strategies.verify.claim_entry import put
from lakatos.strategies.verify.feedback import has_something_to_mend
from lakatos.trust.facts import fingerprint, handle

_MOST_FINDINGS = 20


def prepare_routes(ctx: Context, memory: CouncilMemory) -> Literal["lemmas", "resolution"]:
    """Returns what to send up the ladder."""
    case, found = ctx.read(claim_records.load), ctx.documents("notes.md", NOTES)
    findings = [
        f"A step that did not pass the ladder, in the proof of “{case.claim(claim).statement}”: {each.remark.text}"
        for claim in case.filings
        for each in case.standings[claim].findings
        if each.claim == claim
    ]
    gaps = [f"A gap that the critics left open: {gap.text}" for gap in memory.gaps]
    if any(parts := [found[NOTES].strip(), *gaps, *findings[-_MOST_FINDINGS:]]):
        added = "\n\n".join(["## From the council and the ladder", *filter(None, parts)])
        ctx.write("notes.md", appended(found["notes.md"], added))
    if (sent := case.submission) and not sent.for_lemmas:  # the sound lemmas of a failed proof were held back with it
        put(ctx, [replace(sent, for_lemmas=True)])
    return "resolution" if last_verdict(ctx.records("round")) in (None, "open") else "lemmas"


@quick
def count_promoted(ctx: Context, groundwork: Any) -> int:
    """`groundwork` is there to be waited for."""
    return lemmas_promoted(ctx.read(claim_records.load))


def sum_up_wave(ctx: Context, number: int, promoted_before: int) -> bool:
    """Returns whether the wave has promoted anything."""
    case, wave = ctx.read(claim_records.load), ctx.records("wave")[-1]
    gained = max(lemmas_promoted(case) - promoted_before, 0)
    verdict: Verdict = "partial" if gained else "open"
    record = RoundRecord(number=number, verdict=verdict, set_aside=not gained, problem=wave["problem"])
    if (answer := case.resolution or _undecided_answer(case)) and (fidelity := case.fidelity(answer)):
        text = _written_out(case, answer)
        ctx.write("proofs.md", text)
        ctx.write("output.md", f"{case.claim(answer).statement}\n")
        ctx.record("doubt", text="")  # the council's was about its own draft
        put(ctx, [Submission(fingerprint(text), case.target, tuple(case.under(answer)), answer, ())])
        record.verdict = "refuted" if fidelity.side == "refutes" else "proved"
        record.set_aside, record.proofs_hash = False, fingerprint(text)
    record.remarks = [f"A wave of {counted(len(wave['funded']), 'route')} promoted {counted(gained, 'claim')}."]
    ctx.record("summary", number=number, text=f"The coordinator says: {wave['assessment']}")
    ctx.record_turn("round", **record.model_dump())
    return gained > 0


def sum_up_search(ctx: Context, number: int, account: Account) -> bool:
    """Returns whether it has found what the solver asked for."""
    ctx.write(
        "notes.md",
        appended(ctx.documents("notes.md")["notes.md"], f"## From a search, round {number}\n\n{account.text}"),
    )
    said = f"Programs {'found' if account.has_succeeded else 'did not find'} the object that the solver asked for."
    ctx.record("summary", number=number, text=said)
    verdict: Verdict = "partial" if account.has_succeeded else "open"
    ctx.record_turn("round", **RoundRecord(number=number, verdict=verdict, set_aside=True).model_dump())
    return account.has_succeeded


def _undecided_answer(case: Case) -> str | None:
    """A route's full answer that has neither failed nor passed."""
    judged = (claim for claim in reversed(case.answers) if case.filings[claim].route and case.fidelity(claim))
    return next((claim for claim in judged if not has_something_to_mend(case, claim)), None)


def _written_out(case: Case, answer: str) -> str:
    claims = map(case.claim, case.under(answer))
    return "\n".join(f"## {handle(c.id)}: {c.title}\n\n{c.statement}\n\nProof. {c.proof}\n" for c in claims)
