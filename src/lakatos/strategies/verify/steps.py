"""Which steps the ladder takes next. All that are of one wave go at once, and a wave waits for those before it."""

import sqlalchemy as sa

from lakatos.flow import Context, quick
from lakatos.flow.seats import Seating
from lakatos.store import books, claim_records, runs
from lakatos.store.claim_records import Case
from lakatos.strategies.quotations import agenda
from lakatos.strategies.verify import provenance
from lakatos.strategies.verify.rungs import Climb, has_failed
from lakatos.strategies.verify.scope import Scope
from lakatos.strategies.verify.tries import ROLE_AND_WAVE, Step, is_due
from lakatos.tools import inventory

_LAST_WAVE = 5


@quick
def begin(ctx: Context, turn: int) -> int:
    ctx.record("climb", path=ctx.path, tools=list(ctx.tools_of("auditor")))  # a calibration holds only for the same
    return len(ctx.records("climb")) + 1


async def next_steps(ctx: Context, begun: int) -> list[Step]:
    # On resume every earlier climb is walked again. Only the newest may go on, or two would buy the same check.
    if not ctx.seating.checking or begun != len(ctx.records("climb")):
        return []
    sandbox = ctx.workbench.sandbox
    bench = f"{sandbox.can_run} {ctx.workbench.languages} {ctx.workbench.limits} {inventory.fingerprint(sandbox)}"
    own, searches, within = provenance.own(ctx), agenda.Searches.of(ctx), Scope.of(ctx)

    def due(conn: sa.Connection, run: str) -> dict[str, Step]:
        scope = errand_scope(conn, run)
        steps = next_wave(claim_records.load(conn, run), ctx.seating, bench, own, searches, within)
        return {f"{run if step.kind == 'lookup' else scope} {_errand(step)}": step for step in steps}

    return await ctx.errands(due)


def errand_scope(conn: sa.Connection, run: str) -> str:
    """The runs of a workspace learn from each other's checks. Those of a study do not."""
    return run if books.is_apart(conn, runs.get(conn, run).book) else "all"


def _errand(step: Step) -> str:
    if step.kind == "arbitration":  # the other answer's run would ask the same
        return " ".join([step.kind, *sorted([step.claim, step.about])])
    return f"{step.claim} {step.key}"


def next_wave(
    case: Case, seating: Seating, bench: str, own: str, searches: agenda.Searches, within: Scope | None = None
) -> list[Step]:
    alive = [claim for claim in case.filings if not (has_failed(case, claim) or case.book.entries[claim].retracted)]
    alive = [claim for claim in case.filings if claim in within.quoting] if within else alive
    quoted = dict.fromkeys(external for claim in alive for external in case.externals[claim])
    steps = [step for external in quoted for step in agenda.next_steps(case, external, searches)]
    climb = Climb(case, seating, bench)
    rungs = (step for claim in case.filings for step in climb.next_steps(claim) if not within or within.allows(step))
    steps += (step.model_copy(update={"own": own}) for step in rungs)
    waves: dict[int, list[Step]] = {}
    for step in _one_answer_a_side(case, [step for step in steps if is_due(case, seating, step)]):
        waves.setdefault(_wave_of(case, step, searches), []).append(step)
    return waves[min(waves)] if waves else []


def _wave_of(case: Case, step: Step, searches: agenda.Searches) -> int:
    if step.kind == "lookup" and (step.claim in searches.ever or case.quoted[step.claim].is_named):
        return _LAST_WAVE  # a second search holds nothing up
    return ROLE_AND_WAVE["audit" if step.kind == "collation" and step.about == agenda.RECALLED else step.kind][1]


def _one_answer_a_side(case: Case, steps: list[Step]) -> list[Step]:
    """Another full answer is paid for only if that one fails, or if the two cannot both hold."""

    def side_of(claim: str) -> str | None:
        fidelity = case.fidelity(claim) if claim in case.book.entries else None
        return fidelity.side if fidelity and fidelity.extent == "full" else None

    sent = case.submission and case.submission.final
    is_spent = sent and case.standings[sent].broken and all(step.claim != sent for step in steps)
    first = (None if is_spent else sent) or case.resolution
    chosen = {side_of(first): first} if first else {}
    return [
        step
        for step in steps
        if (side := side_of(step.claim)) is None
        or step.kind == "rematch"
        or chosen.setdefault(side, step.claim) in (step.claim, *case.opponents[step.claim])
    ]
