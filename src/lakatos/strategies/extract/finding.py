"""The problems that a model lists. One counts only if its quotation is in the paper."""

import re

from pydantic import BaseModel, Field

from lakatos.flow import Context, ModelResult, Tagged
from lakatos.papers.paper import Paper
from lakatos.strategies.extract.entries import Candidates, Entry, Stated
from lakatos.strategies.extract.parts import Part, Stored, load

MOST_PROBLEMS = 60


class Listed(Tagged):
    hint: str = ""
    quote: str = Field(min_length=1)
    gist: str = Field(min_length=1)
    query: list[str] = Field(default_factory=list)


class Dismissal(BaseModel):
    hint: str
    text: str = Field(min_length=1)


class Listing(Tagged):
    problem: list[Listed] = Field(default_factory=list, max_length=MOST_PROBLEMS)
    dismiss: list[Dismissal] = Field(default_factory=list)
    summary: str = Field(min_length=1)


class Checked(BaseModel):
    problems: list[Stated] = []
    unverified: list[Listed] = []
    dismissed: dict[int, str] = {}
    taken: list[int] = []  # the hints that belong to a listed problem
    failure: str | None = None


def _numbers(text: str) -> list[int]:
    return [int(each) for each in re.findall(r"\d{1,6}", text)]


def _stated(paper: Paper, part: Part, said: Listed) -> Stated | None:
    if (span := paper.find(said.quote)) is None:
        return None
    start, end = span
    quote, queries = paper.text[start:end], said.query or [said.gist]
    where = paper.locate(start)
    return Stated(part=part.number, start=start, end=end, quote=quote, location=where, gist=said.gist, queries=queries)


def check_quotations(
    ctx: Context, paper: Stored, part: Part, result: ModelResult, earlier: Checked | None = None
) -> Checked:
    if not result.ok:
        return earlier or Checked(failure=result.problem)
    whole, listing = load(ctx, paper), Listing.model_validate(result.reply)
    checked = earlier.model_copy(update={"unverified": []}) if earlier else Checked()
    for said in listing.problem:
        if found := _stated(whole, part, said):
            checked.problems.append(found)
            checked.taken += _numbers(said.hint)
        else:
            checked.unverified.append(said)
    if earlier and len(listing.problem) < len(earlier.unverified):  # the others stay on record
        mended = {each.gist for each in listing.problem}
        checked.unverified += [each for each in earlier.unverified if each.gist not in mended]
    checked.dismissed |= {number: each.text for each in listing.dismiss for number in _numbers(each.hint)}
    return checked


def _is_repeat(one: Stated, other: Stated) -> bool:
    """Parts overlap, so two of them can list one problem. One part may rightly find two in a sentence."""
    shared = min(one.end, other.end) - max(one.start, other.start)
    is_same_place = shared > 0.8 * min(one.end - one.start, other.end - other.start)
    return is_same_place and (one.part != other.part or one.gist == other.gist)


def gather(ctx: Context, paper: Stored, parts: list[Part], lists: list[Checked]) -> Candidates:
    whole, found = load(ctx, paper), Candidates(problems=[], excluded=[])
    for problem in sorted((each for listed in lists for each in listed.problems), key=lambda each: each.start):
        if not any(_is_repeat(problem, other) for other in found.problems):
            found.problems.append(problem.model_copy(update={"number": len(found.problems) + 1}))
    settled = {number for listed in lists for number in listed.taken}
    for part, listed in zip(parts, lists, strict=True):
        if listed.failure:
            found.unread.append(f"Part {part.number} of {part.of} was not read: {listed.failure}")
        for said in listed.unverified:
            reason = f"Its quotation is not in the paper. The model took it to ask: {said.gist}"
            found.excluded.append(Entry(paper=paper.name, location="", quote=said.quote, reason=reason))
        for hint in part.hints:
            covered = any(
                each.start < hint.start + len(hint.quote) and hint.start < each.end for each in found.problems
            )
            if not covered and hint.number not in settled:
                settled.add(hint.number)
                unsaid = "No model has read it." if listed.failure else "The model did not list it, and gave no reason."
                reason, where = listed.dismissed.get(hint.number, unsaid), whole.locate(hint.start)
                found.excluded.append(Entry(paper=paper.name, location=where, quote=hint.quote, reason=reason))
    ctx.record("news", text=f"{paper.name}: problems stated: {len(found.problems)}. {' '.join(found.unread)}".strip())
    return found
