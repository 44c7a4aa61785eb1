"""TeX's tokens, comments, verbatim text and arguments, found in time that grows with the text and no faster."""

import re
import sys
from collections.abc import Iterable, Iterator
from functools import cached_property

Span = tuple[int, int]

TOKEN = re.compile(r"\\[A-Za-z]+|\\.|.", re.S)
COMMAND = re.compile(r"\\([A-Za-z@]+)|\\.", re.S)
BEGIN_DOCUMENT = re.compile(r"\\begin\s*+\{document\}")
END_DOCUMENT = re.compile(r"\\end\s*+\{document\}")
_LONGEST_NAME = 500

VERBATIM = (
    r"\\begin\{(?P<env>[vV]erbatim\*?|lstlisting|minted)\}(?P<listed>(?s:.*?))(?:\\end\{(?P=env)\}|\Z)"
    r"|\\(?:verb\*?|lstinline)(?P<mark>[^\w\s{\[])(?P<verb>.{0,300}?)(?P=mark)|\\url\{(?P<url>[^{}\n]*+)\}"
)
_NOT_SHOWN = r"\\begin\{(?P<file>filecontents\*?)\}(?s:.*?)(?:\\end\{(?P=file)\}|\Z)|\\href\{[^{}\n]*+\}"
# In order: text where % is no comment, an escaped character, a whole comment line, the rest of a line.
_COMMENT = re.compile(rf"(?P<verbatim>{VERBATIM}|{_NOT_SHOWN})|\\.|(?P<comment>^[ \t]*+%.*\n?|%.*)", re.M)
_SURE_COMMENT = re.compile(r"^[ \t]*%.*\n?|(?<![\\\d])%[ \t]*\n[ \t]*", re.M)
_BRACKET = re.compile(r"\\.|[{}\[\]]", re.S)
_SPACE = re.compile(r"[ \t]*+\n?[ \t]*+")
_ONE_TOKEN = re.compile(r"\s*+(\\[A-Za-z@]+|\\.|[^\s{}])")


def comments(text: str) -> list[Span]:
    return [found.span() for found in _COMMENT.finditer(text) if found["comment"]]


def without_comments(text: str) -> str:
    return _COMMENT.sub(lambda found: "" if found["comment"] else found[0], text)


def without_sure_comments(text: str) -> str:
    """For a text that may not have been written for TeX, where "50% of" and "n % 2" are no comments."""
    return _SURE_COMMENT.sub("", text)


def without_verbatim(text: str) -> str:
    """Text of the same length, in which commands that are only shown cannot be taken for commands."""
    return _COMMENT.sub(lambda found: " " * len(found[0]) if found["verbatim"] else found[0], text)


class Source:
    """Text without comments, with its brackets paired once, so that an unclosed one costs no search."""

    def __init__(self, text: str, *, has_verbatim: bool = True) -> None:
        self.text = text
        self.code = without_verbatim(text) if has_verbatim else text

    @cached_property
    def closing(self) -> dict[int, int]:
        closing: dict[int, int] = {}
        braces: list[int] = []
        squares: list[list[int]] = [[]]  # those still open, for each open brace
        for found in _BRACKET.finditer(self.code):
            if found[0] == "{":
                braces.append(found.start())
                squares.append([])
            elif found[0] == "}" and braces:
                closing[braces.pop()] = found.start()
                squares.pop()
            elif found[0] == "[":
                squares[-1].append(found.start())
            elif found[0] == "]":
                closing |= dict.fromkeys(squares[-1], found.start())
                squares[-1].clear()
        return closing

    def skip_space(self, position: int) -> int:
        found = _SPACE.match(self.text, position)
        return found.end() if found else position

    def group(self, position: int, opening: str = "{", longest: int = sys.maxsize) -> tuple[str | None, int]:
        """What the brackets that come next hold, and where they end. Without any: None, and the same position."""
        start = self.skip_space(position)
        if self.text.startswith(opening, start) and start in self.closing:
            return self.text[start + 1 : min(self.closing[start], start + 1 + longest)], self.closing[start] + 1
        return None, position

    def past_option(self, position: int) -> int:
        return self.group(position, "[", 0)[1]

    def argument(self, position: int) -> tuple[str | None, int]:
        """A group, or else one token."""
        body, position = self.group(position)
        if body is None and (token := _ONE_TOKEN.match(self.code, position)):
            return token[1], token.end()
        return body, position

    def name(self, position: int) -> tuple[str | None, int]:
        """The next argument after any option. Only a name's length is copied: the caller may go on inside it."""
        return self.group(self.past_option(position), "{", _LONGEST_NAME)

    def calls(self, names: str) -> Iterator[tuple[str, str, Span]]:
        r"""Name, argument and place of each outermost \name*[option]{argument} whose name fits the pattern."""
        pattern, position = re.compile(rf"\\({names})(?![A-Za-z])\*?|\\\\"), 0
        while found := pattern.search(self.code, position):
            position = found.end()
            if found[1]:
                argument, position = self.group(self.past_option(self.past_option(position)))
                if argument is not None:
                    yield found[1], argument, (found.start(), position)

    def listed(self, names: str) -> list[str]:
        """The items in the arguments of such commands, each once."""
        items = (item.strip() for _, argument, _ in self.calls(names) for item in argument.split(","))
        return [item for item in dict.fromkeys(items) if item]

    def without_calls(self, names: str) -> str:
        return "".join(self.text[a:b] for a, b in between([span for *_, span in self.calls(names)], len(self.text)))


def split(text: str, separator: str) -> list[str]:
    """At each such token that is in no group and no environment."""
    parts, start, depth = [], 0, 0
    for token in TOKEN.finditer(text):
        depth += {"{": 1, r"\begin": 1, "}": -1, r"\end": -1}.get(token[0], 0)
        if depth == 0 and token[0] == separator:
            parts.append(text[start : token.start()])
            start = token.end()
    return [*parts, text[start:]]


def joined(pieces: Iterable[str]) -> str:
    r"""With a space where \alpha and x would otherwise become \alphax."""
    kept: list[str] = []
    for piece in filter(None, pieces):
        if kept and piece[0].isalpha() and re.search(r"\\[A-Za-z]++\Z", kept[-1][-50:]):
            kept.append(" ")
        kept.append(piece)
    return "".join(kept)


def between(spans: list[Span], length: int) -> Iterator[Span]:
    """What is left of a text when the spans are cut out."""
    position = 0
    for start, end in sorted(spans):
        if start > position:
            yield position, start
        position = max(position, end)
    if position < length:
        yield position, length
