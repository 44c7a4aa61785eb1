"""A scorer that models write: two of them have to agree, and the ladder judges the first, before it is frozen."""

import contextlib
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from lakatos.flow import Context, ModelResult, Tagged
from lakatos.plurals import counted
from lakatos.store import claim_records
from lakatos.strategies.construct.briefs import python_with
from lakatos.strategies.construct.records import Population, Search
from lakatos.strategies.construct.setup import Begun, freeze
from lakatos.strategies.verify.certificates import Standard
from lakatos.strategies.verify.claim_entry import ClaimDraft, Filer, put
from lakatos.tools.scoring import plain_data, variations
from lakatos.tools.scoring.jobs import Scorer, ScorerFailed, Verdict
from lakatos.trust import Rejected
from lakatos.trust.facts import handle

MOST_DRAFTS = 3  # before a person is asked
_MOST_EXAMPLES = 40  # of each author
_PROBED = 4  # valid examples that are also spoilt in many ways
_MOST_COMPLAINTS = 5
_SHOWN = 600  # characters of an object


class Rendering(Tagged):
    scorer: Annotated[str, python_with("score")]
    examples: Annotated[str, python_with("examples")]
    goal: Literal["maximise", "minimise"]


class Formulation(Rendering):
    form: str = Field(min_length=1)
    quantity: str = Field(min_length=1)
    argument: str = Field(min_length=1)
    idea: list[str] = Field(default_factory=list)


class Draft(BaseModel):
    """On record under the kind "scorer draft", if it was not taken."""

    name: str
    standard: Standard | None = None
    rival: str = ""
    claim: str = ""
    complaints: list[str] = []


def another_draft(ctx: Context, name: str, attempt: int) -> Draft | None:
    """The one before it."""
    if Population.find(ctx, name) or (name and attempt > MOST_DRAFTS):
        return None
    failed = [Draft.model_validate(each) for each in ctx.records("scorer draft") if each["name"] == name]
    if failed and len(failed) % MOST_DRAFTS == 0:
        said = f"The models have not agreed on a scorer in {len(failed)} attempts. {failed[-1].complaints[0]}"
        ctx.confirm(f"{said}\nResume to try again, or start a new run with a scorer of your own.", "reply")
    return failed[-1] if failed else Draft(name=name)


def _plain(texts: list[str]) -> list[str]:
    """Whatever else is refused before any scorer sees it."""
    found = []
    for text in texts:
        with contextlib.suppress(plain_data.NotPlain):
            found.append(plain_data.canonical(text))
    return list(dict.fromkeys(found))


def _in_words(verdict: Verdict) -> str:
    return f"gives {verdict.low}" if verdict.status == "exact" else f"refuses it ({verdict.why})"


async def _disagreements(ctx: Context, replies: list[Rendering], start: str) -> tuple[list[str], int]:
    """With the number of objects that were tried."""
    first, second = scorers = [Scorer(ctx.workbench, each.scorer) for each in replies]
    texts = [start] * bool(start)
    for scorer, reply in zip(scorers, replies, strict=True):
        texts += (await scorer.examples(reply.examples))[:_MOST_EXAMPLES]
    ours = await first.exact_verdicts(texts := _plain(texts))
    if not (valid := [text for text, verdict in zip(texts, ours, strict=True) if verdict.status == "exact"]):
        whys = dict.fromkeys(each.why for each in sorted(ours, key=lambda each: each.status != "floating"))
        return [f"The first scorer confirms none of the examples in exact arithmetic: {'; '.join([*whys][:3])}"], 0
    spread = valid[:: -(-len(valid) // _PROBED)]
    texts = _plain([*texts, *(probe for text in spread for probe in variations.probes(text))])
    pairs = list(zip(texts, await first.exact_verdicts(texts), await second.exact_verdicts(texts), strict=True))
    found = [
        f"On {text.strip()[:_SHOWN]} the first scorer {_in_words(one)}, and the second {_in_words(other)}."
        for text, one, other in pairs
        if not one.agrees_with(other)
    ]
    for status, what in (("exact", "confirm"), ("invalid", "refuse")):
        if not found and not any(one.status == other.status == status for _, one, other in pairs):
            found.append(f"There is no object that both scorers {what} in exact arithmetic.")
    return found[:_MOST_COMPLAINTS], len(texts)


async def compare(
    ctx: Context, problem: str, begun: Begun, earlier: Draft, first: ModelResult, second: ModelResult | None
) -> Draft:
    if not (second and second.ok):
        last = second or first
        return earlier.model_copy(update={"complaints": [f"The {last.seat}'s reply was unusable: {last.problem}."]})
    ours, theirs = Formulation.model_validate(first.reply), Rendering.model_validate(second.reply)
    minimise = ours.goal == "minimise"
    standard = Standard(ours.scorer, minimise, problem, ours.form, ours.quantity)
    draft = Draft(name=begun.name, standard=standard, rival=theirs.scorer, claim=earlier.claim)
    try:
        draft.complaints, tried = await _disagreements(ctx, [ours, theirs], begun.start)
    except ScorerFailed as error:
        draft.complaints, tried = [f"A scorer or a list of examples does not run. {error}"], 0
    if theirs.goal != ours.goal or begun.minimise not in (None, minimise):
        whose = "The second author" if theirs.goal != ours.goal else "The researcher"
        draft.complaints.insert(0, f"{whose} does not take the goal to be to {ours.goal} that quantity.")
    if draft.complaints:
        return draft
    filer, claim = Filer(ctx), standard.is_right(ours.argument, tuple(ours.idea))
    said = ClaimDraft(name=claim.title, idea=ours.idea, revises=earlier.claim and handle(earlier.claim))
    try:
        draft.claim = filer.file(filer.build(said, claim.statement, claim.proof))
    except Rejected as error:
        return draft.model_copy(update={"complaints": [str(error)]})
    put(ctx, filer.items)
    ctx.record("news", text=f"Two scorers that were written apart agree on {counted(tried, 'object')}.")
    return draft


def settle(ctx: Context, begun: Begun, draft: Draft, ladder: Any) -> None:
    """`ladder` is there to be waited for. A scorer that it leaves undecided is used, and holds the label back."""
    if not draft.complaints:
        standing = ctx.read(claim_records.load).standings[draft.claim]
        draft.complaints = [f"A checker found, at “{e.remark.quote}”: {e.remark.text}" for e in standing.findings]
        draft.complaints = draft.complaints or [f"The claim that it is right is {standing.label}."] * standing.broken
    if draft.complaints or draft.standard is None:
        ctx.record("scorer draft", **draft.model_dump(mode="json"))
        ctx.record("news", text=f"That scorer is not taken. {' '.join(''.join(draft.complaints[:1]).split())[:400]}")
    else:
        freeze(
            ctx,
            Search(
                name=begun.name, standard=draft.standard, rival=draft.rival, premise=draft.claim, target=begun.target
            ),
        )
