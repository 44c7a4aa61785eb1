"""What macros mean at the place that has been read up to, as far as that decides which files are read."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import islice

from lakatos.tex.definitions import Definition, definitions
from lakatos.tex.macros import ended, one_step
from lakatos.tex.scanner import COMMAND, Source

SEARCH_PATH = "\\input@path"
_MOST_STEPS = 200  # of expansion, in one name
_MOST_WORK = 2_000_000  # in one document: each step costs the length of the text that it works on
_MOST_RIVALS = 20
_LONGEST_NAME = 5000
_MOST_TURNS = 1001  # of a loop
_TRANSPARENT = re.compile(r"\\(?:string|detokenize|protect|relax|expandafter|noexpand|subfix|xspace|empty|@empty)")
_BUILT_NAME = re.compile(r"\\csname\s*+([A-Za-z@]++)\\endcsname")
_RANGE = re.compile(r"(-?\d{1,6}) ?,(?: ?(-?\d{1,6}) ?,)? ?\.\.\. ?, ?(-?\d{1,6})")
_ITEM = re.compile(r"(?:[^,{}]|\{[^{}]*+\})++")
_LOOK_AHEAD = re.compile(r"\\@ifstar|\\(?:kernel)?@ifnextchar\s*+([^\s\\{])")
_LAST_COMMAND = re.compile(r"(\\[A-Za-z@]++)\s*+\Z")

Possible = tuple[Definition | None, ...]  # the latest first; None if the macro may have no meaning


@dataclass
class _Scope:
    may_be_skipped: bool
    before: dict[str, Possible] = field(default_factory=dict)  # what the macros that it defines meant


class Meanings:
    def __init__(self, reading: Iterable[str]) -> None:
        """`reading` are TeX's own commands that read a file."""
        self.known: dict[str, Definition] = {}
        self.aliases: dict[str, str] = {}  # of those commands
        self._own = set(reading)
        self._reading = set(reading)
        self._users: dict[str, set[str]] = {}
        self._rivals: dict[str, Possible] = {}  # what a macro means if TeX skipped its last definition
        self._global: set[str] = set()
        self._scopes: list[_Scope] = []
        self._doubts = self._work = 0

    @property
    def is_certain(self) -> bool:
        """Whether TeX surely comes to this place."""
        return not self._doubts

    def enter(self, may_be_skipped: bool) -> None:
        self._scopes.append(_Scope(may_be_skipped))
        self._doubts += may_be_skipped

    def leave(self) -> None:
        scope = self._scopes.pop()
        self._doubts -= scope.may_be_skipped
        for name, before in scope.before.items():
            if self._scopes:
                self._scopes[-1].before.setdefault(name, before)
            if scope.may_be_skipped:
                self._set(name, (*self.possible(name), *before))
            elif name not in self._global:
                self._set(name, before)

    def possible(self, name: str) -> Possible:
        return self.known.get(name), *self._rivals.get(name, ())

    def _set(self, name: str, possible: Possible) -> None:
        if self._scopes:
            self._scopes[-1].before.setdefault(name, self.possible(name))
        macro, *rivals = {each and (each.body, each.arguments, each.default): each for each in possible}.values()
        self._rivals[name] = tuple(rivals[:_MOST_RIVALS])
        self.aliases.pop(name, None)
        self.known.pop(name, None)
        if macro:
            self.known[name], body = macro, (macro.body or "").strip()
            if not macro.arguments and self.aliases.get(body, body) in self._own:
                self.aliases[name] = self.aliases.get(body, body)

    def assign(self, name: str, text: str) -> None:
        self._set(name, (Definition(name, "def", text),))

    def define(self, macro: Definition, is_global: bool = False) -> None:
        name, body = macro.name, (macro.body or "").strip()
        possible: Possible = (macro,)
        if macro.source.startswith("\\provide"):
            possible = tuple(each or macro for each in self.possible(name))
        elif macro.kind == "let" and body in self.known:
            possible = tuple(each and replace(each, name=name) for each in self.possible(body))
        elif macro.body and macro.source.startswith(("\\edef", "\\xdef")):
            possible = tuple(replace(macro, body=each) for each in self.expansions(macro.body))
        is_global |= macro.source.startswith(("\\gdef", "\\xdef"))
        (self._global.add if is_global else self._global.discard)(name)
        self._set(name, possible)
        macro = self.known[name]
        used = {found[0] for found in COMMAND.finditer(macro.source)} - {name}
        for each in used:
            self._users.setdefault(each, set()).add(name)
        waiting = [name] if used & self._reading else []
        while waiting:
            self._reading.add(reader := waiting.pop())
            waiting += self._users.get(reader, set()) - self._reading

    def extend(self, name: str, text: str) -> None:
        self.assign(name, ((self.known[name].body or "") if name in self.known else "") + text)

    def reads(self, text: str) -> bool:
        """Whether a command in the text may read a file, itself or through others."""
        return any(found[0] in self._reading for found in COMMAND.finditer(text))

    def run(self, macro: Definition, source: Source, position: int) -> tuple[str, int] | None:
        """Like `one_step`, for one that may look for a star, or leave its arguments to the command that it ends in."""
        if (called := one_step(macro, source, position)) is None:
            return None
        text, position = called
        if ahead := _LOOK_AHEAD.search(text):
            body, after = Source(text), source.skip_space(position)
            then, end = body.argument(ahead.end())
            otherwise, end = body.argument(end)
            if then is not None and otherwise is not None and not text[end:].strip():
                is_next = source.code.startswith(ahead[1] or "*", after)
                text = text[: ahead.start()] + (then if is_next else otherwise)
                position = after + 1 if is_next and not ahead[1] else position
        end = position
        if (last := _LAST_COMMAND.search(text[-100:])) and last[1] in self._reading:
            for opening in "[{" * 9:
                end = source.group(end, opening, 0)[1]
        return text + source.text[position:end], end

    def run_definitions(self, name: str, source: Source, position: int) -> None:
        r"""Those that a macro such as \setfolder makes."""
        body = self.known[name].body or ""
        if re.search(r"def(?![a-z])|newcommand", body) and (called := one_step(self.known[name], source, position)):
            for made in definitions(Source(called[0])):
                before, text = self.possible(made.name), called[0][: made.span[0]]
                self.define(made, text.rstrip().endswith("\\global"))
                if re.search(r"\\@?[Ii]f", text):
                    self._set(made.name, (*self.possible(made.name), *before))

    def expansions(self, text: str) -> list[str]:
        """One for each meaning that its macros may have. Unknown commands stay, as do all past the limits."""
        done, waiting = [], [(text, 0)]
        for _ in range(_MOST_STEPS):
            if not waiting or self._work > _MOST_WORK:
                break
            text, position = waiting.pop()
            text = _BUILT_NAME.sub(r"\\\1 ", text)
            if len(text) > _LONGEST_NAME or not (found := COMMAND.search(text, position)):
                done.append(text)
                continue
            self._work += len(text)
            source = Source(text)
            after = source.skip_space(found.end()) if found[1] else found.end()
            fixed = "" if _TRANSPARENT.fullmatch(found[0]) else {"\\space": " ", "\\_": "_"}.get(found[0])
            calls = (one_step(each, source, after) for each in reversed(self.possible(found[0])))
            called = [(fixed, after)] if fixed is not None else filter(None, calls)
            steps = [(text[: found.start()] + ended(body) + text[end:], position) for body, end in called]
            waiting += steps or [(text, found.end())]
        return list(dict.fromkeys([*done, *(text for text, _ in waiting)]))

    def file_names(self, text: str) -> list[str]:
        return list(dict.fromkeys(re.sub(r'["{}]', "", each).strip() for each in self.expansions(text)))

    def folders(self, name: str) -> list[str]:
        r"""Those in a list such as \input@path."""
        listed = "".join(self.expansions(name)) if name in self.known else ""
        return re.findall(r"\{([^{}]++)\}", listed.replace('"', ""))

    def items(self, listed: str) -> list[str]:
        r"""The values of a loop, in which 1,...,3 counts."""

        def counted(found: re.Match[str]) -> str:
            first, last = int(found[1]), int(found[3])
            step = (int(found[2]) - first if found[2] else 0) or (1 if last >= first else -1)
            return ",".join(map(str, islice(range(first, last + (1 if step > 0 else -1), step), _MOST_TURNS)))

        whole = " ".join((",".join(self.expansions(listed)) if COMMAND.fullmatch(listed.strip()) else listed).split())
        items = (found[0].strip() for found in _ITEM.finditer(_RANGE.sub(counted, whole, count=20)))
        return list(islice(filter(None, items), _MOST_TURNS))
