"""The signal that a run starts nothing new."""

import asyncio
import contextlib


class Brake:
    def __init__(self) -> None:
        self.cause: Exception | None = None
        self._pulled = asyncio.Event()

    def pull(self, cause: Exception) -> None:
        self.cause = self.cause or cause
        self._pulled.set()

    def check(self) -> None:
        if self.cause is not None:
            raise self.cause

    async def sleep(self, seconds: float) -> None:
        """Wait before starting something, unless it is not going to start."""
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._pulled.wait(), seconds)
        self.check()
