"""Writing a note as Markdown, LaTeX and PDF."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lakatos.coroutines import wait_for
from lakatos.errors import LakatosError
from lakatos.export import saved_files
from lakatos.export.note_parts import Layout, Note, lay_out
from lakatos.export.prose.tree import Formula
from lakatos.export.saved_files import Exported
from lakatos.export.writers import characters, latex, markdown, vocabulary
from lakatos.tools import tex
from lakatos.tools.sandbox import Sandbox

FORMATS = ("md", "tex", "pdf")
_MOST_NAMED = 10
_MAIN = "note.tex"
_PLACE = re.compile(rf"{re.escape(_MAIN)}:(\d+): ")
_MOST_TRIALS = 12


@dataclass(frozen=True)
class Typeset:
    source: str
    pdf: bytes | None
    as_source: int  # how many formulas
    problem: str = ""


def export(note: Note, stem: Path, formats: Sequence[str], sandbox: Sandbox) -> Exported:
    """Write `stem`.md and so on. Where a PDF cannot be made, its LaTeX is written, and a warning says why."""
    layout = lay_out(note)
    page = markdown.write(layout)
    made, warnings = {"md": page.encode()}, list(layout.warnings)
    wanted = set(formats)
    if wanted & {"tex", "pdf"}:
        typeset = _typeset(layout, sandbox)
        made |= {"tex": typeset.source.encode()} | ({"pdf": typeset.pdf} if typeset.pdf else {})
        warnings += _about(typeset, page, "pdf" in wanted)
        wanted |= set() if typeset.pdf else {"tex"}
    written: dict[str, Path] = {}
    edition = saved_files.digest(made["md"])
    for kind in FORMATS:
        file = Path(f"{stem}.{kind}")
        try:
            if kind in wanted and kind in made:
                warnings += saved_files.write_sealed(file, made[kind], edition)
                written[kind] = file
            else:
                warnings += saved_files.retire(file, edition, was_wanted=kind in wanted)
        except OSError as error:
            raise LakatosError(f"{file} cannot be written: {error.strerror}. Name another place.") from None
    return Exported(written, warnings)


def _about(typeset: Typeset, text: str, wants_pdf: bool) -> list[str]:
    warnings = []
    if typeset.pdf is None:
        what = "There is no PDF" if wants_pdf else "The LaTeX is not known to compile"
        warnings.append(f"{what}. {typeset.problem}")
    if typeset.as_source:
        warnings.append(f"Formulas that do not compile, and are shown as source in LaTeX: {typeset.as_source}.")
    if lacking := characters.unspellable(text):
        named = " ".join(lacking[:_MOST_NAMED]) + " …" * (len(lacking) > _MOST_NAMED)
        warnings.append(f"LaTeX's fonts lack these characters, so it shows their code points: {named}")
    return warnings


def _typeset(layout: Layout, sandbox: Sandbox) -> Typeset:
    """It is compiled even if only the LaTeX is wanted, since that is how a faulty formula is found."""
    try:
        return wait_for(_with_retries(layout, sandbox))
    except LakatosError as error:
        return Typeset(latex.Writer().write(layout), None, 0, str(error))


async def _with_retries(layout: Layout, sandbox: Sandbox) -> Typeset:
    """Only a formula can be at fault, and one that is costs nothing but its own typesetting."""
    writer = latex.Writer()
    first = await _attempt(layout, sandbox, writer)
    if first.pdf is not None:
        return first
    formulas = list(writer.formulas)
    for as_source in (await _faulty(formulas, sandbox), set(formulas)):
        if as_source and (again := await _attempt(layout, sandbox, latex.Writer(as_source))).pdf is not None:
            return again
    return first


async def _compile(source: str, sandbox: Sandbox) -> tex.Compiled:
    """Without bubblewrap the user's own TeX runs it, once it is seen to hold nothing but the writer's commands."""
    if not sandbox.runs_programs:
        if stranger := vocabulary.stranger_in(source):
            line, said = stranger
            return tex.Compiled(False, [f"{_MAIN}:{line}: {said} is compiled only in bubblewrap."], None, None)
        sandbox = replace(sandbox, allow_unsandboxed=True)
    return await tex.compile_pdf(sandbox, {_MAIN: source}, _MAIN)


async def _attempt(layout: Layout, sandbox: Sandbox, writer: latex.Writer) -> Typeset:
    source = writer.write(layout)
    compiled = await _compile(source, sandbox)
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
        problems = (await _compile(trial, sandbox)).problems
        places = ((int(found[1]) - first_line) // 2 for found in map(_PLACE.match, problems) if found)
        blamed = {rest[place] for place in places if 0 <= place < len(rest)}
        if not blamed:
            break
        faulty |= blamed
    return faulty
