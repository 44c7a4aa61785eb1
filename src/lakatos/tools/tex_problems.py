"""Turns what TeX and BibTeX leave behind into short notes for the author."""

import re
from collections import Counter
from collections.abc import Mapping

from lakatos.tex.scanner import without_comments

_LONGEST = 300
_CONTEXT_LINES = 16
_ERROR = re.compile(r"(?:! ?|(?P<file>[^\s:]+):(?P<line>\d+): )(?P<what>.+)")
_OFFENDING_TEXT = re.compile(r"l\.\d+ (.*)")
_MISSING = re.compile(r"File `(.+)\.(sty|cls)' not found")
_AFTERMATH = ("Emergency stop", "==> Fatal error")
_UNDEFINED = re.compile(r"Warning: (Reference|Citation) [`'](.{1,200}?)' (?:on page \S+ )?undefined")
_REPEATED = re.compile(r"Warning: (?:Label|Citation) [`'](.{1,200}?)' multiply defined")
_DEFINITION = re.compile(r"^\\(newlabel|bibcite)\{([^{}\n]*)\}", re.M)
_USE = re.compile(r"\\(?:(?:eq|page|auto|c|C)?ref|(cite)[pt]?)\*?(?:\[[^\]\n]{0,200}\]){0,2}\{([^{}#\\]{1,500})\}")
_PLACEHOLDER = re.compile(r"\?\?|\[ ?\? ?[],]|, ?\? ?\]")


def errors(log: str) -> list[str]:
    lines, found = log.splitlines(), list[str]()
    for number, line in enumerate(lines):
        error = _ERROR.match(line)
        if error is None or (found and error["what"].strip().startswith(_AFTERMATH)):
            continue
        following = lines[number + 1 : number + _CONTEXT_LINES]
        what = error["what"].strip()
        if missing := _MISSING.search(what):
            kind = "package" if missing[2] == "sty" else "class"
            found.append(f"The {kind} {missing[1]} is not installed. Do without it.")
            continue
        if what.startswith("File ended while scanning"):
            what += " A brace or an environment is left open."
        elif what.startswith(_AFTERMATH) and any("no legal \\end found" in later for later in following):
            what = "The document ends without \\end{document}."
        place = f"{error['file'].removeprefix('./')}:{error['line']}: " if error["file"] else ""
        text = next((match[1].strip() for match in map(_OFFENDING_TEXT.match, following) if match), "")
        found.append(f"{place}{what[:_LONGEST]}" + (f" At: {text[-_LONGEST:]}" if text else ""))
    return found


def references(log: str) -> list[str]:
    problems = [_undefined(kind.lower(), key) for kind, key in _UNDEFINED.findall(log)]
    problems += map(_repeated, _REPEATED.findall(log))
    if re.search(r"Please \(re\)run Biber", log):
        problems.insert(0, "Biber is not run. Use BibTeX: \\bibliography, or biblatex with backend=bibtex.")
    return problems


def unreported(files: Mapping[str, str], labels: str, printed: str) -> list[str]:
    """Faults in references that show in the .aux files and the PDF, since a document can silence its log."""
    defined = Counter(_DEFINITION.findall(labels))
    problems = [_repeated(key) for (_, key), count in defined.items() if count > 1]
    if placeholders := len(_PLACEHOLDER.findall(printed)):
        # The source alone would not do: a \ref in verbatim text or in an unused macro is no fault.
        source = without_comments("\n".join(files.values()))
        problems += [
            _undefined("citation" if cite else "reference", key)
            for cite, keys in _USE.findall(source)
            for key in map(str.strip, keys.split(","))
            if ("bibcite" if cite else "newlabel", key) not in defined
        ]
        if not problems and placeholders > len(_PLACEHOLDER.findall(source)):
            problems.append("The PDF shows ?? or [?] in place of a reference or a citation.")
    return problems


def _undefined(kind: str, key: str) -> str:
    return f"The {kind} '{key}' is undefined."


def _repeated(key: str) -> str:
    return f"The label '{key}' is multiply defined."


def bibtex_errors(output: str) -> list[str]:
    joined = output.replace("\n---", "---")
    found = [line.replace("---", ", ")[:_LONGEST] for line in joined.splitlines() if "---" in line]
    return [f"BibTeX: {line}" for line in found or [output.strip()[-_LONGEST:]]]
