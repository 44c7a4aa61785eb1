"""As much of a cited work as a model can read: all of it, or the places that bear on one quotation."""

import math
import re
from collections import Counter

from lakatos.papers.literature.citations import pinpoints
from lakatos.papers.literature.words import keywords
from lakatos.papers.paper import Paper

_PART = 6_000
_MOST_OF_A_BOOK = 120_000
_GAP = "\n\n[…]\n\n"
_ABOUT_NO_TEXT = re.compile(r"bibliography|references|several meanings|\\iffalse")


def is_complete(paper: Paper) -> bool:
    """Whether all of the work was read from its files. Otherwise nothing can be said to be missing from it."""
    return "\\includepdf" not in paper.text and all(map(_ABOUT_NO_TEXT.search, paper.warnings))


def around(paper: Paper, citation: str, statement: str, room: int) -> str:
    """Of a long work: its beginning, the places with the cited number, and those with the statement's rarest words."""
    if len(paper.text) <= room:
        return paper.text
    room = min(room, _MOST_OF_A_BOOK)
    parts = paper.parts(min(_PART, room // 4))
    wanted, words = set(keywords(statement)), [set(keywords(part)) for part in parts]
    spread = Counter(word for each in words for word in each & wanted)
    likeness = [sum(math.log(len(parts) / spread[word]) for word in each & wanted) for each in words]
    numbers = "|".join(map(re.escape, re.findall(r"\d+(?:\.\d+)*", " ".join(pinpoints(citation)))))
    heading = re.compile(rf"(?im)^\W*(?:[a-z]+\.?\s*)?\(?(?:{numbers})(?!\.?\d)") if numbers else None
    by_likeness = sorted(range(len(parts)), key=lambda index: -likeness[index])
    by_number = [index for index in by_likeness if heading and heading.search(parts[index])][:3]
    # Conventions and definitions stand before a result, and it may run on into the next part.
    near = (each for index in (*by_number, *by_likeness) for each in (index, index - 1, index + 1))
    order = dict.fromkeys([*by_number[:1], by_likeness[0], 0, *(each for each in near if 0 <= each < len(parts))])
    kept = sorted(list(order)[: room // min(_PART, room // 4)])
    return "".join(_GAP * (index - 1 not in kept and index > 0) + parts[index] for index in kept) + _GAP
