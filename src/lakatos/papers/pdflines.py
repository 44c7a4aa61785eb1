"""The lines of a PDF with their places on the page. Nothing else calls pdfium."""

import ctypes
import math
import re
import statistics
import threading
import unicodedata
from bisect import bisect_left
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pypdfium2
from pypdfium2 import raw

from lakatos.errors import LakatosError
from lakatos.textfiles import DOCUMENT_LIMIT

PDF_LIMIT = 100_000_000
MOST_PAGES = 1000

_PDFIUM = threading.Lock()  # it is not thread-safe, even for different documents
_RUN = re.compile(r"[^\r\n\ufffe ][^\r\n\ufffe]*+\ufffe?")
_BOLD = re.compile(rb"bold|medi|bx|demi|black|cmb\d|csc|sfcc|caps", re.I)
_ACCENTS = dict(
    zip(
        "\u00b4\u00a8\u02dd\u02c7\u02d8\u00b8\u02dc\u02c6\u02da",
        "\u0301\u0308\u030b\u030c\u0306\u0327\u0303\u0302\u030a",
        strict=True,
    )
)
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
# TeX's bitmap fonts do not say what their glyphs are, so ligatures arrive as their places in the font.
_UNNAMED_LIGATURE = re.compile(r"(?<=[a-z])[\x1b-\x1f]|[\x1b-\x1f](?=[a-z]{2})")
_NOT_PRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ufffd\uffff]")


@dataclass(frozen=True)
class PdfLine:
    text: str
    page: int
    left: float
    right: float
    y: float  # of its baseline, from the foot of the page
    size: float
    bold: bool  # or in small capitals, from end to end


@dataclass(frozen=True)
class PdfPage:
    lines: list[PdfLine]
    is_picture: bool


def read(path: Path, name: str) -> tuple[list[PdfPage], dict[str, str]]:
    """The pages, and the title and author if the file gives them."""
    if path.stat().st_size > PDF_LIMIT:
        raise LakatosError(f"{name} is too large: the limit for a PDF is {PDF_LIMIT // 10**6} MB.")
    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(path)) as document:
            if len(document) > MOST_PAGES:
                raise LakatosError(f"{name} has {len(document):,} pages: the limit is {MOST_PAGES:,}.")
            pages, characters = [], 0
            for index in range(len(document)):
                with closing(document[index]) as page, closing(page.get_textpage()) as text:
                    characters += text.count_chars()
                    if characters > DOCUMENT_LIMIT:
                        raise LakatosError(f"{name} is too long: the limit is {DOCUMENT_LIMIT:,} characters.")
                    lines = _Glyphs(text, index + 1).lines(page.get_width() / 2)
                    pages.append(PdfPage(lines, text.count_chars() < 300 and _has_image(page)))
            return pages, {key: _metadata(document, key) for key in ("Title", "Author")}
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise LakatosError(f"{name} is an encrypted PDF. Save a copy that needs no password.") from None
        raise LakatosError(f"{name} is a PDF that is damaged or cut short. Fetch or save it again.") from None


def join(paths: list[Path], target: Path) -> None:
    """Write one PDF with the pages of all these, which have been read."""
    with _PDFIUM, closing(pypdfium2.PdfDocument.new()) as joined:
        for path in paths:
            with closing(pypdfium2.PdfDocument(path)) as document:
                joined.import_pages(document)
        joined.save(target)


def is_figure(path: Path) -> bool:
    """One page, cut to the size of a drawing rather than of a sheet of A4 or letter paper."""
    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(path)) as document:
            width, height = document.get_page_size(0)
            return len(document) == 1 and not (590 < width < 620 and 785 < height < 850)
    except (pypdfium2.PdfiumError, OSError):
        return False


def _metadata(document: Any, key: str) -> str:
    try:
        return " ".join(document.get_metadata_value(key).split())
    except UnicodeDecodeError:
        return ""


def _has_image(page: Any) -> bool:
    return any(True for _ in page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE]))


class _Glyphs:
    def __init__(self, textpage: Any, number: int) -> None:
        self.page, self.handle, self.number = textpage, textpage.raw, number
        # One by one, because pdfium's own string does not always keep in step with its glyphs' numbers.
        codes = [raw.FPDFText_GetUnicode(self.handle, index) for index in range(textpage.count_chars())]
        self.text = "".join(
            "\ufffe" if code == 2 and raw.FPDFText_IsHyphen(self.handle, index) else chr(min(code, 0x10FFFF))
            for index, code in enumerate(codes)
        )

    def lines(self, middle: float) -> list[PdfLine]:
        """In the order in which they were drawn, unless two columns were drawn across, row by row."""
        runs = [(found.start(), found.start() + len(found[0].rstrip(" "))) for found in _RUN.finditer(self.text)]
        gutters = [self._gutter(start, end, middle) for start, end in runs]
        if sum(gutter is not None for gutter in gutters) < max(4, len(runs) / 2):
            return _rejoined([self._line(start, end) for start, end in runs])
        ordered: list[PdfLine] = []
        second_column: list[PdfLine] = []
        for (start, end), gutter in zip(runs, gutters, strict=True):
            line = self._line(start, gutter - 1 if gutter else end)
            if gutter:
                second_column.append(self._line(gutter, end))
            elif line.left < middle < line.right:
                ordered, second_column = ordered + second_column, []
            (second_column if line.left > middle else ordered).append(line)
        return _rejoined(ordered + second_column)

    def _gutter(self, start: int, end: int, middle: float) -> int | None:
        """The first glyph of the second column, if the run has words on both sides of a gap in the middle."""
        index = bisect_left(range(start, end), middle, key=lambda at: self.page.get_charbox(at)[0]) + start
        index += self.text.startswith(" ", index)
        if not (start + 15 < index < end - 15 and self.text[index - 1] == " "):
            return None
        gap = self.page.get_charbox(index)[0] - self.page.get_charbox(index - 2)[2]
        return index if gap > 1.2 * self._size(index) else None

    def _size(self, index: int) -> float:
        matrix = raw.FS_MATRIX()
        raw.FPDFText_GetMatrix(self.handle, index, matrix)
        return float(raw.FPDFText_GetFontSize(self.handle, index) * math.hypot(matrix.c, matrix.d))

    def _baseline(self, index: int) -> float:
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(self.handle, index, x, y)
        return y.value

    def _is_bold(self, index: int) -> bool:
        font = ctypes.create_string_buffer(128)
        raw.FPDFText_GetFontInfo(self.handle, index, font, len(font), None)
        return bool(_BOLD.search(font.value))

    def _line(self, start: int, end: int) -> PdfLine:
        inked = [index for index in range(start, end) if self.text[index] not in " \ufffe"] or [start]
        samples = [inked[0], inked[len(inked) // 2], inked[-1]]
        return PdfLine(
            text=_mended(self._with_accents(start, end)),
            page=self.number,
            left=self.page.get_charbox(inked[0])[0],
            right=max(self.page.get_charbox(index)[2] for index in (inked[-1], samples[1])),
            y=statistics.median(map(self._baseline, samples)),
            size=round(statistics.median(map(self._size, samples)), 1),
            bold=all(map(self._is_bold, samples[1:])),
        )

    def _with_accents(self, start: int, end: int) -> str:
        """TeX draws an accent as a glyph of its own, which pdfium may put anywhere in the line."""
        characters = list(self.text[start:end])
        accents = [index for index, character in enumerate(characters) if character in _ACCENTS]
        if not accents or len(characters) > 300:
            return "".join(characters)
        boxes = [self.page.get_charbox(start + index) for index in range(len(characters))]
        for accent in accents:
            centre = (boxes[accent][0] + boxes[accent][2]) / 2
            under = (i for i, box in enumerate(boxes) if box[0] <= centre <= box[2] and i not in accents)
            if (letter := next((i for i in under if characters[i].isalpha()), None)) is not None:
                characters[letter] = characters[letter].replace("\u0131", "i") + _ACCENTS[characters[accent]]
                characters[accent] = ""
        return "".join(characters)


def _mended(text: str) -> str:
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore").translate(_LIGATURES)
    text = _UNNAMED_LIGATURE.sub(lambda found: _LIGATURES[0xFB00 + ord(found[0]) - 0x1B], text)
    text = re.sub("\u0338 ?([=∈⊂⊆≡≤≥<>|\u223c])", "\\1\u0338", text)  # TeX draws the slash first
    text = _NOT_PRINTABLE.sub(" ", text).replace("\ufffe", "-").replace("\u00ad", "-")
    return unicodedata.normalize("NFC", " ".join(text.split()))


def _rejoined(runs: list[PdfLine]) -> list[PdfLine]:
    """pdfium starts a new line at many a subscript or superscript."""
    rows: list[list[PdfLine]] = []
    longest: list[PdfLine] = []
    for run in (run for run in runs if run.text):
        size = max(run.size, longest[-1].size) if rows else 0
        if rows and abs(run.y - longest[-1].y) < 0.8 * size and run.left > rows[-1][-1].left - size:
            rows[-1].append(run)
            longest[-1] = max(longest[-1], run, key=lambda line: len(line.text))
        else:
            rows.append([run])
            longest.append(run)
    return [
        replace(
            main,
            text="".join(run.text if run.text[0] in ",.;:?)" else f" {run.text}" for run in row).strip(),
            left=row[0].left,
            right=max(run.right for run in row),
        )
        for row, main in zip(rows, longest, strict=True)
    ]
