"""An explorer's reply, and filing what it claims."""

from typing import Literal, Self

from pydantic import Field, model_validator

from lakatos.flow import Context, ModelResult, Tagged
from lakatos.models.tags import Slot
from lakatos.strategies.construct.errands import Errand, can_search
from lakatos.strategies.routes.registry import Registry, Route, save
from lakatos.strategies.verify import claim_entry
from lakatos.strategies.verify.checks import checker_of
from lakatos.strategies.verify.claim_entry import ClaimDraft, Filer, bring_near_copies, put
from lakatos.trust import Rejected
from lakatos.trust.facts import Check, negation

MOST_CLAIMS = 12


class Lemma(ClaimDraft):
    proof: str = Field(min_length=1)
    refutes: str = ""
    settles: Literal["", "route", "problem"] = ""
    recheck: str = ""

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.statement or self.refutes):
            raise ValueError(f"{self.name!r} has no <statement>")
        return self


class Findings(Tagged):
    claim: list[Lemma] = Field(default_factory=list, max_length=MOST_CLAIMS)
    notes: str = Field(min_length=1)
    gap: str
    obstruction: str
    test: str
    compute: str = ""
    find: list[Errand] = Field(default_factory=list, max_length=1)
    progress: Literal["advanced", "stalled"]

    @model_validator(mode="after")
    def _premises_first(self) -> Self:
        claim_entry.require_order(self.claim)
        claim_entry.require_no_forward_citation({lemma.name: lemma.proof for lemma in self.claim})
        return self

    @classmethod
    def slots(cls) -> list[Slot]:
        return [Slot("claim", ' name="Lemma"', inner=(Slot("statement"), Slot("proof"))), *super().slots()]


def take_reports(ctx: Context, funded: list[Route], results: list[ModelResult]) -> list[Route]:
    """Returns the routes that have stalled."""
    replies = [Findings.model_validate(each.reply) if each.ok else None for each in results]
    bring_near_copies(ctx, [lemma.proof for found in replies if found for lemma in found.claim])
    registry, filer = ctx.read(Registry.load), Filer(ctx)
    stalled = []
    for route, result, found in zip((registry.routes[each.id] for each in funded), results, replies, strict=True):
        route.order, route.remarks, route.task, route.errand = "", [], "", None
        if found:
            route.work, route.gap, route.obstruction, route.test = found.notes, found.gap, found.obstruction, found.test
            filer.turn_to("\n\n".join(lemma.proof for lemma in found.claim), found.claim)
            for lemma in found.claim:
                _file(filer, route, lemma, result)
            settled = any(lemma.settles for lemma in found.claim)
            route.task, route.computed = found.compute if ctx.workbench.languages else "", ""
            route.errand = found.find[0] if found.find and can_search(ctx) else None
            has_stalled = not found.claim or (found.progress == "stalled" and not settled)
            stalled += [route] if has_stalled and not (route.task or route.errand) else []  # these may yet decide
        else:
            route.remarks = [f"The last explorer's reply was unusable: {result.problem}"]
        save(ctx, route)
    put(ctx, filer.items)
    problem = None if any(replies) else "no explorer's reply was usable"
    if results and (wave := ctx.records("wave")[-1]).get("problem") != problem:
        ctx.record_turn("wave", **wave | {"problem": problem})
    return stalled


def _file(filer: Filer, route: Route, lemma: Lemma, author: ModelResult) -> None:
    try:
        statement, proof = lemma.statement, lemma.proof
        if lemma.refutes:  # worded by code, so that a pass means that it hits what it is aimed at
            statement = negation(filer.book.entries[filer.earlier(lemma.refutes)[0]].claim.statement)
            proof = f"{lemma.statement}\n\n{proof}".strip()
            # Naming the claim under attack must not make it a premise.
            proof = proof.replace(lemma.refutes.strip(), "the statement in question")
        claim = filer.file(filer.build(lemma, statement, proof), answers=lemma.settles == "problem", route=route.id)
    except Rejected as error:
        route.remarks.append(f"{lemma.name!r} could not be filed. {error}")
        return
    if lemma.recheck:
        filer.items.append(Check(claim, "self-audit", "pass", checker_of(author), note=lemma.recheck))
    if lemma.settles:
        route.goal = claim
