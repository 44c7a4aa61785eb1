"""What it takes for PostgreSQL to keep the promises that SQLite keeps, to many machines."""

import os
from typing import Any

import sqlalchemy as sa

from lakatos.errors import LakatosError
from lakatos.store.clock import NOW, lease_seconds
from lakatos.store.disk_space import PROBE_BYTES
from lakatos.store.tables import runs, texts, workers

BEGIN_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
# A server that vanishes without a word is noticed in seconds, not in a quarter of an hour.
_LIMITS = {"connect_timeout": "10", "keepalives_idle": "10", "keepalives_interval": "3", "tcp_user_timeout": "20000"}
_WRITE_LOCK = int.from_bytes(b"lakatos")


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


def _configure(conn: Any, _record: Any) -> None:
    conn.autocommit = True  # we issue BEGIN ourselves


def with_time_limits(url: sa.URL) -> sa.URL:
    return url.set(query={**_LIMITS, **url.query})


def engine(url: sa.URL) -> sa.Engine:
    made = sa.create_engine(with_time_limits(url), pool_size=8, max_overflow=-1)
    sa.event.listen(made, "connect", _configure)
    return made


def frozen_seconds() -> float:
    """How long a writer may keep the others waiting while it says nothing, before the server drops it."""
    return lease_seconds() / 4


def limit_silence(seconds: float = 0) -> str:
    """For the rest of the transaction. The second limit is for a client that stops reading a long result."""
    limit = round(max(seconds, frozen_seconds()) * 1000)
    return f"SET LOCAL idle_in_transaction_session_timeout = {limit}; SET LOCAL tcp_user_timeout = {limit}"


def begin_write(silence: float) -> str:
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


def excuse_silence(conn: sa.Connection, seconds: float) -> None:
    """If this process could not write for so long, perhaps nobody could, so that time counts against no lease."""
    term = NOW + lease_seconds()
    for column in (runs.c.lease_expires, workers.c.expires):
        running = column.table.update().where(column >= NOW - seconds, column < term)
        conn.execute(running.values({column: sa.func.least(column + seconds, term)}))
