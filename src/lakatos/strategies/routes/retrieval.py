"""Finding the texts nearest to a query, with SQLite's full-text index and its BM25 ranking."""

import re
import sqlite3
from collections.abc import Mapping
from contextlib import closing

_MOST_TERMS = 200


def nearest(query: str, texts: Mapping[str, str], count: int) -> list[str]:
    """The keys of the best matches. If there are too few, the last of `texts` make up the number."""
    terms = list(dict.fromkeys(re.findall(r"[^\W_]{2,}", query.casefold())))[:_MOST_TERMS]
    found = []
    if terms and texts:
        with closing(sqlite3.connect(":memory:")) as index:
            index.execute("CREATE VIRTUAL TABLE texts USING fts5(key UNINDEXED, text, tokenize='porter unicode61')")
            index.executemany("INSERT INTO texts VALUES (?, ?)", texts.items())
            match = " OR ".join(f'"{term}"' for term in terms)
            rows = index.execute("SELECT key FROM texts(?) ORDER BY rank, rowid DESC LIMIT ?", (match, count))
            found = [key for (key,) in rows]
    return list(dict.fromkeys([*found, *reversed(list(texts)[-count:])]))[:count]
