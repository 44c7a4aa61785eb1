"""Every version of a run's documents."""

import re
import time
from collections.abc import Collection

import sqlalchemy as sa

from lakatos.errors import LakatosError
from lakatos.store import journal, tables, texts
from lakatos.store.statements import Statement
from lakatos.store.tables import Version, documents

RESEARCHER = "researcher"
_NAME = re.compile(r"(\w[\w.-]*/)*\w[\w.-]*", re.ASCII)

_OF_RUN = documents.c.run == sa.bindparam("of_run")
_NAMED = (_OF_RUN, documents.c.name == sa.bindparam("named"))
_NEWEST = documents.select().where(*_NAMED).order_by(documents.c.version.desc()).limit(1)
_LAST = Statement(_NEWEST)
_LAST_MIRRORED = Statement(_NEWEST.where(documents.c.mirrored))
_ALL = Statement(documents.select().where(_OF_RUN).order_by(documents.c.name, documents.c.version))
_VERSIONS = Statement(documents.select().where(*_NAMED).order_by(documents.c.version))
_NAMES = Statement(sa.select(documents.c.name).where(_OF_RUN).distinct())
_INSERT = Statement(documents.insert().values(entry=journal.last_number(tables.journal)))
_UPDATE = Statement(documents.update().where(*_NAMED, documents.c.version == sa.bindparam("number")))


def is_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def history(conn: sa.Connection, run: str, name: str | None = None) -> list[Version]:
    rows = _ALL.rows(conn, of_run=run) if name is None else _VERSIONS.rows(conn, of_run=run, named=name)
    return [Version(*row) for row in rows]


def latest(
    conn: sa.Connection, run: str, names: Collection[str] | None = None, *, mirrored: bool = False
) -> dict[str, Version]:
    if names is None:
        names = [row.name for row in _NAMES.rows(conn, of_run=run)]
    query = _LAST_MIRRORED if mirrored else _LAST
    rows = (query.first(conn, of_run=run, named=name) for name in sorted(names))
    return {row.name: Version(*row) for row in rows if row}


def write(
    conn: sa.Connection, run: str, name: str, text: str, author: str, *, editable: bool = True, mirrored: bool = False
) -> None:
    """Add a version, unless the text is that of the last one."""
    if not is_name(name):
        raise LakatosError(f"{name!r} cannot name a document: use letters, digits, '.', '-', '_' and '/'.")
    last = _LAST.first(conn, of_run=run, named=name)
    key = texts.put(conn, text)
    if last is None or last.text != key:
        number = last.version + 1 if last else 1
        facts = {"author": author, "editable": editable, "mirrored": mirrored, "created_at": time.time()}
        _INSERT.run(conn, of_run=run, run=run, name=name, version=number, text=key, **facts)


def mark_mirrored(conn: sa.Connection, version: Version) -> None:
    _UPDATE.run(conn, of_run=version.run, named=version.name, number=version.version, mirrored=True)
