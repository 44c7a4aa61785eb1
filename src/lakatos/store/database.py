"""Opening a workspace's database, and its transactions."""

import asyncio
import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar, cast

import sqlalchemy as sa
from filelock import FileLock

from lakatos.errors import DatabaseAway, LakatosError
from lakatos.store import postgres
from lakatos.store.clock import lease_seconds
from lakatos.store.tables import upgrades

REVISION = "0007"

_RETRY_SECONDS = 0.25
_LONGEST_SILENCE = 60.0
_T = TypeVar("_T")
_log = logging.getLogger(__name__)
_is_impatient = ContextVar("is_impatient", default=False)


def use_wal(path: Path) -> None:
    with closing(sqlite3.connect(path, timeout=60)) as conn:
        conn.execute("PRAGMA journal_mode=WAL")


def _configure(conn: sqlite3.Connection, _record: Any) -> None:
    conn.isolation_level = None  # we issue BEGIN ourselves
    conn.execute("PRAGMA foreign_keys=ON")
    conn.execute("PRAGMA synchronous=FULL")  # a paid reply must outlive a power cut
    conn.execute("PRAGMA wal_autocheckpoint=250")  # a log of 1 MB; the usual 4 MB is more than most runs store


def _on_sqlite(conn: sa.Connection, statement: str) -> None:
    """Past SQLAlchemy, which takes ten times as long over these."""
    try:
        cast(sqlite3.Connection, conn.connection.driver_connection).execute(statement)
    except sqlite3.OperationalError as error:
        raise sa.exc.OperationalError(statement, None, error) from None


@contextmanager
def impatient() -> Iterator[None]:
    """Here a transaction raises `DatabaseAway` and does not wait: an event loop has replies to receive meanwhile."""
    token = _is_impatient.set(True)
    try:
        yield
    finally:
        _is_impatient.reset(token)


class Database:
    """SQLite at `path`, or PostgreSQL at `url`. Either way this machine's caches are beside `path`.

    While PostgreSQL is away, a transaction waits to begin. One that is cut off half way raises `DatabaseAway`.
    """

    def __init__(self, path: Path, url: str | None = None) -> None:
        self.path = path
        self.url = None if url is None else postgres.parse(url)
        self.name = str(path) if self.url is None else postgres.shown(self.url)
        self._writer = threading.RLock()  # threads take turns here, not by polling SQLite or by queueing at the server
        self._waits = True
        self._is_open = False
        self._away: str | None = None
        self._next_try = 0.0
        self._missed_writes = False
        self._slow_write = (0.0, 0.0)  # how long the last one that was cut off had taken, and when that was
        self._last_write = time.monotonic()
        try:
            self._open_file() if self.url is None else self._open_server(self.url)
        except (OSError, sqlite3.Error) as error:
            raise LakatosError(f"The workspace's database {path} cannot be opened: {error}.") from None
        self._is_open = True

    @property
    def has_upgrades(self) -> bool:
        """Whether a migration has left work on the data to `lakatos.upgrade`."""
        with self.read() as conn:
            return conn.scalar(sa.select(upgrades.c.name).limit(1)) is not None

    @property
    def is_shared(self) -> bool:
        return self.url is not None

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        if self.is_shared:
            with self._on_server(writes=False) as conn:
                yield conn
            return
        with self.engine.connect() as conn:
            conn.begin()
            _on_sqlite(conn, "BEGIN")
            yield conn

    @contextmanager
    def write(self, *, at_once: bool = True) -> Iterator[sa.Connection]:
        """One writer at a time, from the first statement on, so that check-then-write is safe across processes.

        What is not wanted on the disk `at_once` outlives the process, and gets there with the next write that is.
        """
        if self.is_shared:
            with self._on_server(writes=True) as conn:
                yield conn
            return
        with self._writer, self.engine.begin() as conn:
            if conn.info.get("at_once", True) != at_once:
                _on_sqlite(conn, f"PRAGMA synchronous={'FULL' if at_once else 'NORMAL'}")
                conn.info["at_once"] = at_once
            _on_sqlite(conn, "BEGIN IMMEDIATE")
            yield conn

    def persist(self, work: Callable[[], _T]) -> _T:
        """Repeat `work` until no outage cuts it off. A try that was cut off may have committed all the same."""
        while True:
            try:
                return work()
            except DatabaseAway:
                if not self._waits:
                    raise
            time.sleep(_RETRY_SECONDS)

    async def outlast(self, work: Callable[[], _T]) -> _T:
        """`persist`, for the event loop."""
        while True:
            try:
                with impatient():
                    return work()
            except DatabaseAway:
                if not self._waits:
                    raise
            await asyncio.sleep(_RETRY_SECONDS * 2)

    def stop_waiting(self) -> None:
        """For leaving at once: whatever waits for the database raises `DatabaseAway`, until it is next reached."""
        self._waits = False

    def close(self) -> None:
        self.engine.dispose()

    def _open_file(self) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        url = sa.URL.create("sqlite", database=str(self.path))
        self.engine = sa.create_engine(
            url, connect_args={"timeout": 120}, pool_size=8, max_overflow=-1, pool_use_lifo=True
        )
        sa.event.listen(self.engine, "connect", _configure)
        with FileLock(self.path.with_name(".setup.lock")):
            use_wal(self.path)
            self._migrate()

    def _open_server(self, url: sa.URL) -> None:
        self.engine = postgres.engine(url)
        try:
            self._migrate()
            with self.write() as conn:
                postgres.excuse_restart(conn)
        except sa.exc.DBAPIError as error:
            raise LakatosError(f"The database {self.name} cannot be opened: {postgres.cause_of(error, url)}.") from None

    @contextmanager
    def _on_server(self, *, writes: bool) -> Iterator[sa.Connection]:
        asked = time.monotonic()
        with ExitStack() as stack:
            conn = self._begin_when_possible(stack, writes)
            try:
                began = time.monotonic()
                if writes and self._is_open:
                    self._make_up_for_outage(conn, waited=began - asked)
                yield conn
                if writes and self._is_open and (took := time.monotonic() - began) > lease_seconds() / 2:
                    postgres.excuse_silence(conn, took)
                conn.commit()  # of a read too: a rollback makes the driver forget its prepared statements
                if writes:
                    self._last_write, self._missed_writes = time.monotonic(), False
            except sa.exc.DBAPIError as error:
                if not (error.connection_invalidated and self._is_open):
                    raise
                if writes:
                    self._slow_write = time.monotonic() - began, time.monotonic()
                raise self._outage(error) from None

    def _begin_when_possible(self, stack: ExitStack, writes: bool) -> sa.Connection:
        while True:
            try:
                with ExitStack() as attempt:
                    if writes:
                        attempt.enter_context(self._writer)
                    conn = attempt.enter_context(self._begin(self._opening() if writes else postgres.BEGIN_READ))
                    stack.push(attempt.pop_all())
                    return conn
            except DatabaseAway:
                if _is_impatient.get() or not self._waits:
                    raise
            time.sleep(_RETRY_SECONDS)

    def _opening(self) -> str:
        """A write that is slow, and was dropped for seeming frozen, gets longer when it is tried again."""
        took, when = self._slow_write
        is_retry = time.monotonic() - when < lease_seconds()
        return postgres.begin_write(min(2 * took, _LONGEST_SILENCE) if is_retry else 0)

    def _begin(self, statement: str) -> sa.Connection:
        started = time.monotonic()
        if self._away and started < self._next_try:
            raise DatabaseAway(self._away)
        conn = None
        try:
            conn = self.engine.connect()
            conn.exec_driver_sql(statement)
        except sa.exc.DBAPIError as error:
            if conn is not None:
                conn.close()
            if not self._is_open or not (conn is None or error.connection_invalidated):
                raise
            away = self._outage(error)
            if conn is not None:  # it was from before a restart, and a new one may do
                return self._begin(statement)
            if self._away is None:
                _log.warning("%s Waiting for it to come back.", away)
            # A try that hangs holds the event loop up, so the next one is as long in coming.
            self._away, self._next_try = str(away), time.monotonic() + max(_RETRY_SECONDS, time.monotonic() - started)
            raise away from None
        if self._away is not None:
            self._away, self._waits = None, True
            _log.warning("The database is back.")
        return conn

    def _outage(self, error: sa.exc.DBAPIError) -> DatabaseAway:
        assert self.url is not None
        self._missed_writes = True
        return DatabaseAway(f"The database {self.name} is away: {postgres.cause_of(error, self.url)}.")

    def _make_up_for_outage(self, conn: sa.Connection, waited: float) -> None:
        """Before this transaction can take anything over, and again in the next if it is rolled back."""
        self._missed_writes |= waited > lease_seconds() / 2
        if self._missed_writes:
            postgres.excuse_restart(conn)
            postgres.excuse_silence(conn, time.monotonic() - self._last_write)

    def _migrate(self) -> None:
        with self.read() as conn:
            known = sa.inspect(conn).has_table("alembic_version")
            if known and conn.scalar(sa.text("SELECT version_num FROM alembic_version")) == REVISION:
                return
        from alembic import command, util
        from alembic.config import Config

        config = Config()
        config.set_main_option("script_location", "lakatos.store:migrations")
        with self.write() as conn:  # whoever gets the lock second finds nothing left to do
            if self.is_shared:  # loading the migrations takes a while on a busy machine
                conn.exec_driver_sql(postgres.limit_silence(_LONGEST_SILENCE))
            config.attributes["connection"] = conn
            try:
                command.upgrade(config, "head")
            except util.CommandError:
                raise LakatosError(f"{self.name} was written by a newer Lakatos. Upgrade to open it.") from None
