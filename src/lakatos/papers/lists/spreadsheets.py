"""CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from itertools import islice
from typing import Literal

from lakatos.errors import LakatosError
from lakatos.papers.lists import columns
from lakatos.papers.lists.table import SIZE_LIMIT, Row, Table, check_rows

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 30  # rows
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t ]*\n', re.I)

_Lines = list[tuple[int, list[str]]]  # the rows that are not blank, numbered as a spreadsheet shows them


def read(text: str, usual: str, column: str | None) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), SIZE_LIMIT))
    if declared := _DECLARED.match(text):
        text, delimiters = text[declared.end() :], declared[1]
    else:
        delimiters = usual + _DELIMITERS.replace(usual, "")
    delimiter, header = _layout({each: _opening(text, each) for each in delimiters}, column)
    return _table(_lines(text, delimiter), header)


def _opening(text: str, delimiter: str) -> _Lines:
    rows = enumerate(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True), 1)
    filled = ((number, [cell.strip() for cell in row]) for number, row in rows if "".join(row).strip())
    return list(islice(filled, _HEADER_WITHIN))


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _layout(openings: dict[str, _Lines], column: str | None) -> tuple[str, int]:
    """The delimiter and the header's row. Mathematics is too full of commas and semicolons for csv.Sniffer."""

    def likeness(cells: list[str]) -> tuple[int, int]:
        if any(len(cell) > 200 or "$" in cell for cell in cells):
            return 0, 0
        names = {cell for cell in cells if cell}
        wanted = {name for name in names if column and columns.folded(name) == columns.folded(column)}
        familiar = len(wanted) + sum(map(columns.is_familiar, names))
        return familiar, _filled(cells) if familiar else 0

    def evenness(delimiter: str) -> tuple[int, int]:
        """How many rows share the commonest width above one, and that width."""
        widths = Counter(len(cells) for _, cells in openings[delimiter] if _filled(cells) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 1))

    rated = [(likeness(cells), each, number) for each, lines in openings.items() for number, cells in lines]
    (familiar, width), delimiter, number = max(rated, key=lambda rating: rating[0], default=((0, 0), "", 0))
    if width > 1:
        return delimiter, number
    evenest = max(openings, key=evenness)
    count, width = evenness(evenest)
    below = sum(later > number for later, _ in openings[evenest])
    if familiar and not 2 <= count >= below:  # a single column, rather than a title above unfamiliar columns
        return min(openings, key=evenness), number
    wide = (number for number, cells in openings[evenest] if len(cells) == width and _filled(cells) >= min(width, 2))
    return evenest, next(wide, 0)


def _lines(text: str, delimiter: str) -> _Lines:
    try:
        return _strictly(text, delimiter, quoted=True)
    except LakatosError:
        if delimiter == "\t":  # plain tab-separated text has no quoting, so a cell may begin with a quotation
            with suppress(LakatosError):
                lines = _strictly(text, delimiter, quoted=False)
                if len({len(cells) for _, cells in lines}) == 1:
                    return lines
        raise


def _strictly(text: str, delimiter: str, *, quoted: bool) -> _Lines:
    """Read leniently, a quotation mark left open would pull the next cells, solutions too, into a statement."""
    if quoted:
        text = _without_padding(text, delimiter)
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True)
    lines: _Lines = []
    number = 0
    try:
        for number, row in enumerate(rows, 1):
            if "".join(row).strip():
                check_rows(len(lines) - _HEADER_WITHIN)
                lines.append((number, [cell.strip() for cell in row]))
    except csv.Error:
        raise LakatosError(
            f"row {number + 1} has a cell whose quotation marks do not match. Close the cell with one, and "
            "write each one inside it twice."
        ) from None
    return lines


def _without_padding(text: str, delimiter: str) -> str:
    """Drop the spaces after a quoted cell, which the strict reader takes for an error."""
    edge = f"[^{re.escape(delimiter)}\\n]"
    return re.sub(f'(?<!{edge}) *+("(?:[^"]++|"")*+") *+(?!{edge})', r"\1", text)


def _table(lines: _Lines, header_row: int) -> Table:
    table = Table()
    header = next((cells for number, cells in lines if number == header_row), [])
    names: dict[int, str] = {}
    seen: Counter[str] = Counter()
    for index, cell in enumerate(header):
        if name := " ".join(cell.split()):
            seen[name] += 1
            names[index] = name if seen[name] == 1 else f"{name} ({seen[name]})"
            table.add_column(names[index])
    for number, cells in lines:
        place = f"row {number}"
        if number < header_row and _filled(cells) >= max(len(names), 2):
            table.skipped.append((place, "it stands above the header"))
        elif number > header_row and cells == header:
            table.skipped.append((place, "it repeats the header"))
        elif number > header_row:
            # The cells have shifted, so the statement is cut short or is another column's text.
            flaw = "it has more cells than the header; put quotation marks round a cell that holds the delimiter"
            own = {name: cells[index] for index, name in names.items() if index < len(cells)}
            table.add_row(Row(place, own, flaw if any(cells[len(header) :]) else ""))
    return table
