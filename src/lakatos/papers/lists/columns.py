"""What each column holds, going by its name."""

import re
import unicodedata
from collections.abc import Iterable

from lakatos.errors import LakatosError
from lakatos.papers.lists.table import Table

# In order of preference.
_IDS = ("id", "problem id", "question id", "task id", "uid", "identifier", "key", "slug")
_LABELS = ("number", "problem number", "question number", "problem no", "no", "nr", "#", "name", "problem name")
TITLES = ("title", "problem title", "name", "problem name")
SOURCES = ("url", "source url", "link", "source", "problem source", "reference", "references", "citation", "doi")

_STATEMENTS = {"problem", "statement", "question", "conjecture", "latex"}
_MAYBE_STATEMENTS = {"text", "prompt", "description", "task", "body", "content", "tex", "theorem", "claim", "exercise"}
_QUALIFIERS = {"the", "of", "in", "open", "full", "original", "informal", "research", "markdown", "md", "en", "english"}
_SOLUTION = re.compile(
    r"solution|answer|proof|grading|rubric|ground ?truth|mark(ing)? ?scheme|losung|solucion|soluzion"
    r"|\b(sol|soln|ans|grade|hint|response|explanation|rationale|beweis|antwort|preuve|reponse)s?\b"
)
_MERE_LABEL = re.compile(r"(\w+ (?=\w?\d))?[\w.#/-]{1,30}")
_LONGEST_NAME = 80


def folded(name: str) -> str:
    """The same for `Problem ID`, `problem_id` and `problemId`."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", re.sub("(?i)latex", "latex", name))
    plain = "".join(c for c in unicodedata.normalize("NFKD", spaced) if not unicodedata.combining(c))
    return " ".join(re.findall(r"[^\W\d_]+|\d+|#", plain.casefold()))


def is_solution(name: str) -> bool:
    return bool(_SOLUTION.search(folded(name)))


def _words(name: str) -> set[str]:
    """Those of a nested column's own name, without the number that tells repeated headers apart."""
    own = re.sub(r" \(\d+\)$", "", name).rstrip(".").rpartition(".")[2]
    return {word.removesuffix("s") for word in folded(own).split()} - _QUALIFIERS


def is_statement(name: str) -> bool:
    if len(name) > _LONGEST_NAME:
        return False
    words = _words(name)
    return bool(words) and words <= _STATEMENTS | _MAYBE_STATEMENTS and not is_solution(name)


def is_familiar(name: str) -> bool:
    """Whether a cell reads like the name of a column."""
    if len(name) > _LONGEST_NAME:
        return False
    plain = folded(name)
    return (
        is_statement(name)
        or plain in (*_IDS, *_LABELS, *TITLES, *SOURCES)
        or (plain.count(" ") < 3 and is_solution(name))
    )


def called(table: Table, names: Iterable[str]) -> list[str]:
    """The columns with these names, in the names' order."""
    own = {column: folded(re.sub(r"^(meta|metadata|problem)\.", "", column)) for column in table.columns}
    return [column for name in names for column in table.columns if own[column] == name]


def id_column(table: Table, statement: str) -> str | None:
    if ids := [column for column in called(table, _IDS) if column != statement and table.filled(column)]:
        return ids[0]
    numbered = [column for column in table.columns if is_statement(column) and _only_labels(table, column)]
    for column in called(table, _LABELS) + numbered:
        cells = table.filled(column)
        if column != statement and cells and len(set(cells)) == len(cells):
            return column
    return None


def statement_column(table: Table, named: str | None) -> str:
    if named is not None:
        return _named(table, named)
    found = [column for column in table.columns if is_statement(column)]
    # Next to "Statement", a column "Problem" often holds only a number.
    found = [column for column in found if not _only_labels(table, column)] or found
    # "Description" may be a remark on "Problem", or the statement of a problem that is only named there.
    size = {column: sum(map(len, table.filled(column))) for column in found}
    surest = max((size[column] for column in found if _words(column) & _STATEMENTS), default=-1)
    found = [column for column in found if _words(column) & _STATEMENTS or size[column] > surest]
    if len(found) == 1:
        return found[0]
    cause = f"{_shown(found)} could each hold the statements" if found else "no column is named like a statement"
    raise LakatosError(f"{cause}. Name the column to use. The columns are {_shown(table.columns)}.")


def _named(table: Table, named: str) -> str:
    alike = [named] if named in table.columns else [name for name in table.columns if folded(name) == folded(named)]
    if any(map(is_solution, alike)):
        raise LakatosError(
            f"the column {alike[0]!r} is named like a solution, an answer or a grading, and those are never shown "
            "to a model. If it does hold the statements, rename it."
        )
    if len(alike) != 1:
        raise LakatosError(f"there is no single column {named!r}. The columns are {_shown(table.columns)}.")
    return alike[0]


def _only_labels(table: Table, column: str) -> bool:
    return all(_MERE_LABEL.fullmatch(cell) for cell in table.filled(column))


def _shown(names: list[str]) -> str:
    return ", ".join(repr(name[:40]) for name in names[:30]) + (", ..." if len(names) > 30 else "") or "none"
