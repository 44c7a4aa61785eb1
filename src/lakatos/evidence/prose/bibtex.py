"""BibTeX entries in a text, as the items of a reference list."""

import re

from lakatos.evidence.prose.scanning import group, split

_ENTRY = re.compile(r"^@[A-Za-z]+(?=[ \t]*\{)", re.M)
_FIRST = ("author", "title")
_NAMED = {"number": "no.", "volume": "vol.", "pages": "pp.", "editor": "edited by", "doi": "doi", "eprint": "eprint"}


def as_items(text: str) -> str:
    parts, at = [], 0
    while found := _ENTRY.search(text, at):
        entry, end = group(text, found.end())
        item = entry and _item(entry)
        parts.append(text[at : found.start()] + item if item else text[at:end])
        at = end
    return "".join([*parts, text[at:]])


def _item(entry: str) -> str | None:
    # Quotation marks enclose a value as braces do, commas and all.
    key, *parts = split(re.sub(r'=\s*"((?:[^"\\]|\\.)*)"', r"={\1}", entry), ",")
    pairs = [part.partition("=") for part in parts if part.strip()]
    if not pairs or not all(equals for _, equals, _ in pairs):
        return None
    fields = {name.strip().lower(): group(value, 0)[0] or value.strip() for name, _, value in pairs}
    forms = {"title": r"\emph{%s}", "url": r"\texttt{%s}"} | {name: f"{said} %s" for name, said in _NAMED.items()}
    order = sorted(fields, key=lambda name: _FIRST.index(name) if name in _FIRST else len(_FIRST))
    said = ", ".join(forms.get(name, "%s") % " ".join(fields[name].split()) for name in order)
    return rf"\begin{{description}}\bibitem{{{key.strip()}}} {said}.\end{{description}}"
