"""Proofs that people graded. Of a row only the problem, the proof and the grade are ever read."""

import random
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from lakatos.errors import LakatosError
from lakatos.papers import lists, problem
from lakatos.papers.lists import columns
from lakatos.papers.lists.table import Row, Table
from lakatos.plurals import counted
from lakatos.trust.facts import fingerprint

# In order of preference. A column "solution" is never taken for the proof: it is usually the reference.
_COLUMNS = {
    "problem": ("problem", "statement", "problem statement", "question"),
    "proof": ("proof", "response", "attempt"),
    "grade": ("human label", "grade", "reward", "label", "verdict", "correct", "is correct"),
}
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f]")
_GRADES: dict[str, bool | None] = {
    **dict.fromkeys(("correct", "true", "yes", "pass", "valid", "1"), True),
    **dict.fromkeys(("incorrect", "false", "no", "fail", "invalid", "wrong", "partial", "0"), False),
    "almost": None,  # a checker could fairly go either way
    "": None,
}


class Graded(BaseModel):
    row: int
    problem: str
    proof: str
    is_correct: bool


@dataclass(frozen=True)
class Corpus:
    proofs: list[Graded]
    rows: set[int]  # with those that were skipped
    notes: list[str]


def read(path: Path) -> Corpus:
    table = lists.read_table(path)
    try:
        return _corpus(table)
    except LakatosError as error:
        raise LakatosError(f"{path}: {error}") from None


def _column(table: Table, what: str) -> str:
    found = columns.called(table, _COLUMNS[what])
    if len(found) > 1 and what != "grade":  # the other may be an id, or the reference solution
        raise LakatosError(
            f"either of the columns {found[0]!r} and {found[1]!r} could be the {what}. Rename the other."
        )
    if found:
        return found[0]
    has = ", ".join(repr(name[:40]) for name in table.columns[:30]) or "none"
    raise LakatosError(f"it needs the columns problem, proof and grade, and has no {what!r}. Its columns are {has}.")


def _numbers(table: Table) -> list[int]:
    """Those of a column "row" if there is one. Otherwise the entries count from 1."""
    if not (named := columns.called(table, ("row",))):
        return list(range(1, len(table.rows) + 1))
    given = [row.first(named).removesuffix(".0") for row in table.rows]
    numbers = [int(each) for each in given if each.isdecimal() and len(each) < 10]
    if len(set(numbers)) < len(given):
        raise LakatosError("the column 'row' must give each entry a whole number of its own.")
    return numbers


def _corpus(table: Table) -> Corpus:
    names, numbers = [_column(table, what) for what in _COLUMNS], _numbers(table)
    found: dict[str, Graded] = {}
    skipped: dict[str, list[int]] = {}
    for number, row in zip(numbers, table.rows, strict=True):
        graded = _graded(number, row, *names)
        if isinstance(graded, Graded):
            twin = found.setdefault(fingerprint(graded.problem, graded.proof), graded)
            if twin.is_correct != graded.is_correct:
                raise LakatosError(f"rows {twin.row} and {number} grade the same proof differently.")
            graded = "" if twin is graded else "it repeats an earlier row"
        if graded:
            skipped.setdefault(graded, []).append(number)
    notes = [
        f"Skipped, because {why}: row {', '.join(map(str, rows[:10]))}"
        + f" and {len(rows) - 10} more" * (len(rows) > 10)
        + "."
        for why, rows in skipped.items()
    ]
    if not found:
        raise LakatosError(" ".join(["it holds no graded proof.", *notes]))
    if len(columns.called(table, _COLUMNS["grade"])) > 1:
        notes.append(f"The grades are those of the column {names[-1]!r}.")
    return Corpus(list(found.values()), set(numbers), [*table.notes, *notes])


def _graded(number: int, row: Row, statement: str, proof: str, grade: str) -> Graded | str:
    """Or why the row cannot be used."""
    if row.flaw:
        return row.flaw
    if (
        word := str(row.truths.get(grade, row.first([grade]))).casefold().rstrip(".").removesuffix(".0")
    ) not in _GRADES:
        raise LakatosError(f"row {number} has the grade {word[:40]!r}. Write `correct` or `incorrect` in {grade!r}.")
    if (is_correct := _GRADES[word]) is None:
        return f"the grade is {word!r}, which is neither correct nor incorrect" if word else "there is no grade"
    try:
        asked = problem.from_text(row.cells.get(statement, ""), "the problem").text
        offered = problem.from_text(row.cells.get(proof, ""), "the proof").text
    except LakatosError as error:
        return str(error).removesuffix(".")
    if control := _CONTROL.search(asked + offered):
        return f"it holds the control character {control[0]!r}, perhaps a damaged LaTeX command"
    return Graded(row=number, problem=asked, proof=offered, is_correct=is_correct)


def draw(corpus: Corpus, size: int | None, seed: int, exclude: Collection[int]) -> list[Graded]:
    """Half of `size` graded correct, or all there are. The order is random, so that it tells nothing of the grades."""
    if unknown := sorted(set(exclude) - corpus.rows):
        raise LakatosError(f"There is no row {unknown[0]} to leave out.")
    chance, drawn = random.Random(seed), [each for each in corpus.proofs if each.row not in exclude]
    if size is not None:
        counts = Counter(each.is_correct for each in drawn)
        if size < 2 or counts[True] < size // 2 or counts[False] < size - size // 2:
            raise LakatosError(
                f"A sample of {size} cannot be drawn: it takes at least 2 proofs, half of them graded correct, and "
                f"there are {counts[True]} correct and {counts[False]} incorrect ones."
            )
        correct, incorrect = ([each for each in drawn if each.is_correct is grade] for grade in (True, False))
        drawn = chance.sample(correct, size // 2) + chance.sample(incorrect, size - size // 2)
    if not drawn:
        raise LakatosError("Every row is left out.")
    chance.shuffle(drawn)
    return drawn


def in_words(proofs: Sequence[Graded]) -> str:
    correct, problems = sum(each.is_correct for each in proofs), len({each.problem for each in proofs})
    return (
        f"{counted(len(proofs), 'proof')} of {counted(problems, 'problem')}, "
        f"{correct} graded correct and {len(proofs) - correct} incorrect"
    )
