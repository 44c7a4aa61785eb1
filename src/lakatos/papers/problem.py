"""A problem statement, from Markdown, LaTeX, plain text or standard input."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

from lakatos import textfiles
from lakatos.errors import LakatosError
from lakatos.papers import latex

PROBLEM_LIMIT = 500_000
_LONGEST_TITLE = 70


@dataclass(frozen=True)
class Problem:
    text: str
    title: str
    name: str  # what the run is named after


def from_text(text: str, shown: str = "The problem", file: Path | None = None) -> Problem:
    text = textfiles.tidy(text).encode(errors="replace").decode()
    if latex.is_whole_document(text) or (file is not None and file.suffix.lower() in latex.SUFFIXES):
        text = latex.statement(text, file, PROBLEM_LIMIT)
    text = "\n".join(line.rstrip() for line in text.split("\n")).strip()
    if len(text.encode()) > PROBLEM_LIMIT:
        raise LakatosError(f"{shown} is too large: the limit is {PROBLEM_LIMIT // 1000} kB.")
    if not text:
        raise LakatosError(f"{shown} is empty: it has no text to work on.")
    heading = re.search(r"\A#+ +(.+)|\\title\{(.+)\}", text)
    title = " ".join((heading[1] or heading[2] if heading else text[:500]).split())
    if len(title) > _LONGEST_TITLE:
        title = title[: _LONGEST_TITLE - 1] + "…"
    return Problem(text, title, file.stem if file else title)


def read(source: str | Path) -> Problem:
    """A file, or standard input for "-"."""
    if source == "-":
        return from_text(textfiles.read_stream(sys.stdin.buffer, "Standard input", PROBLEM_LIMIT), "Standard input")
    path = Path(source).expanduser()
    try:
        return from_text(textfiles.read(path, PROBLEM_LIMIT), str(path), path)
    except LakatosError:
        reads_like_a_statement = len(str(source).split()) > 3 and not re.search(r"\.\w{2,4}$", str(source))
        if reads_like_a_statement and not (len(str(source).encode()) < 255 and path.exists()):
            raise LakatosError("No such file. To type a problem in, pipe it: echo '...' | lakatos solve -") from None
        raise
