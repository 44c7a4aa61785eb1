"""What each checker is shown. These are read at the moment of the call, so they carry today's labels."""

from pydantic import BaseModel

from lakatos.flow import Context
from lakatos.store import cases
from lakatos.store.cases import Case, Rerun
from lakatos.strategies.verify import wording
from lakatos.strategies.verify.steps import Step, suspended_opponent
from lakatos.trust.facts import External, handle


class FindingBrief(BaseModel):
    number: int
    quote: str
    text: str


class ClaimBrief(BaseModel):
    handle: str
    title: str
    statement: str
    label: str
    citable: bool
    findings: list[FindingBrief]


class Blind(BaseModel):
    """All that the reconstructor's prompt can draw on. It has no field for the proof."""

    statement: str
    premises: list[ClaimBrief]
    externals: list[External]
    ideas: list[str]


class Full(BaseModel):
    claim: ClaimBrief
    proof: str
    premises: list[ClaimBrief]
    externals: list[External]
    opposing: list[tuple[str, str]]
    scripts: list[Rerun]


class Asked(BaseModel):
    reading: str
    statement: str
    externals: list[External]
    shortfalls: list[tuple[str, str]]


def of_claim(case: Case, claim: str) -> ClaimBrief:
    standing, text = case.standings[claim], case.claim(claim)
    return ClaimBrief(
        handle=handle(claim),
        title=text.title,
        statement=text.statement,
        label=standing.label,
        citable=standing.citable,
        findings=[FindingBrief(number=f.number, quote=f.remark.quote, text=f.remark.text) for f in standing.findings],
    )


def blind(ctx: Context, step: Step) -> Blind:
    case = ctx.read(cases.load)
    claim = case.claim(step.claim)
    return Blind(
        statement=claim.statement,
        premises=[of_claim(case, premise) for premise in claim.premises if case.standings[premise].citable],
        externals=list(claim.externals),
        ideas=wording.blind_ideas(claim.ideas, claim.proof, claim.statement),
    )


def in_full(ctx: Context, step: Step) -> Full:
    case = ctx.read(cases.load)
    claim = case.claim(step.claim)
    return Full(
        claim=of_claim(case, step.claim),
        proof=claim.proof,
        premises=[of_claim(case, premise) for premise in claim.premises],
        externals=list(claim.externals),
        scripts=list(case.reruns.get(step.claim, {}).values()),
        opposing=[
            (case.claim(each).statement, case.claim(each).proof) for each in suspended_opponent(case, step.claim)
        ],
    )


def for_the_judge(ctx: Context, step: Step) -> Asked:
    case = ctx.read(cases.load)
    return Asked(
        reading=case.reading or "",
        statement=case.claim(step.claim).statement,
        externals=list(case.externals[step.claim]),
        shortfalls=[(case.claim(each.claim).statement, each.note) for each in case.shortfalls],
    )
