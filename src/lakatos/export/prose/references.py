"""What `\\ref` and `\\cite` point at. A claim holds only some lines of a text, so numbers come from all of it."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from lakatos.tex import bibtex
from lakatos.tex.definitions import Definition


@dataclass(frozen=True)
class Theorem:
    name: str
    counter: str | None


_NAMES = (
    "theorem lemma proposition corollary claim conjecture definition remark example question problem fact "
    "observation notation assumption hypothesis step case note solution answer exercise construction abstract"
)
_SHORT = {"thm": "theorem", "lem": "lemma", "prop": "proposition", "cor": "corollary", "conj": "conjecture"}
_SHORT |= {"defn": "definition", "rem": "remark", "rmk": "remark"}
USUAL_THEOREMS = {name: Theorem(name.capitalize(), "theorem") for name in _NAMES.split()}
USUAL_THEOREMS |= {short: USUAL_THEOREMS[name] for short, name in _SHORT.items()}

DISPLAYS = "equation|displaymath|align|flalign|alignat|gather|multline|eqnarray"
LABEL = re.compile(r"\\label\s*\{([^{}]{1,200})\}")
REFERENCE = re.compile(r"\\(ref|eqref|pageref|[cC]ref|autoref)\*?\s*\{([^{}]{1,400})\}")
_TAG = re.compile(r"\\tag\*?\s*\{((?:[^{}]|\{[^{}]*\}){1,200})\}")
_LANDMARK = re.compile(r"\\(begin|end)\s*\{([A-Za-z]+)(\*?)\}|\\((?:sub){0,2})section\b(\*?)|\\item\b|" + LABEL.pattern)
_FIRST_FIELDS = ("author", "title")
_FIELDS = {"number": "no.", "volume": "vol.", "pages": "pp.", "editor": "edited by", "doi": "doi", "eprint": "eprint"}


def theorems_among(made: Iterable[Definition]) -> dict[str, Theorem]:
    """Any other environment that a text defines is shown like a theorem too, under its own name."""
    return {
        each.name: Theorem(each.body if each.kind == "theorem" else each.name.capitalize(), each.counter)
        for each in made
        if each.kind in ("theorem", "environment") and each.body is not None
    }


@dataclass(frozen=True)
class Target:
    kind: str  # "Lemma", "Section", "Equation"
    number: str


@dataclass
class References:
    targets: dict[str, Target] = field(default_factory=dict)
    cited: set[str] = field(default_factory=set)

    def add(self, text: str, theorems: Mapping[str, Theorem]) -> None:
        """Number the labels of one more document. Equations go on from the last one's."""
        self.cited |= {key.strip() for _, keys in REFERENCE.findall(text) for key in keys.split(",")}
        counts = Counter({"equation": sum(each.kind == "Equation" for each in self.targets.values())})
        waiting: Target | None = None  # for its label
        display: int | None = None  # where the open one starts
        for found in _LANDMARK.finditer(text):
            edge, name, star, subs, unnumbered, key = found.groups()
            if key is not None and display is not None:
                self.targets.setdefault(key.strip(), _equation(text, display, found.start(), counts))
            elif key is not None:
                if waiting:
                    self.targets.setdefault(key.strip(), waiting)
            elif edge and re.fullmatch(DISPLAYS, name):
                display, waiting = found.end() if edge == "begin" else None, None
            elif edge == "begin" and name in theorems and (counter := theorems[name].counter) and not star:
                counts[counter] += 1
                waiting = Target(theorems[name].name, str(counts[counter]))
            else:
                waiting = _section(len(subs) // 3, counts) if subs is not None and not unnumbered else None

    def worded(self, command: str, keys: str) -> str:
        """A key that points at nothing is shown as it is."""

        def one(key: str) -> str:
            target = self.targets.get(key)
            if target is None:
                return f"({key})" if command == "eqref" else f"[{key}]"
            if command in ("ref", "pageref"):
                return target.number
            is_equation = command == "eqref" or target.kind == "Equation"
            return f"({target.number})" if is_equation else f"{target.kind} {target.number}"

        return ", ".join(one(key.strip()) for key in keys.split(","))


def _section(depth: int, counts: Counter[str]) -> Target:
    counts[f"section {depth}"] += 1
    for deeper in range(depth + 1, 3):
        counts[f"section {deeper}"] = 0
    return Target("Section", ".".join(str(counts[f"section {level}"]) for level in range(depth + 1)))


def _equation(text: str, start: int, label: int, counts: Counter[str]) -> Target:
    row = text[start:label].rpartition("\\\\")[2] + re.split(r"\\\\|\\end", text[label : label + 2000])[0]
    if own := _TAG.search(row):
        return Target("Equation", own[1])
    counts["equation"] += 1
    return Target("Equation", str(counts["equation"]))


def as_items(text: str) -> str:
    """BibTeX entries as the items of a reference list. A damaged one stays as it was written."""
    parts, at = [], 0
    for block in list(bibtex.blocks(text)):
        # An entry starts a line or follows another: `A @ f(v, k=1)` is none.
        starts_a_line = text[at : block.start].rstrip(" \t")[-1:] in ("", "\n")
        if starts_a_line and not block.is_damaged and (block.fields or not block.key):
            parts += [text[at : block.start], _item(block.key, block.fields) if block.key else ""]
            at = block.span[1]
    return "".join([*parts, text[at:]])


def _item(key: str, fields: dict[str, str]) -> str:
    forms = {"title": r"\emph{%s}", "url": r"\texttt{%s}"} | {name: f"{said} %s" for name, said in _FIELDS.items()}
    order = sorted(fields, key=lambda name: _FIRST_FIELDS.index(name) if name in _FIRST_FIELDS else len(_FIRST_FIELDS))
    said = ", ".join(forms.get(name, "%s") % fields[name] for name in order)
    return rf"\begin{{description}}\bibitem{{{key}}} {said}.\end{{description}}"
