"""Writing to a book, and telling the other books what concerns them.

Books that share a claim are linked. What is known of a quotation, or of a user's own checkers, goes to every book
that has a use for it. So each label follows from one book. The book of a study's run stands apart from all this.
"""

import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import sqlalchemy as sa

from lakatos.store import proof_index, runs, shared_facts
from lakatos.store.book_rows import Filing, Item, Link, Premise, Row, adapter, subject
from lakatos.store.claim_records import IMPORTED, History, history_of
from lakatos.store.statements import Statement
from lakatos.store.tables import books, facts, subjects
from lakatos.trust import quotations
from lakatos.trust.facts import Claim, Fact, fingerprint, gist

_KNOWN = Statement(books.select().where(books.c.text.in_(sa.bindparam("names"))))
_PUT_DOWN = Statement(books.insert())
_TOLD = Statement(sa.select(subjects.c.book).where(subjects.c.subject == sa.bindparam("subject")))


def on_data(text: str, data: str) -> str:
    """The same words about other data are another problem or proof, with a book and a target of its own."""
    return f"{text}\n{data}" if data and text.strip() else text


def known_by(conn: sa.Connection, text: str) -> tuple[str, str | None] | None:
    """The book of this problem or proof, and for a problem its target there."""
    names = [fingerprint(text), gist(text)]
    known = {row.text: (row.book, row.target) for row in _KNOWN.rows(conn, names=names)}
    return next((known[name] for name in names if name in known), None)


def put_down(conn: sa.Connection, text: str, book: str, target: str | None = None) -> None:
    """Unless the text has a book already. A bundle's is nobody's, or a later run on its problem would land in it."""
    if text.strip() and not book.startswith(IMPORTED) and known_by(conn, text) is None:
        _PUT_DOWN.run(conn, text=gist(text), book=book, target=target)


def is_apart(conn: sa.Connection, book: str) -> bool:
    return runs.exists(conn, book)


def append(conn: sa.Connection, run_id: str, path: str, items: list[Item]) -> None:
    """Raises `trust.Rejected`, and stores nothing, unless the kernel admits every fact."""
    book, now = runs.get(conn, run_id).book, time.time()
    if rows := [Row(run_id, path, now, item) for item in items]:
        store(conn, book, rows)
        take_note(conn, book, rows)
        _spread(conn, book, rows[0], {about for item in items if (about := subject(item))})


def store(conn: sa.Connection, book: str, new: Sequence[Row]) -> None:
    """In this book alone."""
    history = history_of(conn, book)
    history.book.plus(*(row.item for row in new if isinstance(row.item, Fact)))
    rows = [
        {"book": book, "number": number, "run": row.run, "path": row.path, "created_at": row.created_at}
        | {"kind": (kind := type(row.written).__name__), "body": adapter(kind).dump_json(row.written).decode()}
        | {"bundles": row.bundles, "origin": row.origin if row.is_copy else None}
        for number, row in enumerate(new, len(history.rows) + 1)
    ]
    if rows:
        conn.execute(facts.insert(), rows)


def take_note(conn: sa.Connection, book: str, rows: Sequence[Row]) -> None:
    """Index the proofs among these rows, and learn what other books know of their subjects."""
    filed = [row.item for row in rows if isinstance(row.item, Claim) and not (row.bundles or row.is_copy)]
    wanted = _subjects_of(history_of(conn, book), rows)
    if not (filed or wanted) or is_apart(conn, book):
        return
    for claim in filed if not book.startswith(IMPORTED) else ():
        proof_index.enter(conn, book, claim.id, claim.proof)
    for each in sorted(wanted):
        if book not in (told := _told(conn, [each])):
            conn.execute(subjects.insert().values(subject=each, book=book))
            for other in told[:1]:  # they all know the same
                _tell(conn, other, book, {each})
            for other in told:
                _tell(conn, book, other, {each})


def _subjects_of(history: History, rows: Sequence[Row]) -> set[str]:
    found: set[str | None] = set()
    for item in (row.item for row in rows):
        claim = history.book.entries[item.claim].claim if isinstance(item, Filing) else item
        found |= {each.id for each in claim.externals} if isinstance(claim, Claim) else {subject(item)}
        found |= {item.by.own} if isinstance(item, Fact) and not isinstance(item, Claim) else set()
    return set(filter(None, found))


def _told(conn: sa.Connection, about: Iterable[str]) -> list[str]:
    return sorted({book for each in about for (book,) in _TOLD.rows(conn, subject=each)})


def _tell(conn: sa.Connection, source: str, target: str, about: Collection[str]) -> bool:
    known, now = {row.origin for row in history_of(conn, target).rows}, time.time()
    rows = (row for row in history_of(conn, source).rows if not row.bundles and subject(row.item) in about)
    store(conn, target, new := [replace(row, created_at=now, is_copy=True) for row in rows if row.origin not in known])
    return bool(new)


def _spread(conn: sa.Connection, book: str, cause: Row, about: set[str]) -> None:
    waiting = [book]
    while waiting:
        history = history_of(conn, source := waiting.pop())
        due = quotations.findings_due(history.book) if history.book.on_quotations else []
        store(conn, source, [Row(cause.run, cause.path, time.time(), check) for check in due])
        waiting += [other for other in history.links if _copy(conn, source, other)]
        if source == book and book in (told := _told(conn, about)):
            waiting += [other for other in told if _tell(conn, book, other, about)]


def _copy(conn: sa.Connection, source: str, target: str, offered: Collection[str] = ()) -> bool:
    theirs, ours, now = history_of(conn, source), history_of(conn, target), time.time()
    if new := shared_facts.missing(theirs.book, theirs.rows, ours.book, ours.rows, offered):
        store(conn, target, [replace(row, created_at=now) for row in new])
        take_note(conn, target, new)
    return bool(new)


def share(conn: sa.Connection, source: str, run_id: str, path: str, claims: Collection[str]) -> None:
    """Bring claims of another book into a run's. From then on, what either book learns of them both know."""
    if source != (target := runs.get(conn, run_id).book):
        for book, other in ((source, target), (target, source)):
            if other not in history_of(conn, book).links:
                store(conn, book, [Row(run_id, path, time.time(), Link(other))])
        _copy(conn, source, target, claims)


def lend(conn: sa.Connection, lender: str, borrower: str, claims: Collection[str], author: str = "") -> None:
    share(conn, runs.get(conn, lender).book, borrower, "", claims)
    append(conn, borrower, "", [Premise(claim, lender, author) for claim in claims])


def connected(conn: sa.Connection, run_id: str, about: Collection[str] = ()) -> list[runs.Run]:
    """The runs whose labels a fact in this one's book can move, or one on these subjects. That book's come first."""
    found = list(dict.fromkeys([runs.get(conn, run_id).book, *_told(conn, about)]))
    for book in found:
        found += [other for other in history_of(conn, book).links if other not in found]
    return [run for book in found for run in runs.of_book(conn, book)]
