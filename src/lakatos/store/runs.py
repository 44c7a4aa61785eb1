"""Runs, and the leases that say which process may advance them."""

import contextlib
import os
import socket
import time
import uuid
from dataclasses import dataclass
from typing import Any, Literal

import psutil
import sqlalchemy as sa

from lakatos.errors import LakatosError, LeaseLost, RunBusy
from lakatos.store import texts
from lakatos.store.tables import runs

LEASE_SECONDS = 20.0

State = Literal["running", "parked", "completed", "stopped", "failed"]


@dataclass(frozen=True)
class Run:
    id: str
    title: str
    created_at: float
    definition: str
    settings: str
    book: str
    target: str
    state: State
    ending: dict[str, Any] | None
    stop_requested: bool
    active_seconds: float
    lease_owner: str | None
    lease_process: str | None
    lease_expires: float | None

    @property
    def is_live(self) -> bool:
        if self.lease_process is None:
            return False
        # On this machine a death is known at once, without waiting for the lease to run out.
        host, pid, _ = self.lease_process.rsplit("/", 2)
        if host == socket.gethostname() and _process_name(int(pid)) != self.lease_process:
            return False
        return (self.lease_expires or 0) >= time.time() or self.suspended_pid is not None

    @property
    def suspended_pid(self) -> int | None:
        """After Ctrl-Z the process still has its calls in flight, so taking the run over would buy them twice."""
        host, pid, _ = (self.lease_process or "//").rsplit("/", 2)
        with contextlib.suppress(psutil.NoSuchProcess):
            if host == socket.gethostname() and psutil.Process(int(pid)).status() == psutil.STATUS_STOPPED:
                return int(pid)
        return None


@dataclass(frozen=True)
class Lease:
    run: str
    owner: str


def _process_name(pid: int) -> str | None:
    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return None
        # Counted from boot where the two move together when the clock is set; it tells a reused pid apart.
        started = process.create_time() - (psutil.boot_time() if psutil.LINUX else 0)
        return f"{socket.gethostname()}/{pid}/{started:.2f}"
    except psutil.NoSuchProcess:
        return None


def create(conn: sa.Connection, run: str, title: str, definition: str, settings: str, book: str, target: str) -> None:
    conn.execute(
        runs.insert().values(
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
    )


def get(conn: sa.Connection, run: str) -> Run:
    return Run(**conn.execute(runs.select().where(runs.c.id == run)).one()._asdict())


def exists(conn: sa.Connection, run: str) -> bool:
    return conn.scalar(sa.select(runs.c.id).where(runs.c.id == run)) is not None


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


def oldest_first(conn: sa.Connection) -> list[Run]:
    return [Run(**row._asdict()) for row in conn.execute(runs.select().order_by(runs.c.created_at))]


def of_book(conn: sa.Connection, book: str) -> list[Run]:
    return [Run(**row._asdict()) for row in conn.execute(runs.select().where(runs.c.book == book))]


def retarget(conn: sa.Connection, run: str, target: str, title: str) -> None:
    _update(conn, run, target=target, title=title, state="stopped", ending={"reason": "The problem was amended."})


def _update(conn: sa.Connection, run: str, **values: Any) -> None:
    conn.execute(runs.update().where(runs.c.id == run).values(**values))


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


def acquire(conn: sa.Connection, run: str) -> Lease:
    require_idle(get(conn, run))
    lease = Lease(run, uuid.uuid4().hex)
    _update(
        conn,
        run,
        state="running",
        ending=None,
        stop_requested=False,
        lease_owner=lease.owner,
        lease_process=_process_name(os.getpid()),
        lease_expires=time.time() + LEASE_SECONDS,
    )
    return lease


def held(conn: sa.Connection, lease: Lease) -> Run:
    """The run, if this lease is still the one that counts. Every write that advances a run asks first."""
    run = get(conn, lease.run)
    if run.lease_owner != lease.owner:
        raise LeaseLost("Another process has taken this run over.")
    return run


def renew(conn: sa.Connection, lease: Lease, worked_seconds: float) -> Run:
    total = held(conn, lease).active_seconds + worked_seconds
    _update(conn, lease.run, lease_expires=time.time() + LEASE_SECONDS, active_seconds=total)
    return get(conn, lease.run)


def release(conn: sa.Connection, lease: Lease, state: State, ending: dict[str, Any]) -> None:
    held(conn, lease)
    _update(conn, lease.run, state=state, ending=ending, lease_owner=None, lease_process=None, lease_expires=None)
