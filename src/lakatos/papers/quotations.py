"""Finding a quotation that was copied faithfully but not letter for letter.

Both texts are reduced to the characters that carry meaning. What stood between those characters is remembered,
and compared where the two agree: a space may come and go in a formula, but "in finite" is not "infinite".
"""

import re
import unicodedata
from array import array
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from lakatos.tex.macros import Macros
from lakatos.tex.plain_text import symbol
from lakatos.tex.scanner import Span

SHORTEST_QUOTE = 20
_SHORTEST_UNIQUE = 4
_MOST_PLACES_TRIED = 200

_MATH_ENVIRONMENT = r"\{(?:equation|align|gather|multline|eqnarray|displaymath|math)\*?\}"
_TOKEN = re.compile(
    rf"(?P<opens>\\[(\[]|\\begin{_MATH_ENVIRONMENT})|(?P<closes>\\[)\]]|\\end{_MATH_ENVIRONMENT})|(?P<dollar>\$\$?)"
    r"|(?P<space>[\s~&]++|\\[\s,;:\\]|\\q?quad\b)"
    r"|(?P<nothing>\\label\{[^{}]*+\}|\\[-/!'`^\"~=.@]|[\u00ad\u200b]|\\(?:emph|text(?:bf|it|rm|sf|sc|tt|up|normal)?"
    r"|math(?:rm|bf|it|sf|tt|bb|cal|scr|frak|op)|operatorname\*?|ensuremath|mbox|left|right|[bB]igg?[lr]?|em|it|bf|rm"
    r"|(?:display|text)style|xspace|noindent|nonumber|limits|[Hvuck])(?![A-Za-z]))"
    r"|(?P<dash>[-\u2010-\u2015\u2212]++)|(?P<quote>``|''|[\"\u201c-\u201f])"
    r"|(?P<emphasis>(?<![^\s(])\*++(?=\S)|(?<=[\w.:?)$])\*++(?![^\s.,:;)]))"
    r"|(?P<command>\\[A-Za-z]++|\\.)|(?P<word>[A-Za-z0-9]++)|(?P<other>.)",
    re.S,
)
_SAME = str.maketrans("\u2018\u2019`\u2032\u2a7d\u2a7e\u2223\u00b7\u0131", "''''\u2264\u2265|\u22c5i")
_SPELLINGS = {"\\le": "≤", "\\ge": "≥", "\\ne": "≠", "\\neq": "≠", "\\to": "→", "\\dfrac": "\\frac"}
_SPELLINGS |= {"\\tfrac": "\\frac", "\\colon": ":", "\\notin": "∉", "\\lbrace": "\\{", "\\rbrace": "\\}"}
_SPELLINGS |= dict.fromkeys(("\\lvert", "\\rvert", "\\vert", "\\mid"), "|")
_SPELLINGS |= dict.fromkeys(("\\lVert", "\\rVert", "\\Vert", "\\|"), "∥")
_SPELLINGS |= dict.fromkeys(("\\dots", "\\ldots", "\\cdots"), "...")
# After these, braces say how far the command reaches: 2^{n+1} is not 2^n+1.
_REACHING = ("^", "_", "\\frac", "\\binom", "√", "\\sqrt", "\\overline")
_NEGATION = "\u0338"
_JOINED, _SPACE, _HYPHEN = range(3)
# What markup stands before a character. A word may go on after a change of font, and never after \footnote{.
_NO_MARKUP, _STYLE, _BREAK = range(3)
_UNSPACED = re.compile("[\u0e00-\u0eff\u2e80-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")  # scripts with no spaces
_COMMAND_START = re.compile(r"\\[A-Za-z]*+\Z")


class _Skeleton:
    def __init__(self, text: str, macros: str, form: str) -> None:
        self.form = form
        self.characters: list[str] = []
        self.starts, self.ends = array("i"), array("i")
        self.gaps, self.in_math = bytearray(), bytearray()  # what precedes each character, and where it stands
        self._gap, self._math, self._negated = _SPACE, False, False
        self.markup = bytearray()
        self._markup = _NO_MARKUP
        self._arguments: list[bool] = []  # for each open brace, whether it follows a command that is no mere style
        self._braces: list[int | None] = []
        self._reach_ends = -1
        position = 0
        for start, end, expansion in Macros(macros).calls(text):
            self._read(text, position, start)
            self._read(expansion, 0, len(expansion), (start, end))
            position = end
        self._read(text, position, len(text))
        self.text = "".join(self.characters)

    def _read(self, text: str, start: int, end: int, call: Span | None = None) -> None:
        for token in _TOKEN.finditer(text, start, end):
            kind, span = token.lastgroup, call or token.span()
            is_a_command = kind == "command" and token[0][1].isalpha() and not _meaning(token[0], kind, "").isalpha()
            self._note_markup(token[0], kind, is_a_command)
            if kind == "word":
                for offset, character in enumerate(token[0], token.start()):
                    self._add(character, call or (offset, offset + 1))
            elif kind == "space":
                self._gap = self._gap or _SPACE
                self._math = self._math and "\n\n" not in token[0]
            elif kind in ("opens", "closes", "dollar"):
                self._math = kind == "opens" or (kind == "dollar" and not self._math)
            elif token[0] in ("{", "}"):
                self._brace(token[0], span)
            elif token[0] == "\\not":
                self._negated = True
            elif kind != "nothing" and (kind, self.form, self._math) != ("emphasis", "markdown", False):
                for character in _meaning(token[0], kind, self.form):
                    self._add(character, span)
                self._markup = _BREAK if is_a_command else self._markup

    def _note_markup(self, token: str, kind: str | None, is_a_command: bool) -> None:
        breaks = is_a_command or kind in ("opens", "closes", "dollar") or token.startswith("\\label")
        if token == "{":
            self._arguments.append(self._markup == _BREAK)
        elif token == "}" and self._arguments:
            breaks = self._arguments.pop()
        if breaks or token in ("{", "}") or kind in ("nothing", "emphasis"):
            self._markup = max(self._markup, _BREAK if breaks else _STYLE)

    def _add(self, character: str, span: Span) -> None:
        if character.isalpha() and self.characters[-1:] == ["-"] and "".join(self.characters[-2:-1]).isalpha():
            self._remove(len(self.characters) - 1)
            self._gap = _HYPHEN
        self.characters.append(character)
        self.starts.append(span[0])
        self.ends.append(span[1])
        self.gaps.append(self._gap)
        self.in_math.append(self._math)
        self.markup.append(self._markup)
        self._gap, self._markup = _JOINED, _NO_MARKUP
        if self._negated:
            self._negated = False
            self._add(_NEGATION, span)

    def _remove(self, index: int) -> None:
        for column in (self.characters, self.starts, self.ends, self.gaps, self.in_math, self.markup):
            del column[index]

    def _brace(self, brace: str, span: Span) -> None:
        length = len(self.characters)
        if brace == "{":
            follows = "".join(self.characters[-9:]).endswith(_REACHING) or length == self._reach_ends
            self._braces.append(length if follows and self.form != "pdf" else None)
            if self._braces[-1] is not None:
                self._add("{", span)
        elif self._braces and (opened := self._braces.pop()) is not None:
            is_numerator = "".join(self.characters[max(opened - 6, 0) : opened]).endswith(("\\frac", "\\binom"))
            if length - opened <= 2:
                self._remove(opened)
            else:
                self._add("}", span)
            self._reach_ends = len(self.characters) if is_numerator else -1

    def word(self, index: int, step: int) -> str:
        """Up to two letters of the word that begins at the index, or with a step of -1 ends before it."""
        near, far = (index, index + 1) if step > 0 else (index - 1, index - 2)
        if 0 <= far < len(self.text) and not self.gaps[max(near, far)] and self.text[far].isalpha():
            return self.text[near] + self.text[far]
        return self.text[near]

    def splits_a_word(self, index: int) -> bool:
        if not 0 < index < len(self.text) or self.gaps[index] or self.markup[index] == _BREAK:
            return False
        around = self.text[index - 1 : index + 1]
        if _UNSPACED.search(around) or (self.markup[index] and around[0].islower() and around[1].isupper()):
            return False
        decimal = any(
            re.match(r"\d[.,]\d", self.text[at : at + 3])
            and not any(self.gaps[at + 1 : at + 3])
            and _BREAK not in self.markup[at + 1 : at + 3]
            for at in (index - 1, max(index - 2, 0))
        )
        one_word = around.isdigit() or (around.isalpha() and not self.in_math[index])
        return one_word or decimal or around[1] == _NEGATION


def _meaning(token: str, kind: str | None, form: str) -> str:
    if kind in ("dash", "quote"):
        return "-" if kind == "dash" else '"'
    if kind == "command":
        token = _SPELLINGS.get(token) or (token if token in ("\\{", "\\}") else symbol(token))
    if form == "pdf" and token in ("^", "_", "\\{", "\\}"):  # a PDF's text shows no scripts; its braces are plain
        return ""
    decomposed = unicodedata.normalize("NFKD", token.translate(_SAME))
    return "".join(c for c in decomposed if c == _NEGATION or not (unicodedata.combining(c) or c.isspace()))


def _agrees(quote: _Skeleton, paper: _Skeleton, start: int) -> bool:
    if paper.splits_a_word(start) or paper.splits_a_word(start + len(quote.text)):
        return False
    for index in range(1, len(quote.text)):
        at = start + index
        if quote.gaps[index] == paper.gaps[at]:
            continue
        apart, where = (quote, index) if quote.gaps[index] else (paper, at)
        pair, letters = quote.text[index - 1 : index + 1], apart.word(where, -1) + apart.word(where, 1)
        formula = paper.in_math[at] or paper.in_math[at - 1] or quote.in_math[index] or quote.in_math[index - 1]
        if _HYPHEN in (quote.gaps[index], paper.gaps[at]):
            changed = len(letters) < 4 or bool(paper.in_math[at] and paper.in_math[at - 1])  # a minus sign
        elif paper.form == "pdf":  # whose spaces around scripts are a guess
            changed = not formula and len(letters) == 4 and letters.isalpha() and letters.islower()
        else:
            changed = pair.isdigit() or (pair.isalpha() and not formula)
        if changed:
            return False
    return True


_of_paper = lru_cache(maxsize=4)(_Skeleton)


def find(quote: str, text: str, macros: str, form: str, may_be_short: bool = False) -> Span | None:
    quote = quote.strip()
    length = len(" ".join(quote.split()))
    if length > 4 * len(text):
        return None
    # A model may add quotation marks, an ellipsis at either end, or a full stop.
    for wording in dict.fromkeys([quote, quote.strip(' ."…“”')]):
        for definitions in dict.fromkeys(["", macros]):
            wanted = _Skeleton(wording, definitions, form)
            is_short = length < SHORTEST_QUOTE or len(wanted.text) < SHORTEST_QUOTE // 2
            if is_short and not (may_be_short and len(wanted.text) >= _SHORTEST_UNIQUE):
                continue
            spans = list(islice(_places(wanted, _of_paper(text, definitions, form)), 1 + is_short))
            if len(spans) == 1:
                return _with_its_markup(spans[0], text, wording)
    is_long = length >= SHORTEST_QUOTE and len(_Skeleton(quote, "", form).text) >= SHORTEST_QUOTE // 2
    return _letter_for_letter(quote, text, _of_paper(text, "", form)) if is_long else None


def _letter_for_letter(quote: str, text: str, paper: _Skeleton) -> Span | None:
    """A quotation that begins or ends inside a group or a formula is reduced otherwise than the paper is."""

    def is_an_edge(at: int) -> bool:
        before = text[max(at - 40, 0) : at]
        if before.endswith("\\not") or (_COMMAND_START.search(before) and text[at : at + 1].isalpha()):
            return False
        return not paper.splits_a_word(bisect_left(paper.starts, at))

    places = re.finditer(r"\s++".join(map(re.escape, quote.split())), text)
    return next((each.span() for each in islice(places, _MOST_PLACES_TRIED) if all(map(is_an_edge, each.span()))), None)


def _places(quote: _Skeleton, paper: _Skeleton) -> Iterator[Span]:
    start = -1
    for _ in range(_MOST_PLACES_TRIED):
        start = paper.text.find(quote.text, start + 1)
        if start < 0:
            break
        if _agrees(quote, paper, start):
            yield paper.starts[start], paper.ends[start + len(quote.text) - 1]


def _with_its_markup(span: Span, text: str, quote: str) -> Span:
    """Takes in the braces and dollar signs at either end, which the skeleton does not have."""
    start, end = span
    exact = text.find(quote, max(end - len(quote), 0), start + len(quote))
    if exact >= 0:
        return exact, exact + len(quote)
    unclosed = text.count("{", start, end) - text.count("}", start, end)
    while unclosed > 0 and text.startswith("}", end):
        end, unclosed = end + 1, unclosed - 1
    opens, closes = text.endswith("$", 0, start), text.startswith("$", end)
    if (text.count("$", start, end) + opens + closes) % 2 == 0:
        return start - opens, end + closes
    return start, end
