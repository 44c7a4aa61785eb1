"""From mathematics as it was written to a formula that can do nothing but be typeset.

Only the commands in commands.txt get through. They define nothing, read nothing, and neither hide nor move text.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import resources

from lakatos.export.prose.references import DISPLAYS, LABEL, References
from lakatos.export.prose.tree import Formula
from lakatos.tex.scanner import TOKEN, Source, joined, split

COMMANDS = frozenset(f"\\{name}" for name in resources.files(__package__).joinpath("commands.txt").read_text().split())
INNER = "[pbBvV]?matrix|smallmatrix|cases|aligned|alignedat|gathered|array|subarray"
_TEXT = {rf"\text{style}" for style in ("", "rm", "bf", "it", "sf", "tt", "up", "normal")}
_SYMBOLS = set(",;:! \\{}|%#&_$'\"^~.=")
# Of packages that a reader may lack, or that would overprint.
_SAME_AS = {
    "Bbb": r"\mathbb", "mathbbm": r"\mathbf", "mathds": r"\mathbf", "bm": r"\boldsymbol", "bold": r"\mathbf",
    "mbox": r"\text", "hbox": r"\text", "emph": r"\textit", "textsc": r"\text", "textsl": r"\textit",
    "intertext": r"\text", "fbox": r"\boxed", "lt": "<", "gt": ">", "coloneqq": ":=", "coloneq": ":=",
    "eqqcolon": "=:", "llbracket": r"[\![", "rrbracket": r"]\!]", "cr": "\\\\", "newline": "\\\\", ">": r"\:",
    "degree": r"^\circ", "qed": r"\square", "hfill": r"\quad", "enspace": r"\;", "\n": r"\ ", "\t": r"\ ",
}  # fmt: skip
_NO_EFFECT = re.compile(
    r"\\(?:nonumber|notag|qedhere|ensuremath|xspace|allowbreak|displaybreak|nobreak|protect|relax|smash|mathclap"
    r"|mathllap|mathrlap|small|footnotesize|scriptsize|normalsize|[lL]arge|/|-)"
)
_LENGTH = re.compile(r"\s*-?[\d.]+\s*(?:pt|mu|em|ex|mm|cm|in)")
_ROW_GAP = re.compile(r"\\\\\*?(?:\[\s*-?[\d.]*\s*(?:pt|em|ex|mm|cm|in|\\[a-z]+)\s*\])?")
_WHOLE = re.compile(rf"\\begin\s*\{{({DISPLAYS})(\*?)\}}(.*)\\end\s*\{{\1\2\}}", re.S)
_TAG = re.compile(r"\\tag(?![A-Za-z])(\*?)|\\eqno(?![A-Za-z])")
_PADDING = re.compile(r"[\s\d=+.,{}-]*|\\(?:leq?|geq?|le|quad)")
_BOXED_SENTENCE = re.compile(r"( ?\{)[^\\$]*+\$")  # with formulas in it, and no \text around it
_ARRANGED = {"align": "aligned", "flalign": "aligned", "alignat": "aligned", "eqnarray": "array"}


class Unfit(Exception):
    """It is no well-formed formula, or needs an environment that is not on offer."""


@dataclass
class Formulas:
    references: References
    cite: Callable[[str], str]  # words the handles and references in a formula
    undefined: dict[str, None] = field(default_factory=dict)

    def inline(self, body: str, source: str) -> Formula:
        """Raises `Unfit`."""
        return Formula(self._vetted(self.cite(LABEL.sub("", body))) or "{}", source)

    def display(self, body: str, source: str) -> Formula:
        """Raises `Unfit`. Every display becomes one box, which can be shrunk to the width of the page."""
        body, kind = _ROW_GAP.sub(r"\\\\ ", self.cite(body)).strip(), ""
        if whole := _WHOLE.fullmatch(body):
            kind, body = whole[1], whole[3][Source(whole[3]).group(0)[1] if whole[1] == "alignat" else 0 :]
        body = re.sub(r"(\\intertext\s*\{(?:[^{}]|\{[^{}]*\})*\})", r"&\1\\\\", body)
        rows = [self._row(row) for row in split(body, "\\\\") if row.strip()] or [("{}", "")]
        has_columns = any(len(split(tex, "&")) > 1 for tex, _ in rows)
        tags = [tag for _, tag in rows if tag]
        if len(rows) == 1 and not has_columns:
            return Formula(rows[0][0] or "{}", source, True, rows[0][1])
        inner = _ARRANGED.get(kind, "aligned") if has_columns else "gathered"
        before_tag = {"aligned": "&&", "array": "&"}.get(inner, r"\qquad")
        is_one_equation = len(tags) == 1 and kind in ("", "equation", "multline")
        lines = (f"{tex} {before_tag} {tag}" if tag and not is_one_equation else tex for tex, tag in rows)
        # A row that starts with a bracket would be taken for an option.
        stacked = r" \\ ".join(re.sub(r"^(?=[\[*])", "{}", line) for line in lines)
        tex = rf"\begin{{{inner}}}{'{rclr}' * (inner == 'array')} {stacked} \end{{{inner}}}"
        return Formula(tex, source, True, tags[0] if is_one_equation else "")

    def _row(self, row: str) -> tuple[str, str]:
        keys, row, tag = [key.strip() for key in LABEL.findall(row)], LABEL.sub("", row), ""
        if found := _TAG.search(row):
            is_plain = found[0] == r"\eqno"
            given, end = (row[found.end() :], len(row)) if is_plain else Source(row).argument(found.end())
            row, tag = row[: found.start()] + row[end:], given or ""
            if not is_plain and ("$" in tag or r"\(" in tag or not re.search(r"[\\^_]", tag)):
                tag = rf"\text{{{tag}}}"
            tag = tag if is_plain or found[1] else f"({tag})"
        elif keys:
            tag = rf"\text{{{self.references.worded('eqref', keys[0])}}}"
        return self._vetted(row), self._vetted(tag)

    def _vetted(self, tex: str) -> str:
        vetted = _Vetting(_ROW_GAP.sub(r"\\\\ ", " ".join(tex.split()) + " "), self.undefined).result()
        # TeX's way to spell any character, a backslash too. Dropping a command can bring the two together.
        if "^^" in tex or "^^" in vetted:
            raise Unfit
        return vetted


class _Vetting:
    def __init__(self, tex: str, undefined: dict[str, None]) -> None:
        self._tex, self._at, self._undefined = tex, 0, undefined
        self._source = Source(tex, has_verbatim=False)
        self._sentence_ends: set[int] = set()  # of boxes that were given a \text
        self._out: list[str] = []
        self._open: list[tuple[str, bool]] = []  # what closes each group, and whether it is text
        self._last = ""

    def result(self) -> str:
        while token := TOKEN.match(self._tex, self._at):
            self._at = token.end()
            said = self._command(token[0]) if len(token[0]) > 1 else self._character(token[0])
            self._out.append(said)
            self._last = said.strip() or self._last
        if self._open:
            raise Unfit
        return " ".join(re.sub(r"(?<!\\)((?:\\\\)*\\) +$", r"\1 {}", joined(self._out)).split())

    @property
    def _in_text(self) -> bool:
        return bool(self._open) and self._open[-1][1]

    def _argument(self, position: int) -> str:
        taken, self._at = self._source.argument(position)
        return taken or ""

    def _close(self, closer: str) -> None:
        if not self._open or self._open.pop()[0] != closer:
            raise Unfit

    def _character(self, character: str) -> str:
        if character == "$":
            return self._command(r"\(" if self._in_text else r"\)")
        if character == "{":
            self._open.append(("}", self._in_text or self._last in _TEXT))
        elif character == "}":
            self._close("}")
            return "}}" if self._at in self._sentence_ends else "}"
        elif character in "%#" or (self._in_text and character in "_&"):
            return f"\\{character}"
        elif character in "[*" and self._last == "\\\\":  # or it would be an option, which moves the row anywhere
            return f"{{}}{character}"
        elif self._in_text and character == "^":
            return r"\^{}"
        return "\N{LEFT SINGLE QUOTATION MARK}" if character == "`" else character

    def _command(self, command: str) -> str:
        if command in (r"\begin", r"\end"):
            return self._environment(command)
        if command == r"\text" and self._in_text:  # not every viewer can nest it
            return ""
        if command == r"\(" and self._in_text:
            self._open.append((r"\)", False))
        elif command in (r"\(", r"\)", r"\[", r"\]"):
            self._close(command)
        elif command == r"\boxed" and (opening := _BOXED_SENTENCE.match(self._tex, self._at)):
            end = self._source.group(self._at, longest=0)[1]
            if opening.end() < end:
                self._sentence_ends.add(end)
                self._open.append(("}", True))
                self._at = opening.end(1)
                return r"\boxed{\text{"
        elif command not in COMMANDS and command[1:] not in _SYMBOLS:
            return self._stand_in(command)
        return command

    def _environment(self, edge: str) -> str:
        name = self._argument(self._at)
        name = {"split": "aligned", "dcases": "cases", "align": "aligned", "align*": "aligned"}.get(name, name)
        if not re.fullmatch(INNER, name):
            raise Unfit
        if edge == r"\begin":
            self._open.append((name, False))
        else:
            self._close(name)
        if edge == r"\end" or name != "array":
            return f"{edge}{{{name}}}"
        # A column can be given any width, and so put its text anywhere.
        columns = self._argument(self._source.past_option(self._at))
        columns = re.sub(r"\*\{(\d\d?)\}\{([lcr|]+)\}", lambda found: found[2] * int(found[1]), columns)
        return rf"\begin{{array}}{{{re.sub(r'[^lcr|]', '', _without_groups(columns))}}}"

    def _stand_in(self, command: str) -> str:
        name = command[1:]
        if name in _SAME_AS or _NO_EFFECT.fullmatch(command):
            return _SAME_AS.get(name, "")
        if name in ("hspace", "vspace", "mspace", "color", "textcolor", "vphantom", "cline"):
            self._argument(self._at + self._tex.startswith("*", self._at))
            return {"hspace": r"\;", "mspace": r"\;", "cline": r"\hline"}.get(name, "")
        if name in ("kern", "mkern", "hskip", "mskip") and (length := _LENGTH.match(self._tex, self._at)):
            self._at = length.end()
            return r"\,"
        if name in ("phantom", "hphantom") and _PADDING.fullmatch(self._source.argument(self._at)[0] or ""):
            return command
        if not re.fullmatch("[A-Za-z]+", name):
            raise Unfit
        self._undefined[command] = None
        if self._in_text:
            return name
        if len(name) == 1:
            return rf"{{\mathrm{{{name}}}}}"
        is_argument = self._last in ("^", "_") or (self._last.startswith("\\") and self._last[1:].isalpha())
        return rf"{{\operatorname{{{name}}}}}" if is_argument else rf"\operatorname{{{name}}}"


def _without_groups(columns: str) -> str:
    return re.sub(r"\{(?:[^{}]|\{[^{}]*\})*\}", "", re.sub(r"[pmb](?=\{)", "l", columns))
