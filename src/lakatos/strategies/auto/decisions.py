"""The blocks that open and close a round of `auto`, and say why it ended."""

from typing import Any

from pydantic import BaseModel

from lakatos.events import dollars
from lakatos.flow import Context
from lakatos.strategies.auto import costs
from lakatos.strategies.auto.course import Course, Played, Situation, Stage, Step, calls_of
from lakatos.strategies.council.state import CouncilMemory

_IN_WORDS: dict[Stage, str] = {
    "solver": "another attempt by the solver",
    "search": "a search by programs",
    "council": "a round of the council",
    "routes": "a wave of routes",
}


class Ending(BaseModel):
    stopped_by: str
    reason: str
    next_stage: Stage | None = None
    next_usd: float | None = None
    total_usd: float | None = None  # the budget that it has asked for
    after: int = 0  # rounds


def _situation(ctx: Context) -> Situation:
    ctx.documents("proofs.md")  # reads a person's edit in
    return ctx.read(Situation.read)


def _price(ctx: Context, now: Situation, stage: Stage, members: int, explorers: int) -> costs.Price:
    work = calls_of(stage, ctx.seating, members, explorers)
    endings = map(Ending.model_validate, ctx.records("outlook"))
    named = next((each.total_usd for each in endings if each.total_usd and each.after == len(now.played)), None)
    return ctx.read(lambda conn, run: costs.of_round(conn, run, ctx.seating, work, named))


def next_step(
    ctx: Context, number: int, revisions: int, patience: int, members: int, explorers: int, at_least: int
) -> Step | None:
    now = _situation(ctx)
    course = now.course(ctx.seating, revisions, patience)
    is_asked_for = now.is_asked_for(course, number, at_least)
    if not is_asked_for and (course.stopped_by or _price(ctx, now, course.stage, members, explorers).total_usd):
        return None
    is_first = all(each.stage != course.stage for each in now.played)
    if is_first and course.stage in ("search", "council", "routes"):
        ctx.record("news", text=f"Round {number} is {_IN_WORDS[course.stage]}, which starts from the work so far.")
    errand = now.appraisal.errand if course.stage == "search" else None
    return Step(stage=course.stage, is_first=is_first, errand=errand, asked_until=0 if course.is_over else at_least)


def close_step(ctx: Context, step: Step, memory: CouncilMemory, gained: bool | None, done: Any) -> None:
    """The council has gained if its critics mark a draft higher than any before. `done` is there to be waited for."""
    marks = [each["mark"] for each in ctx.records("step") if each["stage"] == "council"]
    mark = memory.best.score if memory.best else -1
    gained = mark > max(marks, default=-1) if step.stage == "council" else bool(gained)
    ctx.record("step", **Played(**step.model_dump(), gained=gained, mark=mark).model_dump())


def _ending(ctx: Context, now: Situation, course: Course, price: costs.Price) -> Ending:
    run = now.case.run
    stopped_by = course.stopped_by or ("budget" if price.total_usd else "round limit")
    why = course.why or ("The budget cannot pay for another round." if price.total_usd else "The rounds are used up.")
    if stopped_by == "problem" and now.appraisal.problem_is == "incomplete":
        why += f" Supply it with `lakatos amend {run} FILE`, and resume."
    cost = f"about {dollars(price.usd)}" if price.usd else f"about {price.calls} calls"
    cost += " with its check" * ctx.seating.checking
    flags = " --rounds 1" * (stopped_by != "budget") + (f" --budget {price.total_usd:g}" if price.total_usd else "")
    reason = f"{why} Next would be {_IN_WORDS[course.stage]}, for {cost}: lakatos resume {run}{flags}"
    return Ending(
        stopped_by=stopped_by,
        reason=reason,
        next_stage=course.stage,
        next_usd=price.usd,
        total_usd=price.total_usd,
        after=len(now.played),
    )


def new_ending(ctx: Context, rounds: int, revisions: int, patience: int, members: int, explorers: int) -> Ending | None:
    """`rounds` is there to be waited for."""
    now = _situation(ctx)
    course = now.course(ctx.seating, revisions, patience)
    if course.is_over:
        ending = Ending(stopped_by=course.stopped_by, reason="")
    else:
        ending = _ending(ctx, now, course, _price(ctx, now, course.stage, members, explorers))
    is_first = ctx.path.endswith("[1]#while")
    return ending if is_first or ctx.records("outlook")[-1:] != [ending.model_dump()] else None


def keep_ending(ctx: Context, ending: Ending) -> Ending:
    ctx.record("outlook", **ending.model_dump())
    return ending
