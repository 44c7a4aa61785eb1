"""A text's own macros, expanded within limits."""

import re
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import accumulate

from lakatos.errors import LakatosError
from lakatos.tex.definitions import Definition, definitions
from lakatos.tex.scanner import TOKEN, Source, between, joined

MOST_TOKENS = 1_000_000
_MOST_TOKENS_IN_A_CALL = 20_000
_LONGEST_STEP = 5000  # characters, beyond a hundred times the text
_MOST_GROWTH = 200_000  # characters, beyond five times the text. A token may have any length.

_TOKEN = re.compile(rf"#[1-9]|\s+|{TOKEN.pattern}", re.S)
_PROGRAM = re.compile(r"\\(?:if(?!f\b)|expandafter|csname|futurelet|[gex]?def\b|let\b|[A-Za-z]*+@[A-Za-z])")
_BEFORE_OPTION = re.compile(r"(?=\s)[ \t]*+\n?[ \t]*+\[")  # LaTeX looks past spaces, but not past a paragraph's end
_SIZES = re.compile(r"\\[bB]igg?")
# Marks what \let took from TeX itself, so that a later definition of that name does not apply to it.
_BUILT_IN = "\x00"


class Macros:
    def __init__(self, defined: str | Iterable[Definition] = ()) -> None:
        """From a text that holds definitions, or from those that were already found in one."""
        self._known: dict[str, tuple[Definition, list[str]]] = {}
        self._names: set[str] = set()  # with those that compute, and so are not expanded
        for definition in definitions(Source(defined)) if isinstance(defined, str) else defined:
            name, body = definition.name, definition.body
            if not name.startswith("\\") or (name in self._known and definition.source.startswith("\\provide")):
                continue
            self._names.add(name)
            if definition.kind == "let" and body in self._known:
                self._known[name] = (replace(self._known[body][0], name=name), self._known[body][1])
            elif body is None or _PROGRAM.search(body) or (definition.kind == "let" and body == "\\relax"):
                self._known.pop(name, None)
            else:
                tokens = [_BUILT_IN + body] if definition.kind == "let" else _TOKEN.findall(body)
                self._known[name] = (definition, [token for token in tokens if token != "\\xspace"])

    def over(self, others: "Macros", excepting: Container[str] = ()) -> "Macros":
        """These, and the others' under any name that is neither defined here nor excepted."""
        both = Macros()
        taken = (name for name in others._known if name not in self._names and name not in excepting)
        both._known = {name: others._known[name] for name in taken} | self._known
        both._names = self._names | others._names
        return both

    def swallowing(self) -> list[str]:
        r"""The names of macros such as \ignore, which print nothing of their one argument."""
        empty = (macro for macro, body in self._known.values() if not "".join(body).strip())
        return [macro.name[1:] for macro in empty if macro.arguments == 1 + (macro.default is not None)]

    def expand(self, text: str) -> str:
        pieces: list[str] = []
        position = 0
        for start, end, expansion in self.calls(text, strict=True):
            pieces += [text[position:start], expansion]
            position = end
        return joined([*pieces, text[position:]])

    def expanded_if_possible(self, text: str) -> str:
        try:
            return self.expand(text)
        except LakatosError:
            return text

    def calls(self, text: str, *, strict: bool = False) -> Iterator[tuple[int, int, str]]:
        """Each outermost call's start, end and expansion. Unless strict, one that is past the limit is left out."""
        if not self._known:
            return
        source = Source(text)
        known = dict(self._known)
        work, room = 0, 5 * len(text) + _MOST_GROWTH
        for start, end in between([made.span for made in definitions(source)], len(text)):
            tokens = _TOKEN.findall(text[start:end])
            offsets = list(accumulate(map(len, tokens), initial=start))
            index = 0
            while index < len(tokens):
                if tokens[index] not in known or source.code[offsets[index]] != "\\":
                    index += 1
                    continue
                call = _Call(known, tokens, index, min(_MOST_TOKENS_IN_A_CALL, MOST_TOKENS - work))
                expansion = call.run(room)
                work += call.work
                if expansion is not None:
                    room -= len(expansion)
                    yield offsets[index], offsets[call.index], expansion
                    index = call.index
                elif strict:
                    raise LakatosError(
                        f"{tokens[index]} cannot be expanded: it calls itself, or passes the limit of "
                        f"{_MOST_TOKENS_IN_A_CALL:,} tokens for one use or {MOST_TOKENS:,} for one text."
                    )
                else:
                    del known[tokens[index]]


def one_step(macro: Definition | None, source: Source, position: int) -> tuple[str, int] | None:
    """The body with the arguments that follow, and where they end, for a caller that carries out the body itself."""
    if macro is None or macro.body is None:
        return None
    values: list[str] = []
    if macro.default is not None:
        option, position = source.group(position, "[")
        values.append(macro.default if option is None else option)
    while len(values) < macro.arguments:
        value, position = source.argument(position)
        if value is None:
            return None
        values.append(value)
    given = {f"#{number}": value for number, value in enumerate(values, 1)} | {"##": "#"}
    if macro.body.count("#") * max(map(len, given.values())) > 100 * len(source.text) + _LONGEST_STEP:
        return None
    return re.sub(r"#[#1-9]", lambda found: ended(given.get(found[0], found[0])), macro.body), position


def ended(text: str) -> str:
    """So that a command at its end cannot run into the letters after it."""
    return f"{text} " if re.search(r"\\[A-Za-z@]++\Z", text[-100:]) else text


@dataclass
class _Call:
    """One use of a macro, which takes as many of the following tokens as it turns out to need."""

    known: dict[str, tuple[Definition, list[str]]]
    tokens: list[str]
    index: int
    limit: int
    work: int = 0
    pending: list[str] = field(default_factory=list)  # the next token is the last

    def run(self, room: int) -> str | None:
        result: list[str] = []
        self.pending.append(self._take())
        while self.pending and self.work <= self.limit:
            token = self.pending.pop()
            if token not in self.known:
                result.append(token.removeprefix(_BUILT_IN))
                continue
            macro, body = self.known[token]
            before = (self.index, self.pending.copy() if macro.arguments else self.pending)
            self.work += len(self.pending) // 100
            arguments = self._arguments(macro)
            if arguments is None:  # the text ends first, as a quotation may
                self.index, self.pending = before
                result.append(token)
                continue
            for part in reversed(body):
                replacement = arguments.get(part, [part])
                self.work += len(replacement)
                if self.work <= self.limit:
                    self.pending += reversed(replacement)
        return joined(result) if self.work <= self.limit and sum(map(len, result)) <= room else None

    def _peek(self) -> str:
        return self.pending[-1] if self.pending else "".join(self.tokens[self.index : self.index + 1])

    def _take(self) -> str:
        self.work += 1
        if self.pending:
            return self.pending.pop()
        token = self._peek()
        self.index += bool(token)
        return token

    def _until(self, closing: str) -> list[str] | None:
        self._take()
        taken: list[str] = []
        depth = 0
        while (token := self._take()) and self.work <= self.limit:
            if token == closing and depth == 0:
                return taken
            depth += (token == "{") - (token == "}")
            taken.append(token)
        return None

    def _arguments(self, macro: Definition) -> dict[str, list[str]] | None:
        values: list[list[str] | None] = []
        if macro.kind == "delimiter" and self._peek() == "*":
            self._take()
        elif macro.kind == "delimiter" and self._peek() == "[" and not _SIZES.match("".join(self._until("]") or [])):
            return None
        if macro.default is not None:
            ahead = [*self.pending[:-3:-1], *self.tokens[self.index : self.index + 2]]
            if _BEFORE_OPTION.fullmatch("".join(ahead[:2])):
                self._take()
            values.append(self._until("]") if self._peek() == "[" else _TOKEN.findall(macro.default))
        while len(values) < macro.arguments:
            while self._peek().isspace():
                self._take()
            if self._peek() in ("", "}"):
                return None
            values.append(self._until("}") if self._peek() == "{" else [self._take()])
        arguments = {f"#{number}": value for number, value in enumerate(values, 1) if value is not None}
        return arguments if len(arguments) == len(values) else None
