"""Telling a frozen process from a dead one: by a lock that it keeps while frozen, and that its death lets go.

With SQLite the lock is on a file, which containers can share. With PostgreSQL it belongs to a session.
"""

import contextlib
import zlib
from pathlib import Path
from typing import TYPE_CHECKING

import sqlalchemy as sa
from filelock import BaseFileLock, FileLock, Timeout

from lakatos.store import processes, texts

if TYPE_CHECKING:  # the database needs this module, for the calls that it takes in
    from lakatos.store.database import Database

_OURS = int.from_bytes(b"laka")
_TAKE = sa.text("SELECT pg_advisory_lock_shared(CAST(:ours AS integer), CAST(:key AS integer))")
_IS_HELD = sa.text(
    "SELECT EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 2"
    " AND CAST(classid AS bigint) = :ours AND CAST(objid AS bigint) = :key"
    " AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))"
    " OR date_part('epoch', pg_postmaster_start_time()) > :since"
)


def _keys(process: str) -> dict[str, int]:
    return {"ours": _OURS, "key": zlib.crc32(process.encode()) >> 1}


def _file(database: Path, process: str) -> Path:
    return database.with_name("processes") / texts.digest(process)


def _is_locked(file: Path) -> bool:
    try:
        if file.exists():
            with FileLock(file, blocking=False):
                file.unlink()
    except Timeout:
        return True
    except OSError:
        pass  # it cannot be removed, which is no sign of life
    return False


def may_be_there(conn: sa.Connection, process: str, since: float) -> bool:
    """Of a process that was there at `since`. A server that has restarted since then has forgotten who is."""
    if processes.is_dead(process):
        return False
    if conn.dialect.name == "sqlite":
        return _is_locked(_file(Path(str(conn.engine.url.database)), process))
    return bool(conn.scalar(_IS_HELD, _keys(process) | {"since": since}))


class Presence:
    """This process's lock. For one thread at a time."""

    def __init__(self, database: "Database") -> None:
        self._database = database
        self._process = str(processes.own())
        self._lock: BaseFileLock | None = None
        self._session: sa.Connection | None = None

    def show(self) -> None:
        """Take the lock, or take it again if it was lost. Where that fails, the next try may not."""
        with contextlib.suppress(OSError, sa.exc.DBAPIError):
            self._show_on_server() if self._database.is_shared else self._show_in_folder()

    def withdraw(self) -> None:
        lock, session, self._lock, self._session = self._lock, self._session, None, None
        if lock:
            lock.release()
        if session:
            session.invalidate()
            session.close()

    def _show_in_folder(self) -> None:
        if self._lock is None:
            file = _file(self._database.path, self._process)
            lock = FileLock(file, is_singleton=True, thread_local=False)
            lock.acquire()
            self._lock = lock
            for other in set(file.parent.iterdir()) - {file}:
                _is_locked(other)  # which clears away those of earlier processes

    def _show_on_server(self) -> None:
        """In a session of its own, since one that is frozen half way through a write is ended by the server."""
        try:
            if self._session is None:
                self._session = self._database.engine.connect()
                self._session.execute(_TAKE, _keys(self._process))
            else:
                self._session.exec_driver_sql("SELECT 1")
        except sa.exc.DBAPIError:
            self.withdraw()
            raise
