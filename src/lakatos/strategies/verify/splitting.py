"""Splitting a text into claims. The splitter names lines and code copies them, so the text itself is checked."""

import re
from dataclasses import replace
from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

from lakatos.flow import Context, ModelResult, Tagged
from lakatos.store import cases
from lakatos.store.cases import Case, Submission
from lakatos.strategies.common import last_verdict
from lakatos.strategies.verify import briefs
from lakatos.strategies.verify.filing import Draft, Filer, authors, put, require_order
from lakatos.trust import Rejected
from lakatos.trust.facts import Claim, fingerprint

MOST_CLAIMS = 200
_LONG_LINE = 400


class Part(Draft):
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
    claim: list[Part] = Field(min_length=1, max_length=MOST_CLAIMS)

    @model_validator(mode="after")
    def _premises_first(self) -> Self:
        require_order(list(self.claim))
        return self


class Offer(BaseModel):
    text: str = ""
    lines: list[str] = []
    needs_splitting: bool = False
    answers: bool = False


def _lines(text: str) -> list[str]:
    """A long paragraph is cut at its sentences, so that it can be shared out."""
    lines = [line for line in text.split("\n") if line.strip()]
    return [p for line in lines for p in (re.split(r"(?<=\.) +(?=[A-Z])", line) if len(line) > _LONG_LINE else [line])]


def _earlier_split(case: Case, text: str) -> Submission | None:
    """The same text is never split twice, or a second split could walk around the first one's findings."""
    wanted = fingerprint(text)
    return next((row.item for row in case.rows if isinstance(row.item, Submission) and row.item.text == wanted), None)


def open_offer(ctx: Context, send: Literal["proof", "resolution", "lemmas"], turn: int) -> Offer:
    answers = send == "proof" or last_verdict(ctx.records("round")) in ("proved", "refuted")
    text = ctx.documents("proofs.md")["proofs.md"]
    if not (ctx.seating.checking and text.strip() and (answers or send == "lemmas")):
        return Offer()
    known = _earlier_split(ctx.read(cases.load), text)
    return Offer(text=text, lines=_lines(text), needs_splitting=known is None, answers=answers)


def earlier_claims(ctx: Context) -> list[briefs.ClaimBrief]:
    case = ctx.read(cases.load)
    last = next((row.item for row in reversed(case.rows) if isinstance(row.item, Submission)), None)
    return [briefs.of_claim(case, claim) for claim in (last.claims if last else ())]


def file_split(ctx: Context, offer: Offer, result: ModelResult | None) -> bool:
    case = ctx.read(cases.load)
    filer = Filer(case, authors(ctx))
    if known := _earlier_split(case, offer.text):
        claims, left_out = known.claims, known.left_out
        for claim in claims:
            filer.file(case.claim(claim), answers=offer.answers and claim == claims[-1])
    else:
        try:
            if result is None or not result.ok:
                raise Rejected(f"Its reply was unusable: {result and result.problem}.")
            claims, left_out = _file_parts(filer, Split.model_validate(result.reply).claim, offer)
        except Rejected as error:
            ctx.record(
                "news", text=f"The splitter could not split the text into claims, so nothing is checked. {error}"
            )
            ctx.record("split", problem=str(error))
            return False
    ctx.record("split", problem="")
    final = claims[-1] if offer.answers else None
    put(ctx, [*filer.items, Submission(fingerprint(offer.text), case.target, claims, final, left_out)])
    ctx.record("news", text=f"The text goes up the ladder as {len(claims)} claim{'s' * (len(claims) > 1)}.")
    return True


def _file_parts(filer: Filer, parts: list[Part], offer: Offer) -> tuple[tuple[str, ...], tuple[str, ...]]:
    claims: list[str] = []
    for part in parts:
        proof = "\n".join(offer.lines[number - 1] for number in part.numbers if 1 <= number <= len(offer.lines))
        if not proof:
            raise Rejected(f"The text has no lines {part.lines}.")
        claim = _claim(filer, part, proof)
        if part is parts[-1]:
            claim = replace(claim, revises=(*claim.revises, *_unanswered(filer, claims)))
        claims.append(filer.file(claim, answers=offer.answers and part is parts[-1]))
    used = {number for part in parts for number in part.numbers}
    return tuple(claims), tuple(line for number, line in enumerate(offer.lines, 1) if number not in used)


def _claim(filer: Filer, part: Part, proof: str) -> Claim:
    if part.statement:
        return filer.build(part, part.statement, proof)
    old = filer.book.entries[filer.earlier(part.revises)[0]].claim
    claim = filer.build(part, old.statement, proof)
    return replace(claim, externals=claim.externals or old.externals, ideas=claim.ideas or old.ideas)


def _unanswered(filer: Filer, claims: list[str]) -> list[str]:
    """Earlier texts' claims with open findings that no new claim has taken on. The last claim has to."""
    case = filer.case
    taken = {earlier for claim in claims for earlier in (claim, *filer.book.entries[claim].earlier)}
    sent = {claim for row in case.rows if isinstance(row.item, Submission) for claim in row.item.claims}
    return sorted(claim for claim in sent - taken if case.standings[claim].findings)
