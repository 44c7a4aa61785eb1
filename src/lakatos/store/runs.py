"""Runs, and the leases that say which process may advance them."""

import time
import uuid
from dataclasses import dataclass
from typing import Any, Literal

import sqlalchemy as sa

from lakatos.errors import LakatosError, LeaseLost, RunBusy
from lakatos.store import orphaned_calls, processes, texts
from lakatos.store.clock import IS_SHARED, NOW, lease_seconds, seconds_left
from lakatos.store.statements import Statement
from lakatos.store.tables import RunRow, runs

TAKEN_OVER = "Another process has taken this run over."

State = Literal["running", "parked", "completed", "stopped", "failed"]


@dataclass(frozen=True)
class Run(RunRow):
    state: State
    lease_left: float | None  # in seconds, when the run was read
    is_shared: bool

    @property
    def is_live(self) -> bool:
        if self.lease_process is None or self.lease_left is None:
            return False
        return processes.is_live(self.lease_process, self.lease_left, is_shared=self.is_shared)

    @property
    def suspended_pid(self) -> int | None:
        return processes.suspended_pid(self.lease_process) if self.lease_process else None


@dataclass(frozen=True)
class Lease:
    run: str
    owner: str


_RUNS = sa.select(runs, seconds_left(runs.c.lease_expires).label("lease_left"), IS_SHARED.label("is_shared"))
_THIS = runs.c.id == sa.bindparam("run")
_TERM = NOW + sa.bindparam("term", type_=sa.Double)
_GET = Statement(_RUNS.where(_THIS))
_GLANCE = Statement(sa.select(*runs.c["id", "book", "target", "lease_owner", "stop_requested"]).where(_THIS))
_OF_BOOK = Statement(_RUNS.where(runs.c.book == sa.bindparam("book")))
_INSERT = Statement(runs.insert())
_UPDATE = Statement(runs.update().where(_THIS))
_ACQUIRE = Statement(runs.update().where(_THIS).values(lease_expires=_TERM))
_RENEW = Statement(
    runs.update()
    .where(runs.c.lease_owner.in_(sa.bindparam("owners")))
    .values(lease_expires=_TERM, active_seconds=runs.c.active_seconds + sa.bindparam("worked"))
    .returning(runs.c.lease_owner, runs.c.stop_requested)
)


def create(conn: sa.Connection, run: str, title: str, definition: str, settings: str, book: str, target: str) -> None:
    _INSERT.run(
        conn,
        id=run,
        title=title,
        created_at=time.time(),
        definition=texts.put(conn, definition),
        settings=texts.put(conn, settings),
        book=book,
        target=target,
        state="stopped",
        stop_requested=False,
        active_seconds=0.0,
    )


def _row(conn: sa.Connection, query: Statement, run: str) -> Any:
    if (row := query.first(conn, run=run)) is None:
        raise sa.exc.NoResultFound(f"There is no run {run!r}.")
    return row


def get(conn: sa.Connection, run: str) -> Run:
    return Run(*_row(conn, _GET, run))


def glance(conn: sa.Connection, run: str) -> Any:
    """The few columns that every step reads."""
    return _row(conn, _GLANCE, run)


def exists(conn: sa.Connection, run: str) -> bool:
    return _GLANCE.first(conn, run=run) is not None


def find(conn: sa.Connection, name: str) -> Run:
    """The run whose id is `name`, or alone starts or ends with it."""
    if exists(conn, name):
        return get(conn, name)
    partly = runs.c.id.startswith(name, autoescape=True) | runs.c.id.endswith(name, autoescape=True)
    matches = conn.scalars(sa.select(runs.c.id).where(partly).limit(6)).all() if name else []
    if not matches:
        raise LakatosError(f"This workspace has no run {name!r}. `lakatos show` lists its runs.")
    if len(matches) > 1:
        raise LakatosError(f"{name!r} fits several runs: {', '.join(matches)}. Give more of the id.")
    return get(conn, matches[0])


def with_words(conn: sa.Connection, words: list[str]) -> set[str]:
    named = runs.c.id + " " + runs.c.title
    return set(conn.scalars(sa.select(runs.c.id).where(*(named.icontains(word, autoescape=True) for word in words))))


def oldest_first(conn: sa.Connection) -> list[Run]:
    return [Run(*row) for row in conn.execute(_RUNS.order_by(runs.c.created_at))]


def of_book(conn: sa.Connection, book: str) -> list[Run]:
    return [Run(*row) for row in _OF_BOOK.rows(conn, book=book)]


def retarget(conn: sa.Connection, run: str, target: str, title: str) -> None:
    _update(conn, run, target=target, title=title, state="stopped", ending={"reason": "The problem was amended."})


def move(conn: sa.Connection, run: str, title: str, book: str, target: str) -> None:
    """For a run that has nothing in its book yet."""
    _update(conn, run, title=title, book=book, target=target)


def rename(conn: sa.Connection, run: str, title: str) -> None:
    _update(conn, run, title=title)


def _update(conn: sa.Connection, run: str, **values: Any) -> None:
    _UPDATE.run(conn, run=run, **values)


def save_settings(conn: sa.Connection, run: str, settings: str) -> None:
    _update(conn, run, settings=texts.put(conn, settings))


def save_definition(conn: sa.Connection, run: str, definition: str) -> None:
    _update(conn, run, definition=texts.put(conn, definition))


def request_stop(conn: sa.Connection, run: str) -> None:
    _update(conn, run, stop_requested=True)


def require_idle(run: Run) -> None:
    if run.is_live and (pid := run.suspended_pid):
        raise RunBusy(f"Run {run.id} is held by the suspended process {pid}. Continue it with `fg`, or kill it.")
    if run.is_live:
        raise RunBusy(f"Run {run.id} is going on in another process. `lakatos stop {run.id}` stops it.")


def while_idle(run: Run) -> Lease:
    """A lease that takes nothing, and counts until somebody takes the run."""
    require_idle(run)
    return Lease(run.id, run.lease_owner or "")


def acquire(conn: sa.Connection, run: str, owner: str | None = None) -> Lease:
    require_idle(before := get(conn, run))
    if before.lease_owner and before.lease_process:
        orphaned_calls.adopt(conn, run, before.lease_owner, before.lease_process)
    lease = Lease(run, owner or uuid.uuid4().hex)
    _ACQUIRE.run(
        conn,
        run=run,
        term=lease_seconds(),
        state="running",
        ending=None,
        stop_requested=False,
        lease_owner=lease.owner,
        lease_process=processes.own(),
    )
    return lease


def held(conn: sa.Connection, lease: Lease) -> Any:
    """A glance at the run, if this lease is still the one that counts. Every write that advances a run asks first."""
    run = glance(conn, lease.run)
    if (run.lease_owner or "") != lease.owner:
        raise LeaseLost(TAKEN_OVER)
    return run


def renew_all(conn: sa.Connection, owners: list[str], worked_seconds: float) -> dict[str, bool]:
    """For each lease that still counts, whether its run has been asked to stop."""
    return dict(_RENEW.rows(conn, owners=owners, worked=worked_seconds, term=lease_seconds()))


def release(
    conn: sa.Connection, lease: Lease, state: State, ending: dict[str, Any], active_seconds: float | None = None
) -> None:
    held(conn, lease)
    _update(
        conn,
        lease.run,
        state=state,
        ending=ending,
        active_seconds=get(conn, lease.run).active_seconds if active_seconds is None else active_seconds,
        lease_owner=None,
        lease_process=None,
        lease_expires=None,
    )
