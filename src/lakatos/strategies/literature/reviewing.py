"""The blocks of review.yaml. What could not be looked up is tried again when the run is resumed."""

import asyncio
import re
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel, Field

from lakatos.errors import LakatosError
from lakatos.flow import Context, ModelResult, Tagged
from lakatos.models.exchange import BYTES_PER_TOKEN
from lakatos.papers.literature import Record, Searched, citations
from lakatos.papers.literature.identifiers import without_ids
from lakatos.papers.paper import Paper
from lakatos.store import cases
from lakatos.store.cases import Case, Lookup
from lakatos.strategies.literature.searching import Attempt, library
from lakatos.strategies.verify.filing import put
from lakatos.trust.facts import External, fingerprint

_LONGEST_SOURCE = 200_000


class Due(BaseModel):
    externals: list[External]
    question: str  # empty if the search for it is done
    earlier: Attempt | None = None  # at that search, if it had queries


class Source(BaseModel):
    status: Literal["found", "not found", "not checked"]
    record: str = ""
    text: str = ""
    macros: str = ""
    note: str = ""
    is_abstract: bool = False
    unread: str = ""  # why the full text could not be had
    is_collated: bool = False  # in an earlier sitting, and there is nothing new to read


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


def _is_final(lookup: Lookup) -> bool:
    return lookup.status == "source-checked" or (lookup.status != "not checked" and not lookup.unread)


def next_work(ctx: Context, problem: str) -> Due | None:
    case = ctx.read(cases.load)
    tried = {name for each in ctx.records("literature") if each["sitting"] == ctx.sitting for name in each["tried"]}
    current = case.submission.claims if case.submission else case.filings
    quoted = {each.id: each for claim in current for each in case.externals[claim]}
    done = tried | {name for name, each in case.lookups.items() if _is_final(each)}
    question = question_of(case, problem)
    searches = [each for each in ctx.records("novelty") if each["question"] == fingerprint(question)]
    last = Attempt.model_validate(searches[-1]) if searches and "found" in searches[-1] else None
    is_searched = fingerprint(question) in tried or (last and not last.is_worth_repeating)
    due = Due(
        externals=[each for name, each in quoted.items() if name not in done],
        question="" if is_searched else question,
        earlier=last if last and last.found.queries and not is_searched else None,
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


async def _cited_work(ctx: Context, citation: str) -> tuple[Searched, str]:
    """An id that leads to another title or other authors is not believed, and the second value says so."""
    found, rest = await library(ctx).look_up(citation), without_ids(citation)
    fitting = [each for each in found.records if rest == citation or citations.fits(rest, each)]
    if fitting or not found.records:
        return found.model_copy(update={"records": fitting}), ""
    by_title = await library(ctx).look_up(rest)
    by_title.records = [each for each in by_title.records if citations.fits(rest, each)]
    return by_title, f"The citation's id is that of another work: {_named(found.records[0])}."


async def fetch_source(ctx: Context, external: External) -> Source:
    from lakatos.papers import reading  # slow to load, and every report imports this module

    found, note = await _cited_work(ctx, external.source)
    failures = " ".join(dict.fromkeys(found.failed.values()))
    if not found.records:
        return Source(status="not checked" if found.failed else "not found", note=f"{note} {failures}".strip())
    record = found.records[0]
    source = Source(status="found", record=_named(record), text=record.abstract, note=note, is_abstract=True)
    if record.arxiv_id:
        try:
            paper = await asyncio.to_thread(reading.read, await library(ctx).download(record.arxiv_id))
            room = min(_LONGEST_SOURCE, ctx.prompt_room("collator") * BYTES_PER_TOKEN // 2)
            source.text, source.macros = _nearest_part(paper, external.statement, room), paper.macros
            source.is_abstract = False
        except LakatosError as error:
            source.unread = str(error)
    else:
        source.unread = found.failed.get("arXiv", "")
    earlier = ctx.read(cases.load).lookups.get(external.id)
    if earlier and earlier.is_abstract and source.is_abstract and earlier.record == source.record:
        source.text, source.is_collated = "", True
    return source


def _collated(lookup: Lookup, source: Source, result: ModelResult) -> Lookup:
    """Source-checked needs a capable model's word, and a quotation that is really in the source."""
    if not result.ok:
        return replace(
            lookup, status="not checked", note=f"{source.note} The comparison failed: {result.problem}".strip()
        )
    said = Collation.model_validate(result.reply)
    span = Paper("", "", "", "latex", source.text, source.macros).find(said.quote)
    if span and result.capable and said.verdict != "absent":
        lookup = replace(lookup, status="source-checked" if said.verdict == "same" else "differs")
    quote, note = source.text[slice(*span)] if span else "", f"{source.note} {said.comparison}".strip()
    return replace(lookup, note=note, quote=quote, by=result.model or "", is_abstract=source.is_abstract)


def mark(ctx: Context, external: External, source: Source, result: ModelResult | None) -> None:
    lookup = Lookup(external.id, source.status, source.record, source.note, unread=source.unread)
    if result:
        lookup = _collated(lookup, source, result)
    elif (
        (earlier := ctx.read(cases.load).lookups.get(external.id))
        and earlier.is_abstract
        and (source.is_collated or source.status == "not checked")
    ):
        lookup = replace(earlier, unread=source.unread or source.note * (not source.is_collated))
    put(ctx, [lookup])
    ctx.record("news", text=f"{external.source} ({external.id}): {lookup.in_words}.")


def keep_novelty(ctx: Context, question: str, attempt: Attempt) -> None:
    ctx.record("novelty", question=fingerprint(question), **attempt.model_dump(mode="json"))
