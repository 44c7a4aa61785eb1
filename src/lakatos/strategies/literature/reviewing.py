"""The blocks of review.yaml. What could not be looked up is tried again when the run is resumed."""

import asyncio
import re
from typing import Literal

from pydantic import BaseModel, Field

from lakatos.errors import LakatosError
from lakatos.flow import Context, ModelResult, Tagged
from lakatos.models.exchange import BYTES_PER_TOKEN
from lakatos.papers.literature import Record
from lakatos.papers.paper import Paper
from lakatos.store import cases
from lakatos.store.cases import Case, Lookup
from lakatos.strategies.literature.searching import Finding, library
from lakatos.strategies.verify.filing import put
from lakatos.trust.facts import External, fingerprint

_LONGEST_SOURCE = 200_000


class Due(BaseModel):
    externals: list[External]
    question: str  # empty if the search for it is done


class Source(BaseModel):
    status: Literal["found", "not found", "not checked"]
    record: str = ""
    text: str = ""
    macros: str = ""
    note: str = ""


class Collation(Tagged):
    comparison: str = Field(min_length=1)
    quote: str = ""
    verdict: Literal["same", "differs", "absent"]


class Queries(Tagged):
    query: list[str] = Field(min_length=1)


def question_of(case: Case, problem: str) -> str:
    """The run's result if it has one, and otherwise its problem."""
    claim = case.resolution or (case.submission and case.submission.final)
    return f"Is this result known?\n\n{case.claim(claim).statement}" if claim else problem


def next_work(ctx: Context, problem: str) -> Due | None:
    case = ctx.read(cases.load)
    tried = {name for each in ctx.records("literature") if each["sitting"] == ctx.sitting for name in each["tried"]}
    current = case.submission.claims if case.submission else case.filings
    quoted = {each.id: each for claim in current for each in case.externals[claim]}
    done = tried | {name for name, each in case.lookups.items() if each.status != "not checked"}
    done |= {each["question"] for each in ctx.records("novelty") if each["finding"]["status"] != "not checked"}
    question = question_of(case, problem)
    due = Due(
        externals=[each for name, each in quoted.items() if name not in done],
        question="" if fingerprint(question) in done else question,
    )
    if not (due.externals or due.question):
        return None
    ctx.record("literature", sitting=ctx.sitting, tried=[*quoted, fingerprint(question)])
    return due


def _nearest_part(paper: Paper, statement: str, room: int) -> str:
    wanted = set(re.findall(r"\w{4,}", statement.casefold()))
    return max(paper.parts(room), key=lambda part: len(wanted.intersection(re.findall(r"\w{4,}", part.casefold()))))


def _named(record: Record) -> str:
    return f"{record.title} ({record.url or record.id})"


async def fetch_source(ctx: Context, external: External) -> Source:
    from lakatos.papers import reading  # slow to load, and every report imports this module

    found = await library(ctx).look_up(external.source)
    if not found.records:
        note = " ".join(dict.fromkeys(found.failed.values()))
        return Source(status="not checked" if found.failed else "not found", note=note)
    record = found.records[0]
    source = Source(status="found", record=_named(record), text=record.abstract)
    if record.arxiv_id:
        try:
            paper = await asyncio.to_thread(reading.read, await library(ctx).download(record.arxiv_id))
            room = min(_LONGEST_SOURCE, ctx.prompt_room("collator") * BYTES_PER_TOKEN // 2)
            source.text, source.macros = _nearest_part(paper, external.statement, room), paper.macros
        except LakatosError as error:
            source.note = str(error)
    return source


def mark(ctx: Context, external: External, source: Source, result: ModelResult | None) -> None:
    """Source-checked needs a capable model's word, and a quotation that is really in the source."""
    lookup = Lookup(external.id, source.status, source.record, source.note)
    if result and not result.ok:
        lookup = Lookup(external.id, "not checked", source.record, f"The comparison failed: {result.problem}")
    elif result:
        said = Collation.model_validate(result.reply)
        is_quoted = Paper("", "", "", "latex", source.text, source.macros).find(said.quote) is not None
        status: cases.LookupStatus = "found"
        if is_quoted and result.capable and said.verdict != "absent":
            status = "source-checked" if said.verdict == "same" else "differs"
        lookup = Lookup(external.id, status, source.record, said.comparison, said.quote * is_quoted, result.model or "")
    put(ctx, [lookup])
    ctx.record("news", text=f"{external.source} ({external.id}): {lookup.in_words}.")


def keep_novelty(ctx: Context, question: str, finding: Finding) -> None:
    ctx.record("novelty", question=fingerprint(question), finding=finding.model_dump())
