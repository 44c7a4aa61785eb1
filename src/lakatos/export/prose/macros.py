"""A text's own definitions. They are expanded here, so that none reaches TeX or a Markdown viewer."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from lakatos.export.prose.tokens import argument, group, joined, option

_DEFINER = re.compile(
    r"\\(?:(?:new|renew|provide)command|DeclareRobustCommand|DeclareMathOperator|DeclarePairedDelimiter"
    r"|newtheorem|(?:re)?newenvironment|[egx]?def|let)(?![A-Za-z])\*?"
)
_COMMAND = re.compile(r"\\(?:[A-Za-z]+|.)", re.S)
_PARAMETERS = re.compile(r"(?:#\d)*")
_EQUALS = re.compile(r"[ \t]*=?")
_SIZE = re.compile(r"\*|\[\\[bB]igg?\]|")
_DEEPEST = 30
_MOST_GROWTH = 200_000


class Endless(Exception):
    """The macros call each other without end, or nearly."""


@dataclass(frozen=True)
class Macro:
    body: str
    arguments: int = 0
    default: str | None = None  # of the first argument, if that is optional
    is_delimiter: bool = False  # it may be given a star or a size


@dataclass(frozen=True)
class Theorem:
    name: str
    counter: str | None


@dataclass
class Definitions:
    macros: dict[str, Macro] = field(default_factory=dict)
    theorems: dict[str, Theorem] = field(default_factory=dict)
    spans: list[tuple[int, int]] = field(default_factory=list)  # where they stand in the text

    @classmethod
    def of(cls, text: str) -> "Definitions":
        found, at = cls(), 0
        while definer := _DEFINER.search(text, at):
            end = found._read(definer[0][1:], text, definer.end())
            if end is not None:
                found.spans.append((definer.start(), end))
            at = end or definer.end()
        return found

    def _read(self, definer: str, text: str, at: int) -> int | None:
        name, at = argument(text, at)
        name = name.strip()
        if definer.startswith("newtheorem"):
            shared, at = option(text, at)
            title, at = group(text, at)
            if title is None:
                return None
            self.theorems[name] = Theorem(title, None if definer.endswith("*") else shared or name)
            return option(text, at)[1]
        if "environment" in definer:
            opening, at = group(text, option(text, option(text, at)[1])[1])
            closing, at = group(text, at)
            if opening is None or closing is None:
                return None
            self.theorems[name] = Theorem(name.capitalize(), None)
            return at
        macro, at = _macro(definer, text, at)
        if macro is None or not _COMMAND.fullmatch(name):
            return None
        # A saved meaning (`\let\oldphi\phi`) would call the later redefinition, and that would call it again.
        saved = {old: each.body for old, each in self.macros.items() if each.body == name}
        body = _COMMAND.sub(lambda used: saved.get(used[0], used[0]), macro.body)
        if macro.body != r"\relax":
            self.macros[name] = Macro(body, macro.arguments, macro.default, macro.is_delimiter)
        return at


def _macro(definer: str, text: str, at: int) -> tuple[Macro | None, int]:
    if definer == "let":
        meaning, at = argument(text, _skip(_EQUALS, text, at))
        return Macro(meaning) if meaning else None, at
    if definer == "DeclarePairedDelimiter":
        left, at = argument(text, at)
        right, at = argument(text, at)
        return Macro(rf"\left{left} #1 \right{right}", 1, is_delimiter=True), at
    if definer.endswith("def"):
        end = _skip(_PARAMETERS, text, at)
        count, default, at = str((end - at) // 2), None, end
    else:
        given, at = option(text, at)
        count = (given or "0").strip()
        default, at = option(text, at)
    body, at = group(text, at)
    if body is None or not re.fullmatch("[0-9]", count):
        return None, at
    if definer.startswith("DeclareMathOperator"):
        body = rf"\operatorname{'*' * definer.endswith('*')}{{{body}}}"
    return Macro(body, int(count), default), at


def _skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    return found.end() if found else at


def expand(text: str, macros: Mapping[str, Macro]) -> str:
    """Raises `Endless`. Inside its own body a macro has its standard meaning."""
    room = 5 * len(text) + _MOST_GROWTH

    def expanded(text: str, active: tuple[str, ...]) -> str:
        nonlocal room
        room -= len(text) + 1
        if room < 0 or len(active) > _DEEPEST:
            raise Endless
        parts, at = [], 0
        while found := _COMMAND.search(text, at):
            parts.append(text[at : found.start()])
            macro, at = macros.get(found[0]), found.end()
            if macro is None or found[0] in active:
                parts.append(found[0])
                continue
            given, at = _arguments(macro, text, at)
            body = _filled(macro.body, [expanded(each, (*active, "")) for each in given])
            parts.append(expanded(body, (*active, found[0])))
        return joined([*parts, text[at:]])

    return expanded(text, ()) if macros else text


def _arguments(macro: Macro, text: str, at: int) -> tuple[list[str], int]:
    given = []
    if macro.is_delimiter:
        at = _skip(_SIZE, text, at)
    if macro.default is not None:
        first, at = option(text, at)
        given.append(macro.default if first is None else first)
    while len(given) < macro.arguments:
        each, at = argument(text, at)
        given.append(each)
    return given, at


def _filled(body: str, given: list[str]) -> str:
    by_name = {f"#{number}": each for number, each in enumerate(given, 1)}
    if body.count("#") * max(map(len, given), default=0) > _MOST_GROWTH:
        raise Endless
    return joined([by_name.get(part, part) for part in re.split(r"(?<!\\)(#[1-9])", body)])
