"""The lemmas and theorems that a text sets out, found by their headings."""

import re
import textwrap
from collections.abc import Container, Sequence

from lakatos.tex.definitions import definitions
from lakatos.tex.scanner import Source, without_comments

_KINDS = "theorem|lemma|proposition|corollary|claim"
_SHORT = {"thm": "Theorem", "lem": "Lemma", "prop": "Proposition", "cor": "Corollary"}
_ENVIRONMENT = re.compile(r"\\begin\{([A-Za-z]+)\*?\}(?:\[([^\]]*)\])?(?:\\label\{[^{}]*\})?")
_HEADING = re.compile(
    rf"(?i)[#*_>\s]*((?:main )?(?:{_KINDS})(?: [A-Z]?[\d.]*\w)?)(?: \(([^()]*)\))?[*_]*(?:[.:][*_]*|$)"
)
_ENDS_ONE = re.compile(r"\\end\{proof\}|[∎□■]|\\(?:blacksquare|qed)\b|Q\.?E\.?D")


def headings(lines: Sequence[str]) -> dict[int, str]:
    """By the index of its first line, each result's name, with its title or else its first words."""
    declared = {each.name: each.body or "" for each in definitions(Source("\n".join(lines))) if each.kind == "theorem"}
    found = {}
    for index, line in enumerate(lines):
        if opened := _ENVIRONMENT.search(line):
            name = declared.get(opened[1]) or _SHORT.get(opened[1]) or opened[1].capitalize()
        elif opened := _HEADING.match(line):
            name = opened[1]
        if opened and re.search(rf"(?i)\b(?:{_KINDS})\b", name):
            first = opened[2] or "\n".join([line[opened.end() :], *lines[index + 1 : index + 4]])
            first = (without_comments(first) if opened.re is _ENVIRONMENT else first).partition("\\end{")[0]
            start = textwrap.shorten(re.sub(r"\\(?:label|begin)\{[^{}]*\}", " ", first[:400]), 60, placeholder="…")
            found[index] = name if name[-1].isdigit() and not opened[2] else f"{name} ({start})"
    return found


def skipped(lines: Sequence[str], used: Container[int]) -> list[str]:
    """The results of which no line is among those used, down to the end of the proof or the next result."""
    named = headings(lines)
    starts, found = sorted(named), []
    for start, following in zip(starts, [*starts[1:], len(lines)], strict=False):
        end = next((index + 1 for index in range(start, following) if _ENDS_ONE.search(lines[index])), following)
        found += [] if any(index in used for index in range(start, end)) else [named[start]]
    return found
