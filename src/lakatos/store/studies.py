"""A study is a calibration or a comparison: a fixed design, and the runs that carry it out."""

import time
from dataclasses import dataclass
from typing import Any, Literal

import sqlalchemy as sa

from lakatos.store import texts
from lakatos.store.tables import studies, study_runs

Kind = Literal["calibration", "comparison"]


@dataclass(frozen=True)
class Study:
    name: str
    kind: Kind
    key: str
    design: str
    created_at: float
    stop_requested: bool
    measured: dict[str, Any] | None


def get(conn: sa.Connection, name: str) -> Study | None:
    row = conn.execute(studies.select().where(studies.c.name == name)).first()
    return Study(*row) if row else None


def oldest_first(conn: sa.Connection) -> list[Study]:
    return [Study(*row) for row in conn.execute(studies.select().order_by(studies.c.created_at))]


def save(conn: sa.Connection, name: str, kind: Kind, key: str, design: str) -> None:
    values = {"design": texts.put(conn, design), "stop_requested": False}
    if not update(conn, name, **values):
        conn.execute(studies.insert().values(name=name, kind=kind, key=key, created_at=time.time(), **values))


def update(conn: sa.Connection, name: str, **values: Any) -> bool:
    return bool(conn.execute(studies.update().where(studies.c.name == name).values(**values)).rowcount)


def link(conn: sa.Connection, name: str, run: str) -> None:
    conn.execute(study_runs.insert().values(run=run, study=name))


def runs_of(conn: sa.Connection, name: str) -> list[str]:
    return list(conn.scalars(sa.select(study_runs.c.run).where(study_runs.c.study == name).order_by(study_runs.c.run)))
