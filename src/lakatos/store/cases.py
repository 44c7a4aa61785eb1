"""The history of the claims about a problem, as one run sees it.

Every run on one problem writes to one book, so a second run cannot wash out what the first found.
"""

import time
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, Literal, get_args

import sqlalchemy as sa
from pydantic import TypeAdapter

from lakatos import trust
from lakatos.errors import LakatosError
from lakatos.store import runs
from lakatos.store.statements import Statement
from lakatos.store.tables import books, facts
from lakatos.trust import labels
from lakatos.trust.facts import Claim, External, Fact, Fidelity, handle

_BOOKS_IN_MEMORY = 16
_FACTS = Statement(
    facts.select()
    .where(facts.c.book == sa.bindparam("book"), facts.c.number >= sa.bindparam("start"))
    .order_by(facts.c.number)
)


@dataclass(frozen=True)
class Filing:
    """A run puts a claim forward."""

    claim: str
    answers: str | None = None  # the target that it is offered as an answer to
    route: str | None = None


@dataclass(frozen=True)
class Submission:
    """How a text was split into claims."""

    text: str  # its fingerprint
    target: str
    claims: tuple[str, ...]
    final: str | None
    left_out: tuple[str, ...]  # the lines that are in no claim


@dataclass(frozen=True)
class Reading:
    """A problem, restated by a reader who saw no proof."""

    target: str
    text: str


@dataclass(frozen=True)
class Try:
    """A step of the ladder was taken. It is how retries are bounded."""

    claim: str
    step: str
    model: str
    conclusive: bool


@dataclass(frozen=True)
class Rerun:
    """A script that a claim relies on, as the ladder ran it in an empty folder."""

    claim: str
    script: str  # its handle
    language: str
    code: str
    output: str
    succeeded: bool


@dataclass(frozen=True)
class Formalisation:
    """Lean accepted `proof` for `statement`. Whether that says what the claim says is for a person to see."""

    claim: str
    statement: str
    proof: str
    version: str
    axioms: tuple[str, ...]
    sandboxed: bool


LookupStatus = Literal["source-checked", "differs", "found", "not found", "not checked"]


@dataclass(frozen=True)
class Lookup:
    """What a search and a model made of a quoted theorem. It is less than a person's check, and moves no label."""

    external: str
    status: LookupStatus
    record: str
    note: str
    quote: str = ""
    by: str = ""
    is_abstract: bool = False  # the model read no more
    unread: str = ""  # why the full text could not be had

    @property
    def in_words(self) -> str:
        read = f"{'only the abstract of ' * self.is_abstract}{self.record}"
        says = f", which says “{' '.join(self.quote.split())}”" * bool(self.quote)
        said = {
            "source-checked": f"source-checked by the model {self.by} in {read}{says}",
            "differs": f"IT DIFFERS FROM ITS SOURCE, says the model {self.by}, having read {read}{says}",
            "found": f"unchecked, though the work was found{' (abstract only)' * self.is_abstract}: {self.record}",
            "not found": "unchecked, and a search did not find the work"
            + f" ({self.note.rstrip('.')})" * bool(self.note),
            "not checked": "unchecked, and it could not be looked up",
        }[self.status]
        return said + f"; its full text was not read ({self.unread.rstrip('.')})" * bool(self.unread)


Item = Fact | Filing | Submission | Reading | Try | Rerun | Formalisation | Lookup
_KINDS = {kind.__name__: kind for kind in get_args(Item)}


@cache
def _adapter(kind: str) -> TypeAdapter[Any]:
    return TypeAdapter(_KINDS[kind])


@dataclass(frozen=True)
class Row:
    run: str
    path: str
    created_at: float
    item: Item


@dataclass(frozen=True)
class _History:
    book: trust.Book = field(default_factory=trust.Book)
    rows: tuple[Row, ...] = ()

    @cached_property
    def standings(self) -> dict[str, trust.Standing]:
        return trust.standings(self.book)


@dataclass(frozen=True)
class Case:
    run: str
    target: str
    _history: _History

    @property
    def book(self) -> trust.Book:
        return self._history.book

    @property
    def rows(self) -> tuple[Row, ...]:
        return self._history.rows

    @property
    def standings(self) -> dict[str, trust.Standing]:
        return self._history.standings

    def claim(self, claim: str) -> Claim:
        return self.book.entries[claim].claim

    @cached_property
    def filings(self) -> dict[str, Filing]:
        """This run's claims, the most recently filed last."""
        found: dict[str, Filing] = {}
        for row in self.rows:
            if row.run == self.run and isinstance(row.item, Filing):
                found.pop(row.item.claim, None)
                found[row.item.claim] = row.item
        return found

    @property
    def answers(self) -> list[str]:
        return [claim for claim, filing in self.filings.items() if filing.answers == self.target]

    @property
    def submission(self) -> Submission | None:
        """The text that this run last sent up the ladder."""
        ours = (row.item for row in reversed(self.rows) if row.run == self.run)
        return next((item for item in ours if isinstance(item, Submission) and item.target == self.target), None)

    @property
    def reading(self) -> str | None:
        items = (row.item for row in self.rows)
        return next((item.text for item in items if isinstance(item, Reading) and item.target == self.target), None)

    @cached_property
    def tries(self) -> dict[tuple[str, str], list[Try]]:
        found = defaultdict(list)
        for row in self.rows:
            if isinstance(row.item, Try):
                found[row.item.claim, row.item.step].append(row.item)
        return dict(found)

    @cached_property
    def reruns(self) -> dict[str, dict[str, Rerun]]:
        """By claim, the last run of each of its scripts."""
        found: dict[str, dict[str, Rerun]] = {}
        for row in self.rows:
            if isinstance(row.item, Rerun):
                found.setdefault(row.item.claim, {})[row.item.script] = row.item
        return found

    @cached_property
    def formalisations(self) -> dict[str, Formalisation]:
        return {row.item.claim: row.item for row in self.rows if isinstance(row.item, Formalisation)}

    @cached_property
    def lookups(self) -> dict[str, Lookup]:
        return {row.item.external: row.item for row in self.rows if isinstance(row.item, Lookup)}

    @cached_property
    def opponents(self) -> dict[str, list[str]]:
        return labels.opponents(self.book)

    @cached_property
    def _fidelities(self) -> dict[tuple[str, str], Fidelity]:
        return labels.fidelities(self.book)

    def fidelity(self, claim: str) -> Fidelity | None:
        return self._fidelities.get((self.target, self.claim(claim).asserts))

    @property
    def shortfalls(self) -> list[Fidelity]:
        """The latest verdicts that a result did not answer all of the problem as it stands."""
        return [each for each in self.book.fidelities if each.target == self.target and each.extent != "full"][-3:]

    @property
    def resolution(self) -> str | None:
        """A citable claim that answers all of the problem as it stands."""
        current = [self.submission.final] if self.submission and self.submission.final else []
        full = (
            claim for claim in (*current, *self.answers) if (found := self.fidelity(claim)) and found.extent == "full"
        )
        return next((claim for claim in full if self.standings[claim].citable), None)

    def under(self, claim: str) -> list[str]:
        """The claim and all that it is built on, premises first."""
        found, waiting = {claim}, [claim]
        while waiting:
            new = set(self.claim(waiting.pop()).premises) - found
            found |= new
            waiting += new
        return [each for each in self.book.entries if each in found]

    @cached_property
    def externals(self) -> dict[str, tuple[External, ...]]:
        """For each claim, the published theorems that it rests on, through its premises too."""
        found: dict[str, tuple[External, ...]] = {}
        for claim, entry in self.book.entries.items():
            inherited = (each for premise in entry.claim.premises for each in found[premise])
            found[claim] = tuple(dict.fromkeys((*entry.claim.externals, *inherited)))
        return found

    def find(self, name: str) -> str:
        """The claim with this handle, the start of its hash, or its title."""
        digits = name.strip().lower().removeprefix("c-")
        current = self.submission.claims if self.submission else self.filings
        titled = [claim for claim in current if self.claim(claim).title.casefold() == name.casefold()]
        matches = titled or [claim for claim in self.book.entries if len(digits) > 2 and claim.startswith(digits)]
        if len(matches) != 1:
            said = f"fits several claims: {', '.join(map(handle, matches[:5]))}" if matches else "is no claim here"
            raise LakatosError(f"{name!r} {said}. `lakatos show {self.run}` lists them.")
        return matches[0]


_loaded: dict[tuple[str, str], _History] = {}


def book_for(conn: sa.Connection, texts: list[str], book: str | None = None) -> str:
    """The book of the first of these fingerprints that has one, unless it is given. The others are put down for it."""
    known = {row.text: row.book for row in conn.execute(books.select().where(books.c.text.in_(texts)))}
    book = book or next((known[text] for text in texts if text in known), texts[-1])
    for text in set(texts) - known.keys():
        conn.execute(books.insert().values(text=text, book=book))
    return book


def load(conn: sa.Connection, run_id: str) -> Case:
    """A book only grows, so only the rows that are new to this process are read."""
    run = runs.get(conn, run_id)
    key = (str(conn.engine.url), run.book)
    history = _loaded.get(key, _History())
    stored = _FACTS.rows(conn, book=run.book, start=len(history.rows))
    if history.rows and (not stored or stored.pop(0).created_at != history.rows[-1].created_at):
        # An older snapshot, or another database at this path.
        history, stored = _History(), _FACTS.rows(conn, book=run.book, start=0)
    if stored:
        rows = [Row(row.run, row.path, row.created_at, _adapter(row.kind).validate_json(row.body)) for row in stored]
        book = history.book.plus(*(row.item for row in rows if isinstance(row.item, Fact)))
        history = _History(book, (*history.rows, *rows))
        if len(_loaded) >= _BOOKS_IN_MEMORY:
            _loaded.clear()
        _loaded[key] = history
    return Case(run.id, run.target, history)


def append(conn: sa.Connection, run_id: str, path: str, items: list[Item]) -> None:
    """Raises `trust.Rejected`, and stores nothing, unless the kernel admits every fact."""
    case, book = load(conn, run_id), runs.get(conn, run_id).book
    case.book.plus(*(item for item in items if isinstance(item, Fact)))
    shared = {"book": book, "run": run_id, "path": path, "created_at": time.time()}
    rows = [
        shared
        | {"number": number, "kind": (kind := type(item).__name__), "body": _adapter(kind).dump_json(item).decode()}
        for number, item in enumerate(items, len(case.rows) + 1)
    ]
    if rows:
        conn.execute(facts.insert(), rows)
