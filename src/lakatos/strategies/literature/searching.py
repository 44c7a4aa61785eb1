"""The blocks of search.yaml. A model judges the records; code decides what may be said of them."""

import asyncio
from typing import Literal

from pydantic import BaseModel, Field

from lakatos.flow import Context, ModelResult, Tagged
from lakatos.papers.literature import Library, Record
from lakatos.papers.literature.records import merged
from lakatos.papers.literature.words import words

MOST_QUERIES = 3
_MOST_RECORDS = 30
_MOST_WORKS = 5
_LONGEST_ABSTRACT = 1_500

Status = Literal["solved", "possibly solved", "open", "partly checked", "not checked"]
_IN_WORDS: dict[Status, str] = {
    "solved": "Already known, by a model's reading of a retrieved record.",
    "possibly solved": "Possibly known: a model names a work that the search did not bring up.",
    "open": "A search of arXiv, OpenAlex and Semantic Scholar found nothing that settles it.",
    "partly checked": "Only partly checked: what could be searched has nothing that settles it.",
    "not checked": "Not checked.",
}


class Found(BaseModel):
    queries: list[str]
    records: list[Record]
    searched: list[str]  # the services that answered any query
    failed: dict[str, str]  # and those that failed any
    has_web: bool


class Work(BaseModel):
    record: str = ""  # its number in the list
    citation: str = ""  # of one from the web or from memory
    bears: Literal["settles", "related"]
    text: str = Field(min_length=1)


class Opinion(Tagged):
    work: list[Work] = Field(default_factory=list)
    summary: str = Field(min_length=1)


class Evidence(BaseModel):
    id: str
    title: str
    authors: list[str]
    year: int | None
    url: str
    settles: bool
    why: str

    def __str__(self) -> str:
        by = ", ".join(self.authors[:3]) + " et al." * (len(self.authors) > 3)
        return ", ".join(str(part) for part in (by, self.title, self.year, self.url or self.id) if part)


class Finding(BaseModel):
    status: Status
    note: str
    evidence: list[Evidence] = []
    queries: list[str] = []
    searched: list[str] = []
    failed: dict[str, str] = {}

    @property
    def in_words(self) -> str:
        silent = f" No answer from {', '.join(self.failed)}." if self.failed and self.searched else ""
        works = (f"\n- {'Settles it' if each.settles else 'See'}: {each}. {each.why}" for each in self.evidence)
        return f"{_IN_WORDS[self.status]}{silent} {self.note}".strip() + "".join(works)


def library(ctx: Context) -> Library:
    return ctx.shared("library", lambda: Library(ctx.cache, ctx.variable))


def _others(records: list[Record], source: str) -> list[Record]:
    return [each for each in records if not source or words(each.title) != words(source)]


async def search(ctx: Context, queries: list[str], source: str) -> Found:
    results = await asyncio.gather(*(library(ctx).search(query) for query in queries[:MOST_QUERIES]))
    records = _others(merged(each.records for each in results), source)[:_MOST_RECORDS]
    return Found(
        queries=queries[:MOST_QUERIES],
        records=[each.model_copy(update={"abstract": each.abstract[:_LONGEST_ABSTRACT]}) for each in records],
        searched=sorted({name for each in results for name in each.searched}),
        failed={name: why for each in results for name, why in each.failed.items()},
        has_web=ctx.seating.first_choice("librarian").searches_web,
    )


async def _retrieve(ctx: Context, work: Work, found: Found, source: str) -> Record | None:
    numbered = {str(number): each for number, each in enumerate(found.records, 1)}
    if record := numbered.get(work.record.strip().removeprefix("record_")):
        return record
    looked_up = await library(ctx).look_up(work.citation) if work.citation else None
    return next(iter(_others(looked_up.records, source)), None) if looked_up else None


async def weigh(ctx: Context, found: Found, result: ModelResult | None, source: str) -> Finding:
    finding = Finding(
        status="not checked", note="", queries=found.queries, searched=found.searched, failed=found.failed
    )
    if result and (not result.ok or result.weightless):
        finding.note = f"The search could not be judged: {result.problem or 'the model is too small'}."
        return finding
    if not found.searched:
        finding.note = " ".join(dict.fromkeys(found.failed.values())) or "There was no query."
        return finding
    opinion = Opinion.model_validate(result.reply) if result else Opinion(summary="The searches found no other work.")
    rumours, unread = [], False
    for work in sorted(opinion.work, key=lambda each: each.bears != "settles")[:_MOST_WORKS]:
        if record := await _retrieve(ctx, work, found, source):
            # That a work named from memory exists does not show that it says what it is remembered to say.
            settles = work.bears == "settles" and record in found.records
            unread |= work.bears == "settles" and not settles
            facts = record.model_dump(include={"id", "title", "authors", "year", "url"})
            finding.evidence.append(Evidence(**facts, settles=settles, why=work.text))
        elif work.bears == "settles":
            rumours.append(work.citation or work.text)
    finding.note = " ".join([opinion.summary, *(f"No record was found of: {each}" for each in rumours)])
    if any(each.settles for each in finding.evidence):
        finding.status = "solved"
    elif unread or rumours:
        finding.status = "possibly solved"
    else:
        finding.status = "partly checked" if found.failed else "open"
    return finding
