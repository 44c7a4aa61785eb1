"""What a book holds beside the kernel's facts, and where each row is from."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Literal, get_args

from pydantic import TypeAdapter

from lakatos.trust.facts import Fact, as_imported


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


@dataclass(frozen=True)
class Premise:
    """A run is offered a claim of another, to cite."""

    claim: str
    source: str  # the run that it was taken from


@dataclass(frozen=True)
class Link:
    """This book and that one share claims, and each is told what the other learns of them."""

    book: str


Item = Fact | Filing | Submission | Reading | Try | Rerun | Formalisation | Lookup | Premise | Link
KINDS = {kind.__name__: kind for kind in get_args(Item)}


@cache
def adapter(kind: str) -> TypeAdapter[Any]:
    return TypeAdapter(KINDS[kind])


@dataclass(frozen=True)
class Row:
    run: str
    path: str
    created_at: float
    written: Item  # as its author had it
    bundles: int = 0  # how many it has travelled in
    origin: str = ""  # the book and number under which it was first stored here
    is_copy: bool = False

    @cached_property
    def item(self) -> Item:
        """As it counts in this workspace."""
        return as_imported(self.written) if self.bundles and isinstance(self.written, Fact) else self.written
