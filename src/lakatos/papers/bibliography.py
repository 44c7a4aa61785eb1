"""The works that a LaTeX paper cites, a line each."""

import re
from pathlib import Path

from lakatos.papers.inputs import NotAtHand, Tree
from lakatos.papers.texsyntax import Source, Span, printed, without_comments

BIBLIOGRAPHY_LIMIT = 20_000_000
MOST_ENTRIES = 2000

_LIST = re.compile(r"\\begin\{(thebibliography|biblist)\}.*?(?:\\end\{\1\}|\Z)", re.S)
_BIB_ENTRY = re.compile(r"@(\w++)\s*+[{(]\s*+([^\s,={}@]++)\s*+,")
_FIELD = re.compile(r"(?<![\w-])([A-Za-z][\w-]*+)\s*+=\s*+")
_VALUE = re.compile(r'"((?:[^"\\{]|\\.|\{[^{}]*+\}|\{)*+)"?|([\w.:-]*+)', re.S)
_NAME_PART = re.compile(r"\b(family|given)=\{((?:[^{}]|\{[^{}]*+\})*+)\}")
_PRINTED_FIELDS = ("author", "title", "journal", "journaltitle", "booktitle", "volume", "year", "date", "note")
_EXACT_FIELDS = ("eprint", "doi", "url")


def lists(source: Source) -> list[Span]:
    """Where the text has a bibliography of its own."""
    return [found.span() for found in _LIST.finditer(source.code)]


def cited(body: Source, whole: Source, tree: Tree, main: Path) -> str:
    keys = body.listed(r"[A-Za-z]{0,10}[cC]ite[A-Za-z]{0,10}")
    entries: dict[str, str] = {}
    for start, end in lists(body):
        entries |= _items(body.text[start:end])
    databases = whole.listed("bibliography|addbibresource")[:20]
    unread = []
    # The .bbl file is what was printed, so it comes first.
    for name, suffix in [(main.stem, ".bbl"), *((name, ".bib") for name in databases)]:
        if "*" not in keys and entries.keys() >= set(keys):
            break
        try:
            file = tree.find(name.removesuffix(suffix) + suffix, "", (main.parent,))
            text = tree.read(file, BIBLIOGRAPHY_LIMIT)
        except NotAtHand as reason:
            unread += [f"{main.name} takes references from {name}, {reason}"] if suffix == ".bib" else []
            continue
        entries = (_database(text) if suffix == ".bib" else _items(without_comments(text))) | entries
    if absent := [key for key in keys if key not in entries and key != "*" and "#" not in key]:
        tree.warnings += unread or [f"The bibliography has no entry for {', '.join(absent[:10])}."]
    wanted = list(entries) if "*" in keys or not keys else [key for key in keys if key in entries]
    if len(wanted) > MOST_ENTRIES:
        tree.warnings.append(f"Only the first {MOST_ENTRIES:,} references are kept.")
    return "\n".join(f"[{key}] {_line(entries[key])}" for key in wanted[:MOST_ENTRIES])


def entries_in(text: str) -> dict[str, str]:
    """By key, those that stand in the text itself, as a list or as BibTeX."""
    found = _database(text)
    for start, end in lists(Source(text)) if "\\begin{" in text else ():
        found |= _items(text[start:end])
    return {key: _line(entry) for key, entry in list(found.items())[:MOST_ENTRIES]}


def _items(text: str) -> dict[str, str]:
    """The entries that BibTeX, amsrefs or biblatex wrote for TeX, or that an author typed."""
    source = Source(text)
    starts = list(source.calls("bibitem|bib|entry"))
    ends = [start for *_, (start, _) in starts[1:]] + [len(text)]
    entries = {}
    for (command, key, (_, start)), end in zip(starts, ends, strict=False):
        entry = text[start:end].split("\\end{thebib")[0]
        if command == "entry":
            entry = _from_biblatex(Source(entry))
        entries[key.strip()] = entry if command == "bibitem" else f"@{entry}"
    return entries


def _from_biblatex(entry: Source) -> str:
    names = _NAME_PART.findall(entry.text)
    authors = "".join(f" and {name}" if part == "family" else f", {name}" for part, name in names)
    fields = [f"{name}={{{entry.group(end)[0] or ''}}}" for _, name, (_, end) in entry.calls("field")]
    fields += [f"{name}={{{value}}}" for name, value in re.findall(r"\\verb\{(\w++)\}\s++\\verb (\S++)", entry.text)]
    authors = re.sub(r"\\bibnamedelim[a-z]", " ", authors.removeprefix(" and "))
    return ",".join([f"author={{{authors}}}", *fields])


def _database(text: str) -> dict[str, str]:
    """Only the entries that are cited get parsed, since a shared database may hold thousands."""
    starts = list(_BIB_ENTRY.finditer(text))
    ends = [found.start() for found in starts[1:]] + [len(text)]
    return {found[2]: f"@{text[found.end() : end]}" for found, end in zip(starts, ends, strict=False)}


def _line(entry: str) -> str:
    """An entry is running text, or after an @ a list of fields."""
    if not entry.startswith("@"):
        return printed(re.sub(r"\\bib(?:info|field)\s*+\{\w*+\}", "", entry).replace("\\bysame", "---"))
    source = Source(re.sub(r"(?<!\\)%", r"\\%", entry[:20_000]))
    fields: dict[str, str] = {}
    position = 0
    while field := _FIELD.search(source.text, position):
        value, position = source.group(field.end())
        if value is None and (bare := _VALUE.match(source.text, position)):
            value, position = bare[1] or bare[2], bare.end()
        name = field[1].lower()
        fields[name] = f"{fields[name]} and {value}" if name == "author" and name in fields else value or ""
    exact = [f"{name}: {fields[name].strip()}".replace("\\", "") for name in _EXACT_FIELDS if fields.get(name)]
    words = printed(". ".join(fields[name].strip().rstrip(".") for name in _PRINTED_FIELDS if fields.get(name)))
    return " ".join(". ".join([words, *exact[:2]]).split())
