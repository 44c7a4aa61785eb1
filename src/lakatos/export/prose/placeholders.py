"""Pieces that are already understood wait here, while a mark holds their place in the text."""

import re
from dataclasses import dataclass, field
from typing import Literal

from lakatos.export.prose.tree import Formula, Text, Verbatim

Style = Literal["bold", "italic", "code"]
MARK = re.compile("\ue000([0-9]{1,9})\ue001")


@dataclass(frozen=True)
class Switch:
    style: Style
    step: int  # 1 turns it on, and -1 off


Piece = Text | Formula | Verbatim | Switch


@dataclass
class Shelf:
    pieces: list[Piece] = field(default_factory=list)

    def put(self, piece: Piece) -> str:
        self.pieces.append(piece)
        return f"\ue000{len(self.pieces) - 1}\ue001"

    def literal(self, text: str) -> str:
        return self.put(Text(text))

    def styled(self, style: Style, text: str) -> str:
        return f"{self.put(Switch(style, 1))}{text}{self.put(Switch(style, -1))}"

    def take(self, text: str) -> list[Piece]:
        parts = enumerate(MARK.split(text))
        return [self._piece(int(part)) if index % 2 else Text(part) for index, part in parts if part]

    def _piece(self, number: int) -> Piece:
        """A macro that takes one token may have cut a mark in two, and put digits into it."""
        return self.pieces[number] if number < len(self.pieces) else Text("\ufffd")

    def plain(self, text: str) -> str:
        """With each piece as it was written."""
        pieces = (piece for piece in self.take(text) if not isinstance(piece, Switch))
        return "".join(piece.source if isinstance(piece, Formula) else piece.text for piece in pieces)
