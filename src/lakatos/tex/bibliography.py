"""The works that a LaTeX paper cites, a line each."""

import re
from pathlib import Path

from lakatos.tex import bibtex
from lakatos.tex.files import Illegible, NoSuchFile, NotAtHand
from lakatos.tex.inputs import Tree
from lakatos.tex.plain_text import printed
from lakatos.tex.scanner import Source, Span, without_comments

BIBLIOGRAPHY_LIMIT = 20_000_000
MOST_ENTRIES = 2000

_LIST = re.compile(r"\\begin\{(thebibliography|biblist)\}.*?(?:\\end\{\1\}|\Z)", re.S)
_NAME_PART = re.compile(r"\b(family|given)=\{((?:[^{}]|\{[^{}]*+\})*+)\}")
_PRINTED_FIELDS = ("author", "title", "journal", "journaltitle", "booktitle", "volume", "year", "date", "note")
_EXACT_FIELDS = ("eprint", "doi", "url")

_Entry = str | dict[str, str] | bibtex.BibEntry  # running text, or fields


def lists(source: Source) -> list[Span]:
    """Where the text has a bibliography of its own."""
    return [found.span() for found in _LIST.finditer(source.code)]


def cited(body: Source, whole: Source, tree: Tree, main: Path) -> tuple[str, list[str]]:
    """Their lines, and a sentence for each database that is there, is needed, and cannot be read."""
    keys = body.listed(r"[A-Za-z]{0,10}[cC]ite[A-Za-z]{0,10}")
    entries: dict[str, _Entry] = {}
    for start, end in lists(body):
        entries |= _items(body.text[start:end])
    databases = whole.listed("bibliography|addbibresource")[:20]
    strings = bibtex.Strings()
    unread: dict[str, NotAtHand] = {}
    # The .bbl file is what was printed, so it comes first.
    for name, suffix in [(main.stem, ".bbl"), *((name, ".bib") for name in databases)]:
        if "*" not in keys and entries.keys() >= set(keys):
            break
        try:
            text = tree.files.read(tree.find(name.removesuffix(suffix) + suffix), BIBLIOGRAPHY_LIMIT)
        except NotAtHand as reason:
            if suffix == ".bib" or not isinstance(reason, NoSuchFile):
                unread[f"{main.name} takes references from {name}, {reason}"] = reason
            continue
        entries = {**(bibtex.entries(text, strings) if suffix == ".bib" else _items(without_comments(text))), **entries}
    if absent := [key for key in keys if key not in entries and key != "*" and "#" not in key]:
        tree.warnings += unread or [f"The bibliography has no entry for {', '.join(absent[:10])}."]
    wanted = list(entries) if "*" in keys or not keys else [key for key in keys if key in entries]
    if len(wanted) > MOST_ENTRIES:
        tree.warnings.append(f"Only the first {MOST_ENTRIES:,} references are kept.")
    wanted = wanted[:MOST_ENTRIES]
    if damaged := [key for key in wanted if isinstance(entry := entries[key], bibtex.BibEntry) and entry.is_damaged]:
        tree.warnings.append(f"These BibTeX entries are damaged, and were read in part: {', '.join(damaged[:10])}.")
    unreadable = [said for said, reason in unread.items() if isinstance(reason, Illegible)]
    lines = "\n".join(f"[{key}] {_line(entries[key], entries)}" for key in wanted)
    return lines, unreadable if absent or "*" in keys else []


def entries_in(text: str) -> dict[str, str]:
    """By key, those that stand in the text itself, as a list or as BibTeX."""
    found: dict[str, _Entry] = {**bibtex.entries(text)}
    for start, end in lists(Source(text)) if "\\begin{" in text else ():
        found |= _items(text[start:end])
    return {key: _line(entry, found) for key, entry in list(found.items())[:MOST_ENTRIES]}


def _items(text: str) -> dict[str, _Entry]:
    """The entries that BibTeX, amsrefs or biblatex wrote for TeX, or that an author typed."""
    source = Source(text)
    starts = list(source.calls("bibitem|bib|entry"))
    ends = [start for *_, (start, _) in starts[1:]] + [len(text)]
    entries: dict[str, _Entry] = {}
    for (command, key, (_, start)), end in zip(starts, ends, strict=False):
        entry = text[start:end].split("\\end{thebib")[0]
        if command == "bib":
            entries[key.strip()] = bibtex.fields_in(source.group(source.group(start)[1])[0] or "")
        else:
            entries[key.strip()] = entry if command == "bibitem" else _from_biblatex(Source(entry))
    return entries


def _from_biblatex(entry: Source) -> dict[str, str]:
    names = _NAME_PART.findall(entry.text)
    authors = "".join(f" and {name}" if part == "family" else f", {name}" for part, name in names)
    fields = {name: entry.group(end)[0] or "" for _, name, (_, end) in entry.calls("field")}
    fields |= re.findall(r"\\verb\{(\w++)\}\s++\\verb (\S++)", entry.text)
    return fields | {"author": re.sub(r"\\bibnamedelim[a-z]", " ", authors.removeprefix(" and "))}


def _line(entry: _Entry, others: dict[str, _Entry]) -> str:
    if isinstance(entry, str):
        return printed(re.sub(r"\\bib(?:info|field)\s*+\{\w*+\}", "", entry).replace("\\bysame", "---"))
    fields = entry if isinstance(entry, dict) else entry.fields
    if isinstance(volume := others.get(fields.get("crossref", "")), bibtex.BibEntry):
        fields = volume.fields | {"booktitle": volume.fields.get("title", "")} | fields
    exact = [f"{name}: {fields[name].strip()}".replace("\\", "") for name in _EXACT_FIELDS if fields.get(name)]
    words = ". ".join(fields[name].strip().rstrip(".") for name in _PRINTED_FIELDS if fields.get(name))
    return " ".join(". ".join([printed(re.sub(r"(?<!\\)%", r"\\%", words)), *exact[:2]]).split())
