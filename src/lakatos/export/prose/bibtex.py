"""BibTeX entries in a text, as the items of a reference list."""

from lakatos.tex import bibtex

_FIRST = ("author", "title")
_NAMED = {"number": "no.", "volume": "vol.", "pages": "pp.", "editor": "edited by", "doi": "doi", "eprint": "eprint"}


def as_items(text: str) -> str:
    """A damaged entry stays as it was written. An entry starts a line or follows another: `A @ f(v, k=1)` is none."""
    parts, at = [], 0
    for block in list(bibtex.blocks(text)):
        starts_a_line = text[at : block.start].rstrip(" \t")[-1:] in ("", "\n")
        if starts_a_line and not block.is_damaged and (block.fields or not block.key):
            parts += [text[at : block.start], _item(block.key, block.fields) if block.key else ""]
            at = block.span[1]
    return "".join([*parts, text[at:]])


def _item(key: str, fields: dict[str, str]) -> str:
    forms = {"title": r"\emph{%s}", "url": r"\texttt{%s}"} | {name: f"{said} %s" for name, said in _NAMED.items()}
    order = sorted(fields, key=lambda name: _FIRST.index(name) if name in _FIRST else len(_FIRST))
    said = ", ".join(forms.get(name, "%s") % fields[name] for name in order)
    return rf"\begin{{description}}\bibitem{{{key}}} {said}.\end{{description}}"
