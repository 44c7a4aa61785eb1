"""The title and authors in a free-form citation, and whether a record can be the work that it means."""

import re
from dataclasses import dataclass
from itertools import takewhile

from lakatos.papers.literature.records import Record, surnames
from lakatos.papers.literature.words import keywords, plain, words
from lakatos.tex import bibtex

_LABEL = re.compile(r"^\s*(\\bibitem\s*(\[[^\]]*\])?\s*\{[^}]*\}|\[[^\]]{1,20}\](?!\())|https?://\S+")
_QUOTED = re.compile(r'(?:["“]|``)(.{4,}?)(?:["”]|\'\')', re.S)
_BREAK = re.compile(r"[,;()*]|[.?!]+:?(?=\s|$)")
_BETWEEN_NAMES = re.compile(r"\band\b|&|\bet al\b")
_NO_SURNAME = re.compile(r"(?<![\w'])(?:v[ao]n|de[nr]?|d[aiu]|-?\w\.?)(?![\w'])")  # particles and initials
_VOLUME = re.compile(r"([A-Z][\w-]* ){1,3}\d+\S*")
_VENUE = re.compile(
    r"(?i)^(in\b:?\s*)?(the )?(journal|proc(eedings)?|annals|transactions|bulletin|advances|lecture notes|vol(ume)?|pp"
    r"|pages|preprint|springer|siam|acm|ieee|(theorem|lemma|corollary|proposition|section|chapter) \d+)\b"
    r"|\b(journal|press|verlag|publishing|arxiv|symposium|conference)\b"
)
_PINPOINT = re.compile(
    r"(?i)\b(?:(?:theorem|thm|lemma|corollary|cor|proposition|prop|section|chapter|ch|pp?)s?\.?[ ~]*"
    r"(?:[A-Z]\.?)?\d[\d.]*(?: and \d[\d.]*)?"
    r"|theorem [A-Z]\b|main theorem\b|see\b|cf\b|et al\b)"
)


@dataclass(frozen=True)
class ParsedCitation:
    title: list[str]  # its keywords, or those of its first part
    authors: list[str]
    words: frozenset[str]

    def may_mean(self, record: Record) -> bool:
        """A search always returns something, and a paper on the same subject is not the one that was cited."""
        title = set(keywords(record.title))
        if not title:
            return False
        cited = len(title & self.words) / len(title)
        if surnames(record) & (self.words - title):
            return cited >= 0.6 or (len(self.title) > 1 and title >= set(self.title))
        is_distinctive = len(title) >= 4 or not self.authors
        return is_distinctive and cited >= 0.8 and len(title & set(self.title)) >= 0.8 * len(self.title)


def parse(citation: str) -> ParsedCitation:
    text = plain(_LABEL.sub(" ", citation))
    if "title" in (fields := bibtex.fields_in(citation)):
        title, names = plain(fields["title"]), plain(fields.get("author", ""))
    elif quoted := _QUOTED.search(text):
        title, names = quoted[1], text[: quoted.start()]
    else:
        title, names = _by_position(text)
    return ParsedCitation(keywords(title), [name for name in keywords(names) if name.isalpha()], frozenset(words(text)))


def pinpoints(citation: str) -> list[str]:
    """The results or sections that it points to, such as "Theorem 4.3"."""
    return [each.rstrip(".") for each in _PINPOINT.findall(citation) if each.lower() not in ("see", "cf", "et al")]


def without_places(citation: str) -> str:
    return _PINPOINT.sub(" ", citation)


def fits(citation: str, record: Record) -> bool:
    """Whether the title and the authors, as far as the citation gives them, are the record's."""
    cited = parse(without_places(citation))
    names = {word for author in record.authors for word in words(author)}
    if names and set(cited.authors) - set(words(record.title)) and not surnames(record) & cited.words:
        return False
    return not {word for word in cited.title if word.isalpha()} - names or cited.may_mean(record)


def _is_names(part: str) -> bool:
    names = [_NO_SURNAME.sub(" ", name).split() for name in _BETWEEN_NAMES.split(part)]
    return all(len(name) <= 3 and all(re.fullmatch(r"[A-Z]\D*", word) for word in name) for name in names)


def _by_position(text: str) -> tuple[str, str]:
    """Every style puts the authors first, the title next and the venue last."""
    parts = [part.strip() for part in _BREAK.split(text)]
    parts = [part for part in parts if any(word.isalpha() for word in keywords(part))] or [""]
    parts[1:] = takewhile(lambda part: not _VENUE.search(part), parts[1:])
    before, colon, after = parts[0].partition(": ")
    if colon and _is_names(before) and (len(before.split()) == 1 or _BETWEEN_NAMES.search(before)):
        parts[:1] = before, after
    number = next((n for n, part in enumerate(parts) if not _is_names(part) and not _VOLUME.fullmatch(part)), None)
    if number is None:  # a short title in capitals looks like one more name
        number = max(range(len(parts)), key=lambda n: (n > 0, "and" not in words(parts[n]), len(keywords(parts[n]))))
    return parts[number], " ".join(parts[:number])
