"""A paper in Markdown or plain text."""

import re
from collections.abc import Iterator
from typing import Any, Literal

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from lakatos.errors import LakatosError
from lakatos.papers import tasks, titles
from lakatos.papers.paper import Paper, PaperSection
from lakatos.tex.definitions import definitions, used_by
from lakatos.tex.places import Traced
from lakatos.tex.scanner import Source

SUFFIXES = (".md", ".markdown", ".mdown", ".qmd", ".rmd")

_FRONT_MATTER = re.compile(r"\s*+---[ \t]*+\n(.{0,10000}?)\n(?:---|\.\.\.)[ \t]*+$", re.S | re.M)
_CODE = r"^[ ]{0,3}(?P<fence>```|~~~)(?s:.*?)(?:^[ ]{0,3}(?P=fence)|\Z)|`[^`\n]++`"
_CODE_OR_COMMENT = re.compile(rf"(?P<code>{_CODE})|<!--(?s:.*?)(?:-->|\Z)", re.M)
_HEADING = re.compile(r"^(#{1,6})[ \t]++(.++)|^(\w.{0,100}+)\n(={3,}+|-{3,}+)[ \t]*+$", re.M)
_NUMBERED_HEADING = re.compile(r"(?:\A|(?<=\n\n))(\d{1,2}(?:\.\d{1,2}){0,3})\.? ([A-Z][^\n.?]{2,70}+)(?=\n)")


def without_code(text: str) -> str:
    """Text of the same length, with spaces for code."""
    return _CODE_OR_COMMENT.sub(lambda found: " " * len(found[0]), text.replace("\u00a0", " "))


def paper(text: str, file: str, name: str, form: Literal["markdown", "text"]) -> Paper:
    traced, (head, rest) = Traced.of(text, file), tasks.split(text)
    if tasks.is_a_tasks(head):  # a paper's own front matter shares a few keys with it, and stays
        traced = traced.cut(len(text) - len(rest), len(text))
    if form == "markdown":
        hidden = _CODE_OR_COMMENT.finditer(traced.text)
        traced = traced.without([found.span() for found in hidden if not found["code"]])
    traced = traced.stripped()
    if not traced.text:
        raise LakatosError(f"{name} is empty: it has no text to read.")
    front = _FRONT_MATTER.match(traced.text)
    fields = _fields(front[1]) if front else {}
    start = front.end() if front else 0
    prose = without_code(traced.text) if form == "markdown" else traced.text
    sections = tuple(_sections(prose, start, form))
    first_line = traced.text[start:].lstrip().partition("\n")[0].strip("#% ")
    title = _names(fields.get("title")) or next((each.title for each in sections if each.level == 0), "")
    return Paper(
        name=name,
        title=titles.shortened(title, 200) or titles.of(first_line, 200) or titles.of(traced.text),
        authors=_names(fields.get("author") or fields.get("authors")),
        form=form,
        text=traced.text,
        macros=used_by(prose, definitions(Source(prose))),
        places=traced.places,
        sections=sections,
    )


def _sections(text: str, start: int, form: str) -> Iterator[PaperSection]:
    if form == "text" and not _HEADING.search(text):
        for found in _NUMBERED_HEADING.finditer(text):
            yield PaperSection(found.start(), found[0].strip(), 1 + found[1].count("."))
    for found in _HEADING.finditer(text, start):
        level = len(found[1]) - 1 if found[1] else int(found[4][0] == "-")
        yield PaperSection(found.start(), (found[2] or found[3]).partition("{#")[0].strip("# ")[:200], level)


def _fields(front_matter: str) -> dict[str, Any]:
    try:
        fields = YAML(typ="base").load(front_matter)
    except (YAMLError, RecursionError):
        return {}
    return fields if isinstance(fields, dict) else {}


def _names(value: Any) -> str:
    items = (
        item.get("name") if isinstance(item, dict) else item for item in (value if type(value) is list else [value])
    )
    return ", ".join(" ".join(item.split()) for item in items if isinstance(item, str))
