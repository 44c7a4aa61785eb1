"""A stand-in for arXiv, OpenAlex and Semantic Scholar on the loopback interface.

with StandIn() as services:
    services.add("Union-closed sets", authors=["Ada Lovelace"], arxiv_id="2401.00001", source=b"...")
    services.fail(OPENALEX, 429)
    library = Library(cache, services.variables.get)
"""

import datetime
import json
import re
import threading
import time
import unicodedata
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Self
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.sax.saxutils import escape

ARXIV, OPENALEX, SEMANTIC_SCHOLAR = SERVICES = ("arXiv", "OpenAlex", "Semantic Scholar")
_FOLDERS = {"arxiv": ARXIV, "openalex": OPENALEX, "semantic_scholar": SEMANTIC_SCHOLAR}
_FEED = (
    '<feed xmlns="http://www.w3.org/2005/Atom" xmlns:arxiv="http://arxiv.org/schemas/atom" xmlns:opensearch='
    '"http://a9.com/-/spec/opensearch/1.1/"><opensearch:totalResults>{}</opensearch:totalResults>{}</feed>'
)
_TERM = r"(?:all|ti|au|cat):[\w.-]+"
_CLAUSE = re.compile(rf"{_TERM}(?: OR {_TERM})*|\({_TERM}(?: OR {_TERM})*\)|submittedDate:\[(\d{{12}}) TO (\d{{12}})\]")


@dataclass
class Work:
    title: str
    authors: Sequence[str] = ("Ada Lovelace",)
    abstract: str = ""
    year: int | None = None  # that of `date` unless given
    arxiv_id: str = ""  # without one, arXiv does not know the work
    category: str = "math.CO"
    date: datetime.date | None = None  # 1 January of `year`, or else today, unless given
    source: bytes | None = None
    pdf: bytes | None = None
    doi: str = ""
    venue: str = ""
    services: Sequence[str] = SERVICES

    def __post_init__(self) -> None:
        self.date = self.date or (datetime.date(self.year, 1, 1) if self.year else datetime.date.today())
        self.year = self.year or self.date.year


@dataclass(frozen=True)
class Reply:
    status: int = 200  # 0 hangs up without an answer
    body: bytes | str = b""
    headers: dict[str, str] = field(default_factory=dict)
    delay: float = 0


@dataclass(frozen=True)
class Request:
    service: str
    path: str
    query: dict[str, str]
    headers: dict[str, str]
    at: float  # on the monotonic clock


def feed(works: Sequence[Work], total: int) -> Reply:
    entries = (
        f"<entry><id>http://arxiv.org/abs/{work.arxiv_id}v1</id><title>{escape(work.title)}</title>"
        f"<summary>{escape(work.abstract)}</summary><published>{work.date}T12:00:00Z</published>"
        + "".join(f"<author><name>{escape(name)}</name></author>" for name in work.authors)
        + (f"<arxiv:doi>{escape(work.doi)}</arxiv:doi>" if work.doi else "")
        + "</entry>"
        for work in works
    )
    return Reply(200, _FEED.format(total, "".join(entries)), {"content-type": "application/atom+xml"})


def _json(body: Any, status: int = 200) -> Reply:
    return Reply(status, json.dumps(body), {"content-type": "application/json"})


_NOT_FOUND = Reply(404, "<!doctype html><title>404 Not Found</title>", {"content-type": "text/html"})


def _words(*texts: str) -> set[str]:
    plain = unicodedata.normalize("NFKD", " ".join(texts)).encode("ascii", "ignore").decode()
    return set(re.findall(r"[a-z0-9]+", plain.lower()))


class StandIn:
    """Like the real ones, OpenAlex wants every word of a search, and Semantic Scholar is content with most."""

    def __init__(self) -> None:
        self.works: list[Work] = []
        self.requests: list[Request] = []
        self.largest_page = 2000  # of arXiv's
        self._queued: dict[str, deque[Reply | None]] = {service: deque() for service in SERVICES}
        self._failing: dict[str, Reply] = {}
        self._closing = threading.Event()

    def __enter__(self) -> Self:
        self._server = _Server(self)
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.variables = {f"{folder.upper()}_BASE_URL": f"{self.url}/{folder}" for folder in _FOLDERS}
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def add(self, title: str, **details: Any) -> Work:
        self.works.append(work := Work(title, **details))
        return work

    def fail(self, service: str, status: int = 503, *, times: int | None = None, retry_after: object = None) -> None:
        """For so many requests, or until `recover`."""
        headers = {} if retry_after is None else {"retry-after": str(retry_after)}
        reply = Reply(status, json.dumps({"error": "The stand-in was told to fail."}), headers)
        self.queue(service, *[reply] * (times or 0))
        if times is None:
            self._failing[service] = reply

    def recover(self, service: str) -> None:
        self._queued[service].clear()
        self._failing.pop(service, None)

    def queue(self, service: str, *replies: Reply | None) -> None:
        """The answers to the next requests, whatever they ask. None stands for the usual answer."""
        self._queued[service].extend(replies)

    def replay(self, service: str, recording: Path) -> None:
        recorded = json.loads(recording.read_text(encoding="utf-8"))
        for exchange in recorded.get("interactions", [recorded]):
            body = exchange["body"] if isinstance(exchange["body"], str) else json.dumps(exchange["body"])
            status = exchange.get("status") or exchange["status_code"]
            self.queue(service, Reply(status, body, exchange.get("headers", {})))

    def asked(self, service: str) -> list[Request]:
        return [request for request in self.requests if request.service == service]

    def answer(self, request: Request) -> Reply:
        self.requests.append(request)
        queued = self._queued[request.service]
        if reply := (queued.popleft() if queued else None) or self._failing.get(request.service):
            self._closing.wait(reply.delay)
            return reply
        works = [work for work in self.works if request.service in work.services]
        if request.service == ARXIV:
            return _arxiv(request, [work for work in works if work.arxiv_id], self.largest_page)
        return (_openalex if request.service == OPENALEX else _semantic_scholar)(request, works)


def _arxiv(request: Request, works: list[Work], largest_page: int) -> Reply:
    query = request.query
    if file := re.fullmatch(r"/(src|pdf)/(.+?)(v\d+)?", request.path):
        work = next((work for work in works if work.arxiv_id == file[2]), None)
        data = work and (work.source if file[1] == "src" else work.pdf)
        return Reply(200, data) if data else _NOT_FOUND
    if request.path != "/api/query":
        return _NOT_FOUND
    if ids := query.get("id_list"):
        found = [work for work in works if work.arxiv_id in re.sub(r"v\d+", "", ids).split(",")]
    else:
        clauses = [_CLAUSE.fullmatch(clause) for clause in query.get("search_query", "").split(" AND ")]
        if not all(clauses):
            error = (
                "<entry><id>https://arxiv.org/api/errors</id><title>Error</title><summary>bad query</summary></entry>"
            )
            return Reply(400, _FEED.format(1, error))
        found = [work for work in works if all(_hits(work, clause) for clause in clauses if clause)]
        found.sort(key=lambda work: -sum(_hits(work, clause) for clause in clauses if clause))
    if query.get("sortBy") == "submittedDate":
        found.sort(key=lambda work: str(work.date), reverse=query.get("sortOrder") == "descending")
    return feed(found[int(query.get("start", 0)) :][: min(int(query.get("max_results", 10)), largest_page)], len(found))


def _hits(work: Work, clause: re.Match[str]) -> int:
    if clause[1]:
        return clause[1] <= f"{work.date:%Y%m%d}1200" <= clause[2]
    fields = {"ti": _words(work.title), "au": _words(*work.authors), "cat": {work.category}}
    fields["all"] = _words(work.title, work.abstract, *work.authors)
    return sum(word in fields[name] for name, word in re.findall(r"(\w+):([\w.-]+)", clause[0]))


def _openalex(request: Request, works: list[Work]) -> Reply:
    def doi(work: Work) -> str | None:
        name = work.doi or (work.arxiv_id and f"10.48550/arxiv.{work.arxiv_id}")
        return f"https://doi.org/{name.lower()}" if name else None

    def shown(work: Work) -> dict[str, Any]:
        words = work.abstract.split()
        return {
            "id": f"https://openalex.org/W{works.index(work) + 1}",
            "doi": doi(work),
            "title": work.title,
            "publication_year": work.year,
            "authorships": [{"author": {"display_name": name}} for name in work.authors],
            "primary_location": {"source": {"display_name": work.venue} if work.venue else None},
            "locations": [{"landing_page_url": f"https://arxiv.org/abs/{work.arxiv_id}"}] if work.arxiv_id else [],
            "abstract_inverted_index": {w: [n for n, x in enumerate(words) if x == w] for w in words} or None,
        }

    if request.path != "/works":
        return next((_json(shown(work)) for work in works if request.path == f"/works/{doi(work)}"), _NOT_FOUND)
    size, page = int(request.query.get("per_page", 25)), int(request.query.get("page", 1))
    if size > 100:
        return _json({"error": "Pagination error."}, 400)
    anywhere = _words(request.query.get("search", ""))
    in_title = _words(request.query.get("filter", "").removeprefix("title.search:"))
    found = [work for work in works if anywhere <= _words(work.title, work.abstract) and in_title <= _words(work.title)]
    return _json({"meta": {"count": len(found)}, "results": [shown(w) for w in found[(page - 1) * size :][:size]]})


def _semantic_scholar(request: Request, works: list[Work]) -> Reply:
    def shown(work: Work) -> dict[str, Any]:
        return {
            "paperId": f"{works.index(work) + 1:040x}",
            "externalIds": {name: value for name, value in (("ArXiv", work.arxiv_id), ("DOI", work.doi)) if value},
            "title": work.title,
            "abstract": work.abstract or None,
            "year": work.year,
            "venue": work.venue,
            "authors": [{"name": name} for name in work.authors],
        }

    if (name := request.path.removeprefix("/graph/v1/paper/")) != "search":
        found = [work for work in works if name in (f"ARXIV:{work.arxiv_id}", f"DOI:{work.doi.lower()}")]
        return _json(shown(found[0])) if found else _json({"error": f"Paper with id {name} not found"}, 404)
    offset, limit = int(request.query.get("offset", 0)), int(request.query.get("limit", 10))
    if limit > 100 or offset + limit > 1000:
        return _json({"error": "Requested data for this limit and/or offset is not available"}, 400)
    wanted = _words(request.query.get("query", ""))
    shared = [(len(wanted & _words(work.title, work.abstract, *work.authors)), work) for work in works]
    found = [work for count, work in sorted(shared, key=lambda pair: -pair[0]) if 2 * count > len(wanted)]
    page = {"data": [shown(work) for work in found[offset:][:limit]]} if found else {}
    more = {"next": offset + limit} if offset + limit < len(found) else {}
    return _json({"total": len(found), "offset": offset} | page | more)


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, stand_in: StandIn) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.stand_in = stand_in


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True
    server: _Server

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        folder, _, path = unquote(url.path[1:]).partition("/")
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = _NOT_FOUND
        if folder in _FOLDERS:
            request = Request(_FOLDERS[folder], f"/{path}", dict(parse_qsl(url.query)), headers, time.monotonic())
            reply = self.server.stand_in.answer(request)
        if not reply.status:
            return
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        with suppress(ConnectionError):  # clients time out on purpose
            self.send_response(reply.status)
            for name, value in ({"content-length": str(len(body))} | reply.headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)
