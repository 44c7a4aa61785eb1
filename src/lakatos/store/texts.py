"""Texts stored once, by hash.

Each prompt repeats the documents, so a long text is cut at paragraph ends that its content picks, and the pieces
that it shares with earlier texts take no new space.
"""

import contextlib
import hashlib
import json
from typing import Any

import pydantic_core
import sqlalchemy as sa
from isal import isal_zlib as zlib  # the same format as the standard library's, in a third of the time

from lakatos.store.statements import Statement
from lakatos.store.tables import texts

_PARAGRAPH_END, _PARAGRAPH_END_IN_JSON = b"\n\n", rb"\n\n"
_SMALLEST_PIECE = 2_000
_LARGEST_WHOLE = 64_000  # cutting a shorter text takes twice the time, and saves a fifth of the space
_BATCH = 500

_AMONG = texts.c.hash.in_(sa.bindparam("hashes"))
_ONE = Statement(texts.select().where(texts.c.hash == sa.bindparam("key")))
_IS_STORED = Statement(sa.select(texts.c.hash).where(texts.c.hash == sa.bindparam("key")))
_SEVERAL = Statement(texts.select().where(_AMONG))
_STORED = Statement(sa.select(texts.c.hash).where(_AMONG))
_INSERT = Statement(texts.insert())


def digest(text: str | bytes) -> str:
    return key_of(hashlib.sha256(text.encode() if isinstance(text, str) else text).hexdigest())


def key_of(sha256: str) -> str:
    return sha256[:32]


def to_json(value: Any) -> str:
    """Hashes are made of this, so both ways must give the same text. The first is much faster on long strings."""
    if _is_plain(value):
        with contextlib.suppress(ValueError):  # half a surrogate pair
            return pydantic_core.to_json(value).decode()
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _is_plain(value: Any) -> bool:
    """Floats are not: the two libraries write their exponents differently."""
    if type(value) is dict:
        return all(type(key) is str and _is_plain(item) for key, item in value.items())
    if type(value) is list:
        return all(map(_is_plain, value))
    return value is None or type(value) in (str, int, bool)


def _cut(data: bytes) -> list[bytes]:
    paragraph_end = _PARAGRAPH_END if b"\n" in data else _PARAGRAPH_END_IN_JSON
    pieces, start, place = [], 0, _SMALLEST_PIECE - len(paragraph_end)
    while (found := data.find(paragraph_end, place, -1)) >= 0:
        place = end = found + len(paragraph_end)
        if zlib.crc32(data[end - 64 : end]) % 8 == 0:
            pieces.append(data[start:end])
            start, place = end, end + _SMALLEST_PIECE - len(paragraph_end)
    return [*pieces, data[start:]]


def _rows(conn: sa.Connection, query: Statement, hashes: list[str]) -> list[Any]:
    batches = (hashes[start : start + _BATCH] for start in range(0, len(hashes), _BATCH))
    return [row for batch in batches for row in query.rows(conn, hashes=batch)]


def _insert(conn: sa.Connection, key: str, body: bytes, *, joined: bool = False) -> None:
    _INSERT.run(conn, hash=key, joined=joined, body=zlib.compress(body))


def has(conn: sa.Connection, key: str) -> bool:
    return _IS_STORED.first(conn, key=key) is not None


def put(conn: sa.Connection, text: str | bytes, *, whole: bool = False) -> str:
    """What is no prose is stored `whole`: cutting it would be slow, and save nothing."""
    data = text.encode() if isinstance(text, str) else text
    key = digest(data)
    if has(conn, key):
        return key
    pieces = _cut(data) if len(data) > _LARGEST_WHOLE and not whole else [data]
    if len(pieces) == 1:
        _insert(conn, key, data)
        return key
    hashes = [digest(piece) for piece in pieces]
    stored = {row.hash for row in _rows(conn, _STORED, hashes)}
    for name, piece in dict(zip(hashes, pieces, strict=True)).items():
        if name not in stored:
            _insert(conn, name, piece)
    _insert(conn, key, " ".join(hashes).encode(), joined=True)
    return key


def _unpacked(conn: sa.Connection, row: Any) -> bytes:
    body = zlib.decompress(row.body)
    if not row.joined:
        return body
    hashes = body.decode().split()
    pieces = {piece.hash: _unpacked(conn, piece) for piece in _rows(conn, _SEVERAL, hashes)}
    return b"".join(pieces[name] for name in hashes)


def get(conn: sa.Connection, key: str) -> str:
    return get_bytes(conn, key).decode()


def get_bytes(conn: sa.Connection, key: str) -> bytes:
    if (row := _ONE.first(conn, key=key)) is None:
        raise KeyError(key)
    return _unpacked(conn, row)
