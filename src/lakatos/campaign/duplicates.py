"""The problems and results that the workspace has seen, in any campaign.

Only the same words make a duplicate. Similar ones are flagged, since one changed quantifier is another problem.
"""

import re
import zlib
from dataclasses import dataclass
from typing import Literal

import sqlalchemy as sa

from lakatos.store import texts
from lakatos.store.tables import registry
from lakatos.trust.facts import fingerprint

Shelf = Literal["problem", "package"]
SIMILAR = 0.6

_BANDS, _ROWS = 10, 2
_MULTIPLIERS = [(2 * n + 1) * 0x9E3779B1 & 0xFFFFFFFF for n in range(_BANDS * _ROWS)]
_SAMPLED = 400  # of a long text's pairs, chosen by their hash so that two texts choose alike
_A_BAND = 5  # a band that many texts share says little
_COMPARED = 3
_BY_MARK = registry.select().where(registry.c.mark == sa.bindparam("mark")).order_by(registry.c.item).limit(_A_BAND)
_CANDIDATES = sa.union_all(
    *(
        registry.select().where(registry.c.mark == sa.bindparam(f"b{n}")).limit(_A_BAND).subquery().select()
        for n in range(_BANDS)
    )
)


def _pairs(text: str) -> set[int]:
    tokens = re.findall(r"\\?\w+|[<>=+-]", text.casefold())
    return {zlib.crc32(f"{one} {other}".encode()) for one, other in zip(tokens, [*tokens[1:], ""], strict=False)}


@dataclass(frozen=True)
class Sketch:
    shelf: Shelf
    text: str
    pairs: set[int]
    bands: list[str]

    @classmethod
    def of(cls, shelf: Shelf, text: str) -> "Sketch":
        pairs = _pairs(text)
        sample = sorted(pairs)[:_SAMPLED] or [0]
        least = [min([each * factor & 0xFFFFFFFF for each in sample]) for factor in _MULTIPLIERS]
        bands = [f"{shelf[:2]}{n}:{zlib.crc32(repr(least[n::_BANDS]).encode()):x}" for n in range(_BANDS)]
        return cls(shelf, text, pairs, bands)


def _exact(shelf: Shelf, text: str) -> str:
    return f"{shelf}:{fingerprint(text)}"


def same(conn: sa.Connection, shelf: Shelf, text: str) -> list[int]:
    return [row.item for row in conn.execute(_BY_MARK, {"mark": _exact(shelf, text)})]


def nearest(conn: sa.Connection, sketch: Sketch, other_than: int = 0) -> int | None:
    rows = conn.execute(_CANDIDATES, {f"b{n}": band for n, band in enumerate(sketch.bands)})
    found = [(row.item, row.text) for row in rows if row.item != other_than]
    for item, key in sorted(set(found), key=lambda each: (-found.count(each), each))[:_COMPARED]:
        theirs = _pairs(texts.get(conn, key))
        if len(sketch.pairs & theirs) >= SIMILAR * len(sketch.pairs | theirs):
            return int(item)
    return None


def enter(conn: sa.Connection, sketch: Sketch, item: int) -> None:
    key, marks = texts.put(conn, sketch.text), [_exact(sketch.shelf, sketch.text), *sketch.bands]
    if sketch.shelf == "package":  # a later stage may bring it again
        conn.execute(registry.delete().where(registry.c.item == item, registry.c.mark.in_(marks)))
    conn.execute(registry.insert(), [{"mark": mark, "item": item, "text": key} for mark in marks])
