"""The first stage: one model alone, which also says whether the problem is sound."""

from typing import Literal

from pydantic import BaseModel, Field

from lakatos.flow import Context, ModelResult, quick
from lakatos.store import claim_records
from lakatos.strategies.common import RoundRecord, appended
from lakatos.strategies.construct.errands import Errand, can_search
from lakatos.strategies.direct.blocks import Groundwork, Solution, read_start
from lakatos.trust.facts import fingerprint

Kind = Literal["clear", "known", "ambiguous", "incomplete"]
DOUBTS: dict[Kind, str] = {
    "known": "The solver says that the literature already answers this problem.",
    "ambiguous": "The solver says that this problem is ambiguous.",
    "incomplete": "The solver says that this problem lacks something that it refers to.",
}
_SECTION = "About the problem"
_NOTHING = "Nothing is proved."


class Attempt(Solution):
    problem_is: Kind
    about_the_problem: str = ""
    failed: list[str] = Field(default_factory=list)
    lead: str = ""
    find: list[Errand] = Field(default_factory=list, max_length=1)


class Appraisal(BaseModel):
    """On record under the kind "appraisal", for each attempt."""

    problem_is: Kind = "clear"
    has_lead: bool = False
    errand: Errand | None = None  # a search that it has asked for


class Opening(Groundwork):
    can_search: bool


def _can_search(ctx: Context) -> bool:
    """Once in a run."""
    return can_search(ctx) and all(each["stage"] != "search" for each in ctx.records("step"))


def open_attempt(ctx: Context, number: int) -> Opening:
    if number > 1:
        ctx.pause(f"Paused before round {number}.")
    return Opening(**read_start(ctx).model_dump(), can_search=_can_search(ctx))


def save_attempt(ctx: Context, number: int, result: ModelResult) -> str:
    """Returns what is wrong with the problem, if that is news."""
    said = Attempt.model_validate(result.reply)
    is_news = said.problem_is not in ("clear", *(each["problem_is"] for each in ctx.records("appraisal")))
    about = f"{DOUBTS.get(said.problem_is, '')} {said.about_the_problem}".strip()
    if doubt := about if is_news else "":
        ctx.record("news", text=doubt)
    if about and (is_news or number == 1):  # even of a clear problem it may say which reading it took
        ctx.section(_SECTION, about)
    lead = "" if said.lead.rstrip(".").casefold() == "none" else said.lead
    errand = said.find[0] if said.find and _can_search(ctx) else None
    ctx.record("appraisal", **Appraisal(problem_is=said.problem_is, has_lead=bool(lead), errand=errand).model_dump())
    notes = [doubt, *(f"Tried, and failed: {each}" for each in said.failed), lead and f"A lead: {lead}"]
    notes.append(_save_argument(ctx, number, said, result))
    if any(notes):
        added = "\n\n".join([f"## From the solver, round {number}", *filter(None, notes)])
        ctx.write("notes.md", appended(ctx.documents("notes.md")["notes.md"], added))
    return doubt


def _save_argument(ctx: Context, number: int, said: Attempt, result: ModelResult) -> str:
    """An argument stands alone in proofs.md, unless that holds more. Returns what the notes must keep instead."""
    old, new = ctx.documents("proofs.md")["proofs.md"].strip(), said.argument
    is_less = said.verdict == "open" or (said.verdict == "partial" and ctx.read(claim_records.load).resolution)
    if old and is_less:
        text, kept = old, f"Its argument, which did not replace proofs.md:\n\n{new}" * (new != _NOTHING)
    else:
        is_known = any(each.get("proofs_hash") == fingerprint(old) for each in ctx.records("round"))
        text, kept = new, f"The text that it started from, unchecked:\n\n{old}" * bool(old and not is_known)
        ctx.write("proofs.md", f"{new}\n")
        ctx.write("output.md", f"{said.outcome}\n")
    ctx.record("summary", number=number, text=said.outcome)
    record = RoundRecord(number=number, verdict=said.verdict, judge=result.model, weightless=result.weightless)
    record.proofs_hash, record.remarks = fingerprint(text), ["The verdict is the solver's own."]
    ctx.record_turn("round", **record.model_dump())
    return kept


@quick
def await_the_researcher(ctx: Context, doubt: str) -> None:
    if doubt:
        ctx.pause("Paused, so that you can read what the solver says of the problem before more is spent.")
