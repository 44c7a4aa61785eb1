"""The SQLite file: connecting to it, leaving all of it in one file, and reading it where nothing can be written."""

import contextlib
import fcntl
import os
import shutil
import socket
import sqlite3
from functools import partial
from pathlib import Path
from typing import Any, cast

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


def engine(path: Path, excuse: Excuse) -> sa.Engine:
    made = sa.create_engine(
        _url(path), connect_args={"timeout": _BUSY_SECONDS}, pool_size=8, max_overflow=-1, pool_use_lifo=True
    )
    sa.event.listen(made, "connect", partial(_configure, excuse))
    return made


def reading_engine(path: Path, excuse: Excuse) -> sa.Engine:
    """It creates no file. Each read connects anew, since another user may have begun to write meanwhile."""

    def connect() -> sqlite3.Connection:
        mode = "mode=ro" if _has_log(path) else "immutable=1"
        return sqlite3.connect(f"{path.absolute().as_uri()}?{mode}", uri=True, timeout=_BUSY_SECONDS)

    made = sa.create_engine(_url(path), creator=connect, poolclass=sa.NullPool)
    sa.event.listen(made, "connect", partial(_configure, excuse))
    return made


def copy(path: Path, folder: Path) -> Path:
    if _has_log(path):
        shutil.copyfile(beside(path, "-wal"), beside(folder / path.name, "-wal"))
    return Path(shutil.copyfile(path, folder / path.name))


def execute(conn: sa.Connection, statement: str) -> None:
    """Past SQLAlchemy, which takes ten times as long over these."""
    try:
        cast(sqlite3.Connection, conn.connection.driver_connection).execute(statement)
    except sqlite3.OperationalError as error:
        raise sa.exc.OperationalError(statement, None, error) from None


def checkpoint(engine: sa.Engine, seconds: float) -> None:
    """Move the log into the file, waiting so long for readers. With no room, the log stays, and is as safe."""
    with contextlib.suppress(sa.exc.DBAPIError), engine.connect() as conn:
        execute(conn, f"PRAGMA busy_timeout={round(seconds * 1000)}")
        try:
            execute(conn, "PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            execute(conn, f"PRAGMA busy_timeout={_BUSY_SECONDS * 1000}")


def close(engine: sa.Engine) -> None:
    """SQLite empties the log by itself only for the last process to leave."""
    if cast(sa.QueuePool, engine.pool).checkedin():
        checkpoint(engine, 0)
    engine.dispose()


def _url(path: Path) -> sa.URL:
    return sa.URL.create("sqlite", database=str(path))


def _has_log(path: Path) -> bool:
    with contextlib.suppress(FileNotFoundError):
        return beside(path, "-wal").stat().st_size > 0
    return False


def _configure(excuse: Excuse, conn: sqlite3.Connection, _record: Any) -> None:
    conn.isolation_level = None  # we issue BEGIN ourselves
    conn.create_function("excused_until", 0, excuse.until)
    conn.execute("PRAGMA foreign_keys=ON")
    conn.execute("PRAGMA synchronous=FULL")  # a paid reply must outlive a power cut
    conn.execute("PRAGMA wal_autocheckpoint=250")  # a log of 1 MB; the usual 4 MB is more than most runs store


def mark_open(folder: Path) -> int | None:
    """Keep other machines out, until the returned descriptor is closed or the process ends.

    On a network drive, two would each keep their own index of the log.
    """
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
    with contextlib.suppress(OSError), mark.open("r+b") as held:
        try:
            fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise LakatosError(
                f"{mark.parent.parent} is open on {mark.name.split('-', 2)[-1]}, and two machines would damage its "
                "database. Work there, or end Lakatos there first. Machines can share PostgreSQL, with --database."
            ) from None
        mark.unlink()
