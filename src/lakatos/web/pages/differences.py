"""What changed between two versions of a document, line by line and then word by word."""

import difflib
import re
from dataclasses import dataclass
from typing import Literal

from markupsafe import Markup, escape

_CONTEXT = 2
_MOST_WORDS = 2_000  # the comparison is quadratic
_WORD = re.compile(r"\\?\w+|\s+|.")


@dataclass(frozen=True)
class Stretch:
    kind: Literal["same", "removed", "added", "changed", "skipped"]
    html: Markup


def between(old: str, new: str) -> list[Stretch]:
    before, after = old.splitlines(), new.splitlines()
    blocks: list[Stretch] = []
    for group in difflib.SequenceMatcher(None, before, after).get_grouped_opcodes(_CONTEXT):
        blocks += [Stretch("skipped", Markup("⋯"))] * bool(blocks or group[0][1])
        for step, start, end, new_start, new_end in group:
            gone, come = "\n".join(before[start:end]), "\n".join(after[new_start:new_end])
            blocks += [Stretch("same", escape(come))] if step == "equal" else _replaced(gone, come)
    return blocks


def _replaced(gone: str, come: str) -> list[Stretch]:
    old, new = _WORD.findall(gone), _WORD.findall(come)
    if old and new and max(len(old), len(new)) <= _MOST_WORDS:
        matcher = difflib.SequenceMatcher(str.isspace, old, new)
        if matcher.ratio() > 0.6:
            parts = (_words(step, "".join(old[a:b]), "".join(new[c:d])) for step, a, b, c, d in matcher.get_opcodes())
            return [Stretch("changed", Markup("").join(parts))]
    return [Stretch("removed", escape(gone))] * bool(gone) + [Stretch("added", escape(come))] * bool(come)


def _words(step: str, gone: str, come: str) -> Markup:
    if step == "equal":
        return escape(come)
    return Markup("<del>{0}</del>" * bool(gone) + "<ins>{1}</ins>" * bool(come)).format(gone, come)
