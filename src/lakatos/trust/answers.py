"""When a claim settles a problem: how far it answers it, which other answers it has to face, and what it assumes."""

from collections.abc import Container
from dataclasses import replace
from typing import Literal, get_args

from lakatos.trust.book import Book
from lakatos.trust.facts import Extent, External, Fidelity, problem_behind

Readings = dict[tuple[str, str], Fidelity]  # by problem and statement
Settlement = Literal["settled", "conditional", "unsettled"]


def granted(book: Book) -> dict[str, set[str]]:
    """By problem, the quotations that it lets one assume."""
    found: dict[str, set[str]] = {}
    for reading in (each for each in book.fidelities if book.counts(each.by)):
        found.setdefault(reading.target, set()).update(reading.granted)
    return found


def fidelities(book: Book) -> Readings:
    """The least favourable capable reading stands, so asking again gains nothing."""
    found: Readings = {}
    grants = granted(book)
    for reading in sorted(book.fidelities, key=lambda each: get_args(Extent).index(each.extent)):
        if book.counts(reading.by) if reading.extent == "full" else reading.by.capable:
            about = reading.target, book.entries[reading.claim].claim.asserts
            found.setdefault(about, replace(reading, granted=tuple(sorted(grants.get(reading.target, ())))))
    return found


def _of_one_problem(ours: Fidelity, theirs: Fidelity) -> bool:
    """A comma may change a problem, so no pass carries over it. Nor does it keep two answers apart."""
    return problem_behind(ours.target) == problem_behind(theirs.target)


def _compared(book: Book, *, both_hold: bool) -> set[tuple[str, str]]:
    """Pairs of statements, in both orders."""
    pairs = [
        (book.entries[each.claim].claim.asserts, book.entries[each.other].claim.asserts)
        for each in book.arbitrations
        if each.both_hold == both_hold and (book.counts(each.by) if both_hold else each.by.capable)
    ]
    return {pair for one, other in pairs if one != other for pair in ((one, other), (other, one))}


def opponents(book: Book) -> dict[str, list[str]]:
    """For each claim, those that deny it, settle the same problem the other way, or cannot hold beside it."""
    full = [(statement, each) for (_, statement), each in fidelities(book).items() if each.extent == "full"]
    rivals: dict[str, list[str]] = {}
    for statement, ours in full:
        against = [other for other, theirs in full if _of_one_problem(ours, theirs) and theirs.side != ours.side]
        rivals.setdefault(statement, []).extend(against)
    for statement, other in sorted(_compared(book, both_hold=False)):
        rivals.setdefault(statement, []).append(other)
    return {
        claim: [
            other
            for statement in dict.fromkeys((entry.claim.denies, *rivals.get(entry.claim.asserts, ())))
            for other in book.by_statement.get(statement, ())
        ]
        for claim, entry in book.entries.items()
    }


def uncompared(book: Book, claim: str, ours: Fidelity) -> list[str]:
    """The other full answers on its side that nobody has held against it."""
    statement = book.entries[claim].claim.asserts
    compared = _compared(book, both_hold=True) | _compared(book, both_hold=False)
    return [
        rival
        for (_, other), theirs in fidelities(book).items()
        if _of_one_problem(ours, theirs) and (theirs.extent, theirs.side) == ("full", ours.side)
        if other != statement and (statement, other) not in compared
        for rival in book.by_statement[other]
    ]


def assumed(conditions: tuple[External, ...], reading: Fidelity) -> tuple[External, ...]:
    """What keeps an answer conditional. What the problem grants is a hypothesis."""
    return tuple(each for each in conditions if each.id not in reading.granted)


def settlement(
    book: Book, claim: str, reading: Fidelity | None, citable: Container[str], conditions: tuple[External, ...]
) -> Settlement:
    """Of two citable answers that have not been compared, neither settles the problem: they may disagree."""
    if reading is None or reading.extent != "full" or claim not in citable:
        return "unsettled"
    if any(rival in citable for rival in uncompared(book, claim, reading)):
        return "unsettled"
    return "conditional" if assumed(conditions, reading) else "settled"
