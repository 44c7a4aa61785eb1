"""The macros and environments that a document defines."""

import re
from dataclasses import dataclass, replace

from lakatos.tex.scanner import COMMAND, Source, Span, between

_DEFINER = re.compile(
    r"\\(?:(?P<command>(?:new|renew|provide)command|DeclareRobustCommand|(?:re)?newrobustcmd)|(?P<def>[gex]?def)"
    r"|(?P<let>let)|(?P<operator>DeclareMathOperator)|(?P<delimiter>DeclarePairedDelimiter)"
    r"|(?P<xparse>(?:New|Renew|Provide|Declare)DocumentCommand)"
    r"|(?P<theorem>(?:sp|re)?new(?:md|tcb|shaded|framed|boxed|rep)?theorem(?:env|rep)?|declaretheorem|mdtheorem)"
    r"|(?P<environment>(?:re)?newenvironment|NewEnviron|newtcolorbox|(?:New|Renew)DocumentEnvironment)"
    r"|(?P<other>Declare[A-Z][A-Za-z]*+))(?![A-Za-z@])(?P<star>\*)?|\\\\"
)
_NAME = re.compile(r"\s*+(?:\{\s*+(\\[A-Za-z@]++|\\.)\s*+\}|(\\[A-Za-z@]++|\\.))")
_PARAMETERS = re.compile(r"[^{}]{0,60}+(?=\{)")
_TARGET = re.compile(r"\s*+=?\s*+(\\[A-Za-z@]+|\\.|\S)")
_XPARSE = re.compile(r"(?:O\{([^{}]*+)\})?(m{0,8})")
_TITLE_OPTION = re.compile(r"\b(?:name|title|heading)\s*+=\s*+(\{[^{}]*+\}|[^,]++)")
_COUNTER_OPTION = re.compile(r"\b(?:numberlike|sibling|sharenumber)\s*+=\s*+(\w++)|\bnumbered\s*+=\s*+no\b")
_ENVIRONMENT = re.compile(r"\\begin\s*+\{([^{}]*+)\}|\{([A-Za-z*]++)\}")


@dataclass(frozen=True)
class Definition:
    name: str  # a macro's has its backslash, an environment's has none
    kind: str
    body: str | None  # a theorem's title, an environment's opening; None if it is more than a substitution
    arguments: int = 0
    default: str | None = None  # for the first argument, if that is optional
    counter: str | None = None  # the one that numbers a theorem
    source: str = ""
    span: Span = (0, 0)


def definitions(source: Source) -> list[Definition]:
    """In order, and without those that only another definition's body makes."""
    found: list[Definition] = []
    position = 0
    while definer := _DEFINER.search(source.code, position):
        position = definer.end()
        kind = next((name for name, value in definer.groupdict().items() if value), None)
        if kind in ("theorem", "environment"):
            definition, position = _environment(source, definer, kind)
        elif kind and (name := _NAME.match(source.code, position)):
            definition, position = _macro(source, definer, Definition(name[1] or name[2], kind, None), name.end())
        else:
            continue
        if definition.name:
            span = (definer.start(), position)
            found.append(replace(definition, source=source.text[span[0] : span[1]], span=span))
    return found


def without_definitions(text: str) -> str:
    return "".join(text[a:b] for a, b in between([each.span for each in definitions(Source(text))], len(text)))


def _macro(source: Source, definer: re.Match[str], macro: Definition, position: int) -> tuple[Definition, int]:
    if macro.kind == "command":
        count, position = source.group(position, "[")
        default, position = source.group(position, "[")
        body, position = source.argument(position)
        arguments = int(count) if count and re.fullmatch(r" ?[0-9] ?", count) else 0
        return replace(macro, body=body, arguments=arguments, default=default), position
    if macro.kind == "def" and (parameters := _PARAMETERS.match(source.code, position)):
        body, position = source.group(parameters.end())
        undelimited = re.fullmatch(r"\s*(?:#\d)*\s*", parameters[0])
        return replace(macro, body=body if undelimited else None, arguments=parameters[0].count("#")), position
    if macro.kind == "let" and (target := _TARGET.match(source.code, position)):
        return replace(macro, body=target[1]), target.end()
    if macro.kind == "operator":
        body, position = source.argument(position)
        return replace(macro, body=f"\\operatorname{definer['star'] or ''}{{{body}}}" if body else None), position
    if macro.kind == "delimiter":
        left, position = source.argument(position)
        right, position = source.argument(position)
        return replace(macro, body=f"{left}#1{right}" if left and right else None, arguments=1), position
    groups, _, position = _arguments(source, position, 2 if macro.kind == "xparse" else 5)
    if macro.kind == "xparse" and len(groups) == 2 and (plain := _XPARSE.fullmatch(groups[0].replace(" ", ""))):
        arguments = len(plain[2]) + (plain[1] is not None)
        return replace(macro, body=groups[1], arguments=arguments, default=plain[1]), position
    return macro, position


def _arguments(source: Source, position: int, most: int) -> tuple[list[str], list[tuple[int, str]], int]:
    """The next groups in braces, their options with the number of groups before each, and where they end."""
    groups: list[str] = []
    options: list[tuple[int, str]] = []
    while True:
        option, position = source.group(position, "[")
        if option is not None:
            options.append((len(groups), option))
            continue
        group, position = source.group(position) if len(groups) < most else (None, position)
        if group is None:
            return groups, options, position
        groups.append(group)


def _environment(source: Source, definer: re.Match[str], kind: str) -> tuple[Definition, int]:
    command = definer[0]
    sizes = {"declaretheorem": 1, "spnew": 4, "tcbtheorem": 4, "Document": 4, "newenvironment": 3}
    most = next((size for word, size in sizes.items() if word in command), 2)
    groups, options, position = _arguments(source, definer.end(), most)
    name = groups[0].strip() if groups else ""
    first, second = ([option for before, option in options if before == 1] + [None, None])[:2]
    body = next(iter(groups[2 if "Document" in command else 1 :]), None)
    if kind == "environment":
        count = int(first) if first and re.fullmatch("[0-9]", first) else 0
        return Definition(name, kind, body, count, second if count else None), position
    if "declaretheorem" in command:
        keys = ",".join(option for _, option in options)
        titled, counted = _TITLE_OPTION.search(keys), _COUNTER_OPTION.search(keys)
        title = titled[1] if titled else name.capitalize()
        return Definition(name, kind, title, counter=counted[1] if counted else name), position
    return Definition(name, kind, body, counter=None if definer["star"] else first or name), position


def _names(text: str) -> list[str]:
    # Any lone word in braces may be an environment: \begin{restatable}{conjecture}{key} uses one so.
    environments = [begun or word for begun, word in _ENVIRONMENT.findall(text)]
    return [found[0] for found in COMMAND.finditer(text)] + environments


def used_by(text: str, known: list[Definition]) -> str:
    """The source of the definitions that the text needs, directly or through one another, in their own order."""
    unused: dict[str, list[Definition]] = {}
    for definition in known:
        unused.setdefault(definition.name, []).append(definition)
    wanted = _names(text)
    while wanted:
        for definition in unused.pop(wanted.pop(), []):
            wanted += _names(definition.source)
    return "".join(f"{definition.source}\n" for definition in known if definition.name not in unused)


def is_layout(definition: Definition) -> bool:
    """A package's own machinery, which says nothing about the mathematics."""
    return definition.name.startswith("\\") and bool(re.search(r"\\[A-Za-z]*+@[A-Za-z]", definition.source))
