"""PostgreSQL keeps the promises that SQLite keeps, to many machines, on a server that can go away and come back."""

import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import sqlalchemy as sa

from lakatos.errors import DatabaseAway, LakatosError
from lakatos.store.clock import NOW, lease_seconds
from lakatos.store.disk_space import PROBE_BYTES
from lakatos.store.tables import runs, texts, workers

_BEGIN_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
# A server that vanishes without a word is noticed in seconds, not in a quarter of an hour.
_LIMITS = {"connect_timeout": "10", "keepalives_idle": "10", "keepalives_interval": "3", "tcp_user_timeout": "20000"}
_WRITE_LOCK = int.from_bytes(b"lakatos")
RETRY_SECONDS = 0.25
LONGEST_SILENCE = 60.0

_log = logging.getLogger(__name__)
_is_impatient = ContextVar("is_impatient", default=False)


def parse(given: str) -> sa.URL:
    try:
        url = sa.make_url(given.strip())
    except (sa.exc.ArgumentError, ValueError):
        url = None
    # With a bare @ in the password, the rest of it would pass for the host, and be shown.
    if url is None or url.get_backend_name() not in ("postgresql", "postgres") or given.count("@") > 1:
        raise LakatosError(
            "A database is named like postgresql://USER:PASSWORD@HOST:PORT/NAME. Write @ in a password as %40."
        )
    if not url.database:
        raise LakatosError("The database's URL must end in its name: postgresql://USER:PASSWORD@HOST:PORT/NAME.")
    return url.set(drivername="postgresql+psycopg")


def shown(url: sa.URL) -> str:
    return sa.URL.create("postgresql", url.username, None, url.host, url.port, url.database).render_as_string()


def cause_of(error: sa.exc.DBAPIError, url: sa.URL) -> str:
    cause = str(error.orig).strip().partition("\n")[0].rpartition("failed: ")[2].removeprefix("FATAL:").strip()
    for password in filter(None, (url.password, *url.normalized_query.get("password", ()))):
        cause = cause.replace(password, "[password]")
    return cause.rstrip(".")


def with_time_limits(url: sa.URL) -> sa.URL:
    return url.set(query={**_LIMITS, **url.query})


def frozen_seconds() -> float:
    """How long a writer may keep the others waiting while it says nothing, before the server drops it."""
    return lease_seconds() / 4


def limit_silence(seconds: float = 0) -> str:
    """For the rest of the transaction. The second limit is for a client that stops reading a long result."""
    limit = round(max(seconds, frozen_seconds()) * 1000)
    return f"SET LOCAL idle_in_transaction_session_timeout = {limit}; SET LOCAL tcp_user_timeout = {limit}"


def _begin_write(silence: float) -> str:
    """Each statement after the lock sees all that earlier writers committed."""
    return (
        f"BEGIN ISOLATION LEVEL READ COMMITTED; {limit_silence(silence)}; SELECT pg_advisory_xact_lock({_WRITE_LOCK})"
    )


def probe(conn: sa.Connection) -> None:
    """Raises the server's error unless it has room for a long reply."""
    conn.execute(texts.insert().values(hash="probe", joined=False, body=os.urandom(PROBE_BYTES)))
    conn.execute(texts.delete().where(texts.c.hash == "probe"))


def excuse_restart(conn: sa.Connection) -> None:
    """Whoever held a lease when the server went down has a whole term to come back."""
    until = sa.func.date_part("epoch", sa.func.pg_postmaster_start_time()) + lease_seconds()
    for column in (runs.c.lease_expires, workers.c.expires):
        conn.execute(column.table.update().where(column < until, until > NOW).values({column: until}))


def _excuse_silence(conn: sa.Connection, seconds: float) -> None:
    """If this process could not write for so long, perhaps nobody could, so that time counts against no lease."""
    term = NOW + lease_seconds()
    for column in (runs.c.lease_expires, workers.c.expires):
        running = column.table.update().where(column >= NOW - seconds, column < term)
        conn.execute(running.values({column: sa.func.least(column + seconds, term)}))


@contextmanager
def impatient() -> Iterator[None]:
    """Here a transaction raises `DatabaseAway` and does not wait: an event loop has replies to receive meanwhile."""
    token = _is_impatient.set(True)
    try:
        yield
    finally:
        _is_impatient.reset(token)


@dataclass
class Patience:
    waits: bool = True  # until the user leaves at once


class Server:
    def __init__(self, url: sa.URL, patience: Patience) -> None:
        manual = {"autocommit": True}  # we issue BEGIN ourselves
        self.engine = sa.create_engine(with_time_limits(url), connect_args=manual, pool_size=8, max_overflow=-1)
        self.is_open = False  # until then, an error is no outage
        self.missed_writes = False
        self._patience = patience
        self._writer = threading.RLock()  # threads take turns here, not by queueing at the server
        self._away: str | None = None
        self._next_try = 0.0
        self._slow_write = (0.0, 0.0)  # how long the last one that was cut off had taken, and when that was
        self._last_write = time.monotonic()

    @contextmanager
    def transaction(self, *, writes: bool) -> Iterator[sa.Connection]:
        asked = time.monotonic()
        with ExitStack() as stack:
            conn = self._begin_when_possible(stack, writes)
            try:
                began = time.monotonic()
                if writes and self.is_open:
                    self._make_up_for_outage(conn, waited=began - asked)
                yield conn
                if writes and self.is_open and (took := time.monotonic() - began) > lease_seconds() / 2:
                    _excuse_silence(conn, took)
                conn.commit()  # of a read too: a rollback makes the driver forget its prepared statements
                if writes:
                    self._last_write, self.missed_writes = time.monotonic(), False
            except sa.exc.DBAPIError as error:
                if not (error.connection_invalidated and self.is_open):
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
                    conn = attempt.enter_context(self._begin(self._opening() if writes else _BEGIN_READ))
                    stack.push(attempt.pop_all())
                    return conn
            except DatabaseAway:
                if _is_impatient.get() or not self._patience.waits:
                    raise
            time.sleep(RETRY_SECONDS)

    def _opening(self) -> str:
        """A write that is slow, and was dropped for seeming frozen, gets longer when it is tried again."""
        took, when = self._slow_write
        is_retry = time.monotonic() - when < lease_seconds()
        return _begin_write(min(2 * took, LONGEST_SILENCE) if is_retry else 0)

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
            if not self.is_open or not (conn is None or error.connection_invalidated):
                raise
            away = self._outage(error)
            if conn is not None:  # it was from before a restart, and a new one may do
                return self._begin(statement)
            if self._away is None:
                _log.warning("%s Waiting for it to come back.", away)
            # A try that hangs holds the event loop up, so the next one is as long in coming.
            self._away, self._next_try = str(away), time.monotonic() + max(RETRY_SECONDS, time.monotonic() - started)
            raise away from None
        if self._away is not None:
            self._away, self._patience.waits = None, True
            _log.warning("The database is back.")
        return conn

    def _outage(self, error: sa.exc.DBAPIError) -> DatabaseAway:
        self.missed_writes = True
        return DatabaseAway(f"The database {shown(self.engine.url)} is away: {cause_of(error, self.engine.url)}.")

    def _make_up_for_outage(self, conn: sa.Connection, waited: float) -> None:
        """Before this transaction can take anything over, and again in the next if it is rolled back."""
        self.missed_writes |= waited > lease_seconds() / 2
        if self.missed_writes:
            excuse_restart(conn)
            _excuse_silence(conn, time.monotonic() - self._last_write)
