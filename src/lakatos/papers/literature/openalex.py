"""OpenAlex, where searches draw on a daily budget and look-ups by DOI are free."""

import json
from typing import Any
from urllib.parse import quote

from lakatos.papers.literature.citations import ParsedCitation
from lakatos.papers.literature.identifiers import arxiv_id_of, doi_in, without_version
from lakatos.papers.literature.records import Record, best_id
from lakatos.papers.literature.service import Service

_PAGE = 100
_FIELDS = "id,doi,title,publication_year,authorships,primary_location,locations,abstract_inverted_index"


def _record(work: dict[str, Any]) -> Record:
    doi = doi_in(work.get("doi") or "") or ""
    addresses = [doi, *(place.get("landing_page_url") or "" for place in work.get("locations") or [])]
    arxiv_id = without_version(next(filter(None, map(arxiv_id_of, addresses)), ""))
    index = work.get("abstract_inverted_index") or {}
    authors = [(entry.get("author") or {}).get("display_name") for entry in work.get("authorships") or []]
    return Record(
        service=OpenAlex.name,
        id=best_id(arxiv_id, doi, f"openalex:{work['id'].rpartition('/')[2]}"),
        title=work["title"],
        authors=list(filter(None, authors)),
        year=work.get("publication_year"),
        abstract=" ".join(word for _, word in sorted((at, word) for word, places in index.items() for at in places)),
        url=work.get("doi") or work["id"],
        doi="" if arxiv_id_of(doi) else doi,  # arXiv's own DOI would hide the journal's
        arxiv_id=arxiv_id,
        venue=((work.get("primary_location") or {}).get("source") or {}).get("display_name") or "",
    )


def _page(body: bytes) -> list[Record]:
    return [_record(work) for work in json.loads(body)["results"]]


class OpenAlex(Service):
    name = "OpenAlex"
    prefix = "OPENALEX"
    real_url = "https://api.openalex.org"
    real_pace = 0.2
    key_parameter = "api_key"
    busy = (403, 429)
    out_of_budget = (429,)
    keyless_searches = 100
    credits_a_search = 10

    async def search(self, keywords: list[str], limit: int) -> list[Record]:
        return await self._works({"search": " ".join(keywords)}, limit)

    async def by_title(self, citation: ParsedCitation, limit: int) -> list[Record]:
        return await self._works({"filter": f"title.search:{' '.join(citation.title)}"}, limit)

    async def by_id(self, arxiv_id: str) -> list[Record]:
        return await self.by_doi(f"10.48550/arxiv.{without_version(arxiv_id)}")

    async def by_doi(self, doi: str) -> list[Record]:
        return await self.get_one(f"/works/https://doi.org/{quote(doi, safe='')}", {"select": _FIELDS}, _record)

    async def _works(self, question: dict[str, str], limit: int) -> list[Record]:
        size = min(limit, _PAGE)
        found: list[Record] = []
        for number, _ in enumerate(range(0, limit, size), 1):
            paging = {"select": _FIELDS, "per_page": str(size), "page": str(number)}
            found += (page := await self.get("/works", question | paging, _page, is_search=True))
            if len(page) < size:
                break
        return found[:limit]
