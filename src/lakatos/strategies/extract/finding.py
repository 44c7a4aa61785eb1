"""The problems that a model lists. One counts only if its quotation is in the paper."""

import re
from difflib import SequenceMatcher

from pydantic import BaseModel, Field

from lakatos.flow import Context, ModelResult, Tagged
from lakatos.papers.paper import Paper
from lakatos.strategies.extract.entries import Candidates, Disposition, Stated
from lakatos.strategies.extract.parts import PaperPart, Stored, paper_under

MOST_PROBLEMS = 60
_ALIKE = 0.75


class ListedProblem(Tagged):
    hint: str = ""
    quote: str = Field(min_length=1)
    gist: str = Field(min_length=1)
    query: list[str] = Field(min_length=1)


class DismissedHint(BaseModel):
    hint: str
    text: str = Field(min_length=1)


class Listing(Tagged):
    problem: list[ListedProblem] = Field(default_factory=list, max_length=MOST_PROBLEMS)
    dismiss: list[DismissedHint] = Field(default_factory=list)
    summary: str = Field(min_length=1)


class CheckedListing(BaseModel):
    problems: list[Stated] = []
    unverified: list[ListedProblem] = []
    dismissed: dict[int, str] = {}
    claimed: dict[int, str] = {}  # for a hint, the place of the problem that is said to come from it
    failure: str | None = None
    rejected: bool = False


def _numbers(text: str) -> list[int]:
    return [int(each) for each in re.findall(r"\d{1,6}", text)]


def _stated(paper: Paper, part: PaperPart, said: ListedProblem) -> Stated | None:
    if (span := paper.find(said.quote, may_be_short=True)) is None:
        return None
    start, end = span
    quote, queries = paper.text[start:end], said.query
    where = paper.locate(start)
    return Stated(part=part.number, start=start, end=end, quote=quote, location=where, gist=said.gist, queries=queries)


def _likeness(old: ListedProblem, new: ListedProblem) -> float:
    pairs = ((old.quote, new.quote), (old.gist, new.gist))
    return max(SequenceMatcher(None, a.split()[:300], b.split()[:300], autojunk=False).ratio() for a, b in pairs)


def _not_sent_again(unverified: list[ListedProblem], again: list[ListedProblem]) -> list[ListedProblem]:
    """Each problem of the correction takes the place of the one that it is most like, if it is like any."""
    left = list(unverified)
    for new in again:
        likenesses = [_likeness(old, new) for old in left]
        if likenesses and max(likenesses) >= _ALIKE:
            del left[likenesses.index(max(likenesses))]
    return left


def check_quotations(
    ctx: Context, paper: Stored, part: PaperPart, result: ModelResult, earlier: CheckedListing | None = None
) -> CheckedListing:
    if result.rejected:
        return (earlier or CheckedListing()).model_copy(update={"failure": result.problem, "rejected": True})
    if not result.ok:
        return earlier or CheckedListing(failure=result.problem)
    whole, listing = paper_under(ctx, paper.key), Listing.model_validate(result.reply)
    checked = earlier.model_copy(update={"unverified": []}) if earlier else CheckedListing()
    for said in listing.problem:
        if found := _stated(whole, part, said):
            checked.problems.append(found)
            checked.claimed |= dict.fromkeys(_numbers(said.hint), found.location)
        else:
            checked.unverified.append(said)
    if earlier:
        checked.unverified += _not_sent_again(earlier.unverified, listing.problem)
    checked.dismissed |= {number: each.text for each in listing.dismiss for number in _numbers(each.hint)}
    return checked


def _is_repeat(one: Stated, other: Stated) -> bool:
    """Parts overlap, so two of them can list one problem. One part may rightly find two in a sentence."""
    shared = min(one.end, other.end) - max(one.start, other.start)
    is_same_place = shared > 0.8 * min(one.end - one.start, other.end - other.start)
    return is_same_place and (one.part != other.part or one.gist == other.gist)


def gather(ctx: Context, paper: Stored, parts: list[PaperPart], lists: list[CheckedListing]) -> Candidates:
    whole, found = paper_under(ctx, paper.key), Candidates(problems=[], excluded=[])
    for problem in sorted((each for listed in lists for each in listed.problems), key=lambda each: each.start):
        if not any(_is_repeat(problem, other) for other in found.problems):
            found.problems.append(problem.model_copy(update={"number": len(found.problems) + 1}))
    found.rejected = any(listed.rejected for listed in lists)
    settled: set[int] = set()
    for part, listed in zip(parts, lists, strict=True):
        if listed.failure:
            found.unread.append(f"Part {part.number} of {part.of} was not read: {listed.failure}")
        for said in listed.unverified:
            reason = f"Its quotation is not in the paper. The model took it to ask: {said.gist}"
            found.excluded.append(Disposition(paper=paper.name, location="", quote=said.quote, reason=reason))
        for hint in part.hints:
            end = hint.start + len(hint.quote)
            covered = any(each.start < end and hint.start < each.end for each in found.problems)
            if not covered and hint.number not in settled:
                settled.add(hint.number)
                unsaid = "No model has read it." if listed.failure else "The model did not list it, and gave no reason."
                if place := listed.claimed.get(hint.number):
                    unsaid = f"The model takes it for the problem at {place}, whose quotation is another passage."
                reason, where = listed.dismissed.get(hint.number, unsaid), whole.locate(hint.start)
                found.excluded.append(Disposition(paper=paper.name, location=where, quote=hint.quote, reason=reason))
    ctx.record("news", text=f"{paper.name}: problems stated: {len(found.problems)}. {' '.join(found.unread)}".strip())
    return found
