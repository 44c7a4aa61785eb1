"""A problem statement, from Markdown, LaTeX, plain text or standard input."""

import re
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from lakatos import textfiles
from lakatos.errors import LakatosError
from lakatos.papers import latex, sniffing, tasks

PROBLEM_LIMIT = 500_000
_LONGEST_TITLE = 70


@dataclass(frozen=True)
class Problem:
    text: str
    title: str
    name: str  # what the run is named after
    source: str = ""  # from a task file's head
    warning: str = ""  # for the user, before anything is spent


def _shortened(title: str) -> str:
    """Half a formula could not be typeset."""
    start = title[: _LONGEST_TITLE - 1]
    before_formula = start.rpartition("$")[0].rstrip("$ ") if start.replace("$$", "$").count("$") % 2 else start
    return f"{before_formula or start}…"


def from_text(text: str, shown: str = "The problem", file: Path | None = None) -> Problem:
    text = textfiles.tidy(text).encode(errors="replace").decode()
    head, text = tasks.split(text)
    if latex.is_whole_document(text) or (file is not None and file.suffix.lower() in latex.SUFFIXES):
        text = latex.statement(text, file, PROBLEM_LIMIT)
    text = "\n".join(line.rstrip() for line in text.split("\n")).strip()
    if len(text.encode()) > PROBLEM_LIMIT:
        raise LakatosError(f"{shown} is too large: the limit is {PROBLEM_LIMIT // 1000} kB.")
    if not text:
        raise LakatosError(f"{shown} is empty: it has no text to work on.")
    heading = re.search(r"\A#+ +(.+)|\\title\{(.+)\}", text)
    title = " ".join((heading[1] or heading[2] if heading else head.get("title") or text[:500]).split())
    if len(title) > _LONGEST_TITLE:
        title = _shortened(title)
    return Problem(text, title, file.stem if file else title, tasks.source_in_words(head))


def read(source: str | Path) -> Problem:
    """A file, or standard input for "-"."""
    if source == "-":
        return from_text(textfiles.read_stream(sys.stdin.buffer, "Standard input", PROBLEM_LIMIT), "Standard input")
    path = Path(source).expanduser()
    sniffing.refuse_a_list(path)
    try:
        if _is_pdf(path):
            return _from_pdf(path)
        return from_text(textfiles.read(path, PROBLEM_LIMIT), str(path), path)
    except LakatosError:
        reads_like_a_statement = len(str(source).split()) > 3 and not re.search(r"\.\w{2,4}$", str(source))
        if reads_like_a_statement and not (len(str(source).encode()) < 255 and path.exists()):
            raise LakatosError("No such file. To type a problem in, pipe it: echo '...' | lakatos solve -") from None
        raise


def read_proof(source: str | Path) -> str:
    """Like a problem, and with its bibliography even if that is in another file."""
    text = read(source).text
    return text + (latex.references_beside(text, Path(source).expanduser()) if source != "-" else "")


def _is_pdf(path: Path) -> bool:
    try:
        if not path.is_file():  # a pipe can be read only once
            return False
        with path.open("rb") as stream:
            return sniffing.is_pdf(stream.read(1024))
    except OSError:
        return False  # reading it as text names the cause


def _from_pdf(path: Path) -> Problem:
    from lakatos.papers import pdf  # pdfium is slow to load, and most problems do without it

    warning = f"{path} is read as text, so its formulas may be garbled. Look at the run's problem.md."
    return replace(from_text(pdf.paper(path, str(path)).text, str(path)), name=path.stem, warning=warning)
