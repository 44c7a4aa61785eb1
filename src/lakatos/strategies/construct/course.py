"""What is spent next: more time for a program, another round of calls, or nothing. Code decides, from the record."""

from pydantic import BaseModel

from lakatos.flow import Context, ModelResult
from lakatos.plurals import counted
from lakatos.store import claim_records
from lakatos.strategies.common import RoundRecord
from lakatos.strategies.construct import results as entries
from lakatos.strategies.construct import views
from lakatos.strategies.construct.records import Find, Population, Trial
from lakatos.strategies.construct.trials import Order
from lakatos.trust.facts import handle

_MOST_STARTS = 6
_EXTENDED = 2  # programs that get more time at once
_TO_END = 5  # seconds of a script's limit, for starting and for handing in


class Limits(BaseModel):
    programmers: int
    seconds: float
    cpu_minutes: float
    patience: int


class Turn(Limits):
    name: str
    number: int
    is_asked_for: bool  # by the user, whatever has come of the earlier ones


class Ending(BaseModel):
    name: str
    stopped_by: str
    reason: str


def _has_arrived(now: Population) -> bool:
    """A start that has the target already is there to be beaten."""
    if now.best is None or now.best.verdict.status == "tolerance":
        return False
    at_first = now.start and now.against_target(now.score(now.start))
    enough = {"reached": ["beaten"], "beaten": []}.get(at_first or "", ["reached", "beaten"])
    return now.against_target(now.score(now.best)) in enough


def _obstacle(
    ctx: Context, now: Population | None, limits: Limits, done: int, *, is_asked_for: bool
) -> tuple[str, str]:
    """Why no round follows the `done` ones, if none does."""
    case = ctx.read(claim_records.load)
    more = f"To go on: lakatos resume {case.run} --rounds 2"
    if now is None:
        return "scorer", "No scorer was agreed on."
    if (premise := now.search.premise) and case.standings[premise].broken:
        return "scorer", f"The scorer has fallen ({handle(premise)}), and it cannot be changed. Start a new run."
    if limits.cpu_minutes * 60 - now.cpu_seconds < limits.seconds * limits.programmers:
        total = max(2 * limits.cpu_minutes, (now.cpu_seconds + 2 * limits.seconds * limits.programmers) / 60)
        short = "cpu limit", f"The CPU time does not reach for another round. {more} --cpu-minutes {total:.3g}"
        return ("target", "") if _has_arrived(now) and not is_asked_for else short
    if is_asked_for:
        return "", ""
    if _has_arrived(now):
        return "target", f"The search ends at its target. {more}"
    idle = done - max((each.round for each in now.gains()), default=0)
    return (
        ("no progress", f"It has had {counted(idle, 'round')} with no gain. {more}")
        if idle >= limits.patience
        else ("", "")
    )


def next_round(ctx: Context, name: str, number: int, at_least: int, limits: Limits) -> Turn | None:
    if name and any(each["name"] == name for each in ctx.records("finish")):  # its caller has gone on from there
        return None
    if _obstacle(ctx, Population.find(ctx, name), limits, number - 1, is_asked_for=number <= at_least)[0]:
        return None
    within = limits.model_dump() | {"seconds": min(limits.seconds, _longest(ctx))}
    return Turn(name=name, number=number, is_asked_for=number <= at_least, **within)


def _longest(ctx: Context) -> float:
    return max(ctx.workbench.limits.seconds - _TO_END, ctx.workbench.limits.seconds / 2)


def _starts(now: Population) -> list[Find]:
    """The best, each program's own best, and then the rest. Another score is the sign of another kind of object."""
    candidates = [*filter(None, [now.best]), *now.by_program.values(), *(find for _, find in now.ranked)]
    varied: dict[str, Find] = {}
    for find in candidates:
        varied.setdefault(f"{float(now.score(find)):.8g}", find)
    chosen = list({find.object: find for find in (*varied.values(), *candidates)}.values())[:_MOST_STARTS]
    return sorted(chosen, key=now.merit_of, reverse=True)


def _deserving(now: Population, turn: Turn, step: int) -> list[Trial]:
    """The last trials of the programs that have earned more time, the best first.

    A program earns it by raising the best score or its own. The best of a round gets a second run in any case.
    """
    last = {each.program: each for each in now.trials if each.round == turn.number}
    order = [name for name in dict.fromkeys([*now.by_program, *last]) if name in last]
    able = [last[name] for name in order if last[name].used_its_time and last[name].ending != "failed"]
    gains = now.gains()

    def has_earned(trial: Trial) -> bool:
        is_a_favourite = step == 2 and trial is able[0] and (trial.ending == "finished" or bool(trial.find))
        return is_a_favourite or any(each is trial for each in (*gains, *now.gains(trial.program)[1:]))

    return list(filter(has_earned, able))[:_EXTENDED]


def next_trials(ctx: Context, turn: Turn, step: int) -> list[Order]:
    now = Population.load(ctx, turn.name)
    if any(each["name"] == turn.name and each["number"] == turn.number for each in ctx.records("closing")):
        return []
    wanted = {each.id: turn.seconds for each in now.programs.values() if each.round == turn.number}
    if step > 1:
        earned = [] if _has_arrived(now) and not turn.is_asked_for else _deserving(now, turn, step)
        share = (turn.cpu_minutes * 60 - now.cpu_seconds) / max(len(earned), 1) - _TO_END
        wanted = {each.program: min(2 * each.seconds, _longest(ctx), share) for each in earned if share >= each.seconds}
    starts = _starts(now)
    return [
        Order(name=turn.name, program=name, round=turn.number, seconds=seconds, seed=seed, starts=starts)
        for seed, (name, seconds) in enumerate(wanted.items(), len(now.trials) + 1)
    ]


async def close_round(ctx: Context, turn: Turn, results: list[ModelResult]) -> None:
    now = Population.load(ctx, turn.name)
    await entries.enter(ctx, now)
    ctx.record("closing", name=turn.name, number=turn.number)
    if now.best:
        ctx.write(now.search.file("progress.svg"), views.plot(now), editable=False)
    if turn.name:  # the rounds on record are the caller's
        return
    written = [each for each in now.programs.values() if each.round == turn.number]
    said = f"The best score is {now.score(now.best)}." if now.best else "No valid object has been found."
    record = RoundRecord(number=turn.number, remarks=[views.account_of(now, each.id) for each in written])
    if written:
        record.verdict = "partial" if now.best else "open"
    else:
        record.problem = f"no program was usable: {results[-1].problem}"
    ctx.record("summary", number=turn.number, text=said)
    ctx.write(
        "output.md", "\n\n".join([said, *(views.account_of(now, each) for each in now.programs)]) + "\n", editable=False
    )
    ctx.record_turn("round", **record.model_dump())


def new_ending(ctx: Context, name: str, rounds: int, limits: Limits) -> Ending | None:
    stopped_by, reason = _obstacle(ctx, Population.find(ctx, name), limits, rounds, is_asked_for=False)
    used_up = f"The rounds are used up. To go on: lakatos resume {ctx.read(claim_records.load).run} --rounds 2"
    ending = Ending(name=name, stopped_by=stopped_by or "round limit", reason=reason if stopped_by else used_up)
    is_first = ctx.path.endswith("[1]#while")
    return ending if is_first or (not name and ctx.records("finish")[-1:] != [ending.model_dump()]) else None


def keep_ending(ctx: Context, ending: Ending) -> Ending:
    ctx.record("finish", **ending.model_dump())
    return ending
