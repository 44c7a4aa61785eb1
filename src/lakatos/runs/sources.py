"""The papers that a user names, as reading or as cited works. The readers are slow to load, and come late."""

import tempfile
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lakatos.events import Observer, ignore
from lakatos.runs.home import Home, Sources

if TYPE_CHECKING:
    from lakatos.papers.paper import Paper
    from lakatos.papers.paper_files import Unreadable


def names_of(sources: Sources) -> list[str]:
    return [str(sources)] if isinstance(sources, str | Path) else list(map(str, sources))


def add_sources(home: Home, source: Sources, *, on_event: Observer = ignore) -> list[str]:
    """Keep cited works, as files, folders or arXiv ids, for every run of the workspace. Returns their titles."""
    papers = read_sources(home, source, on_event)
    if papers:
        from lakatos.runs import paper_inputs

        with home.database.write() as conn:
            paper_inputs.keep_sources(conn, papers)
    return [paper.title for paper in papers]


def named_papers(
    home: Home, sources: Sources, observer: Observer, since: date | None = None, limit: int | None = None
) -> Iterator["Paper | Unreadable"]:
    from lakatos.papers.literature import Library
    from lakatos.papers.named_papers import Gatherer

    home.require_trust()
    library = Library(home.path / ".lakatos" / "cache", home.environment(home.configured()).get)
    with tempfile.TemporaryDirectory(prefix="lakatos-") as scratch:
        gatherer = Gatherer(library, Path(scratch), observer, since, limit)
        yield from gatherer.papers(names_of(sources))


def read_sources(home: Home, source: Sources, observer: Observer = ignore) -> list["Paper"]:
    if not source:
        return []
    from lakatos.runs import paper_inputs

    environment = home.environment(home.configured())
    return [
        paper
        for each in names_of(source)
        for paper in paper_inputs.as_sources(named_papers(home, each, observer), environment, observer)
    ]


def with_context(home: Home, context: Sources, options: dict[str, Any], observer: Observer) -> dict[str, Any]:
    if not context:
        return options
    from lakatos.runs.paper_inputs import as_context

    reading = {"context": as_context(named_papers(home, context, observer))}
    return options | {"inputs": (options.get("inputs") or {}) | reading}
