"""What a model needs of a LaTeX problem or paper: its macros and its body, with no comments and no missing files."""

import re
from pathlib import Path

from lakatos.errors import LakatosError
from lakatos.papers import bibliography
from lakatos.papers.definitions import Definition, definitions, is_layout, used_by
from lakatos.papers.inputs import BEGIN_DOCUMENT, Tree
from lakatos.papers.macros import Macros
from lakatos.papers.paper import Paper
from lakatos.papers.places import Section
from lakatos.papers.texsyntax import Source, printed, without_comments

SUFFIXES = (".tex", ".latex", ".ltx")
MOST_INPUTS_OF_A_PROBLEM = 50

_SETUP = re.compile(r"\\(?:documentclass|usepackage)\s*+(?:\[[^\[\]]*+\])?\s*+\{[^{}]*+\}|\\maketitle\b")
_LEVELS = {"chapter": 0, "section": 1, "subsection": 2, "subsubsection": 3, "paragraph": 4, "subparagraph": 5}
_NOT_A_NAME = "thanks|footnote|footnotemark|inst|email|orcid|orcidID|orcidlink|IEEEauthorblockA|affiliation|label"
_NEXT_AUTHOR = re.compile(r"\\(?:and|And|AND|Name)\b")
_PAST_THE_NAME = re.compile(r"\\\\|\\(?:Email|addr)\b")


def is_whole_document(text: str) -> bool:
    """Not a Markdown page that shows a LaTeX document."""
    starts_as_one = without_comments(text).lstrip().startswith(("\\documentclass", "\\RequirePackage"))
    return starts_as_one and bool(BEGIN_DOCUMENT.search(text))


def statement(text: str, file: Path | None, limit: int) -> str:
    tree = Tree(file.resolve().parent if file else None, limit, MOST_INPUTS_OF_A_PROBLEM)
    whole = tree.whole(text, file.resolve() if file else None).text
    if tree.missing:  # a statement that lacks the definitions in its other files is another problem
        raise LakatosError(tree.missing[0])
    whole = used_by(whole, _from_styles(tree)) + whole
    *preamble, body = BEGIN_DOCUMENT.split(_SETUP.sub("", whole), maxsplit=1)
    return "\n\n".join(part.strip() for part in (*preamble, body)) if body.strip() else ""


def references_beside(statement: str, file: Path) -> str:
    """The cited entries of the .bbl or .bib files that a text names, as a list to put after it."""
    source = Source(statement)
    if bibliography.lists(source) or not source.listed("bibliography|addbibresource"):
        return ""
    cited = bibliography.cited(source, source, Tree(file.resolve().parent), file.resolve())
    return cited and f"\n\nReferences\n\n{cited}"


def paper(text: str, file: Path, name: str, tree: Tree) -> Paper:
    traced = tree.whole(text, file)
    whole = Source(traced.text)
    known = _from_styles(tree) + definitions(whole)
    macros = Macros("\n".join(definition.source for definition in known))
    begin = BEGIN_DOCUMENT.search(whole.code)
    traced = traced.cut(begin.end() if begin else 0, len(traced.text))
    if swallowing := macros.swallowing()[:100]:
        traced = traced.without([span for *_, span in Source(traced.text).calls("|".join(map(re.escape, swallowing)))])
    with_references = Source(traced.text)
    references = bibliography.cited(with_references, whole, tree, file)
    traced = traced.without(bibliography.lists(with_references)).stripped()
    if not traced.text:
        raise LakatosError(" ".join([f"{name} is empty: it has no text to read.", *tree.missing[:1]]))
    body = Source(traced.text)
    return Paper(
        name=name,
        title=next((_shown(title, macros) for _, title, _ in whole.calls("title|icmltitle")), "") or file.stem,
        authors=_authors(whole, macros),
        form="latex",
        text=traced.text,
        macros=used_by(traced.text, known),
        bibliography=references,
        warnings=tuple(dict.fromkeys([*tree.missing, *tree.warnings, *_redefined(body)])),
        places=traced.places,
        sections=tuple(
            Section(start, _shown(title, macros), _LEVELS[command])
            for command, title, (start, _) in body.calls("|".join(_LEVELS))
        ),
    )


def _from_styles(tree: Tree) -> list[Definition]:
    """Of a class only the theorems count: the rest of it is layout."""
    return [
        definition
        for path, text in tree.styles.items()
        for definition in definitions(Source(text))
        if (definition.kind == "theorem" if path.suffix.lower() == ".cls" else not is_layout(definition))
    ]


def _redefined(body: Source) -> list[str]:
    meanings: dict[str, set[str | None]] = {}
    for definition in definitions(body):
        meanings.setdefault(definition.name, set()).add(definition.body)
    names = ", ".join([name for name, bodies in meanings.items() if len(bodies) > 1][:10])
    return [f"The text gives several meanings to {names}. Expansion uses the last."] if names else []


def _shown(text: str, macros: Macros) -> str:
    text = text[:2000]
    if "\\" not in text:
        return printed(text)
    text = re.sub(r"\\[A-Za-z]{0,4}ref\{([^{}]*+)\}", r"\1", Source(text).without_calls(_NOT_A_NAME))
    try:
        return printed(macros.expand(text))
    except LakatosError:
        return printed(text)


def _authors(whole: Source, macros: Macros) -> str:
    names = []
    for _, authors, _ in whole.calls("author|coltauthor|icmlauthor"):
        for author in _NEXT_AUTHOR.split(Source(authors).without_calls(_NOT_A_NAME)):
            names.append(_shown(re.sub(r"\$[^$]*+\$", "", _PAST_THE_NAME.split(author)[0]), macros).strip(" ,"))
    return ", ".join(dict.fromkeys(filter(None, names)))
