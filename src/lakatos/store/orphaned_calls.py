"""Calls in flight at a process that has lost its run. If it is only frozen, it will hand their replies in.

Such a call counts as possibly billed, and has an owner for as long as it is waited for.
"""

from dataclasses import dataclass

import sqlalchemy as sa

from lakatos.store import processes
from lakatos.store.statements import Statement
from lakatos.store.tables import calls

ENDED = "the process ended before the reply came"

_AWAITED = (calls.c.status == "unknown", calls.c.owner.is_not(None))
_awaited = sa.select(calls.c.run, calls.c.number, calls.c.owner, calls.c.started_at, calls.c.accounts).where(*_AWAITED)
_ALL = Statement(_awaited)
_OF_RUN = Statement(_awaited.where(calls.c.run == sa.bindparam("of_run")))


@dataclass(frozen=True)
class Stray:
    run: str
    number: int
    process: str
    started_at: float
    accounts: list[str]


def adopt(conn: sa.Connection, run: str, owner: str, process: str) -> None:
    """When a run is taken from a process that had not let go of it. Its background jobs need no waiting."""
    in_flight = (calls.c.run == run, calls.c.status == "sent", calls.c.owner == owner, calls.c.job.is_(None))
    silent = {"status": "unknown", "owner": f"{owner} {process}", "problem": "its process has gone silent"}
    conn.execute(calls.update().where(*in_flight).values(silent))
    awaited(conn, run)


def awaited(conn: sa.Connection, run: str | None = None) -> list[Stray]:
    """Those that may still come, of one run or of all. It writes: the calls of dead processes are given up."""
    found = []
    for row in _ALL.rows(conn) if run is None else _OF_RUN.rows(conn, of_run=run):
        stray = Stray(row.run, row.number, row.owner.partition(" ")[2], row.started_at, row.accounts)
        if processes.may_be_there(conn, stray.process, stray.started_at):
            found.append(stray)
        else:
            give_up(conn, stray, ENDED)
    return sorted(found, key=lambda stray: stray.number)


def give_up(conn: sa.Connection, stray: Stray, why: str) -> None:
    this = (calls.c.run == stray.run, calls.c.number == stray.number)
    conn.execute(calls.update().where(*this).values(owner=None, problem=why))


def renounce(conn: sa.Connection, run: str, owner: str) -> None:
    """By the process itself, when it listens no longer."""
    own = (calls.c.run == run, calls.c.owner.startswith(f"{owner} ", autoescape=True))
    conn.execute(calls.update().where(*_AWAITED, *own).values(owner=None, problem=ENDED))
