"""Text as plain words, which no service can take for an operator."""

import re
import unicodedata

_SMALL_WORDS = (
    "a an and andnot any are as at be by can do does every for from has have if in into is it its no not of on or "
    "such that the their then there these this to was what when whether which with"
)
_SMALL = frozenset(_SMALL_WORDS.split())
_ACCENT = re.compile(r"\\[`'^\"~=.]|\\[Hbcdkruv](?: +|(?=\{))")
_LETTER = re.compile(r"\\(ss|ae|oe|[oOlLij])(?![a-zA-Z]) ?")
_COMMAND = re.compile(r"\\[a-zA-Z]+|</?(?:i|b|em|su[bp]|mml:[^<>]*)>")
_STROKED = str.maketrans("øØłŁđĐ\N{LATIN SMALL LETTER DOTLESS I}", "oOlLdDi")


def plain(text: str) -> str:
    """Without markup and accents, whether those are Unicode's or TeX's."""
    text = _COMMAND.sub(" ", _LETTER.sub(r"\1", _ACCENT.sub("", text)))
    text = unicodedata.normalize("NFKD", re.sub("[{}]", "", text).replace("~", " ")).translate(_STROKED)
    return "".join(character for character in text if not unicodedata.combining(character))


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"['\u2019]s\b", "", plain(text).casefold()))


def keywords(text: str) -> list[str]:
    """The words that carry the meaning, once each."""
    return list(dict.fromkeys(word for word in words(text) if word not in _SMALL and len(word) > 1))
