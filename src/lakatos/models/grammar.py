"""Grammars that hold a toy model to a reply's format, and make it stop before the output cap."""

import json
from collections.abc import Sequence

from lakatos.models.tags import Slot, Tagged

_TOKENS_PER_SENTENCE = 140  # mathematics can take nearly a token a character
_LONGEST_SENTENCE = 160


def _pieces(form: type[Tagged] | None, max_tokens: int) -> list[tuple[str, ...] | int]:
    """A reply as a sequence: one of several fixed texts, or at most so many sentences."""
    sentences = max(1, max_tokens // _TOKENS_PER_SENTENCE)
    if form is None:
        return [sentences]
    pieces = _of_slots(form.slots())
    each = max(1, sentences // max(1, pieces.count(1)))
    return [each if piece == 1 else piece for piece in pieces]


def _of_slots(slots: Sequence[Slot]) -> list[tuple[str, ...] | int]:
    pieces: list[tuple[str, ...] | int] = []
    for slot in slots:
        body = [("\n",), *_of_slots(slot.inner)] if slot.inner else [slot.choices or 1]
        pieces += [(f"<{slot.tag}{slot.attributes}>",), *body, (f"</{slot.tag}>\n",)]
    return pieces


def as_regex(form: type[Tagged] | None, max_tokens: int) -> str:
    sentence = rf"[A-Za-z$][ -\-/-;=-~]{{8,{_LONGEST_SENTENCE}}}\.[ \n]{{0,2}}"

    def literal(text: str) -> str:
        return "".join(char if char.isalnum() else f"\\x{ord(char):02x}" for char in text)

    return "".join(
        f"({sentence}){{1,{piece}}}" if isinstance(piece, int) else f"({'|'.join(map(literal, piece))})"
        for piece in _pieces(form, max_tokens)
    )


def as_gbnf(form: type[Tagged] | None, max_tokens: int) -> str:
    root = " ".join(
        f"sentence{{1,{piece}}}" if isinstance(piece, int) else f"({' | '.join(map(json.dumps, piece))})"
        for piece in _pieces(form, max_tokens)
    )
    sentence = rf'[A-Za-z$] [\x20-\x2d\x2f-\x3b\x3d-\x7e]{{8,{_LONGEST_SENTENCE}}} "." [ \n]{{0,2}}'
    return f"root ::= {root}\nsentence ::= {sentence}\n"
