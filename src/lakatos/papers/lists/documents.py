"""JSON, JSON Lines and YAML as plain values in which every number stays as it was written."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError

from lakatos.errors import LakatosError
from lakatos.papers.lists import backslashes
from lakatos.papers.lists.table import SIZE_LIMIT, check_nesting, check_rows

Documents = list[tuple[int, Any]]  # each with the line that it begins on

_JSON_ESCAPES = '"\\/bfnrt'
# Nobody means YAML's bell, escape or paragraph separator, so \a, \e, \v, \L, \N and \P are LaTeX.
_YAML_ESCAPES = _JSON_ESCAPES + "xuU_ \t\n"
_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|//[^\n]*|/\*.*?(?:\*/|\Z)|,(?=\s*+[\]}])|[\[\]{}]', re.S)
_BETWEEN_VALUES = re.compile(r"[\s,]*")
_QUOTING = "Put LaTeX in single quotation marks or in a block (|)."


def _mapping(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    mapping = {}
    for key, value in pairs:
        if key in mapping:
            raise LakatosError(f"the key {key[:40]!r} stands twice in one entry, so one of its values would be lost.")
        mapping[key] = value
    return mapping


def from_json(text: str) -> tuple[Documents, list[str]]:
    """One value or many, whatever the file's name promises, and notes on what was mended."""
    text, notes = _mended(text)
    decoder = json.JSONDecoder(
        object_pairs_hook=_mapping, parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
    )
    documents: Documents = []
    line, start, end = 1, 0, 0
    while (gap := _BETWEEN_VALUES.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise LakatosError(f"line {error.lineno} is not valid JSON: {error.msg.removesuffix(' at')}.") from None
        documents.append((line, value))
        check_rows(len(documents))
    return documents, notes


def _mended(text: str) -> tuple[str, list[str]]:
    """Without comments and trailing commas, and with LaTeX's backslashes doubled. Lines keep their numbers."""
    file_doubles = backslashes.doubles_its_backslashes(text)
    depth = 0
    mended: list[int] = []

    def mend(token: re.Match[str]) -> str:
        nonlocal depth
        found = token[0]
        if found[0] in "/,":
            return "\n" * found.count("\n")
        if found[0] != '"':
            depth = depth + 1 if found in "[{" else max(depth - 1, 0)
            check_nesting(depth)
        elif "\\" in found and (lone := backslashes.lone_backslashes(found, _JSON_ESCAPES, file_doubles)):
            mended.append(token.start())
            return "\\".join(found[start:end] for start, end in pairwise([0, *lone, len(found)]))
        return found

    result = _JSON_TOKEN.sub(mend, text)
    if not mended:
        return result, []
    line = text.count("\n", 0, mended[0]) + 1
    return result, [f"Single backslashes were read as LaTeX, first on line {line}. JSON wants each one written twice."]


def from_yaml(text: str) -> Documents:
    try:
        return list(_YamlReader(text).documents())
    except (YAMLError, AssertionError, OverflowError, ValueError) as error:  # the parser lets all of these out
        mark, cause = getattr(error, "problem_mark", None), getattr(error, "problem", None) or str(error).split("\n")[0]
        place = f"line {mark.line + 1}" if mark else "it"
        raise LakatosError(f"{place} is not valid YAML: {cause}. {_QUOTING}") from None


class _YamlReader:
    """Builds values from the parser's events, so that no tag runs and no alias grows unmeasured."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._file_doubles = backslashes.doubles_its_backslashes(text)
        self._events = iter(YAML(typ="base", pure=True).parse(text))
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._size = 0  # with aliases written out

    def documents(self) -> Iterator[tuple[int, Any]]:
        for event in self._events:
            if isinstance(event, events.NodeEvent) and (value := self._value(event, 1)) is not None:
                yield event.start_mark.line + 1, value

    def _value(self, event: Any, depth: int) -> Any:
        before = self._size
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self._anchors:
                raise LakatosError(f"line {event.start_mark.line + 1} begins a value with an unknown alias. {_QUOTING}")
            value, size = self._anchors[event.anchor]
            self._size += size
            if self._size > SIZE_LIMIT:
                raise LakatosError(f"its aliases make it too large: the limit is {SIZE_LIMIT // 1000:,} kB.")
            return value
        self._size += 10 + len(getattr(event, "value", ""))
        value = self._scalar(event) if isinstance(event, events.ScalarEvent) else self._collection(event, depth)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - before
        return value

    def _scalar(self, event: Any) -> str | None:
        written = self._text[event.start_mark.index : event.end_mark.index]
        if event.style == '"' and backslashes.lone_backslashes(written, _YAML_ESCAPES, self._file_doubles):
            raise LakatosError(
                f"line {event.start_mark.line + 1} has LaTeX in double quotation marks, where YAML turns its "
                f"backslashes into control characters. {_QUOTING}"
            )
        return None if written in ("", "~", "null") else str(event.value)

    def _collection(self, start: Any, depth: int) -> Any:
        check_nesting(depth)
        items = []
        while not isinstance(event := next(self._events), events.CollectionEndEvent):
            items.append(self._value(event, depth + 1))
        if isinstance(start, events.SequenceStartEvent):
            return items
        if any(isinstance(key, list | dict) for key in items[::2]):
            raise LakatosError(f"the entry on line {start.start_mark.line + 1} has a key that is not text. {_QUOTING}")
        own = _mapping(zip((key or "" for key in items[::2]), items[1::2], strict=True))
        merged = own.pop("<<", [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            own = defaults | own if isinstance(defaults, dict) else own
        return own
