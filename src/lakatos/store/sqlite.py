"""The SQLite file: connecting to it, leaving all of it in one file, and reading it where nothing can be written."""

import contextlib
import os
import shutil
import socket
import sqlite3
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import cast

import sqlalchemy as sa

from lakatos.errors import LakatosError
from lakatos.store import processes
from lakatos.store.clock import Excuse

_BUSY_SECONDS = 120


def use_wal(path: Path) -> None:
    with contextlib.closing(sqlite3.connect(path, timeout=60)) as conn:
        conn.execute("PRAGMA journal_mode=WAL")


def beside(path: Path, suffix: str) -> Path:
    return path.with_name(path.name + suffix)


def is_writable(path: Path) -> bool:
    there = (each for each in (path.parent, path, beside(path, "-wal"), beside(path, "-shm")) if each.exists())
    return all(os.access(each, os.W_OK) for each in there)


class File:
    """Connections stay open and we issue BEGIN ourselves: SQLAlchemy's pool and transactions cost more than a query."""

    def __init__(self, path: Path, excuse: Excuse, *, is_read_only: bool = False) -> None:
        self._path, self._excuse, self._is_read_only = path, excuse, is_read_only
        url = sa.URL.create("sqlite", database=str(path))
        self.engine = sa.create_engine(url, creator=self._connect, poolclass=sa.NullPool)
        self._idle: list[sa.Connection] = []
        self._writer = threading.RLock()  # threads take turns here, not by polling SQLite

    @contextlib.contextmanager
    def transaction(self, *, writes: bool, at_once: bool = True) -> Iterator[sa.Connection]:
        with self._writer if writes else contextlib.nullcontext(), self._borrowed() as (conn, driver):
            if writes and conn.info.get("at_once", True) != at_once:
                _execute(driver, f"PRAGMA synchronous={'FULL' if at_once else 'NORMAL'}")
                conn.info["at_once"] = at_once
            _execute(driver, "BEGIN IMMEDIATE" if writes else "BEGIN")
            yield conn
            if writes:
                _execute(driver, "COMMIT")

    def checkpoint(self, seconds: float) -> None:
        """Move the log into the file, waiting so long for readers. With no room, the log stays, and is as safe."""
        with self._writer, contextlib.suppress(sa.exc.DBAPIError), self._borrowed() as (_, driver):
            _execute(driver, f"PRAGMA busy_timeout={round(seconds * 1000)}")
            try:
                _execute(driver, "PRAGMA wal_checkpoint(TRUNCATE)")
            finally:
                _execute(driver, f"PRAGMA busy_timeout={_BUSY_SECONDS * 1000}")

    def close(self) -> None:
        """SQLite empties the log by itself only for the last process to leave."""
        if self._idle:
            self.checkpoint(0)
        while self._idle:
            self._idle.pop().close()

    @contextlib.contextmanager
    def _borrowed(self) -> Iterator[tuple[sa.Connection, sqlite3.Connection]]:
        try:
            conn = self._idle.pop()
        except IndexError:
            conn = self.engine.connect()
            conn.begin()  # for good, so that SQLAlchemy ends nothing by itself
        driver = cast(sqlite3.Connection, conn.connection.dbapi_connection)
        try:
            yield conn, driver
        finally:
            # One that only reads connects anew each time, since another user may have begun to write meanwhile.
            if self._is_read_only or conn.invalidated:
                conn.close()
            else:
                driver.rollback()
                self._idle.append(conn)

    def _connect(self) -> sqlite3.Connection:
        """To read, it creates no file."""
        mode = "" if not self._is_read_only else "?mode=ro" if _has_log(self._path) else "?immutable=1"
        uri = self._path.absolute().as_uri() + mode
        conn = sqlite3.connect(uri, _BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True)
        conn.create_function("excused_until", 0, self._excuse.until)
        conn.execute("PRAGMA foreign_keys=ON")
        conn.execute("PRAGMA synchronous=FULL")  # a paid reply must outlive a power cut
        conn.execute("PRAGMA wal_autocheckpoint=250")  # a log of 1 MB; the usual 4 MB is more than most runs store
        return conn


def copy(path: Path, folder: Path) -> Path:
    if _has_log(path):
        shutil.copyfile(beside(path, "-wal"), beside(folder / path.name, "-wal"))
    return Path(shutil.copyfile(path, folder / path.name))


def _execute(driver: sqlite3.Connection, statement: str) -> None:
    try:
        driver.execute(statement)
    except sqlite3.Error as error:
        raise sa.exc.DBAPIError.instance(statement, None, error, sqlite3.Error) from None


def _has_log(path: Path) -> bool:
    with contextlib.suppress(FileNotFoundError):
        return beside(path, "-wal").stat().st_size > 0
    return False


def mark_open(folder: Path) -> int | None:
    """Keep other machines out, until the returned descriptor is closed or the process ends.

    On a network drive, two would each keep their own index of the log.
    """
    if sys.platform == "win32":  # which has no shared locks of this kind
        return None
    import fcntl

    own = f".open-{processes.kernel()}-"
    for mark in folder.glob(".open-*"):
        if not mark.name.startswith(own):
            _require_left(mark)
    with contextlib.suppress(OSError):  # a full disk must not keep the workspace shut
        descriptor = os.open(folder / f"{own}{socket.gethostname()}", os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
        fcntl.flock(descriptor, fcntl.LOCK_SH)
        return descriptor
    return None


def _require_left(mark: Path) -> None:
    if sys.platform == "win32":
        return
    import fcntl

    with contextlib.suppress(OSError), mark.open("r+b") as held:
        try:
            fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise LakatosError(
                f"{mark.parent.parent} is open on {mark.name.split('-', 2)[-1]}, and two machines would damage its "
                "database. Work there, or end Lakatos there first. Machines can share PostgreSQL, with --database."
            ) from None
        mark.unlink()
