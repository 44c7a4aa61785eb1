"""Finding the list in a JSON or YAML document, and laying its entries out as rows."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from lakatos import textfiles
from lakatos.errors import LakatosError
from lakatos.papers.lists import columns
from lakatos.papers.lists.documents import Documents
from lakatos.papers.lists.table import Row, Table, check_nesting, check_rows

_LIST_NAMES = ("problems", "questions", "conjectures", "statements", "tasks")
_MOST_LISTS = 50  # that are offered to choose from

_Entries = list[tuple[str, Any]]  # each with its place


def as_table(documents: Documents, column: str | None) -> Table:
    table = Table()
    if len(documents) == 1:
        entries = _entries(documents[0][1], column, table, 1)
    else:
        entries = [(f"line {line}", value) for line, value in documents]
    check_rows(len(entries))
    spellings: dict[str, str] = {}

    @cache
    def column_for(key: str) -> str:
        """One column for `Statement` in this entry and `statement` in that."""
        if (plain := key.strip().casefold()) not in spellings:
            spellings[plain] = key.strip()
            table.add_column(key.strip())
        return spellings[plain]

    # A bare statement among objects belongs in their column.
    keys = {key for _, entry in entries if isinstance(entry, dict) for key in entry}
    bare = min(filter(columns.is_statement, keys), default="statement")
    for place, entry in entries:
        if isinstance(entry, list):
            table.add_row(Row(place, {}, "it is a list, not a statement or an object"))
        else:
            cells = _cells(entry if isinstance(entry, dict) else {bare: entry}, "", 1)
            own = {column_for(key): text for key, text in cells}
            pairs = entry.items() if isinstance(entry, dict) else ()
            table.add_row(Row(place, own, truths={column_for(k): v for k, v in pairs if isinstance(v, bool)}))
    return table


def _entries(value: Any, column: str | None, table: Table, depth: int) -> _Entries:
    check_nesting(depth)
    if isinstance(value, list):
        return [(f"item {number}", item) for number, item in enumerate(value, 1)]
    if not isinstance(value, dict):
        raise LakatosError("it holds a single value, not a list of problems.")
    check_rows(len(value))
    shown = {key: inner for key, inner in value.items() if not columns.is_solution(key)}
    if column and (key := next((each for each in _list_keys(shown) if column.startswith(f"{each}/")), None)):
        table.prefix = f"{key}/"
        return _entries(shown[key], None, table, depth + 1)
    for key, inner in shown.items():
        if columns.folded(key) in _LIST_NAMES and isinstance(inner, list | dict):
            others = (each for each in _list_keys(shown) if each != key and columns.folded(each) in _LIST_NAMES)
            table.skipped += [(f"key {each!r}", f"it is another list; its columns are {each}/NAME") for each in others]
            return _entries(inner, column, table, depth + 1)
    lists = [key for key, inner in shown.items() if isinstance(inner, list) and inner and isinstance(inner[0], dict)]
    has_statement = any(key == column or columns.is_statement(key) for key in shown)
    if len(lists) == 1 and (not has_statement or any(map(columns.is_statement, shown[lists[0]][0]))):
        return _entries(shown[lists[0]], column, table, depth + 1)
    if has_statement:
        return [("item 1", value)]
    if any(isinstance(inner, list) for inner in shown.values()):
        keys = ", ".join(repr(key[:40]) for key in _list_keys(shown)[:30])
        raise LakatosError(
            f"it is not clear which of its keys holds the list ({keys}). "
            "Put the list under the key 'problems', or name the column as KEY/COLUMN."
        )
    if any(columns.folded(key) in ("id", "title", "name", "source") for key in shown):
        return [("item 1", value)]
    table.skipped += [(f"key {key!r}", "it is named like a solution") for key in value if key not in shown]
    return [(f"key {key!r}", _keyed(key, inner)) for key, inner in shown.items()]


def _list_keys(value: dict[str, Any]) -> list[str]:
    return [key for key, inner in value.items() if isinstance(inner, list) and inner and not columns.is_solution(key)]


def tables_by_key(documents: Documents) -> list[Table]:
    """One for each list of a document that has several."""
    top = documents[0][1] if len(documents) == 1 else None
    keys = _list_keys(top)[:_MOST_LISTS] if isinstance(top, dict) else []
    return [as_table(documents, f"{key}/") for key in keys] if len(keys) > 1 else []


def _keyed(key: str, value: Any) -> dict[str, Any]:
    return {"id": key} | (value if isinstance(value, dict) else {"statement": value})


def _cells(entry: dict[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, str]]:
    """Nested objects give columns such as `problem.text`."""
    check_nesting(depth)
    for key, value in entry.items():
        if isinstance(value, dict):
            yield from _cells(value, f"{prefix}{key}.", depth + 1)
        else:
            lines = value if isinstance(value, list) else [value]
            text = "\n".join(line.rstrip("\n") for line in lines) if all(isinstance(x, str) for x in lines) else ""
            yield prefix + key, textfiles.tidy(text).encode(errors="replace").decode().strip()
