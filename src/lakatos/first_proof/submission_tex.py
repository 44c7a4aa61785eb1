"""A council's draft as one file that plain pdflatex compiles."""

import asyncio
import re
import textwrap

from pydantic import BaseModel

from lakatos.strategies.council.state import ANSWER, REFERENCES
from lakatos.tex import bibtex
from lakatos.tex.scanner import without_comments
from lakatos.tools import tex
from lakatos.tools.sandbox import Sandbox

_BIBLIOGRAPHY = re.compile(r"^((?:[^%\\\n]|\\.)*?)\\bibliography\s*\{[^}]*\}", re.M)  # not in a comment
_CITATION = re.compile(r"\\(?:no)?cite[a-z]*\*?\s*(?:\[[^\]]*\]\s*){0,2}\{([^}]*)\}")
_PRINTED = ("author", "title", "journal", "booktitle", "publisher", "volume", "pages", "year", "note")
# What the TeX gate holds against a draft although pdflatex ends well on it.
_NO_ERROR = re.compile(
    r"The (reference|citation|label) '|The PDF shows|The cross-references|The document has \d|There are \d+ more|"
    r"BibTeX: |Biber is not run"
)
_COLUMNS = 88


class Document(BaseModel):
    latex: str
    problems: list[str] | None = None  # None until TeX has seen it


def _article(body: str) -> str:
    return f"\\documentclass[12pt]{{article}}\n\\begin{{document}}\n{body}\n\\end{{document}}\n"


PLACEHOLDER = Document(latex=_article("There is no solution: no draft has been written for this problem."), problems=[])


def at_once(answer: str, references: str) -> Document:
    """With a plain list of references, which needs no TeX and no time."""
    return Document(latex=_inlined(answer, _plain_bibliography(answer, references)))


def typeset(sandbox: Sandbox, answer: str, references: str, page_limit: int | None) -> Document:
    """With BibTeX's bibliography. A draft that TeX refuses is shown as its source, in a document that compiles."""
    files = {ANSWER: answer, REFERENCES: references}
    compiled = asyncio.run(tex.compile_pdf(sandbox, files, ANSWER, page_limit=page_limit))
    if not all(map(_NO_ERROR.match, compiled.problems)):
        latex = _as_source(at_once(answer, references).latex)
    elif compiled.bbl and not _BIBLIOGRAPHY.search(answer):  # biblatex reads its own format, and only from a file
        latex = (
            f"\\begin{{filecontents*}}[overwrite]{{\\jobname.bbl}}\n{compiled.bbl}\n\\end{{filecontents*}}\n{answer}"
        )
    else:
        latex = _inlined(answer, compiled.bbl or _plain_bibliography(answer, references))
    return Document(latex=latex, problems=compiled.problems)


def _inlined(answer: str, bibliography: str) -> str:
    return _BIBLIOGRAPHY.sub(lambda found: f"{found[1]}\n{bibliography.strip()}\n", answer, count=1)


def _as_source(latex: str) -> str:
    plain = latex.encode("ascii", "backslashreplace").decode().replace("\\end{verbatim}", "\\end {verbatim}")
    plain = re.sub(r"[^\n -~]", " ", plain)
    lines = "\n".join(textwrap.fill(line, _COLUMNS, break_on_hyphens=False) for line in plain.split("\n"))
    said = "The best draft does not compile. This is its source."
    return _article(f"{said}\n\\scriptsize\n\\begin{{verbatim}}\n{lines}\n\\end{{verbatim}}")


def _plain_bibliography(answer: str, references: str) -> str:
    cited = {key.strip() for keys in _CITATION.findall(without_comments(answer)) for key in keys.split(",")}
    items = []
    for key, entry in bibtex.entries(references).items():
        if cited & {key, "*"}:
            said = ", ".join(filter(None, map(entry.fields.get, _PRINTED)))
            items.append(f"\\bibitem{{{key}}} {said}.\n")
    return f"\\begin{{thebibliography}}{{99}}\n{''.join(items)}\\end{{thebibliography}}" if items else ""
