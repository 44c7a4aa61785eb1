"""Papers as a run gets them: stored for an extraction, as reading for the provers, or as the sources of quotations."""

import statistics
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from lakatos.errors import LakatosError
from lakatos.events import Notice, Observer
from lakatos.models.keys import Environment
from lakatos.papers import tasks
from lakatos.papers.paper import Paper
from lakatos.papers.paper_files import Unreadable
from lakatos.runs.new_run import Start
from lakatos.store import cited_works, texts
from lakatos.strategies.extract.parts import PAPER_JSON, Stored, attachment_of
from lakatos.strategies.quotations.sources import front_of, stored_form


def _screened(paper: Paper | Unreadable, environment: Environment) -> Paper | Unreadable:
    if isinstance(paper, Paper) and (variable := environment.secret_in(paper.text + paper.macros)):
        return Unreadable(paper.name, f"{paper.name} contains the value of {variable}, so it is not sent.")
    return paper


def as_sources(found: Iterable[Paper | Unreadable], environment: Environment, observer: Observer) -> list[Paper]:
    """Of one file or folder. In a folder, a file that cannot be read is named and passed over."""
    screened = [_screened(each, environment) for each in found]
    reasons = [each.reason for each in screened if isinstance(each, Unreadable)]
    if len(reasons) == len(screened):
        raise LakatosError("\n".join(reasons[:10]) or "There is no paper among the sources.")
    for reason in reasons:
        observer(Notice(f"Not kept as a source: {reason}"))
    return [each for each in screened if isinstance(each, Paper)]


def keep_sources(conn: sa.Connection, papers: Iterable[Paper]) -> None:
    for paper in papers:
        cited_works.add(conn, stored_form(conn, paper), Path(paper.name).name, front_of(paper))


def for_extraction(found: Iterable[Paper | Unreadable], environment: Environment) -> tuple[Start, dict[str, Any]]:
    """The run keeps its own copy of each paper. The second value is the workflow's inputs."""
    blobs: dict[str, bytes] = {}
    stored: dict[str, Stored] = {}
    unreadable, sizes = [], []
    for paper in (_screened(each, environment) for each in found):
        if isinstance(paper, Unreadable):
            unreadable.append(paper)
            continue
        data = PAPER_JSON.dump_json(replace(paper, pdf=None))
        blobs[key := texts.digest(data)] = data
        slug = tasks.slug(paper.title, 30) or tasks.slug(Path(paper.name).stem, 30) or "paper"
        slug = f"{slug}-{key[:6]}" if slug in stored else slug
        facts = {"name": paper.name, "title": paper.title, "authors": paper.authors, "warnings": paper.warnings}
        stored[slug] = Stored.model_validate(facts | {"slug": slug, "key": key, "pdf": attachment_of(paper, blobs)})
        sizes.append(len(data))
    if not stored:
        raise LakatosError("\n".join(each.reason for each in unreadable) or "There is no paper to read.")
    first = next(iter(stored.values())).title
    title = first[:70] if len(stored) == 1 else f"{first[:50]} and {len(stored) - 1} more"
    start = replace(Start.without_problem(title), blobs=tuple(blobs.values()), usual_size=int(statistics.mean(sizes)))
    papers = [each.model_dump() for each in stored.values()]
    return start, {"papers": papers, "unreadable": list(map(asdict, unreadable))}


def as_context(found: Iterable[Paper | Unreadable]) -> str:
    parts = []
    for paper in found:
        if isinstance(paper, Unreadable):
            raise LakatosError(paper.reason)
        texts_of = (f"Paper: {paper.title}", paper.authors, paper.macros, paper.text, paper.bibliography)
        parts.append("\n\n".join(filter(None, texts_of)))
    return "\n\n\n".join(parts)
