"""A paper's running text, cut into sentences."""

import re
from collections.abc import Iterator

from lakatos.papers import markdown
from lakatos.papers.paper import Paper
from lakatos.tex.definitions import definitions
from lakatos.tex.scanner import Source, Span, between

_LONGEST_SENTENCE = 1000
_DRAWING = re.compile(r"\\begin\{(tikzpicture|tikzcd|picture|algorithmic)\}.*?(?:\\end\{\1\}|\Z)", re.S)
_KEYS = r"label|[a-zA-Z]{0,4}ref|[a-z]{0,5}cite[a-z]{0,6}|includegraphics"
_FORMULA = re.compile(r"\\[^(\[]|(\$\$?)(?:[^$\\\n]|\\.|\n(?!\n))*+\1|\\\((?:[^\\]|\\[^()])*+\\\)|https?://\S++", re.S)
_DISPLAYS = r"equation|align|gather|multline|eqnarray|displaymath|cases|array|split|[pbv]?matrix|tikz"
_BLOCK_END = re.compile(
    rf"\n[ \t]*+\n|\\(?:begin|end)\{{(?!{_DISPLAYS})[^{{}}]*+\}}|\\(?:item|par|maketitle)\b"
    r"|^[ ]{0,3}(?:[-*•]|:{3}.*+)(?=\s)|^\((?:\d{1,2}|[a-z]|[ivx]{1,4})\)(?= [A-Z])",
    re.M,
)
_SENTENCE_END = re.compile(r"(?<![.?!])[.?!][)}*\"'”$]{0,3}+(?:\s{0,9}+(?:\\\]|\\end\{\w++\*?\}|\$\$))?(?=\s++[^a-z])")
_ABBREVIATION = re.compile(r"(?:\b(?:[A-Z]|al|cf|e\.g|i\.e|resp|vs|pp?|[Nn]o|Thm|Conj|Prop|Sec|Fig|Eq|Def|Ch|Cor))\Z")


def _filled(text: str, spans: list[Span], filler: str) -> str:
    characters = list(text)
    for start, end in spans:
        characters[start:end] = filler * (end - start)
    return "".join(characters)


def code_of(paper: Paper) -> str:
    """The text with spaces for what is shown rather than said: listings, drawings, definitions."""
    if paper.form != "latex":
        return markdown.without_code(paper.text) if paper.form == "markdown" else paper.text.replace("\u00a0", " ")
    source = Source(paper.text)
    shown = [found.span() for found in _DRAWING.finditer(source.code)] + [made.span for made in definitions(source)]
    return _filled(source.code, shown, " ")


def prose_of(paper: Paper, code: str) -> str:
    """The same, and without the words and marks inside keys and formulas, which would pass for wording."""
    code = _FORMULA.sub(lambda found: re.sub(r"[?!.](?!\$)", ",", found[0]) if len(found[0]) > 2 else found[0], code)
    if paper.form != "latex":
        title = code.replace("\n", " ").find(paper.title, 0, 500) if paper.form == "pdf" else -1
        headings = [(s.offset, code.find("\n", s.offset, s.offset + 200)) for s in paper.sections]
        headings += [(title, title + len(paper.title))] if title >= 0 else []
        return _filled(code, [(start, end) for start, end in headings if start < end], "\n")
    source = Source(code.replace("%", " "))
    code = _filled(code, [(start + 1, end) for *_, (start, end) in source.calls(_KEYS)], "x")
    return _filled(
        code, [span for *_, span in source.calls("chapter|(?:sub)*section|(?:sub)?paragraph|title|label")], "\n"
    )


def paragraphs(prose: str, start: int, end: int) -> Iterator[list[Span]]:
    """The sentences of each paragraph in a stretch of text."""
    breaks = [(found.start() - start, found.end() - start) for found in _BLOCK_END.finditer(prose, start, end)]
    for first, last in between(breaks, end - start):
        if sentences := list(_sentences(prose, start + first, start + last)):
            yield sentences


def _sentences(prose: str, start: int, end: int) -> Iterator[Span]:
    stops = [
        found.end()
        for found in _SENTENCE_END.finditer(prose, start, end)
        if found[0][0] != "." or not _ABBREVIATION.search(prose, max(found.start() - 6, 0), found.start())
    ]
    for stop in [*stops, end]:
        while start < stop:
            cut = stop
            if stop - start > _LONGEST_SENTENCE:
                cut = max(prose.rfind(" ", start, start + _LONGEST_SENTENCE), start + _LONGEST_SENTENCE // 2)
            if prose[start:cut].strip():
                yield cut - len(prose[start:cut].lstrip()), cut
            start = cut
