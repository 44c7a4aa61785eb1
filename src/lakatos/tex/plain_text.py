"""Short pieces of TeX as they would be printed.

pylatexenc does that. Its parser is too slow for a whole paper and misreads definitions, so it does nothing else here.
"""

import logging
import re
from contextlib import suppress
from functools import cache
from typing import Any

_LONGEST_PRINTED = 2000


@cache
def _printer() -> Any:
    from pylatexenc.latex2text import LatexNodes2Text  # slow to import, and a plain problem does without it

    logging.getLogger("pylatexenc").setLevel(logging.CRITICAL)  # or its complaints reach the terminal
    return LatexNodes2Text(math_mode="verbatim")


def printed(text: str) -> str:
    """A title, a name or a reference as it would be printed, on one line. Formulas stay as they are."""
    text = re.sub(r"\\\\|\\newblock\b", " ", text[:_LONGEST_PRINTED])
    text = re.sub(r"\\(?:href|texorpdfstring(\{[^{}]*+\}))\{[^{}]*+\}", lambda found: found[1] or "", text)
    text = re.sub(r"\\(?:text(?:tt|sf|up|normal)|mbox)\b", "", text)
    if re.search(r"[\\{~`]|--", text):
        with suppress(Exception):  # pylatexenc fails in many ways on unfinished commands; the source is still readable
            text = _printer().latex_to_text(text)
    return " ".join(text.split())


@cache
def symbol(command: str) -> str:
    r"""The character that a command such as \leq prints, or else the command."""
    character = printed(command)
    return character if len(character) == 1 else command
