"""Splitting a text into claims. The splitter names lines and code copies them, so the text itself is checked."""

import re
from dataclasses import replace
from typing import Literal, Self

import sqlalchemy as sa
from pydantic import BaseModel, Field, model_validator

from lakatos.flow import Context, ModelResult, Tagged
from lakatos.papers import results
from lakatos.plurals import counted
from lakatos.store import claim_records
from lakatos.store.claim_records import Case, Submission
from lakatos.strategies.common import last_verdict
from lakatos.strategies.verify import briefs, claim_entry, scripts, text_overlap
from lakatos.strategies.verify.claim_entry import ClaimDraft, Filer, bring_near_copies, put
from lakatos.strategies.verify.steps import errand_scope
from lakatos.strategies.verify.tries import MOST_TRIES
from lakatos.trust import Rejected
from lakatos.trust.facts import Claim, External, fingerprint, gist

MOST_CLAIMS = 200
_LONG_LINE = 400


class SplitClaim(ClaimDraft):
    lines: str = Field(pattern=r"^\s*\d{1,6}(\s*[-\u2013]\s*\d{1,6})?(\s*,\s*\d{1,6}(\s*[-\u2013]\s*\d{1,6})?)*\s*$")

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.statement or self.revises):
            raise ValueError(f"{self.name!r} has no <statement>")
        return self

    @property
    def numbers(self) -> list[int]:
        spans = ([int(n) for n in re.findall(r"\d+", span)] for span in self.lines.split(","))
        return sorted({number for span in spans for number in range(min(span), max(span) + 1)})


class Split(Tagged):
    claim: list[SplitClaim] = Field(min_length=1, max_length=MOST_CLAIMS)

    @model_validator(mode="after")
    def _premises_first(self) -> Self:
        claim_entry.require_order(self.claim)
        return self


class OfferedText(BaseModel):
    text: str
    lines: list[str]
    answers: bool
    needs_splitting: bool
    flaw: str  # in the text itself, so that no split can help
    last_mistake: str  # of the splitter
    for_lemmas: bool = False


def lines_of(text: str) -> list[str]:
    """A long paragraph is cut at its sentences, so that it can be shared out."""
    lines = [line for line in text.split("\n") if line.strip()]
    return [p for line in lines for p in (re.split(r"(?<=\.) +(?=[A-Z])", line) if len(line) > _LONG_LINE else [line])]


def _earlier_split(case: Case, text: str, answers: bool, data: str) -> Submission | None:
    """The same text is not split twice, or a second split could walk around the first one's findings.

    Nor is one that differs from a failed text only in its commas and stops.
    """
    on_any_data = (row.item for row in reversed(case.rows) if isinstance(row.item, Submission))
    every = (each for each in on_any_data if all(case.claim(last).data == data for last in each.claims[-1:]))
    sent, exact, rough = [each for each in every if each.final or not answers], fingerprint(text), gist(text)
    failed = (e for e in sent if e.gist == rough and any(case.standings[claim].findings for claim in e.claims))
    return next(failed, None) or next((each for each in sent if each.text == exact), None)


async def next_offer(ctx: Context, send: Literal["proof", "resolution", "lemmas"], turn: int) -> OfferedText | None:
    """The text, if it is due to go up the ladder and has not yet."""
    rounds = ctx.records("round")
    answers = send == "proof" or last_verdict(rounds) in ("proved", "refuted")
    if not ctx.seating.checking or 0 < turn < len(rounds) or not (answers or send == "lemmas"):
        return None
    text, case = ctx.documents("proofs.md")["proofs.md"], ctx.read(claim_records.load)
    sent, failures = case.submission, [each for each in ctx.records("split") if each["text"] == fingerprint(text)]
    if not text.strip() or any(each["flaw"] for each in failures):
        return None
    if sent and sent.text == fingerprint(text) and (sent.final or not answers):
        return None
    mistakes = [each["mistake"] for each in failures if each["mistake"]]
    if mistakes and len(mistakes) % MOST_TRIES == 0:
        ctx.confirm(f"The splitter has failed {len(mistakes)} times: {mistakes[-1]} Resume to ask again.", "reply")
    flaw = ""
    try:
        case.book.with_citations(Claim("", text, data=ctx.workbench.data.digest))
    except Rejected as error:
        flaw = str(error)
    is_new = not flaw and await _is_ours_to_split(ctx, text, answers)
    return OfferedText(
        text=text,
        lines=lines_of(text),
        answers=answers,
        needs_splitting=is_new,
        flaw=flaw,
        last_mistake="".join(mistakes[-1:]),
        for_lemmas=send == "lemmas",
    )


async def _is_ours_to_split(ctx: Context, text: str, answers: bool) -> bool:
    """If another run is splitting it, this one waits and takes that split."""

    def due(conn: sa.Connection, run: str) -> dict[str, bool]:
        is_split = _earlier_split(claim_records.load(conn, run), text, answers, ctx.workbench.data.digest)
        return {} if is_split else {f"{errand_scope(conn, run)} split {fingerprint(text)}": True}

    if not await ctx.errands(due):
        return False
    bring_near_copies(ctx, [text])
    return bool(await ctx.errands(due))


def earlier_claims(ctx: Context) -> list[briefs.ClaimBrief]:
    case = ctx.read(claim_records.load)
    last = next((row.item for row in reversed(case.rows) if isinstance(row.item, Submission)), None)
    return [briefs.of_claim(case, claim) for claim in (last.claims if last else ())]


def file_split(ctx: Context, offer: OfferedText, result: ModelResult | None) -> None:
    filer = Filer(ctx)
    case = filer.case
    outcome = {"text": fingerprint(offer.text), "flaw": offer.flaw, "mistake": ""}
    if offer.flaw:
        ctx.record("news", text=f"The text cannot be checked. {offer.flaw}")
        return ctx.record("split", **outcome)
    if sent := _earlier_split(case, offer.text, offer.answers, filer.data):
        for claim in sent.claims:
            filer.file_again(claim, answers=offer.answers and claim == sent.claims[-1])
    else:
        assert result is not None
        try:
            sent = _file_parts(filer, Split.model_validate(result.reply).claim, offer)
        except (Rejected, ValueError) as error:
            return ctx.record("split", **outcome | {"mistake": f"{str(error).rstrip('.')}."})
    final = sent.claims[-1] if offer.answers else None
    sent = replace(sent, text=fingerprint(offer.text), target=case.target, final=final, for_lemmas=offer.for_lemmas)
    put(ctx, [*filer.items, sent])
    ctx.record("news", text=f"The text goes up the ladder as {counted(len(sent.claims), 'claim')}.")
    return ctx.record("split", **outcome)


def _file_parts(filer: Filer, parts: list[SplitClaim], offer: OfferedText) -> Submission:
    if beyond := [part.lines for part in parts if not 1 <= part.numbers[0] <= part.numbers[-1] <= len(offer.lines)]:
        raise Rejected(f"The text has no lines {beyond[0]}.")
    proofs = {part.name: "\n".join(offer.lines[number - 1] for number in part.numbers) for part in parts}
    # A lemma may well say which theorem it serves.
    claim_entry.require_no_forward_citation(dict(list(proofs.items())[:-1]))
    _require_every_script("\n".join(offer.lines), list(proofs.values()))
    claims: list[str] = []
    filer.turn_to(offer.text, parts)
    for part in parts:
        claim = _claim(filer, part, proofs[part.name])
        if part is parts[-1]:
            claim = replace(claim, revises=(*claim.revises, *_unanswered(filer, claims)))
            # A citation can be worded in any way ("the two lemmas above"), so a result rests on all of its text.
            claim = replace(claim, premises=tuple(sorted({*claim.premises, *(claims if offer.answers else ())})))
        claims.append(filer.file(claim, answers=offer.answers and part is parts[-1]))
    used = {number - 1 for part in parts for number in part.numbers}
    left_out = tuple(line for index, line in enumerate(offer.lines) if index not in used)
    skipped = tuple(results.skipped(offer.lines, used))
    return Submission("", "", tuple(claims), None, left_out, gist(offer.text), skipped)


def _require_every_script(text: str, proofs: list[str]) -> None:
    """A script that is in no claim would never be run."""
    if not set(scripts.names(text)) <= {name for proof in proofs for name in scripts.names(proof)}:
        raise Rejected("A script, or the citation of one, is cut in two or left out. Give each to one claim, whole.")


def _claim(filer: Filer, part: SplitClaim, proof: str) -> Claim:
    if part.statement:
        return filer.build(part, part.statement, proof)
    old = filer.book.entries[filer.earlier(part.revises)[0]].claim
    claim = filer.build(part, old.statement, proof)
    is_unchanged = fingerprint(proof) == fingerprint(old.proof)
    externals = claim.externals if part.external else old.externals if is_unchanged else _still_quoted(old, claim)
    return replace(claim, externals=externals, ideas=claim.ideas or old.ideas)


def _still_quoted(old: Claim, new: Claim) -> tuple[External, ...]:
    """The splitter has listed none anew, so the old ones stand, beside each citation that is new to the text."""
    added = (each for each in new.externals if not text_overlap.is_quoted_from(each.statement, old.proof))
    return tuple(dict.fromkeys((*old.externals, *added)))


def _unanswered(filer: Filer, claims: list[str]) -> list[str]:
    """Earlier texts' claims with open findings that no new claim has taken on. The last claim has to."""
    case = filer.case
    taken = {earlier for claim in claims for earlier in (claim, *filer.book.entries[claim].earlier)}
    sent = {claim for row in case.rows if isinstance(row.item, Submission) for claim in row.item.claims}
    return sorted(claim for claim in sent - taken if case.standings[claim].findings)
