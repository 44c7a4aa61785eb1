"""Papers as a run gets them: stored for an extraction, or as reading for the provers."""

import contextlib
import statistics
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from lakatos.errors import LakatosError
from lakatos.models.exchange import Attachment
from lakatos.models.keys import Environment
from lakatos.papers import tasks
from lakatos.papers.paper import Paper
from lakatos.papers.reading import Unreadable
from lakatos.runs.starting import Start
from lakatos.store import texts
from lakatos.strategies.extract.parts import PAPER_JSON, Stored

_LARGEST_PDF = 15_000_000  # providers take 20 to 32 MB in a request, after Base64
_MOST_PAGES = 100


def _attachment(paper: Paper, blobs: dict[str, bytes]) -> Attachment | None:
    pages = max((place.number for place in paper.places), default=0)
    with contextlib.suppress(OSError):
        if paper.pdf and paper.pdf.stat().st_size <= _LARGEST_PDF and 0 < pages <= _MOST_PAGES:
            data = paper.pdf.read_bytes()
            blobs[key := texts.digest(data)] = data
            return Attachment(key=key, pages=pages)
    return None


def for_extraction(found: Iterable[Paper | Unreadable], environment: Environment) -> tuple[Start, dict[str, Any]]:
    """The run keeps its own copy of each paper. The second value is the workflow's inputs."""
    blobs: dict[str, bytes] = {}
    stored: dict[str, Stored] = {}
    unreadable, sizes = [], []
    for paper in found:
        if isinstance(paper, Paper) and (variable := environment.secret_in(paper.text + paper.macros)):
            paper = Unreadable(paper.name, f"{paper.name} contains the value of {variable}, so it is not sent.")
        if isinstance(paper, Unreadable):
            unreadable.append(paper)
            continue
        data = PAPER_JSON.dump_json(replace(paper, pdf=None))
        blobs[key := texts.digest(data)] = data
        slug = tasks.slug(paper.title, 30) or tasks.slug(Path(paper.name).stem, 30) or "paper"
        slug = f"{slug}-{key[:6]}" if slug in stored else slug
        facts = {"name": paper.name, "title": paper.title, "authors": paper.authors, "warnings": paper.warnings}
        stored[slug] = Stored.model_validate(facts | {"slug": slug, "key": key, "pdf": _attachment(paper, blobs)})
        sizes.append(len(data))
    if not stored:
        raise LakatosError("\n".join(each.reason for each in unreadable) or "There is no paper to read.")
    first = next(iter(stored.values())).title
    title = first[:70] if len(stored) == 1 else f"{first[:50]} and {len(stored) - 1} more"
    start = replace(Start.without_problem(title), blobs=tuple(blobs.values()), usual_size=int(statistics.mean(sizes)))
    return start, {
        "papers": [each.model_dump() for each in stored.values()],
        "unreadable": list(map(asdict, unreadable)),
    }


def as_context(found: Iterable[Paper | Unreadable]) -> str:
    parts = []
    for paper in found:
        if isinstance(paper, Unreadable):
            raise LakatosError(paper.reason)
        texts_of = (f"Paper: {paper.title}", paper.authors, paper.macros, paper.text, paper.bibliography)
        parts.append("\n\n".join(filter(None, texts_of)))
    return "\n\n\n".join(parts)
