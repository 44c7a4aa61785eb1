"""The connections to providers, on aiohttp: httpx takes three times as long over a call, and more with many open."""

import contextlib
import socket
import ssl
from collections.abc import AsyncIterator
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any
from urllib import parse, request

import pydantic_core

from lakatos.models.faults import Fault

if TYPE_CHECKING:  # it is slow to load, and showing a run needs none of it
    import aiohttp


def _probed(address: Any) -> socket.socket:
    """Routers forget a connection that is silent for minutes."""
    made = socket.socket(*address[:3])
    made.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    made.setsockopt(socket.IPPROTO_TCP, getattr(socket, "TCP_KEEPIDLE", None) or vars(socket)["TCP_KEEPALIVE"], 60)
    return made


@cache
def _certificates() -> ssl.SSLContext:
    import httpx2

    return httpx2.create_ssl_context()  # the same ones as for all other requests


class Http:
    """For one event loop."""

    def __init__(self) -> None:
        # aiohttp's own reading of the environment would also send what ~/.netrc holds.
        self._proxies = {
            scheme: url if "://" in url else f"http://{url}" for scheme, url in request.getproxies().items()
        }

    @cached_property
    def _session(self) -> "aiohttp.ClientSession":
        import aiohttp

        connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=5, socket_factory=_probed)
        return aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar(), max_field_size=2**16)

    @contextlib.asynccontextmanager
    async def ask(
        self, method: str, url: str, headers: dict[str, str], body: Any = None, seconds: float | None = None
    ) -> AsyncIterator["aiohttp.ClientResponse"]:
        """Silence is normal while a model thinks, so without `seconds` only the caller's limit ends it.

        Read the reply without awaiting anything else: once the connection breaks, aiohttp drops what is unread.
        """
        import aiohttp

        parts = parse.urlsplit(url)
        proxy = self._proxies.get(parts.scheme) or self._proxies.get("all")
        try:
            async with self._session.request(
                method,
                url,
                headers=headers | {"content-type": "application/json"},
                data=body and pydantic_core.to_json(body),
                allow_redirects=False,
                proxy=None if not proxy or request.proxy_bypass(parts.netloc) else proxy,
                ssl=parts.scheme != "https" or _certificates(),
                timeout=aiohttp.ClientTimeout(seconds, sock_connect=30),
            ) as response:
                yield response
        except aiohttp.ClientHttpProxyError as error:  # its own words may hold the proxy's password
            raise Fault("connection", f"no connection: the proxy says {error.status} {error.message}") from None
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise Fault("connection", f"no connection: {error}") from None
        except (aiohttp.ClientError, TimeoutError) as error:
            cause = getattr(error, "message", None) or str(error) or type(error).__name__
            raise Fault("connection", f"the connection dropped: {cause}", maybe_billed=True) from None

    async def aclose(self) -> None:
        if "_session" in vars(self):
            await self._session.close()
