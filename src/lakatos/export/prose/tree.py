"""All that a quoted text can be. It has no heading and no label: those are the note's own."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Formula:
    tex: str  # balanced, on one line, and of known commands only
    source: str  # as it was written, to be shown if it does not compile
    display: bool = False
    tag: str = ""  # a formula too, with its brackets

    @property
    def with_tag(self) -> str:
        return self.tex + rf" \qquad {self.tag}" * bool(self.tag)


@dataclass(frozen=True)
class Text:
    text: str
    kind: Literal["words", "code", "break"] = "words"


@dataclass(frozen=True)
class Span:
    content: Text | Formula
    bold: bool = False
    italic: bool = False


Line = tuple[Span, ...]


@dataclass(frozen=True)
class Paragraph:
    spans: Line


@dataclass(frozen=True)
class Verbatim:
    """Shown character for character, whatever it holds."""

    text: str
    language: str = ""


@dataclass(frozen=True)
class ListItem:
    marker: Line  # empty for a bullet
    body: tuple["Node", ...]


@dataclass(frozen=True)
class ItemList:
    items: tuple[ListItem, ...]


@dataclass(frozen=True)
class Quotation:
    body: tuple["Node", ...]
    is_proved: bool = False  # it ends with a box. Only the note sets this, never a text


@dataclass(frozen=True)
class Grid:
    rows: tuple[tuple[Line, ...], ...]  # the first is the head


Node = Paragraph | Formula | Verbatim | ItemList | Quotation | Grid


def words(text: str) -> Line:
    return (Span(Text(text)),)
