"""What a text is called: its own title, or else its first words."""

import re

from lakatos.papers import tasks
from lakatos.tex.definitions import definitions, without_definitions
from lakatos.tex.macros import Macros
from lakatos.tex.plain_text import printed
from lakatos.tex.scanner import BEGIN_DOCUMENT, Source, between, without_comments

LONGEST_TITLE = 70
NOT_A_NAME = "thanks|footnote|footnotemark|inst|email|orcid|orcidID|orcidlink|IEEEauthorblockA|affiliation|label"

_OPENING = 2000  # characters of a body, which hold its first words
_IS_TEX = re.compile(
    r"\\(?:documentclass|usepackage|(?:re)?newcommand|def|title|section|maketitle)\b|\\begin\{document"
)
# In Markdown "50% of" is no comment.
_PERCENTAGE = re.compile(r"\d%[ .,)]")
_MARKDOWN_COMMENT = re.compile(r"<!--(?s:.*?)(?:-->|\Z)|^[ \t]*+%.*", re.M)
_FRONT_MATTER = re.compile(r"\s*+---[ \t]*+\n(?=[\w-]++:)(.{0,10000}?)\n(?:---|\.\.\.)[ \t]*+$", re.S | re.M)
_HEADING = re.compile(r"#{1,6}[ \t]++(.++)|(\S.{0,200}+)\n(?:={3,}+|-{3,}+)[ \t]*+$", re.M)
_EMPTIED = re.compile(
    r"\A\s*+(?:\$\$\s*+\$\$|\$\s*+\$(?=\s)|\\[(\[]\s*+\\[)\]])"
)  # Markdown keeps its macros in a formula
_SECTION = re.compile(r"\\(?:part|chapter|(?:sub){0,2}section)\b\*?")
_FORMULA = re.compile(
    r"\\[\\$]|\$\$(.+?)\$\$|\$((?:[^$\\]|\\.)++)\$|\\\(((?:[^\\]|\\[^()])++)\\\)|\\\[((?:[^\\]|\\[^\[\]])++)\\\]"
    r"|\\begin\{(?:equation|align|gather|multline|eqnarray|displaymath|math)\*?\}(.{1,2000}?)\\end\{[a-z]++\*?\}(?<!cases\})"
    r"(?<!matrix\})(?<!split\})(?<!aligned\})(?<!array\})",
    re.S,
)
# Commands whose arguments are no words of the text.
_SETUP = re.compile(
    r"\\(?:documentclass|documentstyle|usepackage|RequirePackage|use[a-z]+library|title|subtitle|author|date|address"
    r"|affil|institute|keywords|subjclass|dedicatory|(?:this)?pagestyle|pagenumbering|theoremstyle|numberwithin"
    r"|(?:set|addto|new)(?:length|counter|list)|[a-z]+setup|[a-z]*geometry|[a-z]{3,}set(?=\{\w+ ?=)|graphicspath"
    r"|[vh]space|fontsize|linespread|selectlanguage|(?:define|page)?color|bibliography(?:style)?|addbibresource"
    r"|tikz(?:style|set)|(?:pgf[a-z]*|lst)set|pgfkeys|[Cc]ref(?:name|format|alias)|titleformat|titlespacing|hyphenation"
    rf"|input|include|includegraphics|markboth|[lcr](?:head|foot)|fancy[a-z]++|begin|end|{NOT_A_NAME})(?![A-Za-z])\*?"
    r"|\\(?:maketitle|tableofcontents|makeat(?:letter|other)|noindent|centering|(?:new|clear)page|item|par|sloppy"
    r"|(?:small|med|big)skip|allowdisplaybreaks|newif\s*+\\[A-Za-z]++|nopagenumbers|frenchspacing|raggedbottom"
    r"|font\\[A-Za-z]++[ =]++\w++(?: at [\d.]++\w\w| scaled ?\\?\w++)?"
    r"|(?:magnification|[a-z]*(?:indent|skip|size|width|height|margin|offset|penalty)|tolerance)"
    r"[ =]*+(?:\\magstep\w++|-?[\d.]++(?: ?(?:true ?)?(?:pt|in|[cme]m|ex))?))(?![A-Za-z])"
    r"(?P<bare>)"
)
_TWO_ARGUMENTS = re.compile(
    r"length|counter|numberwithin|fontsize|markboth|definecolor|ref[nfa]|titleformat|titlespacing"
)
# A number or a width after \begin{…}, and the definition of a \tikzstyle.
_PARAMETERS = re.compile(r"(?:(?:\[[^\[\]]{0,20}\])*+\{[^{}\s$]{0,30}\}| ?= ?(?=\[))*+")
_TEXT_MARKUP = re.compile(
    r"\\(?:text[a-z]{2,6}|emph|[Ll]arge|LARGE|[Hh]uge|bf|it|em|sc|bfseries|[Hvuck]|ss|o|l)\b|\\\W"
)
_SHELVED = "\ue000"


def of(text: str, longest: int = LONGEST_TITLE) -> str:
    """For Markdown, plain text, a LaTeX document or a piece of one. Empty if the text has no words."""
    text = text.replace(_SHELVED, "")
    front = _FRONT_MATTER.match(text)
    if front and (given := tasks.fields(front[1]).get("title", "").lstrip("|>- ")):
        return shortened(given, longest)
    text = text[front.end() :] if front else text
    opening = text[: 10 * _OPENING]
    has_environment = "\\begin" in _FORMULA.sub("", opening) and not _PERCENTAGE.search(opening)
    is_tex = bool(_IS_TEX.search(text) or has_environment) and not _HEADING.match(text.lstrip())
    source = Source(_MARKDOWN_COMMENT.sub("", without_comments(text) if is_tex else text))
    made = definitions(source)
    macros = Macros(made)
    source = Source(_EMPTIED.sub("", without_definitions(source.text))) if made else source
    begin = BEGIN_DOCUMENT.search(source.code) if is_tex else None
    body = without_setup(source.text[begin.end() if begin else 0 :].lstrip()[: 10 * _OPENING])
    if heading := _HEADING.match(body):
        return shortened(_in_words((heading[1] or heading[2]).partition(" {#")[0].rstrip("# "), macros), longest)
    titles = [title for _, title, _ in source.calls("title|icmltitle")][:3]
    if section := _SECTION.match(body):
        titles.append(Source(body).name(section.end())[0] or "")
    found = next(filter(None, (as_printed(title, macros) for title in titles)), "")
    return shortened(found or _in_words(_SECTION.sub("", body[:_OPENING]), macros), longest)


def shortened(title: str, longest: int = LONGEST_TITLE) -> str:
    """On one line, and never cut inside a formula, since half of one could not be typeset."""
    title = " ".join(title.split())
    if len(title) <= longest:
        return title
    cut = next((each for each in _FORMULA.finditer(title) if each.start() < longest - 1 < each.end()), None)
    if cut and not cut.start() and cut.lastindex:  # nothing comes before it, so it is shown as its source
        return f"{cut[cut.lastindex][: longest - 1].rstrip()}…"
    return f"{title[: cut.start() if cut else longest - 1].rstrip()}…"


def as_printed(tex: str, macros: Macros) -> str:
    """A LaTeX title, heading or name, without its footnotes."""
    tex = tex[:_OPENING]
    if "\\" not in tex:
        return printed(tex)
    tex = re.sub(r"\\[A-Za-z]{0,4}ref\{([^{}]*+)\}", r"\1", Source(tex).without_calls(f"{NOT_A_NAME}|[vh]space"))
    return printed(re.sub(r"\\\\\*?\[[^\]]{0,20}\]", " ", macros.expanded_if_possible(tex)))


def without_setup(text: str) -> str:
    source, spans = Source(text), []
    formulas = _FORMULA.sub(lambda found: " " * len(found[0]), source.code)
    for found in _SETUP.finditer(formulas):
        end = found.end()
        for _ in range(0 if found["bare"] is not None else 3 if _TWO_ARGUMENTS.search(found[0]) else 1):
            end = source.name(end)[1]
        if found[0] in ("\\begin", "\\tikzstyle") and (parameters := _PARAMETERS.match(text, end)):
            end = parameters.end()
        spans.append((found.start(), source.group(end, "[")[1] if text.startswith("[", end) else end))
    return "".join(text[a:b] + " " * text[b - 1 : b].isalnum() for a, b in between(spans, len(text))).strip()


def _in_words(text: str, macros: Macros) -> str:
    """Formulas stand between single dollar signs. Commands outside them are printed only if they are surely text."""
    formulas: list[str] = []

    def shelve(found: re.Match[str]) -> str:
        if not found.lastindex:
            return " " if found[0] == "\\\\" else found[0]
        formulas.append(re.sub(r"\\label\{[^{}]*+\}|\\nonumber\b", "", found[found.lastindex]).strip())
        return _SHELVED

    words = _FORMULA.sub(shelve, macros.expanded_if_possible(text))
    words = re.sub(r"\*\*(\S[^*]*+)\*\*", r"\1", words).lstrip("> ")
    if _TEXT_MARKUP.search(words) and not re.search(r"[\^_]|\\frac", words):
        words = printed(re.sub(r"(?<!\\)([%&#])", r"\\\1", words))
    shelved = iter(formulas)
    return re.sub(_SHELVED, lambda _: f"${next(shelved)}$", words)
