"""The entries in a BibTeX database, or in any text that holds some. pybtex reads them.

It is given one entry at a time, so that an unclosed brace costs no other entry, and only those that are looked at.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lakatos.tex.scanner import Span

_LONGEST_ENTRY = 20_000
_START = re.compile(r"@\s*+(?:(?i:string)\s*+[{(]\s*+[^\s,={}@]++\s*+=|[A-Za-z]++\s*+[{(]\s*+([^\s,={}@]++)\s*+,)")
_NEXT_FIELD = re.compile(r"(?<=[\s,])[A-Za-z][\w-]*+\s*+=")
_COMMENT_LINE = re.compile(r"(?m)^[ \t]*+%.*+")


class Strings(dict[str, str]):
    """What @string has defined. Any other name, such as a month's, stands for itself."""

    def __getitem__(self, name: str) -> str:
        return self.get(name.lower(), name)

    def __setitem__(self, name: str, value: str) -> None:
        super().__setitem__(name.lower(), value[:2000])  # or a few lines could double it to gigabytes


@dataclass(frozen=True)
class _Fields:
    fields: dict[str, str]
    length: int
    is_damaged: bool


@dataclass(frozen=True)
class BibEntry:
    key: str  # empty for an @string
    start: int
    source: str  # up to the next entry
    strings: Strings

    @cached_property
    def _parsed(self) -> _Fields:
        parsed = _parse(self.source, self.strings)
        if parsed.is_damaged and "%" in self.source:  # Biber allows comments between fields
            return _parse(_COMMENT_LINE.sub(lambda line: " " * len(line[0]), self.source), self.strings)
        return parsed

    @property
    def fields(self) -> dict[str, str]:
        """By their names in lower case. Of a damaged entry, those that can be read."""
        return self._parsed.fields

    @property
    def is_damaged(self) -> bool:
        return self._parsed.is_damaged

    @property
    def span(self) -> Span:
        return self.start, self.start + self._parsed.length


def blocks(text: str, strings: Strings | None = None) -> Iterator[BibEntry]:
    """Entries and @strings, in order. `strings` may come from databases that were read before."""
    strings = Strings() if strings is None else strings
    starts = list(_START.finditer(text))
    for found, end in zip(starts, [*(each.start() for each in starts[1:]), len(text)], strict=False):
        block = BibEntry(found[1] or "", found.start(), text[found.start() : end][:_LONGEST_ENTRY], strings)
        if block.key or not block.is_damaged:  # reading an @string defines it
            yield block


def entries(text: str, strings: Strings | None = None) -> dict[str, BibEntry]:
    """Of two with one key the first counts, as in BibTeX, unless it is commented out."""
    found = [each for each in blocks(text, strings) if each.key]
    first: dict[str, BibEntry] = {}
    for entry in sorted(found, key=lambda each: text.endswith(("%", "% "), 0, each.start)):
        first.setdefault(entry.key, entry)
    return first


def fields_in(text: str) -> dict[str, str]:
    """Those of the first entry, or of a bare list such as `author={A}, title={T}`."""
    if "=" not in text:
        return {}
    first = next(iter(entries(text).values()), None)
    return first.fields if first else _parse(f"@misc{{key, {text[:_LONGEST_ENTRY]}}}", Strings()).fields


def _parse(source: str, strings: Strings) -> _Fields:
    from pybtex.database.input.bibtex import LowLevelParser  # slow to import, and most texts have no BibTeX
    from pybtex.scanner import PybtexSyntaxError

    errors: list[Any] = []
    parser = LowLevelParser(source, macros=strings, handle_error=errors.append)
    next(iter(parser), None)
    while errors and parser.current_entry_key and (field := _NEXT_FIELD.search(source, parser.pos)):
        parser.pos = field.start()  # a lost comma or a stray sign need not cost the fields after it
        try:
            parser.parse_entry_fields()
        except PybtexSyntaxError:
            parser.pos = max(parser.pos, field.end())
    fields: dict[str, str] = {}
    for name, parts in parser.current_fields or ():
        name, value = name.lower(), " ".join("".join(parts).split())
        # amsrefs gives each author a field.
        fields[name] = f"{fields[name]} and {value}" if name == "author" and name in fields else fields.get(name, value)
    return _Fields(fields, parser.pos, bool(errors))
