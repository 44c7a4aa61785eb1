"""The ledger: a row for every request, written before it is sent, with the money that it holds or cost."""

import time
from dataclasses import dataclass
from typing import Any, Literal

import sqlalchemy as sa

from lakatos.errors import LakatosError
from lakatos.store import accounts, runs
from lakatos.store.tables import calls, next_number

Status = Literal[
    "sent",  # in flight, or a job that the provider is working on
    "waiting",  # for a person to bring the reply
    "answered",
    "cut_off",
    "refused",
    "paused",  # a leg of a long reply; the next call continues it
    "failed",  # the provider said so, or never got the request
    "unknown",  # it may have been billed
    "withdrawn",  # a relay prompt that is no longer wanted
]
_SET_ASIDE = "set_aside"


@dataclass(frozen=True)
class Call:
    run: str
    number: int
    path: str
    role: str
    seat: str
    model: str
    family: str | None
    effort: str | None
    prompt: str
    status: Status
    owner: str | None
    accounts: list[str]
    held_usd: float
    cost_usd: float | None
    priced: bool
    usage: dict[str, Any] | None
    job: str | None
    continuation: str | None
    reply: str | None
    thinking: str | None
    fault: str | None
    problem: str | None
    started_at: float
    ended_at: float | None

    @property
    def is_open_job(self) -> bool:
        return self.job is not None and self.status in ("sent", "waiting")


def _select(conn: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[Call]:
    return [Call(**row._asdict()) for row in conn.execute(calls.select().where(*conditions).order_by(calls.c.number))]


def of_run(conn: sa.Connection, run: str) -> list[Call]:
    return _select(conn, calls.c.run == run)


def for_prompt(conn: sa.Connection, run: str, path: str, prompt: str) -> list[Call]:
    found = _select(conn, calls.c.run == run, calls.c.path == path, calls.c.prompt == prompt)
    return [call for call in found if call.fault != _SET_ASIDE]


def set_aside(conn: sa.Connection, run: str, path: str) -> None:
    """The replies stay on record and paid for, but the node no longer finds them."""
    there = (calls.c.run == run, calls.c.path == path, calls.c.reply.is_not(None), calls.c.fault.is_(None))
    conn.execute(calls.update().where(*there).values(fault=_SET_ASIDE))


def abandon(conn: sa.Connection, run: str, number: int) -> None:
    call = get(conn, run, number) if 0 < number < 2**31 else None
    if call is None or call.status != "sent" or call.job is None:
        raise LakatosError(f"Call {number} of {run} is not an open background job.")
    settle(conn, run, number, None, status="unknown", problem="the job was abandoned")


def get(conn: sa.Connection, run: str, number: int) -> Call | None:
    return next(iter(_select(conn, calls.c.run == run, calls.c.number == number)), None)


def families_by_role(conn: sa.Connection, run: str) -> set[tuple[str, str | None]]:
    query = sa.select(calls.c.role, calls.c.family).where(calls.c.run == run, calls.c.reply.is_not(None))
    return {(row.role, row.family) for row in conn.execute(query.distinct())}


def recent_usage(conn: sa.Connection, model: str, role: str, limit: int) -> list[dict[str, Any]]:
    query = sa.select(calls.c.usage).where(calls.c.model == model, calls.c.role == role, calls.c.usage.is_not(None))
    return list(conn.scalars(query.order_by(calls.c.started_at.desc()).limit(limit)))


def open_call(conn: sa.Connection, lease: runs.Lease, charged: list[str], held_usd: float, **facts: Any) -> int:
    number = next_number(conn, calls, lease.run)
    row = {"run": lease.run, "number": number, "owner": lease.owner, "accounts": charged, "held_usd": held_usd}
    conn.execute(calls.insert(), {**row, "status": "sent", "started_at": time.time(), **facts})
    accounts.charge(conn, charged, held_usd)
    return number


def update(conn: sa.Connection, run: str, number: int, **values: Any) -> None:
    conn.execute(calls.update().where(calls.c.run == run, calls.c.number == number), values)


def settle(conn: sa.Connection, run: str, number: int, cost_usd: float | None, **values: Any) -> None:
    """End a call. With no cost to confirm, its reservation stays held as possibly billed.

    It asks for no lease: a process that lost the run may still hand in what it paid for.
    """
    call = get(conn, run, number)
    assert call is not None
    if call.reply is not None:  # two processes polled one job, and the other was first
        return
    if cost_usd is not None:
        accounts.charge(conn, call.accounts, cost_usd - call.held_usd - (call.cost_usd or 0))
        values |= {"cost_usd": cost_usd, "held_usd": 0.0}
    update(conn, run, number, owner=None, ended_at=time.time(), **values)


def disown(conn: sa.Connection, run: str) -> None:
    """Nobody listens to the run's calls any more. A job can be picked up again; the rest may have been billed."""
    in_flight = calls.update().where(calls.c.run == run, calls.c.status == "sent")
    lost = {"status": "unknown", "problem": "the process ended before the reply came"}
    conn.execute(in_flight.where(calls.c.job.is_(None)).values(owner=None, **lost))
    conn.execute(in_flight.values(owner=None))


def about_to_settle(conn: sa.Connection, account: str) -> float:
    """What the calls that a live process is listening to hold of this account."""
    query = sa.select(calls.c.run, calls.c.owner, calls.c.accounts, calls.c.held_usd).where(calls.c.status == "sent")
    holding = [row for row in conn.execute(query) if row.owner and account in row.accounts]
    holders = [runs.get(conn, run) for run in {row.run for row in holding}]
    live = {run.lease_owner for run in holders if run.is_live}
    return float(sum(row.held_usd for row in holding if row.owner in live))
