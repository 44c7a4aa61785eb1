"""A problem statement, from Markdown, LaTeX, plain text, a PDF or standard input."""

import re
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from lakatos import textfiles
from lakatos.errors import LakatosError
from lakatos.papers import file_types, latex, tasks, titles

PROBLEM_LIMIT = 500_000
LARGEST_PDF = 15_000_000  # providers take 20 to 32 MB in a request, after Base64
MOST_PAGES = 50  # a transcription has to fit into one reply


@dataclass(frozen=True)
class Pdf:
    name: str
    data: bytes
    pages: int
    rough_text: str  # its words, with the formulas mangled: never for a model


@dataclass(frozen=True)
class Problem:
    text: str
    title: str
    name: str  # what the run is named after
    source: str = ""  # from a task file's head
    warning: str = ""  # for the user, before anything is spent
    pdf: Pdf | None = None  # if so, `text` only says that it is yet to be transcribed

    def as_text(self) -> "Problem":
        """For where no model can be asked first."""
        if self.pdf:
            raise LakatosError(
                f"{self.pdf.name} is a PDF, and its formulas cannot be read as text. Give its LaTeX, or the "
                "problem.md that `lakatos solve` makes of it."
            )
        return self


def from_text(text: str, shown: str = "The problem", file: Path | None = None, *, title: str = "") -> Problem:
    """Without a `title`, it looks for one."""
    text = textfiles.tidy(text).encode(errors="replace").decode()
    (head, text), whole, warning = tasks.split(text), "", ""
    if latex.is_whole_document(text) or (file is not None and file.suffix.lower() in latex.SUFFIXES):
        document = latex.document(text, file, PROBLEM_LIMIT)
        if document.pdf:
            return _from_pdf(document.pdf)
        text, whole, warning = document.statement, document.whole, " ".join(document.warnings)
    text = "\n".join(line.rstrip() for line in text.split("\n")).strip()
    if len(text.encode()) > PROBLEM_LIMIT:
        raise LakatosError(f"{shown} is too large: the limit is {PROBLEM_LIMIT // 1000} kB.")
    if not text:
        raise LakatosError(f"{shown} is empty: it has no text to work on.")
    stated = "" if text.startswith("#") else titles.shortened(head.get("title", ""))
    title = title or stated or (whole and titles.of(whole)) or titles.of(text) or (file.stem if file else "Untitled")
    return Problem(text, title, file.stem if file else title, tasks.source_in_words(head), warning)


def read(source: str | Path) -> Problem:
    """A file, or standard input for "-"."""
    if source == "-":
        return from_text(textfiles.read_stream(sys.stdin.buffer, "Standard input", PROBLEM_LIMIT), "Standard input")
    path = Path(source).expanduser()
    file_types.refuse_a_list(path)
    try:
        if _is_pdf(path):
            return _from_pdf(path)
        return from_text(textfiles.read(path, PROBLEM_LIMIT), str(path), path)
    except LakatosError:
        reads_like_a_statement = len(str(source).split()) > 3 and not re.search(r"\.\w{2,4}$", str(source))
        if reads_like_a_statement and not (len(str(source).encode()) < 255 and path.exists()):
            raise LakatosError("No such file. To type a problem in, pipe it: echo '...' | lakatos solve -") from None
        raise


def read_proof(source: str | Path) -> Problem:
    """Like a problem, and with its bibliography even if that is in another file."""
    found = read(source)
    references = latex.references_beside(found.text, Path(source).expanduser()) if source != "-" else ""
    return replace(found, text=f"{found.text}{references}\n")


def read_document(path: Path) -> Problem:
    """Notes or a partial proof. It may be empty, and longer than a problem."""
    if _is_pdf(path):
        return _from_pdf(path)
    text = textfiles.read(path)
    if path.suffix.lower() not in latex.SUFFIXES:
        return Problem(text, "", "")
    document = latex.document(text, path, textfiles.DOCUMENT_LIMIT)
    if document.pdf:
        return _from_pdf(document.pdf)
    return Problem(f"{document.statement}\n", "", "", warning=" ".join(document.warnings))


def _is_pdf(path: Path) -> bool:
    try:
        if not path.is_file():  # a pipe can be read only once
            return False
        with path.open("rb") as stream:
            return file_types.is_pdf(stream.read(1024))
    except OSError:
        return False  # reading it as text names the cause


def _from_pdf(path: Path) -> Problem:
    from lakatos.papers import pdflines  # pdfium is slow to load, and most problems do without it

    if path.stat().st_size > LARGEST_PDF:
        raise LakatosError(f"{path} is too large: a PDF to transcribe has at most {LARGEST_PDF // 10**6} MB.")
    pages, _ = pdflines.read(path, str(path))
    if len(pages) > MOST_PAGES:
        raise LakatosError(f"{path} has {len(pages)} pages: a PDF to transcribe has at most {MOST_PAGES}.")
    text = "\n".join(line.text for page in pages for line in page.lines)
    pdf = Pdf(path.name, path.read_bytes(), len(pages), text)
    return Problem(f"{path.name} is not transcribed yet.", titles.shortened(path.stem), path.stem, pdf=pdf)
