"""Writing a note to files."""

from collections.abc import Sequence
from pathlib import Path

from lakatos.errors import LakatosError
from lakatos.export import saved_files
from lakatos.export.note_parts import Note
from lakatos.export.saved_files import Exported
from lakatos.export.writers import characters, markdown, pdf
from lakatos.export.writers.layout import lay_out
from lakatos.tools.sandbox import Sandbox

FORMATS = ("md", "tex", "pdf")
_MOST_NAMED = 10


def export(note: Note, stem: Path, formats: Sequence[str], sandbox: Sandbox) -> Exported:
    """Write `stem`.md and so on. Where a PDF cannot be made, its LaTeX is written, and a warning says why."""
    layout = lay_out(note)
    page = markdown.write(layout)
    made, warnings = {"md": page.encode()}, list(layout.warnings)
    wanted = set(formats)
    if wanted & {"tex", "pdf"}:
        typeset = pdf.typeset(layout, sandbox)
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
