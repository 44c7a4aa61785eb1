"""LaTeX's commands in running text. One that is not known stays as it was written."""

import re
import unicodedata

from lakatos.export.prose.placeholders import Shelf, Style, Switch
from lakatos.export.prose.tree import Text
from lakatos.tex.plain_text import printed
from lakatos.tex.scanner import Source

_STYLES: dict[str, Style] = {"textbf": "bold", "emph": "italic", "textit": "italic", "textsl": "italic"}
_STYLES |= {"underline": "italic", "texttt": "code"}
_DECLARED: dict[str, Style] = {"bf": "bold", "bfseries": "bold", "tt": "code", "ttfamily": "code"}
_DECLARED |= {"it": "italic", "em": "italic", "sl": "italic", "itshape": "italic"}
_PLAIN = re.compile(r"text(?:rm|sf|sc|up|md|normal)?|[mhf]box|centerline|caption|boxed|author|date")
_ACCENT = re.compile(r"""\\(?:['`^"~=.]|[uvHckrdb](?=\{))(?:\{(?:[A-Za-z]|\\[ij])\}|[A-Za-z]|\\[ij]\b)""")
_LETTERS = re.compile(
    r"ss|ae|AE|oe|OE|aa|AA|[oOlLi](?=\{\})|l?dots|copyright|dag"
    r"|text(?:backslash|asciitilde|asciicircum|endash|emdash|degree|bullet|quote(?:dbl)?(?:left|right))"
)
_WORDS = {"LaTeX": "LaTeX", "TeX": "TeX", "S": "§", "P": "¶", "qed": "□", "par": "\n\n", "quad": " ", "qquad": " "}
_WORDS |= {"hfill": " ", "textunderscore": "_", "textbar": "|", "textless": "<", "textgreater": ">"}
_LAYOUT = re.compile(
    r"noindent|indent|(?:small|med|big)skip|centering|newpage|clearpage|pagebreak|maketitle|appendix|qedhere|xspace"
    r"|relax|protect|nobreakdash|nobreak|allowbreak|allowdisplaybreaks|sloppy|leavevmode|hline|(?:top|mid|bottom)rule"
    r"|rm|sc|sf|normalfont|upshape|scshape|tiny|small|footnotesize|normalsize|[lL]arge|LARGE|[hH]uge|tableofcontents"
)
_LAYOUT_ARGUMENTS = {"vspace": 1, "hspace": 1, "color": 1, "textcolor": 1, "theoremstyle": 1, "pagestyle": 1}
_LAYOUT_ARGUMENTS |= {"setlength": 2, "setcounter": 2, "numberwithin": 2, "usepackage": 1, "bibliographystyle": 1}
_LAYOUT_ARGUMENTS |= {"bibliography": 1}
_SPACES = {" ": " ", "\n": " ", ",": " ", ";": " ", ":": " ", "!": "", "/": "", "-": "", "@": ""}
_SPECIAL = re.compile(r"\\[A-Za-z]+|\\\\\*?(?:\[[-\d. ]+[a-z]{2}\])?|\\[^\ue000]|[{}]")
_DECLARATION = re.compile(rf"\s*\\(?:{'|'.join(_DECLARED)}|{_LAYOUT.pattern})(?![A-Za-z])")


class Commands:
    """Turns commands into marks. In Markdown a bare brace is a character, as in {1, 2}."""

    def __init__(self, text: str, shelf: Shelf, is_latex: bool) -> None:
        self._text = _ACCENT.sub(lambda found: unicodedata.normalize("NFC", printed(found[0])), text)
        self._source = Source(self._text, has_verbatim=False)
        self._shelf, self._is_latex, self._at = shelf, is_latex, 0
        self._closers: list[str] = []  # what each open brace will end with

    def replaced(self) -> str:
        parts = []
        while found := _SPECIAL.search(self._text, self._at):
            parts.append(self._text[self._at : found.start()])
            self._at = found.end()
            parts.append(self._token(found[0]))
        return "".join([*parts, self._text[self._at :]])

    def _token(self, token: str) -> str:
        if token == "{":
            return self._brace()
        if token == "}":
            return self._closers.pop() if self._closers else token
        name = token[1:]
        if name.startswith("\\") or name in ("newline", "linebreak"):
            return self._shelf.put(Text("", "break"))
        if re.fullmatch("[A-Za-z]+", name):
            return self._with_argument(name) or self._alone(name)
        if name == " " and not self._is_latex and self._text.endswith(" ", 0, self._at - 2):
            return self._shelf.literal(token)
        return _SPACES[name] if name in _SPACES else self._shelf.literal(_unescaped(name))

    def _brace(self) -> str:
        before = self._text[max(0, self._at - 60) : self._at - 1]
        is_argument = re.search(r"(?:\\[A-Za-z]+|[\^_]|(?<!\{)\})\Z", before)
        is_empty = self._text.startswith("}", self._at)
        is_group = _DECLARATION.match(self._text, self._at) or (self._is_latex and (is_empty or not is_argument))
        self._closers.append("" if is_group else "}")
        return "" if is_group else "{"

    def _with_argument(self, name: str) -> str | None:
        shelf, source, is_citation = self._shelf, self._source, name.startswith("cite")
        if source.group(source.past_option(self._at) if is_citation else self._at, longest=0)[0] is None:
            return None
        if is_citation:
            place, after = source.group(self._at, "[")
            keys, self._at = source.group(after)
            cited = shelf.literal(", ".join(key.strip() for key in shelf.plain(keys or "").split(",")))
            return f"[{cited}, {place}]" if place else f"[{cited}]"
        if name == "href":
            address, self._at = source.group(self._at)
            return f"{shelf.put(Text(shelf.plain(address or ''), 'code'))} {self._with_argument('text') or ''}"
        if style := _STYLES.get(name):
            opening, closing = shelf.put(Switch(style, 1)), shelf.put(Switch(style, -1))
        elif name == "footnote":
            opening, closing = " [Footnote: ", "]"
        elif _PLAIN.fullmatch(name):
            opening, closing = shelf.literal(""), ""
        else:
            return None
        self._at = self._text.index("{", self._at) + 1
        self._closers.append(closing)
        return opening

    def _alone(self, name: str) -> str:
        if name in _LAYOUT_ARGUMENTS:
            self._at = self._source.past_option(self._at + self._text.startswith("*", self._at))
            for _ in range(_LAYOUT_ARGUMENTS[name]):
                self._at = self._source.argument(self._at)[1]
            return " " * (name == "hspace")
        if name in _DECLARED or _LAYOUT.fullmatch(name):
            self._at += self._text.startswith(" ", self._at)
            if name not in _DECLARED or not self._closers:
                return ""
            self._closers[-1] = self._shelf.put(Switch(_DECLARED[name], -1)) + self._closers[-1]
            return self._shelf.put(Switch(_DECLARED[name], 1))
        letters = _LETTERS.match(self._text, self._at - len(name))
        said = printed(f"\\{name}") if letters and letters[0] == name else _WORDS.get(name)
        if not said:
            return self._shelf.literal(f"\\{name}")
        self._at += 2 * self._text.startswith("{}", self._at)
        return said if said.isspace() else self._shelf.literal(said)


def _unescaped(character: str) -> str:
    """A backslash before anything else may be a set difference, or open a formula that was cut off."""
    return character if character in "%#&_${}*`<>|." else f"\\{character}"


def typeset(text: str, shelf: Shelf, is_latex: bool) -> str:
    """Quotation marks, dashes and ties; and signs that Markdown would take for emphasis and swallow."""
    text = re.sub(r"``([^`]*?)''", "“\\1”", text)
    text = re.sub(r"(?<!\S)`([^`\n]*?)'", "\u2018\\1\u2019", text)
    text = re.sub(r"(?<=[\w\ue001])--(?=[\w\ue000])|(?<=\S )--(?= \S)", "\u2013", text)
    text = re.sub(r"(?<=[\w\ue001,.)])( ?)---(?= ?[\w\ue000(])", "\\1\u2014", text)
    tie = r"~" if is_latex else r"(?:(?<=[A-Za-z]{2})|(?<=\.))~(?=[\w\ue000(\[])"
    text = re.sub(tie, "\u00a0", text)
    product = r"(?<=[\w)\]\ue001])\*\*?(?=[\w(\[\ue000])|(?<=[\^(])\*+(?![\w\ue000*])|(?<=\^\{)\*"
    text = re.sub(product, lambda found: shelf.literal(found[0]), text)
    text = re.sub(r"(?<!\S)_([^\W_][^_\n]+[^\s_])_(?![\w{])", lambda found: shelf.styled("italic", found[1]), text)
    return re.sub(r"_+", lambda found: shelf.literal(found[0]), text)
