"""The signal that a run starts nothing new."""

import asyncio
import contextlib
from collections.abc import Iterator


class Brake:
    def __init__(self) -> None:
        self.cause: Exception | None = None
        self._pulled = asyncio.Event()
        self._sleepers: set[asyncio.Event] = set()

    def pull(self, cause: Exception) -> None:
        self.cause = self.cause or cause
        self._pulled.set()
        for sleeper in self._sleepers:
            sleeper.set()

    @contextlib.contextmanager
    def waking(self, sleeper: asyncio.Event) -> Iterator[None]:
        """For a wait that has an end of its own."""
        self.check()
        self._sleepers.add(sleeper)
        try:
            yield
        finally:
            self._sleepers.discard(sleeper)

    def check(self) -> None:
        if self.cause is not None:
            raise self.cause

    async def sleep(self, seconds: float) -> None:
        """Wait before starting something, unless it is not going to start."""
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._pulled.wait(), seconds)
        self.check()
