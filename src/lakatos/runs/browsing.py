"""A run's claims as a reader meets them: all at a glance, or one with each finding at its place."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from lakatos.runs.claims import FindingView
from lakatos.store.cases import Case
from lakatos.strategies.verify import wording
from lakatos.trust.facts import handle

# A theorem or a proof may be cut between its paragraphs. A list, a display or a block of code may not.
_MARK = re.compile(
    r"(?P<code>^[ \t]*(?P<fence>```|~~~)(?s:.*?)^[ \t]*(?P=fence))|(?P<display>\$\$(?s:.{1,4000}?)\$\$)"
    r"|\\(?P<edge>begin|end)\{(?!proof|theorem|lemma|document|claim|proposition|corollary)[A-Za-z*]+\}"
    r"|\\(?P<bracket>[\[\]])|\\.|(?P<gap>\n\s*\n)",
    re.M,
)


@dataclass(frozen=True)
class ClaimNode:
    claim: str
    title: str
    label: str
    premises: list[str]
    findings: int


@dataclass(frozen=True)
class Paragraph:
    text: str
    findings: list[FindingView]


def graph(case: Case) -> list[ClaimNode]:
    """The run's claims and all that they are built on, premises first."""
    wanted, nodes = set(case.filings), []
    for claim, entry in reversed(case.book.entries.items()):
        if claim in wanted:
            wanted.update(entry.claim.premises)
            standing, premises = case.standings[claim], list(map(handle, entry.claim.premises))
            nodes.append(
                ClaimNode(handle(claim), entry.claim.title, standing.label.value, premises, len(standing.findings))
            )
    return nodes[::-1]


def split(text: str) -> list[str]:
    depth, start, pieces = 0, 0, []
    for found in _MARK.finditer(text):
        if edge := found["edge"] or found["bracket"]:
            depth = max(0, depth + (1 if edge in ("begin", "[") else -1))
        elif found["gap"] and not depth:
            pieces.append(text[start : found.start()])
            start = found.end()
    return [piece for piece in (*pieces, text[start:]) if piece.strip()]


def _place(quote: str, pieces: list[str]) -> int | None:
    """A quotation that runs over several paragraphs goes to the first of them."""
    for words in (quote, " ".join(quote.split()[:8]), " ".join(quote.split()[-8:])):
        if hits := [number for number, piece in enumerate(pieces) if wording.is_quoted_from(words, piece)]:
            return next((number for number in hits if pieces[number].strip() == quote.strip()), hits[0])
    return None


def annotated(statement: str, proof: str, findings: Sequence[FindingView]) -> list[Paragraph]:
    """The statement, and then the proof's paragraphs. The first also has the findings that fit no other place."""
    pieces = split(proof)
    paragraphs = [Paragraph(text, []) for text in (statement, *pieces)]
    for finding in findings:
        place = None if finding.quote.strip() == statement.strip() else _place(finding.quote, pieces)
        paragraphs[0 if place is None else place + 1].findings.append(finding)
    return paragraphs
