"""Writing a note to files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from lakatos.coroutines import wait_for
from lakatos.errors import LakatosError
from lakatos.export import seals
from lakatos.export.note_parts import Note
from lakatos.export.writers import characters, latex, markdown, pdf
from lakatos.export.writers.layout import Layout, lay_out
from lakatos.tools import tex
from lakatos.tools.sandbox import Sandbox

Format = Literal["md", "tex", "pdf"]
FORMATS: tuple[Format, ...] = get_args(Format)

_MOST_NAMED = 10


@dataclass(frozen=True)
class Exported:
    files: dict[str, Path]  # by format
    warnings: list[str]


def export(note: Note, stem: Path, formats: Sequence[Format], sandbox: Sandbox) -> Exported:
    """Write `stem`.md and so on. Where a PDF cannot be made, its LaTeX is written, and a warning says why."""
    if not formats or not set(formats) <= set(FORMATS):
        raise LakatosError(f"Choose one or more of these formats: {', '.join(FORMATS)}.")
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
    edition = seals.digest(made["md"])
    for kind in FORMATS:
        file = Path(f"{stem}.{kind}")
        try:
            if kind in wanted and kind in made:
                warnings += seals.write(file, made[kind], edition)
                written[kind] = file
            else:
                warnings += seals.retire(file, edition, was_wanted=kind in wanted)
        except OSError as error:
            raise LakatosError(f"{file} cannot be written: {error.strerror}. Name another place.") from None
    return Exported(written, warnings)


def _typeset(layout: Layout, sandbox: Sandbox) -> pdf.Typeset:
    """It is compiled even if only the LaTeX is wanted, since that is how a faulty formula is found."""
    if not tex.is_installed():
        problem = "TeX is not installed. On Debian and Ubuntu: apt install texlive-latex-recommended lmodern"
    elif not sandbox.can_run:
        problem = f"What a model wrote is compiled only in a sandbox. {sandbox.problem or ''}".strip()
    else:
        try:
            return wait_for(pdf.typeset(layout, sandbox))
        except LakatosError as error:
            problem = str(error)
    return pdf.Typeset(latex.Writer().write(layout), None, 0, problem)


def _about(typeset: pdf.Typeset, text: str, wants_pdf: bool) -> list[str]:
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
