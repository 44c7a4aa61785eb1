"""Naming the process that holds a lease, and telling whether it is still there.

A frozen process is told from a dead one by a lock that it keeps while frozen, and that its death lets go.
With SQLite the lock is on a file, which containers can share. With PostgreSQL it belongs to a session.
"""

import contextlib
import functools
import os
import socket
import uuid
import zlib
from pathlib import Path
from typing import TYPE_CHECKING

import psutil
import sqlalchemy as sa
from filelock import BaseFileLock, FileLock, Timeout

from lakatos.store import texts

if TYPE_CHECKING:  # the database needs this module, for the calls that it takes in
    from lakatos.store.database import Database

_BOOT = Path("/proc/sys/kernel/random/boot_id")
_OURS = int.from_bytes(b"laka")
_TAKE = sa.text("SELECT pg_advisory_lock_shared(CAST(:ours AS integer), CAST(:key AS integer))")
_IS_HELD = sa.text(
    "SELECT EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 2"
    " AND CAST(classid AS bigint) = :ours AND CAST(objid AS bigint) = :key"
    " AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))"
    " OR date_part('epoch', pg_postmaster_start_time()) > :since"
)


def kernel() -> str:
    """The same for all that share memory, containers too."""
    with contextlib.suppress(OSError):
        return _BOOT.read_text()[:8]
    return f"{uuid.getnode():x}"


@functools.cache
def _machine() -> str:
    """Containers and cloned machines can share a host name, and still not see each other's processes."""
    name = socket.gethostname()
    with contextlib.suppress(OSError):
        name += f"+{_BOOT.read_text()[:8]}+{Path('/proc/self/ns/pid').stat().st_ino}"
    return name


def _name(pid: int) -> str | None:
    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return None
        # Counted from boot where the two move together when the clock is set; it tells a reused pid apart.
        started = process.create_time() - (psutil.boot_time() if psutil.LINUX else 0)
        return f"{_machine()}/{pid}/{started:.2f}"
    except psutil.NoSuchProcess:
        return None


_own_name = functools.cache(_name)


def own() -> str | None:
    return _own_name(os.getpid())


def _local_pid(process: str) -> int | None:
    machine, pid, _ = process.rsplit("/", 2)
    return int(pid) if machine == _machine() else None


def suspended_pid(process: str) -> int | None:
    pid = _local_pid(process)
    with contextlib.suppress(psutil.NoSuchProcess):
        if pid is not None and psutil.Process(pid).status() == psutil.STATUS_STOPPED:
            return pid
    return None


def in_words(process: str) -> str:
    machine, pid, _ = process.rsplit("/", 2)
    return f"process {pid} on {machine.partition('+')[0]}"


def is_dead(process: str) -> bool:
    """On this machine a death is known at once, without waiting for the lease to run out."""
    return process != own() and (pid := _local_pid(process)) is not None and _name(pid) != process


def is_live(process: str, seconds_left: float, *, is_shared: bool) -> bool:
    if is_dead(process):
        return False
    # After Ctrl-Z a run stays with its terminal. On a cluster the others take it on.
    return seconds_left >= 0 or (not is_shared and suspended_pid(process) is not None)


def _lock_keys(process: str) -> dict[str, int]:
    return {"ours": _OURS, "key": zlib.crc32(process.encode()) >> 1}


def _lock_file(database: Path, process: str) -> Path:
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
    if is_dead(process):
        return False
    if conn.dialect.name == "sqlite":
        return _is_locked(_lock_file(Path(str(conn.engine.url.database)), process))
    return bool(conn.scalar(_IS_HELD, _lock_keys(process) | {"since": since}))


class Presence:
    """This process's lock. For one thread at a time."""

    def __init__(self, database: "Database") -> None:
        self._database = database
        self._process = str(own())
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
            file = _lock_file(self._database.path, self._process)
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
                self._session.execute(_TAKE, _lock_keys(self._process))
            else:
                self._session.exec_driver_sql("SELECT 1")
        except sa.exc.DBAPIError:
            self.withdraw()
            raise
