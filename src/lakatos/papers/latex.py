"""What a model needs of a LaTeX problem: its macros and its body, with no comments and no missing files."""

import re
from pathlib import Path

from lakatos import textfiles
from lakatos.errors import LakatosError

SUFFIXES = (".tex", ".latex", ".ltx")
MOST_INPUTS = 50

_BEGIN = re.compile(r"\\begin\s*\{document\}")
_END = re.compile(r"\\end\s*\{document\}")
# In order: text where % is no comment, an escaped character, a whole comment line, the rest of a line.
_COMMENT = re.compile(
    r"(\\begin\{(verbatim|lstlisting)\}(?s:.*?)(?:\\end\{\2\}|\Z)|\\verb\*?([^\w\s]).*?\3|\\(?:url|href)\{[^}\n]*\}|\\.)"
    r"|^[ \t]*%.*\n?|%.*",
    re.M,
)
_SETUP = re.compile(r"\\(?:documentclass|usepackage)\s*(?:\[[^\]]{0,2000}\])?\s*\{[^}]{0,2000}\}|\\maketitle\b")
_PACKAGES = re.compile(r"\\usepackage\s*(?:\[[^\]]{0,2000}\])?\s*\{([^}]{0,2000})\}")
_DEFINITION = re.compile(r"\\(?:(?:re)?newcommand|providecommand|Declare\w+|def|let)\*?\s*\{?\\([A-Za-z]+)")
_MACRO = re.compile(r"\\([A-Za-z]+)")
_INPUT = re.compile(r"\\(?:input|include)(?:\s*\{([^}\n]+)\}|[ \t]+([\w./-]+))")


def is_whole_document(text: str) -> bool:
    """Not a Markdown page that shows a LaTeX document."""
    starts_as_one = without_comments(text).lstrip().startswith(("\\documentclass", "\\RequirePackage"))
    return starts_as_one and bool(_BEGIN.search(text))


def without_comments(text: str) -> str:
    return _COMMENT.sub(lambda found: found[1] or "", text)


def statement(text: str, file: Path | None, limit: int) -> str:
    whole = _END.split(_with_inputs(text, file, limit), maxsplit=1)[0]
    if file is not None:
        whole = _own_macros(whole, file, limit) + whole
    *preamble, body = _BEGIN.split(_SETUP.sub("", whole), maxsplit=1)
    return "\n\n".join(part.strip() for part in (*preamble, body)) if body.strip() else ""


def _own_macros(text: str, file: Path, limit: int) -> str:
    """The definitions that the text uses from style files beside it. The rest of such a file is layout."""
    names = (name.strip() for listed in _PACKAGES.findall(text) for name in listed.split(","))
    styles = [file.parent / f"{name}.sty" for name in names]
    own = [path for path in styles if path.is_file() and path.resolve().is_relative_to(file.parent.resolve())]
    unused: dict[str, str] = {}
    for path in own:
        lines = iter(without_comments(textfiles.read(path, limit)).split("\n"))
        for line in lines:
            if found := _DEFINITION.search(line):
                while line.count("{") > line.count("}") and (more := next(lines, None)) is not None:
                    line += f"\n{more}"
                unused |= dict.fromkeys([found[1], *_DEFINITION.findall(line)], f"{line.strip()}\n")
    used: list[str] = []
    wanted = _MACRO.findall(text)
    while wanted:
        if definition := unused.pop(wanted.pop(), None):
            used.append(definition)
            wanted += _MACRO.findall(definition)
    return "".join(dict.fromkeys(reversed(used)))


def _with_inputs(text: str, file: Path | None, limit: int) -> str:
    """A statement that lacks the definitions in its other files is another problem, so each must be there."""
    text = without_comments(text)
    for _ in range(MOST_INPUTS + 1):
        found = _INPUT.search(text)
        if found is None or len(text) > limit:
            return text
        if file is None:
            raise LakatosError(f"The problem has {found[0]}, which cannot be found from here. Name its file instead.")
        name = (found[1] or found[2]).strip()
        included = next((p for p in (file.parent / f"{name}.tex", file.parent / name) if p.is_file()), None)
        if included is None:
            raise LakatosError(f"{file} has {found[0]}, and there is no such file beside it.")
        if not included.resolve().is_relative_to(file.parent.resolve()):
            raise LakatosError(f"{file} has {found[0]}, which is outside its folder. Copy that file in.")
        text = text[: found.start()] + without_comments(textfiles.read(included, limit)).strip() + text[found.end() :]
    raise LakatosError(f"{file} reads in more than {MOST_INPUTS} files, or itself.")
