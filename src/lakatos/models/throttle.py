"""How many requests may be open at one provider. A 429 halves it, and each success wins a little back."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from lakatos.models.faults import Fault


class Throttle:
    def __init__(self, ceiling: int = 1024) -> None:
        self._ceiling = ceiling
        self._limit = float(ceiling)
        self._open = 0
        self._cuts = 0
        self._room = asyncio.Condition()

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        async with self._room:
            await self._room.wait_for(lambda: self._open < int(self._limit))
            self._open += 1
        cuts_at_start = self._cuts
        try:
            yield
            self._limit = min(self._ceiling, self._limit + 1 / self._limit)
        except Fault as fault:
            # Requests sent before the last cut are part of the burst that it already answered.
            if fault.kind == "rate_limit" and cuts_at_start == self._cuts:
                self._cuts += 1
                self._limit = max(1.0, min(self._limit, self._open) / 2)
            raise
        finally:
            self._open -= 1
            async with self._room:
                self._room.notify(max(0, int(self._limit) - self._open))
