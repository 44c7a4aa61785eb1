"""Any character, spelled for pdfLaTeX with its standard fonts. One that they lack is shown by its code point."""

import re
import unicodedata
from functools import cache

from pylatexenc.latexencode import get_builtin_uni2latex_dict

from lakatos.export.prose.formulas import COMMANDS

_ASCII = {character: f"\\{character}" for character in "#$%&_{}"}
_ASCII |= {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
_ASCII |= {"`": r"\textasciigrave{}", '"': r"\textquotedbl{}"}
# What pylatexenc lacks, or spells for running text only.
_MATHEMATICS = {
    0x00AC: r"\neg", 0x00B7: r"\cdot", 0x00D7: r"\times", 0x00F7: r"\div", 0x2032: "{}'", 0x2033: "{}''",
    0x2190: r"\leftarrow", 0x2192: r"\rightarrow", 0x221A: r"\surd", 0x22A8: r"\models", 0x25A2: r"\square",
    0x25AE: r"\blacksquare", 0x25FB: r"\square", 0x2605: r"\bigstar", 0x2713: r"\checkmark", 0x2714: r"\checkmark",
    0x27C2: r"\perp", 0x27E6: r"[\![", 0x27E7: r"]\!]",
    0x220E: r"\square",  # an inner proof ends with the same box as the outer one
}  # fmt: skip
TEXT_COMMAND = re.compile(
    r"""[-"'`^~=.,;Hckruv]|AE|DH|DJ|IJ|L|NG|O|OE|TH|ae|dh|dj|i|ij|l|ng|o|oe|ss|th|guil\w+|quote\w+base"""
    r"|text(?:quote\w+|e[nm]dash|ellipsis|bullet|dagger(?:dbl)?|degree|section|paragraph|copyright|registered|euro"
    r"|sterling|yen|cent|mu|onehalf|onequarter|threequarters|exclamdown|questiondown|[ud]\w+arrow|numero|trademark)"
)
_COMMAND = re.compile(r"\\([A-Za-z]+|.)")


@cache
def spelling(character: str) -> tuple[str, bool] | None:
    """Of a character beyond ASCII, and whether that is mathematics."""
    if ord(character) in _MATHEMATICS:
        return _MATHEMATICS[ord(character)], True
    category, (form, *codes) = unicodedata.category(character), unicodedata.decomposition(character).split() or [""]
    if category.startswith("Z"):
        return "~" if character == "\u00a0" else " ", False
    if category == "Cf" or "VARIATION SELECTOR" in unicodedata.name(character, ""):
        return "", False
    if form in ("<sub>", "<super>"):
        small = "".join(chr(int(code, 16)) for code in codes)
        if all(each.isascii() or spelling(each) for each in small):
            return f"{{}}{'_' if form == '<sub>' else '^'}{{{in_formula(small)}}}", True
    return _from_library(character)


def _from_library(character: str) -> tuple[str, bool] | None:
    spelled = get_builtin_uni2latex_dict().get(ord(character))
    if spelled is None:
        return None
    if inside := re.fullmatch(r"\\ensuremath\{(.*)\}", spelled):
        is_known = all(f"\\{name}" in COMMANDS for name in _COMMAND.findall(inside[1]))
        return (inside[1], True) if is_known else None
    return (f"{{{spelled}}}", False) if all(map(TEXT_COMMAND.fullmatch, _COMMAND.findall(spelled))) else None


def unspellable(text: str) -> list[str]:
    return [each for each in dict.fromkeys(text) if not each.isascii() and spelling(each) is None]


def _spelled(character: str) -> tuple[str, bool]:
    return spelling(character) or (f"{{[U+{ord(character):04X}]}}", False)


def in_text(text: str) -> str:
    def one(character: str) -> str:
        if character.isascii():
            return _ASCII.get(character, character)
        spelled, is_mathematics = _spelled(character)
        return rf"\({spelled}\)" if is_mathematics else spelled

    # The fonts would join << into a guillemet, and -- into a dash.
    return re.sub(r"([<>,-])(?=\1)", r"\1{}", "".join(map(one, text)))


def in_formula(tex: str) -> str:
    """The character may stand in a formula or in its `\\text`."""

    def one(character: str) -> str:
        if character.isascii():
            return character
        spelled, is_mathematics = _spelled(character)
        if not is_mathematics:
            return rf"\text{{{spelled}}}"
        is_letter = character.isalpha()  # which can be a subscript, where a relation must keep its spacing
        return rf"{{\ensuremath{{{spelled}}}}}" if is_letter else rf"\ensuremath{{{spelled}}}"

    return "".join(map(one, tex))
