"""The tokens and arguments of TeX that may be cut off anywhere."""

import re

TOKEN = re.compile(r"\\[A-Za-z]+|\\.|.", re.S)
_BRACE = re.compile(r"\\.|[{}\]]", re.S)
_SPACE = re.compile(r"[ \t]*\n?[ \t]*")
_LONGEST_ARGUMENT = 20_000


def group(text: str, at: int, brackets: str = "{}") -> tuple[str | None, int]:
    """The inside of the group that starts here, and where it ends. If there is none: None, and `at`."""
    start, depth = _after_space(text, at), 0
    if not text.startswith(brackets[0], start):
        return None, at
    for found in _BRACE.finditer(text, start + 1, start + _LONGEST_ARGUMENT):
        if depth == 0 and found[0] == brackets[1]:
            return text[start + 1 : found.start()], found.end()
        depth += {"{": 1, "}": -1}.get(found[0], 0)
    return None, at


def option(text: str, at: int) -> tuple[str | None, int]:
    return group(text, at, "[]")


def argument(text: str, at: int) -> tuple[str, int]:
    """A group, or else one token."""
    inside, end = group(text, at)
    if inside is not None:
        return inside, end
    token = TOKEN.match(text, _after_space(text, at))
    return (token[0], token.end()) if token and token[0] not in "{}$" else ("", at)


def split(text: str, separator: str) -> list[str]:
    """At each such token that is in no group and no environment."""
    parts, start, depth = [], 0, 0
    for token in TOKEN.finditer(text):
        depth += {"{": 1, r"\begin": 1, "}": -1, r"\end": -1}.get(token[0], 0)
        if depth == 0 and token[0] == separator:
            parts.append(text[start : token.start()])
            start = token.end()
    return [*parts, text[start:]]


def joined(parts: list[str]) -> str:
    """Without a command's name running into the letters after it."""
    kept: list[str] = []
    for part in filter(None, parts):
        runs_on = kept and part[0].isalpha() and re.search(r"(?<!\\)(?:\\\\)*\\[A-Za-z]+\Z", kept[-1][-80:])
        kept.append(f" {part}" if runs_on else part)
    return "".join(kept)


def _after_space(text: str, at: int) -> int:
    space = _SPACE.match(text, at)
    return space.end() if space else at
