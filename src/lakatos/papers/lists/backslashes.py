r"""Telling LaTeX from escapes in a quoted string: as JSON, `\frac` is a form feed and `\nabla` begins a new line."""

import re
from collections.abc import Iterator

_COMMAND = re.compile(
    r"[bf][a-zA-Z]*|n(abla|eq|eg|ot(in|ag)?|orm|atural|[lg]eq(slant)?|su[bp]seteq|cong|sim|ewline|ewcommand|oindent"
    r"|onumber|olimits|[es]arrow|[Rr]ightarrow)"
    r"|t(o|au|heta|imes|ilde|anh?|ag|op|frac|binom|ext(bf|it|rm|tt|sc|sf|up|style|normal)?|riangle[a-z]*|herefore"
    r"|woheadrightarrow)|r(ho|m|ef|ight[a-z]*|angle|ank|ceil|floor|[vV]ert|brace|times|estriction)"
)
# Commands that are also a line break followed by a variable or a word.
_DOUBTFUL = re.compile(r"n(e|u|i|mid|exists|less|gtr|parallel|subset|prec|succ)|t[rt]")
_TOKEN = re.compile(r"\$\$?|\\\\[()\[\]]|\\(u[0-9a-fA-F]{4}|[a-zA-Z]+|.)", re.S)
_SUSPECT = re.compile(r'\\(?!["/]|u[0-9a-fA-F]{4}|[nrt][^a-zA-Z])')
_DOUBLED = re.compile(r"(?<!\\)\\\\[a-zA-Z]{2}")


def doubles_its_backslashes(text: str) -> bool:
    return bool(_DOUBLED.search(text))


def _escapes(literal: str) -> Iterator[tuple[re.Match[str], bool]]:
    """Each escape, and whether it stands in mathematics."""
    opener = ""
    for token in _TOKEN.finditer(literal):
        if token[0][0] == "$" and (opener, token[0]) != ("$", "$$"):  # in $a$$b$, one formula follows another
            opener = "" if opener else token[0]
        elif token[0][-1] in "()[]":
            opener = token[0] if token[0][-1] in "([" else ""
        if token[1]:
            yield token, bool(opener)


def _surely_latex(word: str, escapes: str) -> bool:
    if re.fullmatch("u[0-9a-fA-F]{4}", word):
        return False
    return word[0] not in escapes or bool(_COMMAND.fullmatch(word))


def lone_backslashes(literal: str, escapes: str, file_doubles: bool) -> list[int]:
    """Where a backslash begins LaTeX. `escapes` are the characters that the format lets one stand before."""
    if not _SUSPECT.search(literal.replace("\\\\", "")):
        return []
    found = list(_escapes(literal))
    by_hand = any(_surely_latex(escape[1], escapes) for escape, _ in found)

    def is_latex(escape: re.Match[str], in_math: bool) -> bool:
        word, before = escape[1], literal[max(escape.start() - 2, 0) : escape.start()]
        if _surely_latex(word, escapes):
            return True
        set_off = before.endswith(tuple(" ({^_=$")) and before != "$$"
        if _DOUBTFUL.fullmatch(word):
            if in_math:
                return by_hand or set_off or not file_doubles
            return word == "ne" and set_off and literal.startswith(" ", escape.end())
        is_own_macro = in_math and set_off and re.match("[nrt][a-z]", word) is not None
        return is_own_macro and (by_hand or not file_doubles)

    lone = [escape.start() for escape, in_math in found if is_latex(escape, in_math)]
    if lone and not doubles_its_backslashes(literal):  # LaTeX as it was pasted, where two backslashes end a line
        lone += [escape.start() + half for escape, _ in found if escape[1] == "\\" for half in (0, 1)]
    return sorted(lone)
