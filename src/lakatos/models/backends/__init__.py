"""The back ends. Each makes one request at a time and never retries."""

import itertools
import socket
from collections.abc import Callable
from functools import partial
from pathlib import Path
from urllib.request import getproxies

import httpx2

from lakatos.errors import LakatosError
from lakatos.events import Observer
from lakatos.models.almanac import ALMANAC
from lakatos.models.backends.anthropic import Anthropic
from lakatos.models.backends.chat import Chat
from lakatos.models.backends.claude_code import ClaudeCode
from lakatos.models.backends.codex import Codex
from lakatos.models.backends.embedded import Embedded
from lakatos.models.backends.gemini import Gemini
from lakatos.models.backends.ollama import Ollama
from lakatos.models.backends.relay import Relay
from lakatos.models.backends.responses import Responses
from lakatos.models.exchange import Backend
from lakatos.models.keys import Environment
from lakatos.models.providers import KEY_VARIABLES
from lakatos.models.spec import ModelSpec

# Silence is normal while a model thinks. The caller's own time limit ends a call that hangs.
TIMEOUT = httpx2.Timeout(7 * 24 * 3600, connect=30)
_CLIENTS: dict[str, Callable[[ModelSpec], Backend]] = {"codex": Codex, "claude-code": ClaudeCode}
# All other providers speak the chat protocol.
_PROTOCOLS: dict[str, Callable[[ModelSpec, str, httpx2.AsyncClient], Backend]] = {
    "openai": Responses,
    "anthropic": Anthropic,
    "google": Gemini,
}


class _Pools(httpx2.AsyncBaseTransport):
    """Several pools in turn: one looks through all its connections for each request, and a campaign has a thousand.

    aiohttp would save a tenth of a campaign's CPU time, but it hangs and loses the reply if a stream ends in garbage.
    """

    def __init__(self, make: Callable[[], httpx2.AsyncHTTPTransport]) -> None:
        self._make = make
        self._pools: dict[int, httpx2.AsyncHTTPTransport] = {}
        self._turns = itertools.cycle(range(64))

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if (turn := next(self._turns)) not in self._pools:
            self._pools[turn] = self._make()
        return await self._pools[turn].handle_async_request(request)

    async def aclose(self) -> None:
        for pool in self._pools.values():
            await pool.aclose()


def http_client() -> httpx2.AsyncClient:
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=64)
    if getproxies().keys() - {"no"}:  # a transport of our own would bypass the proxy
        try:
            return httpx2.AsyncClient(timeout=TIMEOUT, limits=limits)
        except (httpx2.InvalidURL, ValueError, ImportError):  # their words may hold some of its password
            raise LakatosError(
                "The proxy cannot be used. Check the address in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY, and "
                "percent-encode its password. A SOCKS proxy needs `pip install socksio`."
            ) from None
    # Routers forget a connection that is silent for minutes, so it is probed.
    options = [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)]
    idle = getattr(socket, "TCP_KEEPIDLE", getattr(socket, "TCP_KEEPALIVE", None))
    if idle is not None:
        options.append((socket.IPPROTO_TCP, idle, 60))
    make = partial(httpx2.AsyncHTTPTransport, verify=httpx2.create_ssl_context(), limits=limits, socket_options=options)
    return httpx2.AsyncClient(timeout=TIMEOUT, transport=_Pools(make))


def api_key(spec: ModelSpec, environment: Environment) -> str:
    key = environment.key(spec.provider, spec.key_variable)
    variable = spec.key_variable or KEY_VARIABLES[spec.provider][0]
    is_keyed = spec.key_variable or spec.provider in ALMANAC.defaults.keys() - {"openai"}
    if key is None and spec.base_url and not is_keyed:
        return "none"  # a server of one's own may need no key
    if key is None:
        raise LakatosError(f"{spec.name} needs a key. Set {variable} in the environment or in a .env file.")
    if not (key.isascii() and key.isprintable()):
        raise LakatosError(f"{variable} holds a character that no key has. Copy the key again.")
    return key


def connect(
    spec: ModelSpec, environment: Environment, http: httpx2.AsyncClient, relay_folder: Path, observer: Observer
) -> Backend:
    """Raises `LakatosError` for whatever is missing, before any call is made."""
    if spec.provider == "embedded":
        return Embedded(spec, observer)
    if spec.provider == "relay":
        return Relay(spec, relay_folder)
    if spec.provider in _CLIENTS:
        return _CLIENTS[spec.provider](spec)
    protocol = _PROTOCOLS.get(spec.provider, Ollama if spec.server == "ollama" else Chat)
    return protocol(spec, api_key(spec, environment), http)
