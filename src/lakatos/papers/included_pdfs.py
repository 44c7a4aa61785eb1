r"""The PDFs that a TeX document shows page by page, with \includepdf or as pictures."""

import re
from dataclasses import dataclass
from pathlib import Path

from lakatos.errors import LakatosError
from lakatos.papers import titles
from lakatos.tex.definitions import without_definitions
from lakatos.tex.files import NotAtHand
from lakatos.tex.inputs import Tree
from lakatos.tex.macros import Macros
from lakatos.tex.scanner import COMMAND, Source

_LONGEST_WRAPPER = 100_000
_MOST_PDFS = 50
_SHOWN = re.compile(r"\\include(?:pdf(?:merge)?|(graphics))(?![A-Za-z])\*?")
_NO_TEXT = re.compile(r"\\foreach[^{}]{0,100}+\{[^{}]*+\}|(?<!\\)\[[^\[\]=$]*+=[^\[\]$]*+\]")
_ABSTRACT = re.compile(r"\\begin\{abstract\}(?s:.*?)(?:\\end\{abstract\}|\Z)")
_PICTURED_PAGE = re.compile(r"\bpage\s*+=\s*+\{?(\\)?")
_PROSE = re.compile(
    r"[^\W\d_]{2}(?:[,.]?\s++[^\W\d_]{2}|[:?])|[$\u2e80-\ud7ff]"
    r"|\{(?:equation|(?:fl)?align|gather|multline|eqnarray|(?:display)?math)"
)
_FORMULA_SIGNS = ("\\(", "\\[")
_PAGES = re.compile(r"\bpages?\s*+=\s*+(\{[^{}]*+\}|[^,]*+)")


@dataclass(frozen=True)
class Included:
    pages: dict[Path, list[str]]  # of each PDF, as TeX names them: "1", "2-last", "-"
    is_all: bool  # whether the document has no text of its own

    def has_every_page(self, path: Path, count: int) -> bool:
        shown: set[int] = set()
        for item in self.pages[path]:
            if "\\" in item:  # a loop's variable
                return True
            if found := re.fullmatch(r"(\d{0,5})(-?)(\d{0,5})", item.replace("last", str(count))):
                first = int(found[1] or 1)
                shown |= set(range(first, min(int(found[3] or count) if found[2] else first, count) + 1))
        return len(shown) == count


def included(whole: str, body: str, tree: Tree) -> Included:
    """A PDF that cannot be found joins the tree's missing parts. A figure among words is not counted."""
    if not re.search(r"\\include(?:pdf|graphics)", whole):
        return Included({}, False)
    if len(body) <= _LONGEST_WRAPPER:
        body = Macros(whole).expanded_if_possible(without_definitions(body))
    source = Source(body)
    if not _SHOWN.search(source.code):
        return Included({}, False)
    is_all = len(body) <= _LONGEST_WRAPPER and not _has_words(source)
    pages: dict[Path, list[str]] = {}
    for found in _SHOWN.finditer(source.code):
        options, _ = source.group(found.end(), "[")
        names, end = source.name(found.end())
        if names is None or "#" in names or (found[1] and not is_all):
            continue
        chosen = _PAGES.search(options or "")
        items = "".join(chosen[1].split()).strip("{}").split(",") if chosen else ["-" if "merge" in found[0] else "1"]
        for name in (each for each in names.split(",") if not re.fullmatch(r"[\d\s-]*+", each)):
            try:
                path = tree.find(name, ".pdf")
            except NotAtHand as reason:
                tree.missing.append(f"The document has {source.text[found.start() : end][:200]}, {reason}")
                continue
            if path.suffix.lower() == ".pdf":
                pages.setdefault(path, []).extend(items)
        if len(pages) > _MOST_PDFS:
            raise LakatosError(f"The document includes more than {_MOST_PDFS} PDFs.")
    return Included(pages, is_all)


def _has_words(source: Source) -> bool:
    """Around the pages of a paper, a title and an abstract only repeat it. Beside a figure they may be the problem."""
    pictured = _PICTURED_PAGE.findall(source.code)
    if len(pictured) > 1 or any(pictured):
        source = Source(source.without_calls("(?:sub)?section|chapter"))
    if len(pictured) > 1 or any(pictured) or "\\includepdf" in source.code:
        source = Source(_ABSTRACT.sub(" ", source.without_calls("abstract")))
    elif "\\maketitle" in source.code:
        return True
    rest = titles.without_setup(_NO_TEXT.sub(" ", source.without_calls("include(?:pdf|pdfmerge|graphics)")))
    return bool(_PROSE.search(COMMAND.sub(lambda found: "$" if found[0] in _FORMULA_SIGNS else "|", rest)))
