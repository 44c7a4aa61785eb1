"""An index of the workspace's proofs by a few of their phrases, to find those that a new text nearly copies."""

import re
import unicodedata
import zlib
from collections import Counter

import sqlalchemy as sa

from lakatos.store.statements import Statement
from lakatos.store.tables import marks

_TOKEN = re.compile(r"\\[a-z]+|[^\W\d_]+|\d+")
_TOKENS_A_PHRASE = 4
_FEWEST_PHRASES = 4  # a shorter proof says nothing of its problem
_MARKS = 12
_BATCH = 500
_MOST_CANDIDATES = 250

_INSERT = Statement(marks.insert())
_HAS = Statement(
    sa.select(marks.c.mark).where(*(marks.c[name] == sa.bindparam(name) for name in ("mark", "book", "claim")))
)
_AMONG = Statement(sa.select(marks.c.book, marks.c.claim).where(marks.c.mark.in_(sa.bindparam("marks"))))


def tokens(text: str) -> list[str]:
    """Its words, numbers and commands, whatever the case, spacing and punctuation."""
    return _TOKEN.findall(unicodedata.normalize("NFKC", text).casefold())


def of(text: str) -> set[int]:
    """The hash of every phrase. Two different sums, since one of 32 bits would meet its double too soon."""
    words = tokens(text)
    phrases = (" ".join(words[at : at + _TOKENS_A_PHRASE]).encode() for at in range(len(words) - _TOKENS_A_PHRASE + 1))
    return {zlib.crc32(each) << 31 | zlib.adler32(each) >> 1 for each in phrases}


def enter(conn: sa.Connection, book: str, claim: str, proof: str) -> None:
    least = sorted(of(proof))[:_MARKS]
    if len(least) >= _FEWEST_PHRASES and not _HAS.first(conn, mark=least[0], book=book, claim=claim):
        for mark in least:
            _INSERT.run(conn, mark=mark, book=book, claim=claim)


def candidates(conn: sa.Connection, phrases: set[int], other_than: str) -> list[tuple[str, str]]:
    """The books and claims that share several marks with a text, the likeliest first."""
    wanted, hits = sorted(phrases), Counter[tuple[str, str]]()
    for start in range(0, len(wanted), _BATCH):
        hits.update((row.book, row.claim) for row in _AMONG.rows(conn, marks=wanted[start : start + _BATCH]))
    found = (each for each, count in hits.most_common() if count >= _MARKS // 4 and each[0] != other_than)
    return list(found)[:_MOST_CANDIDATES]
