"""The cited works that the user has supplied. They serve every run of the workspace."""

import time

import sqlalchemy as sa

from lakatos.store import texts
from lakatos.store.tables import CitedWork, works


def add(conn: sa.Connection, paper: bytes, name: str, front: str) -> None:
    """One that is here already becomes the newest again."""
    key = texts.put(conn, paper)
    conn.execute(works.delete().where(works.c.text == key))
    conn.execute(works.insert().values(text=key, name=name, front=front, created_at=time.time()))


def newest_first(conn: sa.Connection) -> list[CitedWork]:
    return [CitedWork(*row) for row in conn.execute(works.select().order_by(works.c.created_at.desc(), works.c.name))]
