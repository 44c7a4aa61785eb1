"""One service's folder in the cache, which threads and processes share: its pace, allowance, searches and papers."""

import asyncio
import hashlib
import json
import random
import time
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from weakref import WeakValueDictionary

from filelock import FileLock, Timeout
from pydantic import BaseModel, TypeAdapter

from lakatos.papers.literature.records import Record

_DAY = 24 * 3600
SEARCH_LIFETIME = 7 * _DAY
LONGEST_WAIT = 60.0
_POLL = 0.02
_RECORDS = TypeAdapter(list[Record])
_QUEUES: WeakValueDictionary[tuple[int, Path], asyncio.Lock] = WeakValueDictionary()


def queue_for(path: Path) -> asyncio.Lock:
    """The lock that this event loop's tasks share for a path. It lives only while one of them needs it."""
    return _QUEUES.setdefault((id(asyncio.get_running_loop()), path), asyncio.Lock())


def write(path: Path, data: bytes) -> None:
    """In one step, through a draft of its own, because several writers may race."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


async def remembered(
    folder: Path,
    question: object,
    ask: Callable[[], Awaitable[list[Record]]],
    is_enough: Callable[[list[Record]], bool],
) -> list[Record]:
    """An answer that is not enough is asked for again."""
    path = folder / "searches" / f"{hashlib.sha256(json.dumps(question).encode()).hexdigest()[:32]}.json"
    async with queue_for(path):
        with suppress(OSError, ValueError):
            is_fresh = time.time() - path.stat().st_mtime < SEARCH_LIFETIME
            if is_fresh and is_enough(records := _RECORDS.validate_json(path.read_bytes())):
                return records
        records = await ask()
        write(path, _RECORDS.dump_json(records))
        return records


class Pace:
    """One request at a time, and a pause after each."""

    def __init__(self, folder: Path) -> None:
        self._lock = folder / "pace.lock"
        self._stamp = folder / "next-request"

    def pause(self, seconds: float) -> None:
        """Only for whoever has the turn."""
        self._stamp.write_text(str(time.time() + seconds))

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        self._lock.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self._lock, thread_local=False)
        async with queue_for(self._lock):
            while wait := self._try(lock):
                # The jitter keeps one busy process from taking every turn.
                await asyncio.sleep(wait + random.uniform(0, _POLL))
            try:
                yield
            finally:
                lock.release()

    def _try(self, lock: FileLock) -> float:
        """Take the lock, or say how long to wait without it."""
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return _POLL
        try:
            wait = float(self._stamp.read_text()) - time.time()
        except (OSError, ValueError):
            return 0
        if not 0 < wait <= LONGEST_WAIT:  # a longer one was written before the clock was set back
            return 0
        lock.release()
        return wait


class Remaining(BaseModel):
    searches_left: int | None = None  # None where there is no known limit
    renewed_at: float = 0
    rests_until: float = 0
    cause: str = ""


class Allowance:
    """What a service still allows a key today, also after a restart. Only whoever has the turn may change it."""

    def __init__(self, folder: Path, key: str, searches_a_day: int | None) -> None:
        self._path = folder / f"allowance-{hashlib.sha256(key.encode(errors='replace')).hexdigest()[:8]}.json"
        self._searches_a_day = searches_a_day

    def read(self) -> Remaining:
        try:
            state = Remaining.model_validate_json(self._path.read_bytes())
        except (OSError, ValueError):
            state = Remaining()
        now = time.time()
        # A time more than a day ahead was written before the clock was set back.
        if not now < state.renewed_at <= now + _DAY:
            state.searches_left, state.renewed_at = self._searches_a_day, now - now % _DAY + _DAY  # midnight UTC
        if state.rests_until > now + _DAY:
            state.rests_until = 0
        return state

    def spend_a_search(self) -> None:
        if left := self.read().searches_left:
            self._change(searches_left=left - 1)

    def correct(self, searches_left: int, seconds_to_renewal: float) -> None:
        renewal = {"renewed_at": time.time() + seconds_to_renewal} if seconds_to_renewal else {}
        self._change(searches_left=max(searches_left, 0), **renewal)

    def rest(self, until: float, cause: str) -> None:
        self._change(rests_until=until, cause=cause)

    def _change(self, **values: object) -> None:
        write(self._path, self.read().model_copy(update=values).model_dump_json().encode())
