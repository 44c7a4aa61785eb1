"""Lifting code and mathematics out of a text, before anything can mistake them for markup."""

import re
import textwrap

from lakatos.export.prose.formulas import INNER, Formulas, Unfit
from lakatos.export.prose.placeholders import Shelf
from lakatos.export.prose.references import DISPLAYS
from lakatos.export.prose.tree import Text, Verbatim
from lakatos.tex.scanner import VERBATIM, Source

_AS_SOURCE = "tikzpicture|tikzcd|picture|algorithmic|algorithm|asy"
_CODE = re.compile(
    r"^(?P<indent>[ \t]*)(?P<fence>`{3,}(?=[^`\n]*$)|~{3,})[ \t]*(?P<language>[\w+-]*)[ \t]*\n"
    r"(?P<fenced>(?s:.*?))(?:^[ \t]*(?P=fence)[`~]*[ \t]*$|\Z)"
    rf"|(?P<drawn>\\begin\{{(?P<drawing>{_AS_SOURCE})\}}(?s:.*?)(?:\\end\{{(?P=drawing)\}}|\Z))"
    rf"|{VERBATIM}|\\."
    r"|(?P<quoted>``[^`]{0,400}?''|`[^`\n]{0,80}?'(?![^`\n]*`(?!\w)))"
    r"|(?<!`)(?P<ticks>`{1,2})(?!`)(?P<code>.{1,400}?)(?<!`)(?P=ticks)(?!`)",
    re.M,
)
_OPENER = re.compile(rf"\\begin\s*\{{((?:{DISPLAYS})\*?|{INNER}|math)\}}|\\ensuremath\b|\\.|\$\$?", re.S)
_STOP = re.compile(r"\\.|[{}$]|\n[ \t]*\n", re.S)
_QUOTED = re.compile(" *>")
_LONGEST_FORMULA = 10_000


def lift_code(text: str, shelf: Shelf) -> str:
    def lifted(found: re.Match[str]) -> str:
        if found["language"] == "math":
            return f"{found['indent']}\\[{found['fenced']}\\]"
        listed = found["listed"] and re.sub(r"\A\[.*\]", "", found["listed"])  # without its options
        if (block := found["fenced"] or listed or found["drawn"]) is not None:
            verbatim = Verbatim(textwrap.dedent(block).strip("\n"), found["language"] or "")
            return (found["indent"] or "") + shelf.put(verbatim)
        code = found["verb"] or found["url"] or found["code"]
        return found[0] if code is None else shelf.put(Text(code, "code"))

    return _CODE.sub(lifted, text)


def lift_mathematics(text: str, shelf: Shelf, formulas: Formulas) -> tuple[str, int]:
    """The text, and how many formulas had to be left as source."""
    parts, at, unfit, whole = [], 0, 0, Source(text, has_verbatim=False)
    while opener := _OPENER.search(text, at):
        found = _formula_at(whole, opener)
        if found is None:
            parts.append(text[at : opener.end()])
            at = opener.end()
            continue
        body, end, is_display = found
        if "\n" in body and _QUOTED.match(text, text.rfind("\n", 0, opener.start()) + 1):
            body = re.sub(r"\n *>", "\n", body)  # it stands in a Markdown quotation
        source = shelf.plain(text[opener.start() : end])
        try:
            mark = shelf.put((formulas.display if is_display else formulas.inline)(shelf.plain(body), source))
        except Unfit:
            mark, unfit = shelf.put(Verbatim(source) if is_display else Text(source, "code")), unfit + 1
        parts += [text[at : opener.start()], mark]
        at = end
    return "".join([*parts, text[at:]]), unfit


def _formula_at(source: Source, opener: re.Match[str]) -> tuple[str, int, bool] | None:
    """Its body, its end, and whether it is displayed. None if this opens nothing, or is never closed."""
    text, start, name = source.text, opener.end(), opener[1]
    if opener[0] == r"\ensuremath":
        body, end = source.group(start, longest=_LONGEST_FORMULA)
        return None if body is None or end - start > _LONGEST_FORMULA else (body, end, False)
    if opener[0] == "$":
        dollar = _closing_dollar(text, start)
        return None if dollar is None else (text[start:dollar], dollar + 1, False)
    closer = rf"\end{{{name}}}" if name else {"$$": "$$", r"\[": r"\]", r"\(": r"\)"}.get(opener[0])
    if closer is None:
        return None
    close = text.find(closer, start, start + _LONGEST_FORMULA)
    body, end = text[start:close], close + len(closer)
    # Where a display was cut open, the next one's end is not its own.
    if close < 0 or (opener[0] == r"\[" and re.search(r"(?<!\\)\\\[", body)):
        return None
    if name and name != "math":
        return text[opener.start() : end], end, True
    return body, end, opener[0] in ("$$", r"\[")


def _closing_dollar(text: str, start: int) -> int | None:
    depth, first = 0, None
    for stop in _STOP.finditer(text, start, start + _LONGEST_FORMULA):
        if stop[0].startswith("\n"):
            break
        depth += {"{": 1, "}": -1}.get(stop[0], 0)
        if stop[0] == "$" and depth <= 0:
            is_a_price = text[start].isdigit() and re.match(r"[\s(-]\$\d", text[stop.start() - 1 : stop.end() + 1])
            return None if is_a_price else stop.start()
        if stop[0] == "$" and first is None:
            first = stop.start()
    return first
