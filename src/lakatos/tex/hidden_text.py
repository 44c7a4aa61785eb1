r"""The text that TeX would not print: false branches, comment environments, and what follows \endinput."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lakatos.tex.scanner import COMMAND, Source, Span

_TOKEN = re.compile(rf"{COMMAND.pattern}|[{{}}]", re.S)
# A conditional that is being named or compared here, not used.
_NAMED = re.compile(r"\\(?:newif|[gex]?def|ifx|ifdefined|let\s*+(?:\\[A-Za-z@]++\s*+=?)?)\s*+(?=\\if)\\[A-Za-z@]+")
# These look like conditionals and have no \fi.
_NO_FI = re.compile(r"\\if(?:f|thenelse|bool\w*|toggle|(?:un)?def(?!ined)\w*|cs(?!name)\w*|str\w+|blank|num\w+)")
_ALWAYS_FALSE = re.compile(r"\\iffalse(?!\s*+\})|\\if\s?0(?=\s)|\\ifnum\s?(?:0=1|1=0)\b")
_SETTING = re.compile(r"\\(\w+)(true|false)")
_GROUP = re.compile(r"\\(?:(begin|b)|end|e)(?:group\b|\s*+\{(?!document)([^{}]*+)\})")
_BEFORE_AN_ARGUMENT = re.compile(r"(?:\\[A-Za-z@_:]++|[]}*=>])[ \t]*+\n?[ \t]*+\Z")


class Stretch(NamedTuple):
    """What is in braces, in an environment, or in a branch that may be taken."""

    start: int
    end: int
    may_be_skipped: bool  # or else it is a group, and what is defined in it ends with it


def _groups(code: str) -> dict[int, int]:
    r"""Where each environment and \begingroup ends, by where it starts."""
    open_ones: dict[str | None, list[int]] = {}
    ends = {}
    for found in _GROUP.finditer(code):
        starts = open_ones.setdefault(found[2], [])
        if found[1]:
            starts.append(found.start())
        elif starts:
            ends[starts.pop()] = found.end()
    return ends


def _branches(code: str, tokens: list[re.Match[str]]) -> dict[int, tuple[Span | None, Span]]:
    r"""For each conditional that is closed, by where it starts: its \else, if it has one, and its \fi."""
    named = [found.span() for found in _NAMED.finditer(code)]
    unused = {start + found.start() for start, end in named for found in _TOKEN.finditer(code[start:end])}
    branches: dict[int, tuple[Span | None, Span]] = {}
    open_ones: list[tuple[int, Span | None]] = []
    for token in tokens:
        if token[0].startswith("\\if"):
            if token[0] in ("\\ifx", "\\ifdefined") or not (token.start() in unused or _NO_FI.fullmatch(token[0])):
                open_ones.append((token.start(), None))
        elif token[0] == "\\else" and open_ones:
            open_ones[-1] = (open_ones[-1][0], token.span())
        elif token[0] == "\\fi" and open_ones:
            start, otherwise = open_ones.pop()
            branches[start] = (otherwise, token.span())
    return branches


class Switches:
    """What the files read so far have turned on and off. Where that cannot be told, the text is kept."""

    def __init__(self) -> None:
        self.values: dict[str, bool | None] = {"\\iftrue": True}
        self.excluded = {"comment", "CCSXML"}

    def walk(self, source: Source, is_certain: bool) -> Iterator[Span | Stretch | re.Match[str]]:
        """In order, each hidden span, and the stretches and commands outside them.

        The caller may walk another file in between. `is_certain` says that TeX surely reads this one.
        """
        tokens = list(_TOKEN.finditer(source.code))
        branches, groups = _branches(source.code, tokens), _groups(source.code)
        second_branches: dict[int, int] = {}
        closings: dict[int, Span] = {}
        position = uncertain_until = 0
        for token in tokens:
            start = token.start()
            if start < position:
                continue
            if hidden := closings.get(start) or self._hides(source, token, branches, closings):
                position = hidden[1]
                yield hidden
            elif token[0] == "{":  # perhaps a macro's body, which may never run
                uncertain_until = max(uncertain_until, end := source.closing.get(start, 0))
                if source.code.find("\\", start, end) >= 0:
                    yield Stretch(start, end, bool(_BEFORE_AN_ARGUMENT.search(source.code, max(start - 80, 0), start)))
            elif start in branches:
                otherwise, fi = branches[start]
                uncertain_until = max(uncertain_until, fi[1])
                second_branches |= {otherwise[0]: fi[0]} if otherwise else {}
                yield Stretch(start, (otherwise or fi)[0], True)
            elif start in second_branches:
                yield Stretch(start, second_branches[start], True)
            elif token[0] != "}":
                if start in groups:
                    yield Stretch(start, groups[start], False)
                self._note(source, token, certain=is_certain and start >= uncertain_until)
                if token[0] == "\\endinput" and start >= uncertain_until:
                    yield start, len(source.text)
                    return
                yield token

    def _hides(
        self,
        source: Source,
        token: re.Match[str],
        branches: dict[int, tuple[Span | None, Span]],
        closings: dict[int, Span],
    ) -> Span | None:
        start = token.start()
        if token[0] == "\\begin" and (name := source.name(token.end())[0]) in self.excluded:
            end = re.compile(rf"\\end\s*+\{{{re.escape(name or '')}\}}|\Z").search(source.text, start)
            return (start, end.end()) if end else None
        if start not in branches:
            return None
        value = False if _ALWAYS_FALSE.match(source.code, start) else self.values.get(token[0])
        otherwise, fi = branches[start]
        if value is None:
            return None
        if value:
            closings[(otherwise or fi)[0]] = ((otherwise or fi)[0], fi[1])
            return token.span()
        closings[fi[0]] = fi
        return start, (otherwise or fi)[1]

    def _note(self, source: Source, token: re.Match[str], certain: bool) -> None:
        if token[0] in ("\\newif", "\\let") and (name := _TOKEN.match(source.code, source.skip_space(token.end()))):
            self.values[name[0]] = False if token[0] == "\\newif" and (certain or name[0] not in self.values) else None
        elif (setting := _SETTING.fullmatch(token[0])) and f"\\if{setting[1]}" in self.values:
            self.values[f"\\if{setting[1]}"] = setting[2] == "true" if certain else None
        elif token[0] in ("\\excludecomment", "\\excludeversion") and certain:
            self.excluded.add(source.name(token.end())[0] or "comment")
        elif token[0] in ("\\includecomment", "\\includeversion", "\\newtheorem", "\\newenvironment"):
            self.excluded.discard(source.name(token.end())[0] or "")
