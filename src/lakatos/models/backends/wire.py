"""One HTTP request to a provider, and its failure as a `Fault`.

No client library is used. They resend requests unseen, and build objects for each token: 300 ms for one reply.
"""

import base64
import json
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any, Protocol

import httpx2

from lakatos.models import faults
from lakatos.models.exchange import Reply
from lakatos.models.listings import OWN_URLS
from lakatos.models.spec import ModelSpec

Json = dict[str, Any]


class Stream(Protocol):
    """A reply that is put together as it arrives."""

    text: list[str]

    def add(self, chunk: Json) -> None: ...

    def reply(self, headers: httpx2.Headers) -> Reply: ...


def url_of(spec: ModelSpec, path: str) -> httpx2.URL:
    return httpx2.URL((spec.base_url or OWN_URLS[spec.provider]).rstrip("/") + path)


def encoded(data: bytes) -> str:
    return base64.b64encode(data).decode()


def pdf_file(pdf: bytes) -> Json:
    """As both of OpenAI's protocols take it."""
    return {"filename": "paper.pdf", "file_data": f"data:application/pdf;base64,{encoded(pdf)}"}


async def require_success(response: httpx2.Response) -> None:
    if not response.is_success:
        await response.aread()
        try:
            body = response.json()
        except ValueError:
            body = response.text
        raise faults.from_response(response.status_code, body, response.headers)


async def read_into(
    stream: Stream, http: httpx2.AsyncClient, url: httpx2.URL, headers: dict[str, str], body: Json
) -> Reply:
    """A fault carries the text that came before it, which may be paid for."""
    response = None
    try:
        async with http.stream("POST", url, json=body, headers=headers) as response:
            await require_success(response)
            async for chunk in _chunks(response):
                if error := chunk.get("error"):
                    raise faults.from_response(None, {"error": error}, response.headers)
                stream.add(chunk)
        return stream.reply(response.headers)
    except Exception as error:
        if isinstance(error, httpx2.TransportError) and response is not None:
            with suppress(faults.Fault):  # a reply that came to its end before the connection broke is not bought again
                return stream.reply(response.headers)
        fault = faults.from_exception(error)
        fault.partial = "".join(stream.text)
        raise fault from None


async def _chunks(response: httpx2.Response) -> AsyncIterator[Json]:
    if "json" in response.headers.get("content-type", ""):  # an error, or a server that does not stream
        yield json.loads(await response.aread())
        return
    rest = bare = b""
    async for data in response.aiter_bytes():
        *lines, rest = (rest + data).split(b"\n")
        for line in lines:
            if line.startswith(b"data:"):
                if (payload := line[5:].strip()) not in (b"", b"[DONE]"):
                    yield json.loads(payload)
            elif bare or line.startswith(b"{"):  # Gemini breaks off with an error that is no event
                bare += line
    with suppress(ValueError):  # nothing is left, or half a line
        yield json.loads(bare + rest.removeprefix(b"data:"))
