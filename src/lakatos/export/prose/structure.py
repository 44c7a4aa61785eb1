"""LaTeX's sections, theorems, lists and tables, which may open or close outside the lines at hand."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from lakatos.export.prose.inline import Commands, typeset
from lakatos.export.prose.markdown import Markdown
from lakatos.export.prose.placeholders import Shelf
from lakatos.export.prose.references import LABEL, References, Theorem
from lakatos.export.prose.tree import Grid, ItemList, Line, ListItem, Node, words
from lakatos.tex.scanner import Source, split

_HEAD = re.compile(r"\\(begin|end)\s*\{([A-Za-z]+)\*?\}|\\((?:sub){0,2}section|(?:sub)?paragraph|title)\b\*?")
_LIST = re.compile(
    r"\\(?P<edge>begin|end)\s*\{(?P<list>itemize|enumerate|description|thebibliography)\}|\\(?P<item>(?:bib)?item)\b"
    r"|\\begin\s*\{tabular\}(?P<table>.*?)\\end\s*\{tabular\}",
    re.S,
)
_WRAPPERS = {"center", "flushleft", "flushright", "quote", "quotation", "figure", "table", "subequations", "small"}
_NEXT_LABEL = re.compile(rf"\s*{LABEL.pattern}")
_COUNTERS = {r"\arabic*": "1", r"\alph*": "a", r"\Alph*": "A", r"\roman*": "i", r"\Roman*": "I"}
_USUAL_NUMBERING = ("1.", "(a)", "i.", "A.")
_DEEPEST = 12


@dataclass
class _OpenList:
    numbering: str | None  # as its first item is marked
    items: list[tuple[Line, list[Node]]] = field(default_factory=list)


class Structure:
    def __init__(self, shelf: Shelf, references: References, theorems: Mapping[str, Theorem], is_latex: bool) -> None:
        self._shelf, self._references, self._theorems, self._is_latex = shelf, references, theorems, is_latex
        self._markdown = Markdown(shelf)
        self._top: list[Node] = []
        self._lists: list[_OpenList] = []

    def line(self, text: str) -> Line:
        return self._markdown.line(self._marked(text.strip()))

    def nodes(self, text: str) -> list[Node]:
        text, at = LABEL.sub(self._anchor, self._with_run_in_heads(text)), 0
        source = Source(text, has_verbatim=False)
        while found := _LIST.search(text, at):
            self._add_text(text[at : found.start()])
            at = found.end()
            if found["table"] is not None:
                self._body().append(self._grid(found["table"]))
            elif found["item"]:
                at = self._item(found["item"], source, at)
            elif found["edge"] == "begin":
                at = self._open(found["list"], source, at)
            else:
                self._close()
        self._add_text(text[at:])
        while self._lists:
            self._close()
        return self._top

    def _marked(self, text: str) -> str:
        return typeset(Commands(text, self._shelf, self._is_latex).replaced(), self._shelf, self._is_latex)

    def _add_text(self, text: str) -> None:
        if nodes := self._markdown.nodes(self._marked(text)):
            self._body().extend(nodes)

    def _anchor(self, label: re.Match[str]) -> str:
        """A label that has no number is shown by its key, if anything refers to it."""
        key = label[1].strip()
        is_wanted = key in self._references.cited and key not in self._references.targets
        return self._shelf.literal(f"[{self._shelf.plain(key)}] ") if is_wanted else ""

    def _with_run_in_heads(self, text: str) -> str:
        parts, at, source = [], 0, Source(text, has_verbatim=False)
        while found := _HEAD.search(text, at):
            head, end = self._head(source, found)
            parts += [text[at : found.start()], head]
            at = end
        return "".join([*parts, text[at:]])

    def _head(self, source: Source, found: re.Match[str]) -> tuple[str, int]:
        text, (edge, name, section) = source.text, found.groups()
        if section:
            title, end = source.group(source.past_option(found.end()))
            if title is None:
                return found[0], found.end()
            after = " " if "paragraph" in section else "\n\n"
            return "\n\n" + self._shelf.styled("bold", f"{self._number(text, end)} {title}".strip()) + after, end
        if name not in self._theorems and name not in _WRAPPERS and name != "proof":
            return found[0], found.end()
        if edge == "end":
            return "\n\n", found.end()
        if name in _WRAPPERS:
            return "\n\n", source.past_option(found.end()) if name in ("figure", "table") else found.end()
        title, end = source.group(found.end(), "[")
        if name == "proof":
            return f"\n\n{self._shelf.styled('italic', (title or 'Proof').rstrip('.') + '.')} ", end
        head = self._shelf.styled("bold", f"{self._theorems[name].name} {self._number(text, end)}".strip())
        return f"\n\n{head}{f' ({title})' if title else ''}. ", end + _length_of_space(text, end)

    def _number(self, text: str, at: int) -> str:
        """Only what is referred to needs one."""
        label = _NEXT_LABEL.match(text, at)
        key = label[1].strip() if label else ""
        target = self._references.targets.get(key)
        return target.number if target and key in self._references.cited else ""

    def _body(self) -> list[Node]:
        if not self._lists:
            return self._top
        if not self._lists[-1].items:
            self._lists[-1].items.append(((), []))
        return self._lists[-1].items[-1][1]

    def _open(self, kind: str, source: Source, at: int) -> int:
        if kind == "thebibliography":
            self._add_text(self._shelf.styled("bold", "References"))
        asked, at = source.group(at, "{" if kind == "thebibliography" else "[")
        depth = sum(each.numbering is not None for each in self._lists)
        numbering = _numbering(asked or "") or _USUAL_NUMBERING[depth % len(_USUAL_NUMBERING)]
        if len(self._lists) == _DEEPEST:
            self._close()
        self._lists.append(_OpenList(numbering if kind == "enumerate" else None))
        return at

    def _item(self, command: str, source: Source, at: int) -> int:
        if not self._lists:
            self._lists.append(_OpenList(None))
        current = self._lists[-1]
        own, at = source.group(at, "[")
        if command == "bibitem":
            key, at = source.group(at)
            marker = words(f"[{self._shelf.plain(key or '')}]")
        elif own is not None:
            marker = self.line(own)
        else:
            marker = words(_counted(current.numbering, len(current.items) + 1)) if current.numbering else ()
        current.items.append((marker, []))
        return at

    def _close(self) -> None:
        if self._lists and (items := self._lists.pop().items):
            self._body().append(ItemList(tuple(ListItem(marker, tuple(body)) for marker, body in items)))

    def _grid(self, table: str) -> Grid:
        table = table[Source(table).name(0)[1] :]
        rows = (tuple(map(self.line, split(row, "&"))) for row in split(table, "\\\\"))
        return Grid(tuple(row for row in rows if any(row)) or (((),),))


def _length_of_space(text: str, at: int) -> int:
    """Of the line break after a theorem's head, so that its text runs on from it."""
    return len(text[at : at + 80]) - len(text[at : at + 80].lstrip())


def _numbering(asked: str) -> str | None:
    """From the option of enumitem or of enumerate."""
    for counter, first in _COUNTERS.items():
        if counter in asked:
            return f"({first})" if f"({counter})" in asked else first + (")" if f"{counter})" in asked else ".")
    return asked if re.fullmatch(r"\(?[1aAiI][.)]?", asked) else None


def _counted(numbering: str, number: int) -> str:
    tens, ones = divmod(number, 10)
    roman = "x" * tens + ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")[ones]
    letter = chr(ord("a") + number - 1) if number <= 26 else str(number)
    forms = {"1": str(number), "a": letter, "A": letter.upper(), "i": roman, "I": roman.upper()}
    return "".join(forms.get(character, character) for character in numbering)
