"""What came of every paper and every candidate, as the run's outputs and as a page."""

import textwrap

from pydantic import BaseModel

from lakatos.flow import Context
from lakatos.strategies.extract.entries import Disposition
from lakatos.strategies.extract.parts import Stored
from lakatos.strategies.extract.report import Unread

PAGE = "extraction.md"


class PaperAccount(BaseModel):
    entries: list[Disposition]
    unread: list[str]


class RunAccount(BaseModel):
    tasks: list[Disposition]
    excluded: list[Disposition]
    unreadable: list[Unread]


def _line(text: str) -> str:
    return " ".join(text.split())


def _section(paper: Stored, result: PaperAccount) -> list[str]:
    page = [f"## {_line(paper.title)}", paper.name, *paper.warnings]
    for each in result.entries:
        verdict = f"Excluded: {_line(each.reason)}" if each.reason else f"Task: {_line(each.title)}"
        known = f"Literature: {each.literature.in_words}" if each.literature and not each.reason else ""
        page += [f"### {each.location or 'No place'}", textwrap.indent(each.quote, "    "), verdict, each.file, known]
    return page + ["No problem was found."] * (not result.entries and not result.unread)


def sum_up(ctx: Context, papers: list[Stored], unreadable: list[Unread], results: list[PaperAccount]) -> RunAccount:
    entries, both = [each for result in results for each in result.entries], list(zip(papers, results, strict=True))
    account = RunAccount(
        tasks=[each for each in entries if not each.reason],
        excluded=[each for each in entries if each.reason],
        unreadable=[*unreadable, *(Unread(name=paper.name, reason=why) for paper, r in both for why in r.unread)],
    )
    rejected = (each for each in entries if each.rejected)
    account.unreadable += [Unread(name=each.paper, reason=f"At {each.location}: {each.reason}") for each in rejected]
    page = [
        "# Extraction",
        f"Papers: {len(papers)}. Tasks: {len(account.tasks)}. Excluded candidates: {len(account.excluded)}.",
        *(f"Not read: {each}" for each in account.unreadable),
        *(line for paper, result in both for line in _section(paper, result)),
    ]
    ctx.write(PAGE, "\n\n".join(filter(None, page)) + "\n", editable=False)
    return account
