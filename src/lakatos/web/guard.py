"""Who may talk to the server: it can spend money and run code."""

import secrets
from collections.abc import Mapping

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LARGEST_UPLOAD = 50_000_000
LARGEST_REQUEST = 4_000_000

_HEADERS = {
    # MathJax and the canvas set styles of their own. No text from a model can reach a style.
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; font-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-cache",
}
_LOOPBACK = ("127.0.0.1", "localhost")


class Guard:
    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token = app, token
        self._hosts = {f"{name}:{port}" for name in _LOOPBACK} | set(_LOOPBACK if port == 80 else ())
        self._cookie = f"lakatos-{port}"  # a browser shares its cookies between ports

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        request = Request(scope)
        limit = LARGEST_UPLOAD if scope["path"] == "/api/uploads" else LARGEST_REQUEST
        await (self._own_answer(request, limit) or self._app)(scope, _capped(receive, limit), send_guarded)

    def _own_answer(self, request: Request, limit: int) -> Response | None:
        headers = request.headers
        if headers.get("host") not in self._hosts:
            return _refusal(request, 403, "This server answers only at the address that `lakatos serve` printed.")
        if _is_from_elsewhere(headers):
            return _refusal(request, 403, "This request comes from another site.")
        if request.method == "GET" and self._is_token(request.query_params.get("token")):
            signed_in = RedirectResponse(str(request.url.remove_query_params("token")), 303)
            signed_in.set_cookie(self._cookie, self._token, httponly=True, samesite="strict")
            return signed_in
        bearer = headers.get("authorization", "").removeprefix("Bearer ")
        if not (self._is_token(bearer) or self._is_token(request.cookies.get(self._cookie))):
            return _refusal(request, 401, "Open the address that `lakatos serve` printed, with its token.")
        if int(headers.get("content-length", 0)) > limit:
            return _refusal(request, 413, _too_large(limit))
        return None

    def _is_token(self, given: str | None) -> bool:
        return given is not None and secrets.compare_digest(given.encode(), self._token.encode())


def _is_from_elsewhere(headers: Mapping[str, str]) -> bool:
    """A page on another port is of the same site, so the cookie goes with its requests."""
    own = f"http://{headers['host']}"
    is_followed_link = headers.get("sec-fetch-mode") == "navigate"
    is_embedded = headers.get("sec-fetch-site") in ("same-site", "cross-site") and not is_followed_link
    return headers.get("origin", own) != own or is_embedded


def _too_large(limit: int) -> str:
    return f"That is too large: the limit is {limit // 1_000_000} MB."


def _refusal(request: Request, status: int, why: str) -> Response:
    is_api = request.scope["path"].startswith("/api/")
    return JSONResponse({"error": why}, status) if is_api else PlainTextResponse(why, status)


def _capped(receive: Receive, limit: int) -> Receive:
    """A body that is sent in chunks states no length."""
    size = 0

    async def counted() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > limit:
            raise HTTPException(413, _too_large(limit))
        return message

    return counted
