"""What a note is made of. Only a `Passage`, a `Verbatim` and the title hold other people's or models' text."""

from dataclasses import dataclass

from lakatos.export.prose.reader import Origin
from lakatos.export.prose.tree import Verbatim


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Words:
    """A paragraph in the note's own voice. It is plain text: nothing in it is markup."""

    text: str
    lead: str = ""  # set in bold before it


@dataclass(frozen=True)
class Banner:
    """What a reader must not miss."""

    paragraphs: tuple[Words, ...]


@dataclass(frozen=True)
class ClaimHead:
    name: str  # "Lemma 2"
    title: str  # what the text calls it, if that is something else
    handle: str
    label: str  # in words


@dataclass(frozen=True)
class Passage:
    """Markdown, LaTeX or both. It is set off, so that it cannot pass for the note's own words."""

    text: str
    origin: Origin = "remark"
    is_proved: bool = False  # it ends with a box


@dataclass(frozen=True)
class SummaryTable:
    rows: tuple[tuple[str, ...], ...]  # the first is the head


Block = Heading | Words | Banner | ClaimHead | Passage | Verbatim | SummaryTable


@dataclass(frozen=True)
class Note:
    title: str
    byline: str
    blocks: tuple[Block, ...]
    names: dict[str, str]  # by handle: "Lemma 2"
    problem: str  # this and `proofs` are where the passages' macros and labels are defined
    proofs: str
