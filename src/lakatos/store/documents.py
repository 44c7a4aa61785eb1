"""Every version of a run's documents."""

import re
import time
from collections.abc import Collection
from dataclasses import dataclass

import sqlalchemy as sa

from lakatos.errors import LakatosError
from lakatos.store import texts
from lakatos.store.tables import documents, last_entry

RESEARCHER = "researcher"
_NAME = re.compile(r"(\w[\w.-]*/)*\w[\w.-]*", re.ASCII)


@dataclass(frozen=True)
class Version:
    run: str
    name: str
    version: int
    text: str
    author: str
    editable: bool
    mirrored: bool
    created_at: float
    entry: int | None


def history(conn: sa.Connection, run: str, name: str | None = None) -> list[Version]:
    query = documents.select().where(documents.c.run == run).order_by(documents.c.name, documents.c.version)
    if name is not None:
        query = query.where(documents.c.name == name)
    return [Version(**row._asdict()) for row in conn.execute(query)]


def latest(
    conn: sa.Connection, run: str, names: Collection[str] | None = None, *, mirrored: bool = False
) -> dict[str, Version]:
    newest = sa.select(documents.c.name, sa.func.max(documents.c.version)).where(documents.c.run == run)
    if names is not None:
        newest = newest.where(documents.c.name.in_(names))
    if mirrored:
        newest = newest.where(documents.c.mirrored)
    wanted = sa.tuple_(documents.c.name, documents.c.version).in_(newest.group_by(documents.c.name))
    rows = conn.execute(documents.select().where(documents.c.run == run, wanted))
    return {row.name: Version(**row._asdict()) for row in rows}


def write(
    conn: sa.Connection, run: str, name: str, text: str, author: str, *, editable: bool = True, mirrored: bool = False
) -> None:
    """Add a version, unless the text is that of the last one."""
    if not _NAME.fullmatch(name):
        raise LakatosError(f"{name!r} cannot name a document: use letters, digits, '.', '-', '_' and '/'.")
    query = documents.select().where(documents.c.run == run, documents.c.name == name)
    last = conn.execute(query.order_by(documents.c.version.desc()).limit(1)).first()
    key = texts.put(conn, text)
    if last is None or last.text != key:
        number = last.version + 1 if last else 1
        version = Version(run, name, number, key, author, editable, mirrored, time.time(), last_entry(conn, run))
        conn.execute(documents.insert(), vars(version))


def mark_mirrored(conn: sa.Connection, version: Version) -> None:
    this = (documents.c.run == version.run, documents.c.name == version.name, documents.c.version == version.version)
    conn.execute(documents.update().where(*this).values(mirrored=True))
