"""Near copies of a text in other books. They are brought into a run's own, so that their findings follow."""

import time

import sqlalchemy as sa

from lakatos.store import books, proof_index, runs
from lakatos.store.book_rows import Row, Submission
from lakatos.store.claim_records import IMPORTED, History, history_of
from lakatos.trust.facts import gist

_MOST_BOOKS = 5
_OF_A_FAULTED_PROOF = 0.5  # the share of its phrases that a text must have to be its copy
_OF_ANY_OTHER = 0.8
_MORE_THAN_CHANCE = 25  # phrases in common, unless the text is short too


def bring(conn: sa.Connection, run_id: str, path: str, text: str) -> None:
    """It can be repeated for nothing."""
    own = runs.get(conn, run_id).book
    if own.startswith(IMPORTED) or books.is_apart(conn, own):
        return
    phrases, rough, same = proof_index.of(text), gist(text), books.known_by(conn, text)
    likely = proof_index.candidates(conn, phrases, other_than=own)
    others = dict.fromkeys([*([same[0]] if same else []), *(book for book, _ in likely)])
    for other in [each for each in others if each != own][:_MOST_BOOKS]:
        history = history_of(conn, other)
        claims = {claim for book, claim in likely if book == other and _is_copied(history, [claim], phrases)}
        sent = [
            row
            for row in history.rows
            if isinstance(row.item, Submission)
            if row.item.gist == rough
            or (claims.intersection(row.item.claims) and _is_copied(history, list(row.item.claims), phrases))
        ]
        claims |= {claim for row in sent if isinstance(row.item, Submission) for claim in row.item.claims}
        if claims:
            books.share(conn, other, run_id, path, claims)
            known = {row.origin for row in history_of(conn, own).rows}
            new = [row for row in sent if row.origin not in known]
            books.store(conn, own, [Row(r.run, r.path, time.time(), r.written, 0, r.origin, True) for r in new])


def _is_copied(history: History, claims: list[str], phrases: set[int]) -> bool:
    entries = [history.book.entries[claim] for claim in claims]
    theirs = set().union(*(proof_index.of(entry.claim.proof) for entry in entries))
    shared, least = len(theirs & phrases), _OF_A_FAULTED_PROOF if any(e.raised for e in entries) else _OF_ANY_OTHER
    return shared >= least * len(theirs) and shared >= min(_MORE_THAN_CHANCE, len(phrases) / 6)
