"""Compiling a note. Only a formula can be at fault, and one that is costs nothing but its own typesetting."""

import re
from dataclasses import dataclass

from lakatos.coroutines import wait_for
from lakatos.errors import LakatosError
from lakatos.export.prose.tree import Formula
from lakatos.export.writers import latex
from lakatos.export.writers.layout import Layout
from lakatos.tools import tex
from lakatos.tools.sandbox import Sandbox

_MAIN = "note.tex"
_PLACE = re.compile(rf"{re.escape(_MAIN)}:(\d+): ")
_MOST_TRIALS = 12


@dataclass(frozen=True)
class Typeset:
    source: str
    pdf: bytes | None
    as_source: int  # how many formulas
    problem: str = ""


def typeset(layout: Layout, sandbox: Sandbox) -> Typeset:
    """It is compiled even if only the LaTeX is wanted, since that is how a faulty formula is found."""
    try:
        return wait_for(_with_retries(layout, sandbox))
    except LakatosError as error:
        return Typeset(latex.Writer().write(layout), None, 0, str(error))


async def _with_retries(layout: Layout, sandbox: Sandbox) -> Typeset:
    if tex.is_installed() and not sandbox.can_run:
        raise LakatosError(f"What a model wrote is compiled only in a sandbox. {sandbox.problem or ''}".strip())
    writer = latex.Writer()
    first = await _attempt(layout, sandbox, writer)
    if first.pdf is not None:
        return first
    formulas = list(writer.formulas)
    for as_source in (await _faulty(formulas, sandbox), set(formulas)):
        if as_source and (again := await _attempt(layout, sandbox, latex.Writer(as_source))).pdf is not None:
            return again
    return first


async def _attempt(layout: Layout, sandbox: Sandbox, writer: latex.Writer) -> Typeset:
    source = writer.write(layout)
    compiled = await tex.compile_pdf(sandbox, {_MAIN: source}, _MAIN)
    # After an error TeX guesses its way on, and prints mathematics that nobody wrote.
    pdf = compiled.pdf if compiled.ok else None
    return Typeset(source, pdf, len(writer.as_source), "".join(compiled.problems[:1]))


async def _faulty(formulas: list[Formula], sandbox: Sandbox) -> set[Formula]:
    """Each is tried in a paragraph of its own, where TeX recovers from the one before."""
    faulty: set[Formula] = set()
    first_line = latex.document("\0").partition("\0")[0].count("\n") + 1
    for _ in range(_MOST_TRIALS):
        rest = [each for each in formulas if each not in faulty]
        trial = latex.document("".join(f"x {latex.typeset(each)}\n\n" for each in rest))
        problems = (await tex.compile_pdf(sandbox, {_MAIN: trial}, _MAIN)).problems
        places = ((int(found[1]) - first_line) // 2 for found in map(_PLACE.match, problems) if found)
        blamed = {rest[place] for place in places if 0 <= place < len(rest)}
        if not blamed:
            break
        faulty |= blamed
    return faulty
