"""Where each stretch of a text came from."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate

from lakatos.tex.scanner import Span, between


@lru_cache(maxsize=2)
def line_starts(text: str) -> list[int]:
    return list(accumulate((len(line) + 1 for line in text.split("\n")[:-1]), initial=0))


@dataclass(frozen=True)
class TextOrigin:
    """From `offset` on, the text is that of this file from this line, or that of this page of a PDF."""

    offset: int
    file: str
    number: int


@dataclass(frozen=True)
class Traced:
    """Text that can be cut and joined without forgetting its files and lines."""

    text: str
    places: tuple[TextOrigin, ...]

    @staticmethod
    def of(text: str, file: str) -> "Traced":
        return Traced(text, (TextOrigin(0, file, 1),))

    @staticmethod
    def joined(pieces: Iterable["Traced"]) -> "Traced":
        texts: list[str] = []
        places: list[TextOrigin] = []
        length = 0
        for piece in pieces:
            if piece.text:
                texts.append(piece.text)
                places += (TextOrigin(length + place.offset, place.file, place.number) for place in piece.places)
                length += len(piece.text)
        return Traced("".join(texts), tuple(places))

    @cached_property
    def _line_starts(self) -> list[int]:
        return line_starts(self.text)

    def cut(self, start: int, end: int) -> "Traced":
        if start >= min(end, len(self.text)):
            return Traced("", ())
        first, last = (bisect_right(self.places, at, key=lambda place: place.offset) for at in (start, end - 1))
        before = self.places[first - 1]
        lines = bisect_right(self._line_starts, start) - bisect_right(self._line_starts, before.offset)
        later = (TextOrigin(place.offset - start, place.file, place.number) for place in self.places[first:last])
        return Traced(self.text[start:end], (TextOrigin(0, before.file, before.number + lines), *later))

    def without(self, spans: list[Span]) -> "Traced":
        return Traced.joined(self.cut(*span) for span in between(spans, len(self.text)))

    def stripped(self) -> "Traced":
        return self.cut(len(self.text) - len(self.text.lstrip()), len(self.text.rstrip()))
