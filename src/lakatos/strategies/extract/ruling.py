"""Which of a paper's problems it settles itself, states twice, or leaves too vague."""

from typing import Literal

from pydantic import Field

from lakatos.flow import Context, ModelResult, Tagged
from lakatos.models.tags import Slot
from lakatos.papers.paper import Paper
from lakatos.papers.tasks import place_in_words
from lakatos.strategies.extract.entries import Candidates, Disposition, Stated
from lakatos.strategies.extract.parts import Stored, paper_under


class ProblemRuling(Tagged):
    problem: int
    status: Literal["open", "resolved", "duplicate", "vague"]
    of: int | None = None
    reason: str = Field(min_length=1)
    quote: str = ""


class Rulings(Tagged):
    ruling: list[ProblemRuling] = Field(min_length=1)

    @classmethod
    def slots(cls) -> list[Slot]:
        return [Slot("ruling", ' problem="1" status="open"', inner=(Slot("reason"),))]


def _why_not(
    paper: Paper, problem: Stated, statements: list[Stated], rulings: list[tuple[int, ProblemRuling]], parts: int
) -> str:
    """`rulings` are by part. With no reason to exclude it, `problem.in_paper` says how far that was checked."""
    for _, ruling in rulings:
        span = paper.find(ruling.quote) if ruling.status == "resolved" else None
        # That a problem is stated is no evidence that it is settled.
        if span and not any(each.start < span[1] and span[0] < each.end for each in statements):
            return f"The paper settles it, at {paper.locate(span[0])}: “{paper.text[slice(*span)]}” {ruling.reason}"
    if vague := [ruling for part, ruling in rulings if ruling.status == "vague" and part == problem.part]:
        return f"It is not a definite mathematical problem. {vague[0].reason}"
    if doubts := [ruling.reason for _, ruling in rulings if ruling.status == "resolved"]:
        problem.in_paper = f"possibly resolved, but the model quotes no passage that settles it: {doubts[0]}"
    elif len({part for part, _ in rulings}) == parts:
        problem.in_paper = "left open"
    return ""


def _put_off(paper: Stored, stated: Candidates, results: list[ModelResult]) -> Candidates:
    """Nothing is written yet: if a resume reads the rest, the list changes, and its tasks would be bought again."""
    unread = [f"Its problems were not ruled on: {each.problem}" for each in results if each.rejected][:1]
    waiting = [Disposition.of(paper.name, each, "The paper was not read to the end.") for each in stated.problems]
    return Candidates(problems=[], excluded=stated.excluded + waiting, unread=stated.unread + unread, rejected=True)


def apply_rulings(ctx: Context, paper: Stored, stated: Candidates, results: list[ModelResult]) -> Candidates:
    if stated.rejected or any(each.rejected for each in results):
        return _put_off(paper, stated, results)
    whole, problems = paper_under(ctx, paper.key), {each.number: each for each in stated.problems}
    said = [
        (part, ruling)
        for part, result in enumerate(results, 1)
        if result.ok
        for ruling in Rulings.model_validate(result.reply).ruling
        if ruling.problem in problems
    ]
    kept = {number: number for number in problems}  # the statement that stands for each
    for _, ruling in said:
        if ruling.status == "duplicate" and ruling.of in problems:
            old, new = kept[ruling.problem], kept[ruling.of]
            kept = {number: new if each == old else each for number, each in kept.items()}
    found = Candidates(problems=[], excluded=stated.excluded, unread=stated.unread)
    for number, problem in problems.items():
        if kept[number] != number:
            reason = f"It is the problem at {problems[kept[number]].location}, stated again."
        else:
            problem.also = [problems[other].location for other in problems if other != number == kept[other]]
            about_it = [(part, ruling) for part, ruling in said if kept[ruling.problem] == number]
            statements = [each for other, each in problems.items() if kept[other] == number]
            reason = _why_not(whole, problem, statements, about_it, len(results))
        if reason:
            found.excluded.append(Disposition.of(paper.name, problem, reason))
        else:
            found.problems.append(problem)
            ctx.notice(f"Task {len(found.problems)} is the problem at {place_in_words(paper.name, problem.location)}.")
    return found
