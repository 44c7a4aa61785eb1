"""A note with its passages read, so that both writers say the same thing."""

import re
from dataclasses import dataclass, replace

from lakatos.export.note_parts import Banner, ClaimHead, Heading, Note, Passage, SummaryTable, Words
from lakatos.export.prose.reader import PassageReader, showable
from lakatos.export.prose.tree import Line, Node, Verbatim

# A model or a source may be named by a file on this machine.
_FOLDERS = re.compile(r"(?<![^\s:(])(?:~?/(?:[^\s/]+/)+|[A-Z]:\\(?:[^\s\\]+\\)+)")


@dataclass(frozen=True)
class QuotedText:
    nodes: tuple[Node, ...]
    is_proved: bool


Part = Heading | Words | Banner | ClaimHead | QuotedText | Verbatim | SummaryTable


@dataclass(frozen=True)
class Layout:
    title: Line
    byline: str
    parts: tuple[Part, ...]
    warnings: tuple[str, ...]


def plain(text: str) -> str:
    """For the note's own words, and the names in them: on one line, and with no path."""
    return _FOLDERS.sub("", " ".join(showable(text).split()))


def lay_out(note: Note) -> Layout:
    reader = PassageReader(note.problem, note.proofs, note.names)
    parts: list[Part] = []
    undefined: dict[str, None] = {}
    as_source = 0
    for block in note.blocks:
        if not isinstance(block, Passage):
            parts.append(replace(block, text=showable(block.text)) if isinstance(block, Verbatim) else block)
            continue
        reading = reader.read(block.text, block.origin)
        parts += [QuotedText(reading.nodes, block.is_proved)] * bool(reading.nodes)
        if new := [name for name in reading.undefined if name not in undefined]:
            parts.append(Words(f"These commands are not defined, and are shown by name: {', '.join(new)}."))
        undefined |= dict.fromkeys(new)
        as_source += reading.as_source
    warnings = [f"Commands that the text does not define are shown by name: {', '.join(undefined)}."] * bool(undefined)
    warnings += [f"Formulas that cannot be typeset safely, and are shown as source: {as_source}."] * bool(as_source)
    return Layout(reader.line(note.title, "problem"), note.byline, tuple(parts), tuple(warnings))
