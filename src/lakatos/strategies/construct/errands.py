"""A search that another strategy has asked for, and what that strategy is told of it."""

from typing import Any

from pydantic import BaseModel, Field, FiniteFloat

from lakatos.flow import Context
from lakatos.store import claim_records
from lakatos.strategies.construct import views
from lakatos.strategies.construct.records import Population

MOST_IN_VAIN = 2  # searches in a run
_LONGEST_OBJECT = 6_000


class Errand(BaseModel):
    """As a model asks for it."""

    target: int | FiniteFloat
    text: str = Field(min_length=1)


class Account(BaseModel):
    has_succeeded: bool
    text: str


def can_search(ctx: Context) -> bool:
    """What is found can be cited only if it was scored in a real sandbox, and the ladder has passed the scorer."""
    in_vain = sum(not each["has_succeeded"] for each in ctx.records("errand"))
    return ctx.seating.checking and ctx.workbench.sandbox.problem is None and in_vain < MOST_IN_VAIN


def account_of(ctx: Context, name: str, errand: Errand, done: Any) -> Account:
    """`done` is there to be waited for."""
    account = _account(ctx, name, errand)
    ctx.record("errand", has_succeeded=account.has_succeeded)
    return account


def _account(ctx: Context, name: str, errand: Errand) -> Account:
    now, case = Population.find(ctx, name), ctx.read(claim_records.load)
    asked = f"Programs were to search for this: {errand.text}"
    if now is None:
        return Account(has_succeeded=False, text=f"{asked}\n\nNo scorer for it was agreed on, so there was no search.")
    (text,) = ctx.documents(now.search.file("best.json")).values()
    best, tried = views.best_of(now, case, errand.text, text), [views.account_of(now, each) for each in now.programs]
    said = ["They found no valid object."]
    if best:
        cut = text[:_LONGEST_OBJECT] + "[The rest is left out.]" * (len(text) > _LONGEST_OBJECT)
        said = [f"Of what they found, {best.headline}", now.search.standard.form, f"```json\n{cut.strip()}\n```"]
    if best and best.claim and case.standings[claim := case.find(best.claim)].citable:
        said.append(f"A proof may cite {best.claim}, which is established:\n{case.claim(claim).statement}")
    has_succeeded = bool(best and best.meets_target)
    said += [] if has_succeeded else ["That proves nothing about whether a better object exists.", *tried]
    ctx.record("news", text=f"In the search {name}, {best.headline if best else 'no valid object was found.'}")
    return Account(has_succeeded=has_succeeded, text="\n\n".join([asked, *said]))
