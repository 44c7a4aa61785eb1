"""Lists of problems, from CSV, JSON, JSON Lines and YAML as spreadsheets and people save them."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from lakatos import textfiles
from lakatos.errors import LakatosError
from lakatos.papers import problem, titles
from lakatos.papers.file_types import LIST_SUFFIXES, WORKBOOK_SUFFIXES
from lakatos.papers.lists import columns, documents, spreadsheets, trees
from lakatos.papers.lists.table import SIZE_LIMIT, YAML_SIZE_LIMIT, Row, Table

_SPREADSHEETS = (".csv", ".tsv")
_FENCED = re.compile(r"\s*```\w*(\n.*)```", re.S)
_CONTROL = re.compile("[\x00-\x08\x0c\x0e-\x1f]")


@dataclass(frozen=True)
class Listed:
    id: str
    statement: str
    title: str
    place: str
    source: str
    text: str  # the statement as a run is given it


@dataclass(frozen=True)
class ProblemList:
    problems: list[Listed]
    column: str
    skipped: list[tuple[str, str]]  # place, why
    notes: list[str]  # what was put right on the way, for the user to see


@dataclass(frozen=True)
class ColumnChoice:
    columns: dict[str, str]  # each with the start of its first cell; none that is named like a solution
    usual: str | None  # the one that is read if none is named


def is_list(path: Path) -> bool:
    return path.suffix.lower() in LIST_SUFFIXES


def read_list(path: Path, column: str | None = None) -> ProblemList:
    """The problems in a file. `column` names the one that holds the statements, where its name does not say so."""
    table = read_table(path, column)
    try:
        return _problems(table, column)
    except LakatosError as error:
        raise LakatosError(f"{path}: {error}") from None


def column_choice(path: Path) -> ColumnChoice:
    """What `column` may be for this file."""
    tables, usual = [], None
    if path.suffix.lower() not in _SPREADSHEETS:
        with suppress(LakatosError):  # reading it as a table names the cause
            tables = trees.tables_by_key(_documents(_text(path), path.suffix.lower())[0])
    with suppress(LakatosError):
        usual = read_list(path).column
    offered = {
        table.prefix + name: titles.shortened(cells[0][:500], 50)
        for table in tables or [read_table(path)]
        for name in table.columns
        if not columns.is_solution(name) and (cells := table.filled(name))
    }
    return ColumnChoice(offered, usual)


def read_table(path: Path, column: str | None = None) -> Table:
    text, suffix = _text(path), path.suffix.lower()
    try:
        if suffix in _SPREADSHEETS:
            return spreadsheets.read(text, "\t" if suffix == ".tsv" else ",", column)
        values, notes = _documents(text, suffix)
        table = trees.as_table(values, column)
    except LakatosError as error:
        raise LakatosError(f"{path}: {error}") from None
    table.notes += notes
    return table


def _text(path: Path) -> str:
    suffix = path.suffix.lower()
    if suffix in WORKBOOK_SUFFIXES:
        raise LakatosError(f"{path} is a spreadsheet workbook, which cannot be read. Save the sheet as CSV (UTF-8).")
    if suffix not in LIST_SUFFIXES:
        raise LakatosError(f"{path} is not a problem list: its name must end in one of {', '.join(LIST_SUFFIXES)}.")
    text = textfiles.read(path, YAML_SIZE_LIMIT if suffix in (".yaml", ".yml") else SIZE_LIMIT)
    if not text.strip():
        raise LakatosError(f"{path} is empty.")
    fenced = _FENCED.fullmatch(text.rstrip())  # as copied from a chat
    return fenced[1] if fenced else text


def _documents(text: str, suffix: str) -> tuple[documents.Documents, list[str]]:
    return (documents.from_yaml(text), []) if suffix in (".yaml", ".yml") else documents.from_json(text)


def _problems(table: Table, named: str | None) -> ProblemList:
    if not table.rows:
        raise LakatosError("it lists no problems.")
    column = columns.statement_column(table, named and named.removeprefix(table.prefix))
    ids = _ids(table, columns.id_column(table, column))
    headings, sources = columns.called(table, columns.TITLES), columns.called(table, columns.SOURCES)
    problems, skipped = [], list(table.skipped)
    for row, id_ in zip(table.rows, ids, strict=True):
        try:
            statement = _statement(row, column)
            read = problem.from_text(statement, "the statement")
        except LakatosError as error:
            skipped.append((row.place, str(error).removesuffix(".")))
        else:
            title = row.first(name for name in headings if name != column) or read.title
            source = row.first(name for name in sources if name != column)
            problems.append(Listed(id_, statement, title, row.place, source, read.text))
    if not problems:
        place, why = skipped[-1]
        raise LakatosError(f"the column {column!r} holds no usable statement ({place}: {why}).")
    return ProblemList(problems, table.prefix + column, skipped, table.notes)


def _statement(row: Row, column: str) -> str:
    if row.flaw:
        raise LakatosError(row.flaw)
    # Excel writes a line break within a cell as a vertical tab in some exports.
    statement = row.cells.get(column, "").replace("\v", "\n")
    if not statement:
        raise LakatosError("the statement is empty")
    if control := _CONTROL.search(statement):
        raise LakatosError(f"the statement holds the control character {control[0]!r}, perhaps a damaged LaTeX command")
    return statement


def _ids(table: Table, column: str | None) -> list[str]:
    """Skipped rows are numbered too, so that mending one changes no other id."""
    given = [row.first([column] if column else []) for row in table.rows]
    reserved = set(given)
    copies: dict[str, int] = {}
    seen: set[str] = set()
    ids = []
    for position, own in enumerate(given, 1):
        id_ = wanted = own or f"prob-{position:03}"
        if not own or own in seen:
            while id_ in reserved:
                copies[wanted] = copies.get(wanted, 1) + 1
                id_ = f"{wanted}-{copies[wanted]}"
        seen.add(own)
        reserved.add(id_)
        ids.append(id_)
    if renamed := [id_ for id_, own in zip(ids, given, strict=True) if own and id_ != own]:
        table.notes.append(f"Repeated ids were numbered: {renamed[0]!r} is the first of {len(renamed)}.")
    return ids
