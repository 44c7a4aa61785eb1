"""Which step each claim takes next: the cheapest first, from the bottom up, and none after a failure."""

from typing import Literal

from pydantic import BaseModel

from lakatos.flow import Context, quick
from lakatos.flow.seating import Seating
from lakatos.store import cases
from lakatos.store.cases import Case
from lakatos.strategies.verify import scripts, wording
from lakatos.trust import Label, labels
from lakatos.trust.facts import Claim

MOST_TRIES = 2  # for each model as it is set, of a step that stays inconclusive

StepKind = Literal["reading", "fidelity", "rerun", "audit", "reconstruction", "unblindable", "cross-audit", "rematch"]
_ROLES = {
    "reading": "reader",
    "fidelity": "judge",
    "reconstruction": "reconstructor",
    "unblindable": "reconstructor",
    "cross-audit": "referee",
}


class Step(BaseModel):
    claim: str
    kind: StepKind
    about: str = ""  # what would make it another question: the problem, the inherited findings, the opponents
    computed: bool = False  # the claim rests on scripts, so its reconstructor may run its own

    @property
    def key(self) -> str:
        return f"{self.kind} {self.about}"

    @property
    def role(self) -> str:
        return _ROLES.get(self.kind, "auditor")


def givens(case: Case, claim: Claim) -> list[str]:
    premises = (case.claim(premise).statement for premise in claim.premises)
    return [claim.statement, *premises, *(f"{each.source} {each.statement}" for each in claim.externals)]


def setup_of(seating: Seating, step: Step) -> str:
    """Another model, effort or output cap gets tries of its own."""
    return " ".join(map(str, seating.seats[step.role].choices[0].model_dump().values()))


def suspended_opponent(case: Case, claim: str) -> list[str]:
    return [each for each in case.opponents[claim] if case.standings[each].label is Label.SUSPENDED][-1:]


@quick
def begin(ctx: Context, turn: int) -> int:
    ctx.record("climb", path=ctx.path)
    return len(ctx.records("climb")) + 1


@quick
def next_steps(ctx: Context, begun: int) -> list[Step]:
    # On resume every earlier climb is walked again. Only the newest may go on, or two would buy the same check.
    if not ctx.seating.checking or begun != len(ctx.records("climb")):
        return []
    case = ctx.read(cases.load)
    bench = f"{ctx.workbench.sandbox.can_run} {ctx.workbench.languages} {ctx.workbench.limits}"
    steps: dict[tuple[str, str], Step] = {}
    # One full answer on each side is enough. Another is paid for only if that one fails.
    first = (case.submission and case.submission.final) or case.resolution
    answering = {_side_settled(case, first): first} if first else {}
    for claim in case.filings:
        if step := next_step(case, claim, ctx.seating, bench):
            side = _side_settled(case, claim)
            if side is None or step.kind == "rematch" or answering.setdefault(side, claim) == claim:
                steps[step.claim, step.key] = step
    return list(steps.values())


def _side_settled(case: Case, claim: str) -> str | None:
    fidelity = case.fidelity(claim)
    return fidelity.side if fidelity and fidelity.extent == "full" else None


def next_step(case: Case, claim: str, seating: Seating, bench: str) -> Step | None:
    """`bench` describes where scripts run: with other limits or programs, one that did not finish is tried again."""

    def is_due(step: Step) -> bool:
        tries = case.tries.get((step.claim, step.key), [])
        by_this_model = sum(each.model == setup_of(seating, step) for each in tries)
        return by_this_model < MOST_TRIES and not any(each.conclusive for each in tries)

    if case.filings[claim].answers == case.target and case.fidelity(claim) is None:
        fidelity = Step(claim=claim, kind="fidelity", about=case.target)
        if is_due(step := fidelity if case.reading else Step(claim=case.target, kind="reading")):
            return step
    rung = _next_rung(case, claim, seating, bench)
    return rung if rung and is_due(rung) else None


def _next_rung(case: Case, claim: str, seating: Seating, bench: str) -> Step | None:
    entry, standing = case.book.entries[claim], case.standings[claim]
    if standing.label is Label.SUSPENDED:
        return Step(claim=claim, kind="rematch", about="".join(suspended_opponent(case, claim)))
    if standing.citable:
        referee = seating.first_choice("referee")
        done = any(
            c.kind == "cross-audit" and labels.is_independent(c.by.family, entry.claim) for c in labels.passes(entry)
        )
        is_possible = referee.capable and labels.is_independent(referee.family, entry.claim)
        return Step(claim=claim, kind="cross-audit", about=referee.family or "") if is_possible and not done else None
    has_failed = any(finding.claim == claim and not finding.is_objection for finding in standing.findings)
    # A refuted claim still climbs: every counterexample to a promoted claim starts as one.
    if has_failed or entry.retracted:
        return None
    if not all(case.standings[premise].citable for premise in entry.claim.premises):
        return None
    computed = scripts.relies_on_scripts(f"{entry.claim.statement}\n{entry.claim.proof}")
    if computed and not any(c.kind == "rerun" and c.result == "pass" and not c.by.imported for c in entry.checks):
        return Step(claim=claim, kind="rerun", about=bench)
    passed = {check.kind for check in labels.passes(entry)}
    inherited = [str(finding.number) for finding in standing.findings if finding.claim != claim]
    if inherited or not passed & {"audit", "endorsement"}:
        return Step(claim=claim, kind="audit", about=" ".join(inherited))
    if passed & {"reconstruction", "endorsement"}:
        return None
    is_blind = not wording.gives_proof_away(givens(case, entry.claim), entry.claim.proof)
    return Step(claim=claim, kind="reconstruction" if is_blind else "unblindable", computed=computed)
