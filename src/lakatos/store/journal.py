"""Each node's result, under its path and the hash of its input; and what blocks put on record."""

import json
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from lakatos.store import texts
from lakatos.store.tables import journal, last_entry, next_number, records

AMENDMENT = "amendment"


@dataclass(frozen=True)
class Entry:
    number: int
    input_hash: str
    output: str


def entries(conn: sa.Connection, run: str) -> dict[str, list[Entry]]:
    by_path = defaultdict(list)
    for row in conn.execute(journal.select().where(journal.c.run == run).order_by(journal.c.number)):
        by_path[row.path].append(Entry(row.number, row.input_hash, row.output))
    return dict(by_path)


def value_of(conn: sa.Connection, entry: Entry) -> Any:
    return json.loads(texts.get(conn, entry.output))


def append(conn: sa.Connection, run: str, path: str, input_hash: str, value: Any) -> int:
    number = next_number(conn, journal, run)
    output = texts.put(conn, texts.to_json(value))
    conn.execute(
        journal.insert(), {"run": run, "number": number, "path": path, "input_hash": input_hash, "output": output}
    )
    return number


def add_record(conn: sa.Connection, run: str, kind: str, data: dict[str, Any]) -> None:
    place = {"run": run, "number": next_number(conn, records, run), "entry": last_entry(conn, run)}
    conn.execute(records.insert(), place | {"kind": kind, "data": data})


def records_of(conn: sa.Connection, run: str, kind: str) -> list[dict[str, Any]]:
    """Those made since the problem was last amended: the earlier ones are about another problem."""
    amended = sa.select(sa.func.max(records.c.number)).where(records.c.run == run, records.c.kind == AMENDMENT)
    wanted = (records.c.run == run, records.c.kind == kind, records.c.number > (conn.scalar(amended) or 0))
    return list(conn.scalars(sa.select(records.c.data).where(*wanted).order_by(records.c.number)))
