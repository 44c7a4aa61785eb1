r"""TeX's way through a text: its macros, loops, hooks and conditions, as far as they decide what is read."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from lakatos.errors import LakatosError
from lakatos.tex import build_files
from lakatos.tex.definitions import Definition, definitions, is_layout
from lakatos.tex.files import Files
from lakatos.tex.hidden_text import Stretch, Switches
from lakatos.tex.macro_state import SEARCH_PATH, Meanings
from lakatos.tex.places import Traced
from lakatos.tex.scanner import Source, comments

_MOST_EXPANSIONS = 5000  # of macros and loops that read files
_DEEPEST_EXPANSION = 8

_APPENDING = ("\\g@addto@macro", "\\appto", "\\gappto", "\\preto", "\\gpreto")
_LOOPS = ("\\foreach", "\\@for", "\\forcsvlist", "\\docsvlist")
_AT_BEGIN, _AT_END = "\\AtBeginDocument", "\\AtEndDocument"

_LOOP = re.compile(r"\s*+((?:\\[A-Za-z@]++\s*+/?\s*+){1,9}+)(?:\[[^\]]{0,200}+\]\s*+)?(?:in\b|:=([^\n]{0,500}?)\\do\b)")
_IFFALSE = re.compile(r"(?<!\S)\\iffalse\s")
_WRITTEN = re.compile(r"\\begin\{(filecontents\*?)\}(?:\[[^\]]*+\])?\{([^{}]++)\}.*+\n((?s:.*?))(?:\\end\{\1\}|\Z)")

Pasted = tuple[Traced, int] | None  # what stands for a command, and where the command ends


@dataclass(frozen=True)
class InputContext:
    name: str  # of the file
    chain: tuple[Path, ...]  # the files that are being read, the outermost first
    imported: tuple[Path, ...] = ()  # the folders of \import, the innermost first
    expanding: tuple[str, ...] = ()


@dataclass(frozen=True)
class Use:
    """A command in a text."""

    command: str
    start: int
    end: int
    source: Source
    traced: Traced
    context: InputContext

    def shown(self, end: int) -> str:
        return f"{self.context.name} has {self.source.text[self.start : min(end, self.start + 200)]}"

    def standing_for(self, text: str) -> Traced:
        return Traced(text, self.traced.cut(self.start, self.end).places[:1])


Handlers = dict[tuple[str, ...], Callable[[Use], Pasted]]


def uncommented(text: str, name: str) -> Traced:
    return Traced.of(text, name).without(comments(text))


class Walk:
    """`handlers` carry out the commands that name a file. `reading` are those that paste one in."""

    def __init__(self, root: Path | None, limit: int, most_inputs: int, reading: Iterable[str], handlers: Handlers):
        self.files = Files(root)
        self.missing: list[str] = []  # a sentence for each input that is not pasted in
        self.warnings: list[str] = []
        self.styles: dict[Path, str] = {}  # the text of local packages, classes and other preambles, as loaded
        self.pasted: set[Path] = set()
        self.has_begun = False  # whether \begin{document} was read
        self.meanings = Meanings(reading)
        self._limit, self._most_inputs = limit, most_inputs
        self._switches = Switches()
        self._only: set[str] | None = None  # what \includeonly names
        self._home: list[Path] = []  # where TeX is run, and its search path
        self._hooked: dict[str, list[Traced]] = {_AT_BEGIN: [], _AT_END: []}
        self._has_ended = False
        self._inputs = self._characters = self._expansions = 0
        own: Handlers = {
            _LOOPS: self._loop,
            (_AT_BEGIN, _AT_END): self._hook,
            ("\\begin", "\\end", "\\iffalse", "\\includeonly", "\\graphicspath", *_APPENDING): self._note,
        }
        self._handlers = {command: handler for commands, handler in (handlers | own).items() for command in commands}

    def whole(self, text: str, file: Path | None) -> Traced:
        self._characters = len(text)
        if file and (root := self.files.root):
            starts = dict.fromkeys([file.parent, root])
            self._home = [*starts, *(each for start in starts for each in build_files.search_path(start, root))]
            self.meanings.assign("\\jobname", file.stem)
        context = InputContext(file.name if file else "The problem", (file.resolve(),) if file else ())
        visible = self._visible(text, context)
        return Traced.joined([*([] if self.has_begun else self._hooked[_AT_BEGIN]), visible, *self._hooked[_AT_END]])

    def _visible(self, text: str, context: InputContext) -> Traced:
        for found in _WRITTEN.finditer(text) if self._home and "{filecontents" in text else ():
            if "%" not in text[text.rfind("\n", 0, found.start()) + 1 : found.start()]:
                self.files.written.setdefault(
                    (self._home[0] / self.meanings.file_names(found[2])[0]).resolve(), found[3]
                )
        return self._walk(uncommented(text, context.name), context)

    def _walk(self, traced: Traced, context: InputContext) -> Traced:
        source = Source(traced.text)
        made = {each.span[0]: each for each in definitions(source)}
        pieces: list[Traced] = []
        position = defined_until = 0
        ends: list[int] = []  # of the stretches that are open
        for found in self._switches.walk(source, self.meanings.is_certain):
            start, end = found[:2] if isinstance(found, tuple) else found.span()
            while ends and ends[-1] <= start:
                ends.pop()
                self.meanings.leave()
            if isinstance(found, Stretch):
                if start >= max(position, defined_until):
                    ends.append(end)
                    self.meanings.enter(found.may_be_skipped)
            elif isinstance(found, tuple):
                pieces.append(traced.cut(position, start))
                position = max(position, end)
            elif start < max(position, defined_until):
                continue
            elif start in made:
                self.meanings.define(made[start], "\\global" in source.code[max(start - 20, 0) : start])
                defined_until = made[start].span[1]
            elif pasted := self._run(Use(found[0], start, end, source, traced, context)):
                pieces += [traced.cut(position, start), pasted[0]]
                position = len(traced.text) if self._has_ended else pasted[1]
                if self._has_ended:
                    break
        for _ in ends:
            self.meanings.leave()
        return Traced.joined([*pieces, traced.cut(position, len(traced.text))])

    def _run(self, use: Use) -> Pasted:
        command = self.meanings.aliases.get(use.command, use.command)
        macro = None if use.command in self.meanings.aliases else self.meanings.known.get(command)
        handler = self._handlers.get(command)
        # A class may define \include anew, and means the same by it.
        if handler and (not macro or macro.body is None or is_layout(macro) or command in use.context.expanding):
            return handler(replace(use, command=command))
        if macro and command not in use.context.expanding:
            if self.meanings.reads(command):
                ways = [self._wrapper(use, each, use.end) for each in self.meanings.possible(command) if each]
                texts, ends = [each[0] for each in ways if each], [each[1] for each in ways if each]
                return (Traced.joined(texts), min(ends)) if texts else None
            self.meanings.run_definitions(command, use.source, use.end)
        return None

    def _note(self, use: Use) -> Pasted:
        """Commands that read nothing, but bear on what is read later."""
        name, end = use.source.name(use.end)
        if (use.command, name) == ("\\end", "document"):
            self._has_ended = self.meanings.is_certain
            return Traced("", ()), end
        if (use.command, name) == ("\\begin", "document") and not self.has_begun:
            self.has_begun = True
            return Traced.joined([use.traced.cut(use.start, end), *self._hooked[_AT_BEGIN]]), end
        if use.command == "\\begin":
            environment = self.meanings.known.get(name or "")
            if environment and self.meanings.reads(environment.source):
                return self._environment(use, environment, end)
        elif use.command == "\\includeonly" and name is not None:
            names = {
                each.removesuffix(".tex")
                for item in self.meanings.items(name)
                for each in self.meanings.file_names(item)
            }
            self._only = names if self.meanings.is_certain else None
        elif use.command == "\\graphicspath":
            self.meanings.assign("\\Ginput@path", name or "")
        elif use.command in _APPENDING:
            macro, end = use.source.argument(use.end)
            if (macro or "").strip() == SEARCH_PATH:
                self.meanings.extend(SEARCH_PATH, use.source.name(end)[0] or "")
        elif use.command == "\\iffalse" and _IFFALSE.match(use.source.code, use.start):
            self.warnings.append(f"{use.context.name} has an \\iffalse with no \\fi, so the text after it is kept.")
        return None

    def _hook(self, use: Use) -> Pasted:
        """What it reads is printed at one end of the document."""
        body, end = use.source.argument(use.end)
        if not body or not self.meanings.reads(body) or (use.command == _AT_BEGIN and self.has_begun):
            return None
        before = len(self.pasted)
        expansion = self._expand(use, f"\n{body}\n")
        if len(self.pasted) == before:
            return expansion, end
        self._hooked[use.command].append(expansion)
        return Traced("", ()), end

    def _count(self, files: int, characters: int) -> None:
        self._inputs += files
        self._characters += characters
        if self._inputs > self._most_inputs:
            raise LakatosError(f"The document reads in more than {self._most_inputs} files.")
        if self._characters > self._limit:
            raise LakatosError(f"The document is too large with its inputs: the limit is {self._limit // 1000:,} kB.")

    def _expand(self, use: Use, text: str, name: str = "") -> Traced:
        self._expansions += 1
        if self._expansions > _MOST_EXPANSIONS or len(use.context.expanding) >= _DEEPEST_EXPANSION:
            limits = f"{_MOST_EXPANSIONS:,} uses, {_DEEPEST_EXPANSION} deep"
            raise LakatosError(f"The document's macros that read files pass the limit of {limits}.")
        self._count(0, len(text))
        return self._walk(use.standing_for(text), replace(use.context, expanding=(*use.context.expanding, name)))

    def _wrapper(self, use: Use, macro: Definition, position: int) -> Pasted:
        called = self.meanings.run(macro, use.source, position)
        is_machinery = is_layout(macro) and any(macro.source in text for text in self.styles.values())
        if called is None:
            if not is_machinery:
                self.missing.append(f"{use.shown(position)}, which reads a file in a way that cannot be followed.")
            return None
        before = len(self.pasted), self._inputs, len(self.missing)
        expansion = self._expand(use, called[0], macro.name)
        if len(self.pasted) > before[0]:
            return expansion, called[1]
        if is_machinery:  # what a class's own machinery reads comes with TeX
            del self.missing[before[2] :]
            return None
        return (expansion, called[1]) if self._inputs > before[1] else None

    def _environment(self, use: Use, environment: Definition, position: int) -> Pasted:
        """One whose opening or closing reads a file."""
        if environment.name in use.context.expanding:
            return None
        body = environment.source[environment.source.find("{" + (environment.body or "")) :]
        pasted = self._wrapper(use, replace(environment, body=body), position)
        return pasted and (Traced.joined([use.traced.cut(use.start, position), pasted[0]]), pasted[1])

    def _loop(self, use: Use) -> Pasted:
        source = use.source
        if use.command.endswith("csvlist"):
            handler, end = source.argument(use.end) if use.command == "\\forcsvlist" else ("\\do", use.end)
            listed, end = source.group(end)
            variables, body = ["\\@item"], handler and f"{handler}{{\\@item}}"
        elif head := _LOOP.match(source.code, use.end):
            listed, end = (head[2], head.end()) if head[2] is not None else source.argument(head.end())
            body, end = source.group(end)
            variables = re.findall(r"\\[A-Za-z@]++", head[1])
        else:
            return None
        if listed is None or not body or not self.meanings.reads(body):
            return None
        turns: list[Traced] = []
        variable = re.compile(rf"(?:{'|'.join(map(re.escape, variables))})(?![A-Za-z@])")
        for item in self.meanings.items(listed):
            values = dict(zip(variables, item.split("/", len(variables) - 1), strict=False))
            text = variable.sub(lambda found: f"{{{values.get(found[0], item).strip()}}}", body)  # noqa: B023
            turns.append(self._expand(use, re.sub(r"\{(\{[^{}]*+\})\}", r"\1", text) + "\n"))
        return Traced.joined(turns), end
