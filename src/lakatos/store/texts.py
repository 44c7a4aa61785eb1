"""Texts stored once, by hash.

Each prompt repeats the documents, so a long text is cut at paragraph ends that its content picks, and the pieces
that it shares with earlier texts take no new space.
"""

import hashlib
import json
import re
import zlib
from typing import Any

import sqlalchemy as sa

from lakatos.store.tables import texts

_PARAGRAPH_END = re.compile(rb"\n\n|\\n\\n")  # as written, or inside JSON
_SMALLEST_PIECE = 2_000
_BATCH = 500


def digest(text: str | bytes) -> str:
    return _digest(text.encode() if isinstance(text, str) else text)


def to_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def _cut(data: bytes) -> list[bytes]:
    pieces, start = [], 0
    for found in _PARAGRAPH_END.finditer(data):
        end = found.end()
        if _SMALLEST_PIECE <= end - start < len(data) - start and zlib.crc32(data[end - 64 : end]) % 8 == 0:
            pieces.append(data[start:end])
            start = end
    return [*pieces, data[start:]]


def _rows(conn: sa.Connection, hashes: list[str], *columns: sa.ColumnElement[Any]) -> list[Any]:
    return [
        row
        for start in range(0, len(hashes), _BATCH)
        for row in conn.execute(sa.select(*columns).where(texts.c.hash.in_(hashes[start : start + _BATCH])))
    ]


def put(conn: sa.Connection, text: str | bytes) -> str:
    data = text.encode() if isinstance(text, str) else text
    key = _digest(data)
    pieces = _cut(data)
    bodies = {key: (False, data)}
    if len(pieces) > 1:
        hashes = [_digest(piece) for piece in pieces]
        bodies = {name: (False, piece) for name, piece in zip(hashes, pieces, strict=True)}
        bodies[key] = (True, " ".join(hashes).encode())
    stored = {row.hash for row in _rows(conn, list(bodies), texts.c.hash)}
    new = [
        {"hash": name, "joined": joined, "body": zlib.compress(body)}
        for name, (joined, body) in bodies.items()
        if name not in stored
    ]
    if new and key not in stored:
        conn.execute(texts.insert(), new)
    return key


def _bytes(conn: sa.Connection, hashes: list[str]) -> bytes:
    found = {}
    for row in _rows(conn, hashes, *texts.c):
        body = zlib.decompress(row.body)
        found[row.hash] = _bytes(conn, body.decode().split()) if row.joined else body
    return b"".join(found[name] for name in hashes)


def get(conn: sa.Connection, key: str) -> str:
    return _bytes(conn, [key]).decode()


def get_bytes(conn: sa.Connection, key: str) -> bytes:
    return _bytes(conn, [key])
