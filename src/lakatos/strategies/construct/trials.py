"""Running a program, and judging what it hands in. Nothing that it says of a score is used."""

import contextlib
import os
import threading
from collections.abc import AsyncIterator
from typing import get_args

from pydantic import BaseModel

from lakatos.flow import Context
from lakatos.store import calls
from lakatos.strategies.construct.records import Find, Population, Trial, is_a_gain, put_on_record
from lakatos.tools.scoring import plain_data
from lakatos.tools.scoring.jobs import Scorer, Status, Verdict, digest

_OUTPUT = 1_500  # characters that are kept of what a program printed
_cores = threading.BoundedSemaphore(os.cpu_count() or 1)  # for all the runs of this process


class Order(BaseModel):
    name: str
    program: str
    round: int
    seconds: float
    seed: int
    starts: list[Find]


@contextlib.asynccontextmanager
async def _core(ctx: Context) -> AsyncIterator[None]:
    """A program's time is the clock's, so it must not share a core."""
    while not _cores.acquire(blocking=False):
        await ctx.sleep(0.1)
    try:
        yield
    finally:
        _cores.release()


async def run_trial(ctx: Context, order: Order) -> None:
    now = Population.load(ctx, order.name)
    search, scorer = now.search, Scorer(ctx.workbench, now.search.standard.code)
    names = [search.file(f"programs/{order.program}.py"), *map(search.file_of, order.starts)]
    program, *starts = ctx.documents(*names).values()
    trial = Trial(**order.model_dump(include={"name", "program", "round", "seconds"}))
    async with _core(ctx):
        running = scorer.search(program, starts, order.seconds, order.seed, search.standard.minimise)
        harvest = await ctx.unless_stopped(running)
        text = await judge(ctx, now, trial, harvest.objects)
    trial.ending, trial.output = harvest.ending, harvest.output[-_OUTPUT:]
    trial.used_its_time, trial.cpu_seconds = (
        harvest.seconds >= order.seconds / 2,
        trial.cpu_seconds + scorer.cpu_seconds,
    )
    if trial.find:
        merit = now.merit_of(trial.find)
        trial.is_new = all(is_a_gain(merit, each) or is_a_gain(each, merit) for each in map(now.merit_of, order.starts))
    keep(ctx, now, trial, text)


async def judge(ctx: Context, now: Population, trial: Trial, handed_in: list[str]) -> str:
    """Fills in the trial's find, and returns that object."""
    scorer, rival = (Scorer(ctx.workbench, code) for code in (now.search.standard.code, now.search.rival))
    found, complaints = [], []
    for raw in handed_in:
        text, find = await _appraised(scorer, rival, raw)
        if find.verdict.status != "invalid":
            found.append((text, find))
        if find.verdict.why:
            complaints.append(f"{_WORDS[find.verdict.status]}{find.verdict.why}")
    trial.complaint, trial.cpu_seconds = " ".join(complaints), scorer.cpu_seconds + rival.cpu_seconds
    if not found:
        return ""
    text, trial.find = max(
        found, key=lambda each: (get_args(Status).index(each[1].verdict.status), now.merit_of(each[1]))
    )
    return text


_WORDS: dict[Status, str] = {
    "invalid": "",
    "tolerance": "It holds only within a tolerance: ",
    "floating": "The scorer cannot confirm it exactly: ",
}


async def _appraised(scorer: Scorer, rival: Scorer, raw: str, *, may_repair: bool = True) -> tuple[str, Find]:
    try:
        text = plain_data.canonical(raw)
    except plain_data.NotPlain as error:
        return "", Find(object=digest(""), verdict=Verdict(status="invalid", why=f"It is no object: {error}."))
    verdict = await scorer.verdict(text)
    is_near = verdict.was_reached and verdict.status in ("invalid", "tolerance") and plain_data.has_decimals(text)
    if may_repair and is_near and (mended := await scorer.repaired(text)):
        better, find = await _appraised(scorer, rival, mended, may_repair=False)
        if find.verdict.status == "exact":
            return better, find.model_copy(update={"is_repaired": True})
    # A search finds the loopholes that no example did.
    if rival.code and verdict.status in ("exact", "floating") and (dissent := await rival.dissent(text, verdict)):
        verdict = Verdict(status="invalid", why=f"The second scorer disagrees: {dissent}")
    return text, Find(object=digest(text), verdict=verdict)


def keep(ctx: Context, now: Population, trial: Trial, text: str) -> None:
    made = [each for each in ctx.read(calls.of_run) if each.status not in ("waiting", "withdrawn")]
    trial.calls, trial.cost_usd = len(made), sum(each.cost_usd or 0 for each in made) or None
    put_on_record(ctx, trial)
    if trial.find:
        ctx.write(now.search.file_of(trial.find), text, editable=False)
