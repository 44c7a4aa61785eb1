"""What a proof cites: its bibliography, and each place where it cites a result of another work by number."""

import re
from dataclasses import dataclass

from lakatos.papers import bibliography
from lakatos.papers.literature.identifiers import arxiv_id_in
from lakatos.papers.literature.words import keywords
from lakatos.papers.texsyntax import printed

_LONGEST_SIDE = 600  # of a sentence, before and after its citation

_HEADING = re.compile(r"(?im)^[#*_\s]*(?:\\section\*?\{)?(?:references|bibliography|works cited|literature)\W*$")
_LISTED = re.compile(
    r"(?m)^[ \t]*(?:[-*] +)?\\?\[\^?([^\]\\\n]{1,30})\\?\]:?[ \t]+(\S.*(?:\n(?![ \t]*(?:[-*\[\\]|$)).+)*)"
)
_NUMBERED = re.compile(r"(?m)^[ \t]*(\d{1,3})[.)][ \t]+(\S.*(?:\n[ \t]+\S.*)*)")

_NUMBER = r"(?:(?:[A-Z]{1,4}\.?)?\d+(?:\.\d+)*[a-z]?|[A-Z])\b"
_PLACE = (
    rf"(?P<place>\b(?i:theorems?|thms?\.?|lemmas?|propositions?|props?\.?|corollary|cor\.?|satz)[\s~]*(?P<number>{_NUMBER})"
    rf"(?:\s?\(\w{{1,4}}\))?(?:(?:,|,?\s+and)[\s~]+\d+(?:\.\d+)*\b)*)"
)
_CITE = r"\\[a-z]*cite[a-z]*\*?"
_KEY = rf"(?:{_CITE}\{{(?P<key>[^{{}}]{{1,200}})\}}|\[@?(?P<label>[\w+-]{{1,20}})\](?!\())"
_OWN_PART = r"(?!(?:Section|Chapter|Part|Step|Case|Appendix|Theorem|Lemma|Proposition|Claim|Round|Attempt|Prover|C-)\b)"
_NAME = r"(?:(?:v[ao]n|de[nr]?) )*[^\W\d_a-z](?:[\w'\u2019]|\\\W|\\\w\{|[{}])+"
_NAMES = (
    rf"(?P<names>{_OWN_PART}(?:[A-Z]\.[\s~-]*)*{_NAME}"
    rf"(?:(?:,? and |\s?&\s?|-+|\u2013|, (?=[^,.]{{2,30}}(?:,| and )))(?:[A-Z]\.[\s~-]*)*{_NAME}){{0,8}}(?: et al\.?)?)"
)
_TITLE = r"(?:[\"“*]|``|\\(?:emph|textit)\{)[^\"“”*{}\n]{4,200}(?:[\"”*}]|'')"
_ID = r"(?i:arxiv)[:\s]*[\w./-]+\d|\b10\.\d{4,9}/[^\s,;]*\w"
_A_WORK = r"(?:the|a|their|his|her) (?:\w+ )?(?:paper|book|article|preprint|monograph)(?: by| of)?"
_IN = rf",?\s+(?:of|in|from)\s+(?:{_A_WORK}\s+)?"
_GOES_ON = r"\. (?:By|Then|So|Hence|Thus|Therefore|We|It|This|Now|Let|Take|Since|For|If)\b|\b(?:Theorem|Lemma)[\s~]\d"
_CITATIONS = [
    re.compile(each)
    for each in (
        rf"{_CITE}(?:\[[^\]]{{0,40}}\])?\[[^\]]{{0,40}}?{_PLACE}[^\]]{{0,80}}\]\{{(?P<key>[^{{}}]{{1,200}})\}}",
        rf"\[@?(?P<label>[\w+-]{{1,20}}),\s*{_PLACE}[^\]]{{0,80}}\]",
        rf"{_PLACE}(?:{_IN}|[\s~]+)(?:{_NAMES}(?:['\u2019]s \w+)?[\s~]*)?{_KEY}",
        rf"{_PLACE}{_IN}(?P<work>(?:{_ID}|{_TITLE}|{_NAMES})"
        rf"(?:['\u2019]s(?: paper| book)?)?(?:[,:]?\s*{_TITLE})?"
        rf"(?:\s*\([^()$]{{4,250}}\)|(?:(?!{_GOES_ON})[^$\n]){{0,200}}?(?:{_ID}|\b(?:19|20)\d\d\b)\)?)?)",
        rf"(?P<work>{_NAMES}\s*\([^()$]{{0,200}}\b(?:19|20)\d\d\)?),\s*{_PLACE}",
        rf"(?P<work>{_NAMES})['\u2019]s\s+(?=\w+[\s~]+\d+\.\d){_PLACE}",
    )
]
_SENTENCE_END = re.compile(r"(?<=[a-z\d$)\]}]{2})[.!?](?=\s+[A-Z\\]|\s*\Z)|\n\s*\n")


@dataclass(frozen=True)
class Cited:
    place: str  # such as "Theorem 4.3"
    number: str
    key: str  # in the bibliography, if it is cited by one
    work: str  # as the text names it
    sentence: str

    def is_meant_by(self, key: str, source: str) -> bool:
        """Whether a citation in other words is this one."""
        numbers = re.findall(r"\d+(?:\.\d+)*[a-z]?|\b[A-Z]\b", source)
        has_number = self.number in numbers or bool(re.search(rf"\b{re.escape(self.number)}\b(?!\.\d)", source))
        if self.key and self.key in keys_in(key):
            return has_number or not re.search(_PLACE, source)
        return has_number and bool({*keywords(f"{self.key} {self.work}")} & {*keywords(source)})


def keys_in(text: str) -> list[str]:
    return [key for each in re.sub(_CITE, "", text).split(",") if (key := each.strip(" {}[]@^"))]


def entries(text: str) -> dict[str, str]:
    """By key: those of a `thebibliography`, of BibTeX pasted in, and of a list under a heading like "References"."""
    headings = list(_HEADING.finditer(text))
    tail = text[headings[-1].end() :] if headings else ""
    listed = [*_LISTED.findall(tail or text), *_NUMBERED.findall(tail)]
    return {key: " ".join(entry.split()) for key, entry in listed} | bibliography.entries_in(text)


def numbered_citations(text: str, known: dict[str, str]) -> list[Cited]:
    found: dict[int, Cited] = {}
    for pattern in _CITATIONS if re.search(_PLACE, text) else ():
        for each in pattern.finditer(text):
            parts = each.groupdict()
            key = next(iter(keys_in(parts.get("key") or parts.get("label") or "")), "")
            # "Lemma 2 [continued]" cites nothing, and nor does "Lemma 2 in Hilbert space".
            is_a_remark = parts.get("label") and key not in known and not re.search(r"\d", key)
            if is_a_remark or re.search(r"\bin\s+\w+$", each[0]):
                continue
            work = known.get(key) or printed(parts.get("work") or parts.get("names") or "") or f"[{key}]"
            sentence = _sentence(text, *each.span())
            if (arxiv_id := arxiv_id_in(sentence)) and not key and not arxiv_id_in(work):
                work += f", arXiv:{arxiv_id}"
            place = " ".join(each["place"].replace("~", " ").split())
            found.setdefault(each.start("place"), Cited(place, each["number"], key, work, sentence))
    keyed = {(each.number, each.sentence) for each in found.values() if each.key}
    return [each for _, each in sorted(found.items()) if each.key or (each.number, each.sentence) not in keyed]


def _sentence(text: str, start: int, end: int) -> str:
    earliest = max(0, start - _LONGEST_SIDE)
    before = [each.end() for each in _SENTENCE_END.finditer(text, earliest, start + 1) if each.end() <= start]
    after = _SENTENCE_END.search(text, end)
    last = min(after.end() if after else len(text), end + _LONGEST_SIDE)
    return " ".join(text[max(before, default=earliest) : last].split())
