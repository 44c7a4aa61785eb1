"""Giving a new run the first part of another's journal, with all that this part wrote."""

import sqlalchemy as sa

from lakatos.errors import LakatosError
from lakatos.store import books, claim_records, run_instructions
from lakatos.store.book_rows import Premise
from lakatos.store.tables import documents, journal, records


def copy_beginning(conn: sa.Connection, parent: str, child: str, last_entry: int) -> None:
    """Calls stay with the run that paid for them. Checks are in the book, which the two runs share."""
    if conn.scalar(sa.select(documents.c.name).where(documents.c.run == parent, documents.c.entry.is_(None))):
        raise LakatosError(f"{parent} was started by an earlier version, which did not note where its rounds end.")
    for table, place in ((journal, journal.c.number), (records, records.c.entry), (documents, documents.c.entry)):
        kept = conn.execute(table.select().where(table.c.run == parent, place <= last_entry))
        changed = {"run": child} | ({"mirrored": False} if table is documents else {})
        if rows := [row._asdict() | changed for row in kept]:
            conn.execute(table.insert(), rows)
    paths = set(conn.scalars(sa.select(journal.c.path).where(journal.c.run == child)))
    for row in claim_records.load(conn, parent).rows:
        is_kept = row.path in paths and isinstance(row.item, claim_records.Filing | claim_records.Submission)
        if row.run == parent and (is_kept or isinstance(row.item, Premise)):
            books.append(conn, child, row.path, [row.item])
    for instruction in run_instructions.active(conn, parent):
        if instruction.standing:
            run_instructions.add(conn, child, instruction.text, standing=True)
