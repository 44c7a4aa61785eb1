"""The passages of a paper that may state an open problem, found without a model."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from lakatos.papers import open_phrases, sentences, statements
from lakatos.papers.paper import Paper
from lakatos.papers.statements import LONGEST_QUOTE
from lakatos.tex.scanner import Span

Found = Literal["environment", "heading", "prose"]
_Passage = tuple[Span, str, Found]
# A mixed section, such as "Conclusions and future work", also lists what has been done.
_Topic = Literal["open", "mixed", "closing", "references", "other"]
_LONGEST_ANNOUNCEMENT = 100  # a longer one says something of its own
_FREE = re.compile(b"\x00+")


@dataclass(frozen=True)
class Candidate:
    paper: str  # its name
    quote: str  # as it stands in the paper's text
    location: str
    kind: str  # conjecture, question or problem
    found: Found
    offset: int  # of the quote in the paper's text


def scan(paper: Paper) -> list[Candidate]:
    """In the paper's order, and no passage twice. Whether a problem is really open is for a reader to judge."""
    code = sentences.code_of(paper)
    prose = sentences.prose_of(paper, code)
    stretches = [(span, topic) for span, topic in _stretches(paper) if topic != "references"]
    apart = statements.environments(paper, code) if paper.form == "latex" else statements.blocks(code)
    passages: list[_Passage] = [(span, kind, "environment") for span, kind in apart]
    passages += [(span, kind, "heading") for span, kind in statements.leads(paper, code)]
    taken = bytearray(len(code))
    passages = list(_not_yet_taken(passages, taken))
    for (start, end), topic in stretches:
        if topic in ("open", "mixed"):
            passages += _not_yet_taken(list(_listed(paper, code, prose, (start, end), topic)), taken)
    for (start, end), topic in stretches:
        for free in _FREE.finditer(taken, start, end):
            passages += _in_prose(prose, free.span(), topic, before_a_statement=free.end() < end)
    candidates = []
    for (start, end), kind, found in sorted(passages):
        text = paper.text[start:end]
        start += len(text) - len(text.lstrip())
        if kind != open_phrases.EXERCISE and (quote := text.strip()[:LONGEST_QUOTE]):
            candidates.append(Candidate(paper.name, quote, paper.locate(start), kind, found, start))
    return candidates


def _stretches(paper: Paper) -> Iterator[tuple[Span, _Topic]]:
    """The text from each heading to the next, and what it is about. A subsection is about what its section is."""
    above: list[tuple[int, _Topic]] = []
    offsets = [0, *(section.offset for section in paper.sections), len(paper.text)]
    for section, span in zip((None, *paper.sections), pairwise(offsets), strict=True):
        topic: _Topic = "other"
        if section:
            above = [(level, about) for level, about in above if level < section.level]
            if open_phrases.NOT_THE_PAPER.search(section.title):
                topic = "references"
            elif open_phrases.OPEN_SECTION.search(section.title):
                closes = open_phrases.CLOSING_SECTION.search(section.title)
                topic = "mixed" if closes and not open_phrases.NAMES_PROBLEMS.search(section.title) else "open"
            elif above and above[-1][1] in ("open", "mixed", "closing"):
                topic = above[-1][1]
            elif open_phrases.CLOSING_SECTION.search(section.title):
                topic = "closing"
            above.append((section.level, topic))
        yield span, topic


def _not_yet_taken(passages: list[_Passage], taken: bytearray) -> Iterator[_Passage]:
    """What is cut from a long statement stays free, so that its later questions are found as prose."""
    for (start, end), kind, found in sorted(passages):
        end = min(end, start + LONGEST_QUOTE)
        if start < end and taken.find(1, start, end) < 0:
            taken[start:end] = b"\x01" * (end - start)
            yield (start, end), kind, found


def _listed(paper: Paper, code: str, prose: str, stretch: Span, topic: _Topic) -> Iterator[_Passage]:
    for start, end in statements.items(paper, code, *stretch):
        text = prose[start : min(end, start + LONGEST_QUOTE)]
        kind = open_phrases.kind_of_sentence(text, expected=True)
        if len(text.split()) > 3 and (kind or topic == "open"):
            yield (start, end), kind or "problem", "heading"


def _in_prose(prose: str, stretch: Span, topic: _Topic, before_a_statement: bool) -> Iterator[_Passage]:
    paragraphs = list(sentences.paragraphs(prose, *stretch))
    for index, paragraph in enumerate(paragraphs):
        for (start, end), kind in _runs(prose, paragraph, expected=topic != "other"):
            last = prose[max(start, paragraph[-1][0]) : end]
            announces = (
                end == paragraph[-1][1] and "?" not in last and bool(open_phrases.INTRODUCES.search(last.strip()))
            )
            following = paragraphs[index + 1] if index + 1 < len(paragraphs) else []
            if announces and following and last.rstrip().endswith(":"):
                if not any(_runs(prose, following, expected=topic != "other")):
                    end = following[-1][1]
            elif announces and not following and before_a_statement and end - start < _LONGEST_ANNOUNCEMENT:
                continue  # "We make the following conjecture."
            yield (start, end), kind, "prose"


def _runs(prose: str, paragraph: list[Span], *, expected: bool) -> Iterator[tuple[Span, str]]:
    """Neighbouring sentences that pose something, with the sentence that they lean on or that spells them out."""
    texts = [prose[start:end] for start, end in paragraph]
    kinds = [open_phrases.kind_of_sentence(text, expected=expected) for text in texts]
    for index, (text, following) in enumerate(pairwise(texts)):
        if text.rstrip().endswith("?") and open_phrases.ANSWERS.match(following):
            kinds[index] = None
    index = free = 0
    while index < len(texts):
        kind = kinds[index]
        if kind is None:
            index += 1
            continue
        first = index - (index > free and bool(open_phrases.REFERS_BACK.match(texts[index])))
        if paragraph[index][1] - paragraph[first][0] > LONGEST_QUOTE:
            first = index
        while index + 1 < len(texts) and paragraph[index + 1][1] - paragraph[first][0] <= LONGEST_QUOTE:
            announced = kinds[index] and open_phrases.INTRODUCES.search(texts[index])
            if not (kinds[index + 1] or announced or open_phrases.EXPLAINS.match(texts[index + 1])):
                break
            index += 1
        yield (paragraph[first][0], paragraph[index][1]), kind
        index = free = index + 1
