"""Semantic Scholar's graph API."""

import json
from typing import Any
from urllib.parse import quote

from lakatos.papers.literature.citations import ParsedCitation
from lakatos.papers.literature.identifiers import arxiv_id_of, without_version
from lakatos.papers.literature.records import Record, best_id
from lakatos.papers.literature.service import Service

_PAGE = 100
_FIELDS = "title,authors,year,abstract,url,venue,externalIds"


def _record(paper: dict[str, Any]) -> Record:
    ids = paper.get("externalIds") or {}
    doi = (ids.get("DOI") or "").lower()
    arxiv_id = without_version(arxiv_id_of(ids.get("ArXiv") or doi) or "")
    return Record(
        service=SemanticScholar.name,
        id=best_id(arxiv_id, doi, f"s2:{paper['paperId']}"),
        title=paper["title"],
        authors=[author["name"] for author in paper.get("authors") or [] if author.get("name")],
        year=paper.get("year"),
        abstract=paper.get("abstract") or "",
        url=paper.get("url") or f"https://www.semanticscholar.org/paper/{paper['paperId']}",
        doi="" if arxiv_id_of(doi) else doi,  # arXiv's own DOI would hide the journal's
        arxiv_id=arxiv_id,
        venue=paper.get("venue") or "",
    )


def _page(body: bytes) -> tuple[list[Record], bool]:
    """A page's records, and whether there are more."""
    reply = json.loads(body)
    papers = [] if reply.get("total") == 0 else reply["data"]
    return [_record(paper) for paper in papers], bool(papers) and "next" in reply


class SemanticScholar(Service):
    name = "Semantic Scholar"
    prefix = "SEMANTIC_SCHOLAR"
    real_url = "https://api.semanticscholar.org"
    real_pace = 1.0
    key_header = "x-api-key"

    async def search(self, keywords: list[str], limit: int) -> list[Record]:
        found: list[Record] = []
        more = True
        while more and len(found) < limit:
            paging = {"offset": str(len(found)), "limit": str(min(limit - len(found), _PAGE))}
            question = {"query": " ".join(keywords), "fields": _FIELDS}
            page, more = await self.get("/graph/v1/paper/search", question | paging, _page)
            found += page
        return found[:limit]

    async def by_title(self, citation: ParsedCitation, limit: int) -> list[Record]:
        return await self.search(citation.title + (citation.authors[:2] if len(citation.title) < 4 else []), limit)

    async def by_id(self, arxiv_id: str) -> list[Record]:
        return await self._paper(f"ARXIV:{without_version(arxiv_id)}")

    async def by_doi(self, doi: str) -> list[Record]:
        return await self._paper(f"DOI:{doi}")

    async def _paper(self, name: str) -> list[Record]:
        # Slashes stay as they are, except those that would make a step up the path.
        path = f"/graph/v1/paper/{quote(name, safe=':/').replace('/.', '%2F.')}"
        return await self.get_one(path, {"fields": _FIELDS}, _record)
