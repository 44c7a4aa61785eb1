"""TeX's comments, verbatim text and arguments, found in time that grows with the text and no faster.

pylatexenc's parser is too slow for a whole paper and misreads definitions, so it only prints short texts here.
"""

import logging
import re
import sys
from collections.abc import Iterator
from functools import cache
from typing import Any

Span = tuple[int, int]

COMMAND = re.compile(r"\\([A-Za-z@]+)|\\.", re.S)
BEGIN_DOCUMENT = re.compile(r"\\begin\s*+\{document\}")
END_DOCUMENT = re.compile(r"\\end\s*+\{document\}")
_LONGEST_PRINTED = 2000
_LONGEST_NAME = 500

_VERBATIM = (
    r"\\begin\{(?P<env>[vV]erbatim\*?|lstlisting|minted|filecontents\*?)\}(?s:.*?)(?:\\end\{(?P=env)\}|\Z)"
    r"|\\(?:verb\*?|lstinline)(?P<mark>[^\w\s{\[]).{0,300}?(?P=mark)|\\(?:url|href)\{[^{}\n]*+\}"
)
# In order: text where % is no comment, an escaped character, a whole comment line, the rest of a line.
_COMMENT = re.compile(rf"(?P<verbatim>{_VERBATIM})|\\.|(?P<comment>^[ \t]*+%.*\n?|%.*)", re.M)
_BRACKET = re.compile(r"\\.|[{}\[\]]", re.S)
_SPACE = re.compile(r"[ \t]*+\n?[ \t]*+")


def comments(text: str) -> list[Span]:
    return [found.span() for found in _COMMENT.finditer(text) if found["comment"]]


def without_comments(text: str) -> str:
    return _COMMENT.sub(lambda found: "" if found["comment"] else found[0], text)


def without_verbatim(text: str) -> str:
    """Text of the same length, in which commands that are only shown cannot be taken for commands."""
    return _COMMENT.sub(lambda found: " " * len(found[0]) if found["verbatim"] else found[0], text)


class Source:
    """Text without comments, with its brackets paired once, so that an unclosed one costs no search."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.code = without_verbatim(text)
        self.closing: dict[int, int] = {}
        braces: list[int] = []
        squares: list[list[int]] = [[]]  # those still open, for each open brace
        for found in _BRACKET.finditer(self.code):
            if found[0] == "{":
                braces.append(found.start())
                squares.append([])
            elif found[0] == "}" and braces:
                self.closing[braces.pop()] = found.start()
                squares.pop()
            elif found[0] == "[":
                squares[-1].append(found.start())
            elif found[0] == "]":
                self.closing |= dict.fromkeys(squares[-1], found.start())
                squares[-1].clear()

    def skip_space(self, position: int) -> int:
        found = _SPACE.match(self.text, position)
        return found.end() if found else position

    def group(self, position: int, opening: str = "{", longest: int = sys.maxsize) -> tuple[str | None, int]:
        """What the brackets that come next hold, and where they end. Without any: None, and the same position."""
        start = self.skip_space(position)
        if self.text.startswith(opening, start) and start in self.closing:
            return self.text[start + 1 : min(self.closing[start], start + 1 + longest)], self.closing[start] + 1
        return None, position

    def name(self, position: int) -> tuple[str | None, int]:
        """The next argument after any option. Only a name's length is copied: the caller may go on inside it."""
        return self.group(self.group(position, "[", 0)[1], "{", _LONGEST_NAME)

    def calls(self, names: str) -> Iterator[tuple[str, str, Span]]:
        r"""Name, argument and place of each outermost \name*[option]{argument} whose name fits the pattern."""
        pattern, position = re.compile(rf"\\({names})(?![A-Za-z])\*?|\\\\"), 0
        while found := pattern.search(self.code, position):
            position = found.end()
            if found[1]:
                for _ in range(2):
                    _, position = self.group(position, "[")
                argument, position = self.group(position)
                if argument is not None:
                    yield found[1], argument, (found.start(), position)

    def listed(self, names: str) -> list[str]:
        """The items in the arguments of such commands, each once."""
        items = (item.strip() for _, argument, _ in self.calls(names) for item in argument.split(","))
        return [item for item in dict.fromkeys(items) if item]

    def without_calls(self, names: str) -> str:
        return "".join(self.text[a:b] for a, b in between([span for *_, span in self.calls(names)], len(self.text)))


def between(spans: list[Span], length: int) -> Iterator[Span]:
    """What is left of a text when the spans are cut out."""
    position = 0
    for start, end in sorted(spans):
        if start > position:
            yield position, start
        position = max(position, end)
    if position < length:
        yield position, length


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
        try:
            text = _printer().latex_to_text(text)
        except Exception:  # pylatexenc fails in many ways on unfinished commands; the source is still readable
            return " ".join(text.split())
    return " ".join(text.split())


@cache
def symbol(command: str) -> str:
    r"""The character that a command such as \leq prints, or else the command."""
    character = printed(command)
    return character if len(character) == 1 else command
