"""What a search finds, and one record for a work that several services know."""

from collections.abc import Iterable
from itertools import zip_longest

from pydantic import BaseModel, field_validator

from lakatos.papers.literature.words import words


class Record(BaseModel):
    """A work as a service described it. What the service does not know is empty."""

    service: str
    id: str
    title: str
    authors: list[str] = []
    year: int | None = None
    abstract: str = ""
    url: str = ""
    doi: str = ""
    arxiv_id: str = ""  # without its version
    venue: str = ""

    @field_validator("title", "abstract", "url", "doi", "arxiv_id", "venue", mode="before")
    @classmethod
    def _on_one_line(cls, value: object) -> object:
        return " ".join(value.encode(errors="replace").decode().split()) if isinstance(value, str) else value or ""


class Searched(BaseModel):
    """No records means that nothing was found only by the services in `searched`."""

    query: str
    records: list[Record] = []
    searched: list[str] = []
    failed: dict[str, str] = {}  # why each of the others did not answer


def best_id(arxiv_id: str, doi: str, own: str) -> str:
    return f"arXiv:{arxiv_id}" if arxiv_id else f"doi:{doi}" if doi else own


def surnames(record: Record) -> set[str]:
    return {name[-1] for author in record.authors if (name := words(author.partition(",")[0]))}


def _are_one(first: Record, second: Record, same_title: bool) -> bool:
    if first.doi and first.doi == second.doi:
        return True
    if first.arxiv_id and second.arxiv_id:
        return first.arxiv_id == second.arxiv_id
    # Many works are called "Open problems".
    return same_title and (not (first.authors and second.authors) or bool(surnames(first) & surnames(second)))


def merged(rankings: Iterable[list[Record]]) -> list[Record]:
    """Every service's best first. A work keeps the id that it has where it ranks highest."""
    works: list[tuple[list[str], Record]] = []
    for record in (record for rank in zip_longest(*rankings) for record in rank if record):
        title = words(record.title)
        same = [n for n, (known, work) in enumerate(works) if _are_one(work, record, bool(title) and known == title)]
        if not same:
            works.append((title, record))
            continue
        title, work = works[same[0]]
        # A record with both a DOI and an arXiv id can join two that had one each.
        for other in [record, *(works.pop(n)[1] for n in reversed(same[1:]))]:
            work = work.model_copy(update={name: value for name, value in other if not getattr(work, name)})
        works[same[0]] = title, work
    return [work for _, work in works]
