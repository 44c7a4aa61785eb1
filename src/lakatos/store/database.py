"""Opening a workspace's database, and its transactions."""

import asyncio
import os
import shutil
import sqlite3
import tempfile
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import sqlalchemy as sa
from filelock import FileLock

from lakatos.errors import DatabaseAway, LakatosError
from lakatos.store import disk_space, git, migrations, postgres, sqlite
from lakatos.store.clock import Excuse
from lakatos.store.held_replies import Hold, Outcome
from lakatos.store.postgres import RETRY_SECONDS, Patience, Server, impatient
from lakatos.store.tables import upgrades

_CHECKPOINT_SECONDS = 2.0
_T = TypeVar("_T")


class Database:
    """SQLite at `path`, or PostgreSQL at `url`. Either way this machine's caches are beside `path`.

    While PostgreSQL is away, a transaction waits to begin. One that is cut off half way raises `DatabaseAway`.
    One that finds no room raises `DiskFull`, and never waits: `persist` and `outlast` do.
    """

    def __init__(self, path: Path, url: str | None = None) -> None:
        self.path = path
        self.url = None if url is None else postgres.parse(url)
        self.name = str(path) if self.url is None else postgres.shown(self.url)
        self.hold = Hold(path.parent / "held")
        self._room = disk_space.Room()
        self._excuse = Excuse(path.parent)
        self._refusal: str | None = None  # why it is open only for reading
        self._copy: Path | None = None
        self._patience = Patience()
        self._server = None if self.url is None else Server(self.url, self._patience)
        try:
            self._open_file() if self._server is None else self._open_server(self._server)
        except (OSError, sqlite3.Error, sa.exc.DBAPIError) as error:
            cause = lack.cause if (lack := disk_space.lack_behind(error)) else getattr(error, "orig", error)
            raise LakatosError(f"The workspace's database {path} cannot be opened: {cause}.") from None
        if not self.is_read_only:
            self._excuse.prepare()
            with suppress(DatabaseAway):
                self.take_in_held()

    @property
    def engine(self) -> sa.Engine:
        return (self._server or self._file).engine

    @property
    def has_upgrades(self) -> bool:
        """Whether a migration has left work on the data to `workspace.upgrade`."""
        with self.read() as conn:
            return conn.scalar(sa.select(upgrades.c.name).limit(1)) is not None

    @property
    def is_shared(self) -> bool:
        return self.url is not None

    @property
    def is_short_of_room(self) -> bool:
        """Whether this process, or another on this machine, is waiting for room."""
        return self._excuse.is_fresh

    @property
    def is_read_only(self) -> bool:
        return self._refusal is not None

    def read(self) -> AbstractContextManager[sa.Connection]:
        return (self._server or self._file).transaction(writes=False)

    @contextmanager
    def write(self, *, at_once: bool = True, urgent: bool = False) -> Iterator[sa.Connection]:
        """One writer at a time, from the first statement on, so that check-then-write is safe across processes.

        What is not wanted on the disk `at_once` outlives the process, and gets there with the next write that is.
        Once a write has found no room, only `urgent` ones are tried until there is some and all that is held is in.
        """
        self.require_writable()
        if not urgent:
            self.require_room()
        with self.watching_room(), self._transaction(at_once) as conn:
            yield conn

    @contextmanager
    def recording(self, outcome: Outcome) -> Iterator[sa.Connection]:
        """A write of what a provider said. If it fails, that is held until a later try or another process succeeds."""
        try:
            with self.write(urgent=True) as conn:
                yield conn
        except (DatabaseAway, sa.exc.DBAPIError):
            self.hold.keep(outcome)
            raise
        self.hold.drop(outcome)

    @contextmanager
    def upgrading(self) -> Iterator[sa.Connection]:
        """A write that for a read-only workspace goes to this process's copy."""
        with self.watching_room(), self._transaction() as conn:
            yield conn

    @contextmanager
    def watching_room(self) -> Iterator[None]:
        """Here a write to any file or database raises `DiskFull` if it finds no room."""
        try:
            yield
        except Exception as error:
            if (lack := disk_space.lack_behind(error)) is None:
                raise
            self._excuse.extend()
            if self._server is not None:
                self._server.missed_writes = True
            file = getattr(error, "filename", None)
            folder = Path(str(file)).parent if file else self.path.parent.parent
            raise self._room.note(lack, self.name if lack.is_on_server else str(folder)) from None

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """For as long as runs are advanced."""
        self._patience.waits = True
        self.persist(self.require_writable)
        with suppress(OSError):
            self.path.parent.mkdir(parents=True, exist_ok=True)
        git.ignore_all(self.path.parent)
        self._excuse.prepare()
        try:
            yield
        finally:
            self.checkpoint(_CHECKPOINT_SECONDS)

    def require_room(self) -> None:
        if self._room.lack is not None:
            self._excuse.extend()
            self._room.require(self._try_out_room)

    def require_writable(self) -> None:
        if self._refusal is None:
            return
        if self._copy is None and sqlite.is_writable(self.path):  # the cause may have been put right
            with self.watching_room():
                self._open_to_write(self.path)
                self._refusal = None
            return
        raise LakatosError(self._refusal)

    def take_in_held(self) -> None:
        """Record what this process holds, and what one that had to leave has saved. Before any call is made anew."""
        if not (found := self.hold.anywhere()):
            return
        with self.read() as conn:
            ours = [(outcome, copy, outcome.is_news_in(conn)) for outcome, copy in found if outcome.belongs_in(conn)]
        for outcome, copy, is_news in sorted(ours, key=lambda each: "job" not in each[0].values):
            if is_news:
                with self.write(urgent=True) as conn:
                    outcome.enter(conn)
            self.hold.drop(outcome, copy)

    def persist(self, work: Callable[[], _T]) -> _T:
        """Repeat `work` until no outage or full disk cuts it off. Such a try may have committed all the same."""
        while True:
            try:
                return work()
            except DatabaseAway:
                if not self._patience.waits:
                    raise
            self.announce_wait()
            time.sleep(RETRY_SECONDS)

    async def outlast(self, work: Callable[[], _T]) -> _T:
        """`persist`, for the event loop."""
        while True:
            try:
                with impatient():
                    return work()
            except DatabaseAway:
                if not self._patience.waits:
                    raise
            self.announce_wait()
            await asyncio.sleep(RETRY_SECONDS * 2)

    def announce_wait(self) -> None:
        self._room.announce()

    def stop_waiting(self) -> None:
        """For leaving at once: whatever waits for the database raises `DatabaseAway`, until it is next reached."""
        self._patience.waits = False

    def checkpoint(self, seconds: float = 0) -> None:
        """After this, a copy of the one file has everything. It waits so long for those who are reading."""
        if not (self.is_shared or self.is_read_only):
            self._file.checkpoint(seconds)

    def close(self) -> None:
        self.checkpoint()
        self._file.close() if self._server is None else self.engine.dispose()

    def _transaction(self, at_once: bool = True) -> AbstractContextManager[sa.Connection]:
        if self._server is not None:
            return self._server.transaction(writes=True)
        return self._file.transaction(writes=True, at_once=at_once)

    def _try_out_room(self, lack: disk_space.Lack) -> None:
        if lack.is_on_server:
            with self.write(urgent=True) as conn:
                postgres.probe(conn)
        else:
            with self.watching_room():
                disk_space.probe(self.path)
        self.take_in_held()

    def _open_file(self) -> None:
        workspace = self.path.parent.parent
        if self.path.exists() and not sqlite.is_writable(self.path):
            self._open_to_read(
                f"The workspace {workspace} is read-only. It can be shown and exported. "
                "To change it or go on with a run, copy it to a place where you can write."
            )
            return
        try:
            self._open_to_write(self.path)
        except Exception as error:
            if (lack := disk_space.lack_behind(error)) is None or not self.path.exists():
                raise
            self._open_to_read(f"There is no room to write in {workspace}: {lack.cause}. Make some, and start again.")

    def _open_to_write(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(".setup.lock")):
            if (mark := sqlite.mark_open(path.parent)) is not None:
                weakref.finalize(self, os.close, mark)  # after the file, since the last made is the first to run
            git.ignore_all(path.parent)
            git.guard(path)
            sqlite.use_wal(path)
            self._file = sqlite.File(path, self._excuse)
            weakref.finalize(self, self._file.close)  # also when the process exits
            self._migrate()

    def _open_to_read(self, refusal: str) -> None:
        """In place if it can be. A log without its index, or an older format, takes a copy that can be written."""
        self._refusal = refusal
        self._file = sqlite.File(self.path, self._excuse, is_read_only=True)
        with suppress(sa.exc.DBAPIError):
            if self._is_current() and not self.has_upgrades:
                return
        self._copy = Path(tempfile.mkdtemp(prefix="lakatos-"))
        weakref.finalize(self, shutil.rmtree, self._copy, ignore_errors=True)
        self._open_to_write(sqlite.copy(self.path, self._copy))

    def _open_server(self, server: Server) -> None:
        try:
            self._migrate()
            with self._transaction() as conn:
                postgres.excuse_restart(conn)
        except sa.exc.DBAPIError as error:
            cause = postgres.cause_of(error, server.engine.url)
            raise LakatosError(f"The database {self.name} cannot be opened: {cause}.") from None
        server.is_open = True

    def _is_current(self) -> bool:
        with self.read() as conn:
            return migrations.revision_of(conn) == migrations.REVISION

    def _migrate(self) -> None:
        if self._is_current():
            return
        with self._transaction() as conn:  # whoever gets the lock second finds nothing left to do
            if self.is_shared:  # loading the migrations takes a while on a busy machine
                conn.exec_driver_sql(postgres.limit_silence(postgres.LONGEST_SILENCE))
            migrations.bring_up_to_date(conn, self.name)
