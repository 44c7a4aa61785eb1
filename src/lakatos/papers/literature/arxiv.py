"""arXiv: its Atom API, its listings and its files."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import fromstring

from lakatos.papers.literature import disk_cache
from lakatos.papers.literature.citations import ParsedCitation
from lakatos.papers.literature.identifiers import arxiv_id_of, doi_in, without_version
from lakatos.papers.literature.records import Record
from lakatos.papers.literature.service import Absent, Passing, Service, ServiceFailure

PAPER_LIMIT = 100_000_000
LISTING_LIMIT = 10_000  # arXiv's own
_PAGE = 500
_SPACES = {
    "": "http://www.w3.org/2005/Atom",
    "arxiv": "http://arxiv.org/schemas/atom",
    "search": "http://a9.com/-/spec/opensearch/1.1/",
}
_SUFFIXES = {".pdf": b"%PDF-", ".gz": b"\x1f\x8b", ".src": b""}
_WEB_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype|!--|\?xml|html|head|body|title|h1)", re.I)


def _text(element: Element, path: str) -> str:
    return element.findtext(path, "", _SPACES).strip()


def _record(entry: Element) -> Record:
    arxiv_id = arxiv_id_of(_text(entry, "id"))
    if arxiv_id is None:
        raise ValueError("an entry without an id")
    arxiv_id = without_version(arxiv_id)
    return Record(
        service=Arxiv.name,
        id=f"arXiv:{arxiv_id}",
        title=_text(entry, "title"),
        authors=[_text(author, "name") for author in entry.findall("author", _SPACES)],
        year=int(_text(entry, "published")[:4]),
        abstract=_text(entry, "summary"),
        url=f"https://arxiv.org/abs/{arxiv_id}",
        doi=doi_in(_text(entry, "arxiv:doi")) or "",
        arxiv_id=arxiv_id,
        venue=_text(entry, "arxiv:journal_ref"),
    )


def _page(body: bytes, start: int) -> tuple[list[Record], int]:
    """A page's records, and how many there are in all."""
    feed = fromstring(body)
    if "/api/errors" in _text(feed, "entry/id"):
        raise ServiceFailure(f"arXiv refused the request ({_text(feed, 'entry/summary')[:200]}).")
    total = int(_text(feed, "search:totalResults"))
    records = [_record(entry) for entry in feed.findall("entry", _SPACES) if _text(entry, "title")]
    # A later page is asked for only where an earlier one promised more.
    if not records and (start < total or (start and not total)):
        raise Passing(f"arXiv sent an empty page at result {start + 1}")
    return records, total


def _paper(body: bytes) -> bytes:
    if _WEB_PAGE.match(body) or not body.strip():
        raise Passing("arXiv sent a web page or nothing in place of the paper")
    return body


def _source(body: bytes) -> bytes:
    if _WEB_PAGE.match(body):  # which is how it says that there is no source
        raise Absent("arXiv has no source for it.")
    return _paper(body)


class Arxiv(Service):
    name = "arXiv"
    prefix = "ARXIV"
    real_url = "https://export.arxiv.org"
    real_pace = 3.0
    busy = (406, 429)

    def complaint(self, body: bytes) -> str:
        return _text(fromstring(body), "entry/summary")

    async def search(self, keywords: list[str], limit: int) -> list[Record]:
        terms = [f"all:{word}" for word in keywords]
        found = await self._query({"search_query": " AND ".join(terms)}, limit)
        if not found and len(terms) > 3:  # hardly any abstract has every word of a long query
            return await self._query({"search_query": " OR ".join(terms)}, limit)
        return found

    async def by_title(self, citation: ParsedCitation, limit: int) -> list[Record]:
        query = " AND ".join(f"ti:{word}" for word in citation.title)
        if citation.authors and len(citation.title) < 4:
            query += f" AND ({' OR '.join(f'au:{name}' for name in citation.authors[:6])})"
        return await self._query({"search_query": query}, limit)

    async def by_id(self, arxiv_id: str) -> list[Record]:
        return await self._query({"id_list": arxiv_id}, 1)

    async def listing(self, category: str, since: date, limit: int | None) -> list[Record]:
        until = datetime.now(UTC) + timedelta(days=1)
        query = f"cat:{category} AND submittedDate:[{since.year:04}{since:%m%d}0000 TO {until:%Y%m%d}2359]"
        return await self._query({"search_query": query, "sortBy": "submittedDate"}, limit)

    async def _query(self, parameters: dict[str, str], limit: int | None) -> list[Record]:
        found: dict[str, Record] = {}  # a paper announced between two pages pushes another onto both
        start, total = 0, 1
        while start < min(total, LISTING_LIMIT) and (limit is None or len(found) < limit):
            size = min(_PAGE, LISTING_LIMIT - start, limit - len(found) if limit else _PAGE)
            asked = {"sortBy": "relevance", "sortOrder": "descending", **parameters}
            paging = {"start": str(start), "max_results": str(size)}
            records, total = await self.get("/api/query", asked | paging, partial(_page, start=start))
            if min(total, limit or total) > LISTING_LIMIT:
                raise ServiceFailure(
                    f"arXiv has {total:,} such papers and lists at most {LISTING_LIMIT:,}. Choose a later date."
                )
            found |= {record.id: record for record in records}
            start += len(records)
        return list(found.values())[:limit]

    async def download(self, arxiv_id: str) -> Path:
        stem = self.folder / "papers" / arxiv_id.replace("/", "_")
        paths = {stem.with_name(stem.name + suffix): signature for suffix, signature in _SUFFIXES.items()}
        async with disk_cache.queue_for(stem):
            if kept := next(filter(Path.is_file, paths), None):
                return kept
            data = await self._fetch(arxiv_id)
            path = next(path for path, signature in paths.items() if data.startswith(signature))
            disk_cache.write(path, data)
            return path

    async def _fetch(self, arxiv_id: str) -> bytes:
        with suppress(Absent):
            return await self.get(f"/src/{arxiv_id}", {}, _source, absent=(403, 404, 410), limit=PAPER_LIMIT)
        with suppress(Absent):
            return await self.get(f"/pdf/{arxiv_id}", {}, _paper, absent=(404, 410), limit=PAPER_LIMIT)
        raise ServiceFailure("arXiv has neither a source nor a PDF. The id may be wrong, or the paper withdrawn.")
