"""Putting the best object forward: its claim, and its files."""

from lakatos.flow import Context
from lakatos.strategies.construct import pictures, views
from lakatos.strategies.construct.pictures import Picture
from lakatos.strategies.construct.records import Entry, Population, is_a_gain, put_on_record
from lakatos.strategies.verify.certificates import Certificate
from lakatos.strategies.verify.claim_entry import Filer, put
from lakatos.tools.scoring.jobs import Scorer


async def enter_best(ctx: Context, name: str) -> None:
    """Within a round, only a real gain is worth a claim."""
    now = Population.load(ctx, name)
    earlier = now.entered
    if now.best and is_a_gain(now.merit_of(now.best), now.merit_of(earlier[1]) if earlier else None):
        await enter(ctx, now)


async def enter(ctx: Context, now: Population, text: str = "") -> None:
    """`text` is the best object, if that is not stored yet."""
    search, best = now.search, now.best
    if best is None or (now.entry and now.entry.object == best.object):
        return
    text = text or ctx.documents(search.file_of(best))[search.file_of(best)]
    scorer = Scorer(ctx.workbench, search.standard.code)
    entry = Entry(name=search.name, object=best.object, picture=await scorer.drawing(text, Picture))
    if best.verdict.status == "exact":
        certificate = Certificate(search.standard, text, now.score(best), search.premise, ctx.workbench.data.digest)
        entry.claim = await _file(ctx, scorer, certificate)
    put_on_record(ctx, entry)
    ctx.write(search.file("best.json"), text, editable=False)
    if entry.picture:
        ctx.write(search.file("best.svg"), pictures.of_object(entry.picture), editable=False)
    ctx.write(search.file("progress.svg"), views.plot(now), editable=False)
    by = f"the program {now.ranked[0][0].program}" if now.programs else "your start"
    ctx.record("news", text=f"The best score is {now.score(best)}, from {by}." + f" {views.doubt_about(best)}".rstrip())


async def _file(ctx: Context, scorer: Scorer, certificate: Certificate) -> str:
    """It is scored once more, so that the check rests on nothing that a workflow has passed on."""
    filer = Filer(ctx)
    claim = filer.file(certificate.claim)
    if Certificate.of(filer.case.supposing(filer.items), claim) is None:
        return ""
    verdict = await scorer.verdict(certificate.object)
    put(ctx, [*filer.items, certificate.check(verdict, is_sandboxed=ctx.workbench.sandbox.problem is None)])
    return claim
