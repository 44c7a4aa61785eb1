"""A disk with no room: telling it from other faults, saying so once, and finding out when it is over."""

import errno
import logging
import os
import sqlite3
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lakatos.errors import DiskFull

PROBE_BYTES = 256 * 1024

_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.25, 30.0
_RELAPSE_SECONDS = 2.0
_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_POSTGRES_DISK_FULL = "53100"
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Lack:
    cause: str
    is_on_server: bool = False


def lack_behind(error: BaseException) -> Lack | None:
    """None for an error that more room would not mend."""
    error = getattr(error, "orig", None) or error
    if isinstance(error, OSError) and error.errno in _ERRNOS:
        return Lack(os.strerror(error.errno).lower())
    if getattr(error, "sqlstate", None) == _POSTGRES_DISK_FULL:
        return Lack("the server's disk is full", is_on_server=True)
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code == sqlite3.SQLITE_FULL:
        return Lack("the disk is full")
    if code == sqlite3.SQLITE_IOERR:  # which is all that SQLite says of a quota or a limit on a file's size
        return Lack("a write failed, as it does on a full disk, over a quota or at a limit on a file's size")
    return None


def probe(database: Path) -> None:
    """Raises `OSError` unless the database's files can grow. It writes past their end, where a limit on size bites."""
    database.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=database.parent) as file:
        file.seek(max((each.stat().st_size for each in database.parent.glob(f"{database.name}*")), default=0))
        file.write(os.urandom(PROBE_BYTES))  # zeros take no room on a disk that compresses
        file.flush()
        os.fsync(file.fileno())


class Room:
    """Small writes can still fit on a full disk, so a shortage is over only when a probe says so."""

    def __init__(self) -> None:
        self.lack: Lack | None = None
        self._said = ""
        self._is_announced = False
        self._pause = _SHORTEST_PAUSE
        self._next_look = 0.0
        self._found_at = -_RELAPSE_SECONDS

    def note(self, lack: Lack, place: str) -> DiskFull:
        if self.lack is None:
            # The write that failed is larger than the probe, or on another disk.
            is_relapse = time.monotonic() - self._found_at < _RELAPSE_SECONDS
            self._pause = min(2 * self._pause, _LONGEST_PAUSE) if is_relapse else _SHORTEST_PAUSE
            self._next_look = time.monotonic() + self._pause
        self.lack, self._said = lack, f"There is no room to write in {place}: {lack.cause}."
        return DiskFull(self._said)

    def announce(self) -> None:
        """For whoever is going to wait."""
        if self.lack is not None and not self._is_announced:
            self._is_announced = True
            _log.warning(
                "%s Waiting for room: no new call starts, and replies that arrive are held. "
                "Free some space, and the work goes on by itself.",
                self._said,
            )

    def require(self, try_out: Callable[[Lack], None]) -> None:
        """`try_out` raises `DiskFull` while the shortage lasts."""
        if (lack := self.lack) is None:
            return
        if time.monotonic() < self._next_look:
            raise DiskFull(self._said)
        self._next_look = time.monotonic() + _SHORTEST_PAUSE
        try_out(lack)
        self.lack, self._found_at = None, time.monotonic()
        if self._is_announced:
            self._is_announced = False
            _log.warning("There is room again.")
