"""A study is a calibration or a comparison: a fixed design, and the runs that carry it out."""

import time
import uuid
from typing import Any

import sqlalchemy as sa

from lakatos.store import texts
from lakatos.store.tables import Study, StudyKind, runs, studies, study_runs


def get(conn: sa.Connection, name: str) -> Study:
    return Study(*conn.execute(studies.select().where(studies.c.name == name)).one())


def oldest_first(conn: sa.Connection) -> list[Study]:
    return [Study(*row) for row in conn.execute(studies.select().order_by(studies.c.created_at))]


def save(conn: sa.Connection, name: str, kind: StudyKind, key: str, design: str) -> None:
    values = {"design": texts.put(conn, design), "stop_requested": False, "turn": uuid.uuid4().hex[:12], "closed": None}
    if not update(conn, name, **values):
        conn.execute(studies.insert().values(name=name, kind=kind, key=key, created_at=time.time(), **values))


def update(conn: sa.Connection, name: str, **values: Any) -> bool:
    return bool(conn.execute(studies.update().where(studies.c.name == name).values(**values)).rowcount)


def link(conn: sa.Connection, name: str, run: str) -> None:
    conn.execute(study_runs.insert().values(run=run, study=name))


def runs_of(conn: sa.Connection, name: str) -> list[str]:
    return list(conn.scalars(sa.select(study_runs.c.run).where(study_runs.c.study == name).order_by(study_runs.c.run)))


def count_running(conn: sa.Connection, name: str) -> int:
    its = sa.select(sa.func.count()).join_from(study_runs, runs, runs.c.id == study_runs.c.run)
    return conn.scalar(its.where(study_runs.c.study == name, runs.c.state == "running")) or 0
