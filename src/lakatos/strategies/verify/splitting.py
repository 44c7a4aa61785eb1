"""Splitting a text into claims. The splitter names lines and code copies them, so the text itself is checked."""

import re
from dataclasses import replace
from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

from lakatos.flow import Context, ModelResult, Tagged, quick
from lakatos.store import cases
from lakatos.store.cases import Case, Submission
from lakatos.strategies.common import last_verdict
from lakatos.strategies.verify import briefs, scripts
from lakatos.strategies.verify.filing import Draft, Filer, authors, put, require_no_forward_citation, require_order
from lakatos.strategies.verify.steps import MOST_TRIES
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
    text: str
    lines: list[str]
    answers: bool
    needs_splitting: bool
    flaw: str  # in the text itself, so that no split can help
    last_mistake: str  # of the splitter


def _lines(text: str) -> list[str]:
    """A long paragraph is cut at its sentences, so that it can be shared out."""
    lines = [line for line in text.split("\n") if line.strip()]
    return [p for line in lines for p in (re.split(r"(?<=\.) +(?=[A-Z])", line) if len(line) > _LONG_LINE else [line])]


def _earlier_split(case: Case, text: str, answers: bool) -> Submission | None:
    """The same text is not split twice, or a second split could walk around the first one's findings."""
    wanted, sent = fingerprint(text), (row.item for row in reversed(case.rows) if isinstance(row.item, Submission))
    return next((each for each in sent if each.text == wanted and (each.final or not answers)), None)


@quick
def next_offer(ctx: Context, send: Literal["proof", "resolution", "lemmas"], turn: int) -> Offer | None:
    """The text, if it is due to go up the ladder and has not yet."""
    rounds = ctx.records("round")
    answers = send == "proof" or last_verdict(rounds) in ("proved", "refuted")
    if not ctx.seating.checking or 0 < turn < len(rounds) or not (answers or send == "lemmas"):
        return None
    text, case = ctx.documents("proofs.md")["proofs.md"], ctx.read(cases.load)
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
        case.book.with_citations(Claim("", text))
    except Rejected as error:
        flaw = str(error)
    is_new = not flaw and _earlier_split(case, text, answers) is None
    return Offer(
        text=text,
        lines=_lines(text),
        answers=answers,
        needs_splitting=is_new,
        flaw=flaw,
        last_mistake="".join(mistakes[-1:]),
    )


def earlier_claims(ctx: Context) -> list[briefs.ClaimBrief]:
    case = ctx.read(cases.load)
    last = next((row.item for row in reversed(case.rows) if isinstance(row.item, Submission)), None)
    return [briefs.of_claim(case, claim) for claim in (last.claims if last else ())]


def file_split(ctx: Context, offer: Offer, result: ModelResult | None) -> None:
    case = ctx.read(cases.load)
    filer = Filer(case, authors(ctx))
    outcome = {"text": fingerprint(offer.text), "flaw": offer.flaw, "mistake": ""}
    if offer.flaw:
        ctx.record("news", text=f"The text cannot be checked. {offer.flaw}")
        return ctx.record("split", **outcome)
    if known := _earlier_split(case, offer.text, offer.answers):
        claims, left_out = known.claims, known.left_out
        for claim in claims:
            filer.file(case.claim(claim), answers=offer.answers and claim == claims[-1])
    else:
        assert result is not None
        try:
            claims, left_out = _file_parts(filer, Split.model_validate(result.reply).claim, offer)
        except (Rejected, ValueError) as error:
            return ctx.record("split", **outcome | {"mistake": f"{str(error).rstrip('.')}."})
    final = claims[-1] if offer.answers else None
    put(ctx, [*filer.items, Submission(fingerprint(offer.text), case.target, claims, final, left_out)])
    ctx.record("news", text=f"The text goes up the ladder as {len(claims)} claim{'s' * (len(claims) > 1)}.")
    return ctx.record("split", **outcome)


def _file_parts(filer: Filer, parts: list[Part], offer: Offer) -> tuple[tuple[str, ...], tuple[str, ...]]:
    if beyond := [part.lines for part in parts if not 1 <= part.numbers[0] <= part.numbers[-1] <= len(offer.lines)]:
        raise Rejected(f"The text has no lines {beyond[0]}.")
    proofs = {part.name: "\n".join(offer.lines[number - 1] for number in part.numbers) for part in parts}
    require_no_forward_citation(dict(list(proofs.items())[:-1]))  # a lemma may well say which theorem it serves
    _require_every_script("\n".join(offer.lines), list(proofs.values()))
    claims: list[str] = []
    for part in parts:
        claim = _claim(filer, part, proofs[part.name])
        if part is parts[-1]:
            claim = replace(claim, revises=(*claim.revises, *_unanswered(filer, claims)))
            # A citation can be worded in any way ("the two lemmas above"), so a result rests on all of its text.
            claim = replace(claim, premises=tuple(sorted({*claim.premises, *(claims if offer.answers else ())})))
        claims.append(filer.file(claim, answers=offer.answers and part is parts[-1]))
    used = {number for part in parts for number in part.numbers}
    return tuple(claims), tuple(line for number, line in enumerate(offer.lines, 1) if number not in used)


def _require_every_script(text: str, proofs: list[str]) -> None:
    """A script that is in no claim would never be run."""
    if not set(scripts.names(text)) <= {name for proof in proofs for name in scripts.names(proof)}:
        raise Rejected("A script, or the citation of one, is cut in two or left out. Give each to one claim, whole.")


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
