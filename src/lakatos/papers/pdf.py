"""A paper from a PDF's lines: paragraphs and sections, without running heads or broken words."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise, takewhile
from pathlib import Path

from lakatos.errors import LakatosError
from lakatos.papers import pdflines
from lakatos.papers.paper import Paper, PaperSection
from lakatos.papers.pdflines import PdfLine, PdfPage
from lakatos.tex.places import TextOrigin

NO_TEXT = "is a PDF with no text in it"

_PAGE_NUMBER = re.compile(r"(?:page )?[-\u2013 ]*+(?:\d{1,4}|[ivx]{1,5})(?: ?(?:of|/) ?\d{1,4})?[-\u2013 ]*+", re.I)
_EDGE_NUMBER = re.compile(r"^\d{1,4}\b|\b\d{1,4}$")
_NUMBERED = re.compile(r"(?:Appendix )?(\d{1,2}|[A-Z]|[IVX]{1,4})((?:\.\d{1,2}){0,3})\.? (?:A |[A-Z])[A-Za-z-]")
_USUAL_HEADING = re.compile(r"abstract|references|bibliography|acknowledge?ments?|open (?:problems|questions)", re.I)
_ENDS_A_SENTENCE = re.compile(r"[.?!:□∎■][)\"”]?$")
_ITEM = re.compile(r"[•◦▪]|\(?(?:\d{1,2}|[a-z]|[ivx]{1,4})[.)] ")
_WORD = re.compile(r"[^\W\d_]++(?:-[^\W\d_]++)*+")
_KEEP_THEIR_HYPHEN = ("well", "self", "non", "half", "quasi", "so")


def paper(path: Path, name: str) -> Paper:
    pages, metadata = pdflines.read(path, name)
    kept = _without_running_heads(pages)
    lengths = [sum(len(line.text) for line in lines) for lines in kept]
    pictures = [number for number, page in enumerate(pages, 1) if page.is_picture and lengths[number - 1] < 40]
    if len(pictures) > len(pages) / 2:
        raise LakatosError(f"{name} is a scanned PDF: its pages are pictures. Run OCR on it, or use its source.")
    if not any(lengths):
        raise LakatosError(f"{name} {NO_TEXT}. If it was scanned, run OCR on it.")
    sizes: Counter[float] = Counter()
    for line in (line for lines in kept for line in lines):
        sizes[line.size] += len(line.text)
    body_size = sizes.most_common(1)[0][0]
    text, places, sections = _joined(kept, body_size)
    title, authors = _front(next(lines for lines in kept if lines), body_size)
    unread = ", ".join(map(str, pictures))
    return Paper(
        name=name,
        title=title or metadata["Title"] or path.stem,
        authors=metadata["Author"] or authors,
        form="pdf",
        text=text,
        pdf=path.resolve(),
        warnings=(f"These pages are pictures, perhaps scanned, and were not read: {unread}.",) if unread else (),
        places=places,
        sections=sections,
    )


def _margin(lines: list[PdfLine], side: int) -> list[PdfLine]:
    """The top rows (side 1) or bottom rows (-1) of a page, if there are at most two and they stand apart."""
    ordered = sorted(lines, key=lambda line: -side * line.y)
    for count, (last, following) in enumerate(pairwise(ordered[:5]), 1):
        if abs(last.y - ordered[0].y) > 1.5 * last.size:
            return []
        if abs(last.y - following.y) > 1.6 * min(last.size, following.size):
            return ordered[:count]
    return ordered if len(ordered) == 1 else []


def _without_running_heads(pages: list[PdfPage]) -> list[list[PdfLine]]:
    def wordings(line: PdfLine) -> set[tuple[str, int]]:
        counted = _EDGE_NUMBER.sub(lambda number: f"#{int(number[0]) - line.page}", line.text)
        return {(line.text, round(line.y / 3)), (counted, round(line.y / 3))}

    dropped: set[PdfLine] = set()
    for side in (1, -1):
        margins = [line for page in pages for line in _margin(page.lines, side)]
        seen = Counter(wording for line in margins for wording in wordings(line))
        heads = {line for line in margins if any(seen[wording] > 1 for wording in wordings(line))}
        heads |= {line for line in margins if _is_page_number(line) and len(pages[line.page - 1].lines) > 1}
        # A head that names the section may occur once, at the height of the others and clear of the body.
        heights = {round(line.y) for line in heads}
        heights -= {round(line.y) for line in {line for page in pages[1:] for line in page.lines} - set(margins)}
        dropped |= {line for line in margins if round(line.y) in heights and (line in heads or line.page > 1)}
        dropped |= {line for line in heads if _is_page_number(line) or len(heads) >= len(pages) / 2}
    return [[line for line in page.lines if line not in dropped and not _is_stamp(line)] for page in pages]


def _is_page_number(line: PdfLine) -> bool:
    return bool(_PAGE_NUMBER.fullmatch(line.text))


def _is_stamp(line: PdfLine) -> bool:
    return line.page == 1 and bool(re.fullmatch(r"arXiv:\S++ (?:\[\S++ )?\d{1,2} \w{3} \d{4}", line.text))


def _heading_level(line: PdfLine, body_size: float) -> int | None:
    if len(line.text) > 90 or line.size < 0.75 * body_size:
        return None
    if _USUAL_HEADING.fullmatch(line.text):
        return 1
    larger = line.size > 1.08 * body_size
    if (number := _NUMBERED.match(line.text)) and (line.bold or larger or line.text.isupper()):
        is_initial = number[1].isalpha() and line.page == 1 and not line.text.isupper()
        return None if is_initial or "=" in line.text else 1 + number[2].count(".")
    return 1 if line.bold and larger and line.page > 1 and line.text[0].isupper() else None


def _starts_a_paragraph(before: PdfLine, line: PdfLine) -> bool:
    size = max(before.size, line.size)
    drop = before.y - line.y if before.page == line.page else 0
    if line.text[0].islower() and not _ITEM.match(line.text):
        return False
    if not _ENDS_A_SENTENCE.search(before.text):
        return line.text[0] in "•◦▪" or (drop > 1.9 * size and bool(re.match(r"[A-Z][a-z]+ ", line.text)))
    indented = drop > 0 and 0.7 * size < line.left - before.left < 4 * size
    ends_short = before.right - before.left < line.right - line.left - 3 * size
    return not before.text.endswith(":") and (drop > 1.5 * size or indented or ends_short)


def _in_reading_order(pages: list[list[PdfLine]], body_size: float) -> Iterator[tuple[PdfLine, bool]]:
    """Each line, and whether it starts a paragraph. Footnotes wait until the paragraph that they interrupt ends."""
    waiting: list[PdfLine] = []
    before: PdfLine | None = None
    for lines in pages:
        notes = len(list(takewhile(lambda line: line.size < 0.93 * body_size, reversed(lines))))
        body = len(lines) - (notes if notes < min(15, len(lines)) else 0)
        for line in lines[:body]:
            starts = before is None or _starts_a_paragraph(before, line)
            starts = starts or any(near and _heading_level(near, body_size) for near in (before, line))
            if starts:
                yield from ((note, index == 0) for index, note in enumerate(waiting))
                waiting = []
            yield line, starts
            before = line
        waiting += lines[body:]
    yield from ((note, index == 0) for index, note in enumerate(waiting))


def _joined(
    pages: list[list[PdfLine]], body_size: float
) -> tuple[str, tuple[TextOrigin, ...], tuple[PaperSection, ...]]:
    words = {word for lines in pages for line in lines for word in _WORD.findall(line.text.lower())}
    words |= {"-".join(pair) for word in words for pair in pairwise(word.split("-"))}
    ordered = list(_in_reading_order(pages, body_size))
    pieces: list[str] = []
    places: list[TextOrigin] = []
    sections: list[PaperSection] = []
    length = 0
    for index, (line, _) in enumerate(ordered):
        if not places or places[-1].number != line.page:
            places.append(TextOrigin(length, "", line.page))
        if level := _heading_level(line, body_size):
            sections.append(PaperSection(length, line.text, level))
        following, starts = ordered[index + 1] if index + 1 < len(ordered) else (line, True)
        pieces.append(f"{line.text}\n\n" if starts else _run_on(line.text, following.text, words))
        length += len(pieces[-1])
    return "".join(pieces).rstrip(), tuple(places), tuple(sections)


def _run_on(text: str, following: str, words: set[str]) -> str:
    """A line with its end. The paper's other words tell a broken word from one that has a hyphen."""
    first, second = re.search(r"[^\W\d_]++(?=-$)", text[-40:]), re.match(r"[^\W\d_]+", following)
    if not (first and second):
        return f"{text}\n"
    head, tail = first[0].lower(), second[0].lower()
    has_hyphen = f"{head}-{tail}" in words or head in _KEEP_THEIR_HYPHEN or len(head) < 2
    has_hyphen = has_hyphen or (second[0][0].isupper() != first[0].isupper())
    return text if has_hyphen and head + tail not in words else text[:-1]


def _front(lines: list[PdfLine], body_size: float) -> tuple[str, str]:
    """The title is in the largest type at the top of the first page, and the authors come next."""
    top = list(takewhile(lambda line: not line.text.lower().startswith("abstract"), lines[:25]))
    worded = [line for line in top[:8] if len(line.text) > 3 and not line.text[0].isdigit()]
    first = max(worded, key=lambda line: (line.size, line.bold), default=None)
    if first is None or not (first.size > 1.05 * body_size or first.bold):
        return "", ""
    rest = top[top.index(first) :]
    title = list(takewhile(lambda line: (line.size, line.bold) == (first.size, first.bold), rest))[:4]
    rest = rest[len(title) :]
    names = [re.sub(r"(?<!\S)[^\s@]*+@\S++|[\d*\u2217†‡]", "", line.text).strip(" ,") for line in rest]
    with_address = [name for name, line in zip(names, rest, strict=True) if "@" in line.text and name.count(" ") > 0]
    in_bold = [name for name, line in zip(names, rest, strict=True) if line.bold and not _NUMBERED.match(line.text)]
    authors = with_address or (in_bold if rest and rest[0].bold else names[:1])
    is_name = (name for name in authors if len(name) < 150 and name[:1].isupper() and not name.endswith("."))
    return " ".join(line.text for line in title), ", ".join(" ".join(name.split()) for name in is_name)
