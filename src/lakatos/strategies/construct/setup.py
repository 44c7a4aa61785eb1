"""What happens before a model is asked for a program: the user's scorer is loaded, and their start is scored."""

from typing import Any

from pydantic import BaseModel

from lakatos.flow import Context
from lakatos.flow.inputs import GivenFile
from lakatos.flow.walker import NodeFailed
from lakatos.strategies.construct import results, trials
from lakatos.strategies.construct.given import require_sound
from lakatos.strategies.construct.records import START, Population, Search, Trial, put_on_record
from lakatos.strategies.verify.certificates import Standard
from lakatos.tools.scoring import jobs, plain_data
from lakatos.tools.scoring.jobs import Scorer


class Begun(BaseModel):
    name: str
    start: str  # in JSON, or empty
    target: int | float | None
    minimise: bool | None
    data: str  # what a model is told of the user's files


async def begin(
    ctx: Context,
    name: str,
    scorer: GivenFile | None,
    start: GivenFile | None,
    target: int | float | None,
    minimise: bool | None,
) -> Begun:
    require_sound(ctx.workbench.sandbox, scorer, start)
    first = plain_data.canonical(start.text) if start else ""
    if scorer:
        standard = Standard(scorer.text.strip(), await _direction(ctx, scorer, minimise))
        freeze(ctx, Search(name=name, standard=standard, target=target))
    return Begun(name=name, start=first, target=target, minimise=minimise, data=ctx.workbench.data.offer)


async def _direction(ctx: Context, scorer: GivenFile, minimise: bool | None) -> bool:
    try:
        own = await Scorer(ctx.workbench, scorer.text).direction()
    except jobs.ScorerFailed as error:
        raise NodeFailed(f"{scorer.name} cannot be the scorer. {error}") from None
    if None not in (own, minimise) and own != minimise:
        raise NodeFailed(f"{scorer.name} has MINIMISE = {own}, and you have asked for the opposite.")
    return bool(own or minimise)


def freeze(ctx: Context, search: Search) -> None:
    put_on_record(ctx, search)
    files = {"scorer.py": f"{search.standard.code}\n"} | {name: jobs.standalone(name) for name in jobs.VERIFIER}
    for name, text in (files | ({"second_scorer.py": f"{search.rival}\n"} if search.rival else {})).items():
        ctx.write(search.file(name), text, editable=False)


async def take_start(ctx: Context, begun: Begun, draft: Any) -> None:
    """`draft` is there to be waited for."""
    if not (begun.start and (now := Population.find(ctx, begun.name))):
        return
    trial = Trial(name=begun.name, program=START)
    text = await trials.judge(ctx, now, trial, [begun.start])
    if trial.find is None and not now.search.premise:
        raise NodeFailed(f"The scorer does not accept the start. {trial.complaint}")
    if trial.find is None:
        ctx.record("news", text=f"The search does without your start, which is invalid. {trial.complaint}")
    trials.keep(ctx, now, trial, text)
    await results.enter(ctx, Population(now.search, {}, [trial], None), text)
