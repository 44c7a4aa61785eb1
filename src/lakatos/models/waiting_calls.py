"""Calls that wait for room in a budget or at a provider. Only the first of each line asks the database."""

import asyncio
import contextlib
from collections import OrderedDict
from collections.abc import Iterable

from lakatos.models.stop_signal import Brake

_LONGEST_WAIT = 1.0  # room that another process makes is found only by asking


class Lines:
    def __init__(self) -> None:
        self.waiting: dict[str, OrderedDict[asyncio.Event, None]] = {}

    def call_first(self, names: Iterable[str]) -> None:
        for name in names:
            if line := self.waiting.get(name):
                next(iter(line)).set()


class Place:
    """One call's, in one line at a time."""

    def __init__(self, lines: Lines, brake: Brake) -> None:
        self._lines = lines
        self._brake = brake
        self._called = asyncio.Event()
        self._name: str | None = None
        self._wait = 0.02

    async def wait_in(self, name: str) -> None:
        """Until it is worth asking again."""
        if name != self._name:
            self.leave()
            self._name = name
            self._lines.waiting.setdefault(name, OrderedDict())[self._called] = None
        is_first = next(iter(self._lines.waiting[name])) is self._called
        self._wait = min(self._wait * 1.5, _LONGEST_WAIT)
        self._called.clear()
        with self._brake.waking(self._called), contextlib.suppress(TimeoutError):
            async with asyncio.timeout(self._wait if is_first else None):
                await self._called.wait()

    def leave(self) -> None:
        name, self._name = self._name, None
        if name is None:
            return
        line = self._lines.waiting[name]
        was_first = next(iter(line)) is self._called
        del line[self._called]
        if not line:
            del self._lines.waiting[name]
        elif was_first:
            self._lines.call_first([name])
