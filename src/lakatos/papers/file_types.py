"""What a file is: by its bytes where they tell, and else by its name."""

import os
import re
from pathlib import Path
from typing import Literal

from lakatos import textfiles
from lakatos.errors import LakatosError
from lakatos.papers import archives, latex, markdown
from lakatos.tex.scanner import BEGIN_DOCUMENT, Source, without_comments

LIST_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".yaml", ".yml")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
Kind = Literal["pdf", "archive", "latex", "markdown", "text", "other"]

_OPENING = 32_000  # bytes
_OPENS_AS_TEX = re.compile(r"\s*+\\(?:document(?:class|style)|RequirePackage|input|magnification|pdfoutput|def)\b")
_PLAIN_TEX_END = re.compile(r"\\(?:bye|enddocument)\b")
# TeX's own files and an editor's copies, which may well begin as a document does.
_TEX_SUPPORT = re.compile(r"(?i)(?:\.(?:sty|cls|clo|cfg|def|dtx|ins|fd|aux|bbl|log|tikz|pgf|bak|orig|old)|~)$")
_OTHER_DOCUMENTS = (".pdf", ".doc", ".rtf", ".ps", ".dvi", ".djvu", ".zip", ".tar", ".gz", ".tgz", ".rar", ".7z")


def is_pdf(head: bytes) -> bool:
    """Some servers put a few bytes before the signature."""
    return head.lstrip().startswith(b"%PDF-") or bool(re.search(rb"%PDF-\d\.\d\s++%[\x80-\xff]", head[:1024]))


def kind_of(path: Path) -> Kind:
    with path.open("rb") as stream:
        head = stream.read(_OPENING)
    suffix = path.suffix.lower()
    if archives.is_archive(head):
        return "archive"
    if is_pdf(head):
        return "pdf"
    if suffix in latex.SUFFIXES:
        return "latex"
    opening = without_comments(textfiles.characters(head, is_cut_off=len(head) == _OPENING) or "")
    if suffix in markdown.SUFFIXES:
        return "latex" if latex.is_whole_document(opening) else "markdown"
    if _OPENS_AS_TEX.match(opening) and not _TEX_SUPPORT.search(path.name):
        return "latex"
    return "text" if suffix in (".txt", ".text") else "other"


def is_named_as_a_document(path: Path) -> bool:
    """Then a person expects to hear why it was not read."""
    return path.suffix.lower() in _OTHER_DOCUMENTS


def document_class(text: str) -> str | None:
    """The class of a file that TeX can start from, "" if it names none, and None for a fragment."""
    source = Source(without_comments(text))
    named = next((name.strip() for _, name, _ in source.calls("documentclass|documentstyle")), None)
    is_whole = BEGIN_DOCUMENT.search(source.code) or _PLAIN_TEX_END.search(source.code)
    return (named or "") if is_whole else named if re.search(r"\\(?:input|include|import)\b", source.code) else None


def refuse_a_list(path: Path) -> None:
    """Read as text, its solutions would reach a model."""
    if path.suffix.lower() in (*LIST_SUFFIXES, *WORKBOOK_SUFFIXES) and not os.path.isdir(path):  # noqa: PTH112 (never raises)
        raise LakatosError(
            f"{path.name} is a problem list, and may hold solutions. "
            "Use `lakatos extract LIST` for a task file each, or `lakatos campaign LIST`."
        )
