"""One HTTP client for a thousand open requests."""

import itertools
from typing import Any

import httpx2

from lakatos.models import backends

_POOLS = 32


class SpreadClient(httpx2.AsyncClient):
    """A pool looks at all its connections twice a request, which with hundreds costs more than all the rest."""

    def __init__(self) -> None:
        super().__init__(timeout=backends.TIMEOUT)
        self._turns = itertools.cycle(range(_POOLS))
        self._pools: dict[int, httpx2.AsyncClient] = {}

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        if (turn := next(self._turns)) not in self._pools:
            self._pools[turn] = backends.http_client()
        return await self._pools[turn].send(request, **options)

    async def aclose(self) -> None:
        for pool in list(self._pools.values()):
            await pool.aclose()
        await super().aclose()
