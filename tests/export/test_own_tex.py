"""Without bubblewrap, a note is compiled by the user's own TeX, and no model's text can command it."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lakatos.export.note_files import FORMATS, export
from lakatos.export.note_parts import Heading, Note, SummaryTable, Words, lay_out
from lakatos.export.prose.formulas import Formulas
from lakatos.export.prose.tree import Verbatim
from lakatos.export.writers import latex
from lakatos.export.writers.characters import in_formula, in_text
from lakatos.export.writers.vocabulary import stranger_in
from lakatos.tools.sandbox import Sandbox
from tests.export.test_export_texts import HOSTILE
from tests.notes import LAST, in_order, printed, quoting
from tests.tree_proof import PROOF

READING = (r"$^\relax^5cinput{secret}$", r"$\text{\input{secret}}$", r"$\input{secret}$")


@pytest.fixture
def sandbox(program, no_bubblewrap):
    program("pdflatex")
    return Sandbox.find()


def test_a_runs_note_becomes_a_pdf(check, workspace, sandbox):
    exported = workspace.export(check(PROOF).run)
    assert (list(exported.files), exported.warnings) == (["md", "tex", "pdf"], [])
    assert "Theorem" in printed(exported)


def test_a_faulty_formula_is_found_and_no_file_is_read(sandbox, tmp_path):
    exported = export(quoting(r"Fine $\frac12$, faulty $a^b^c$.", *READING), tmp_path / "n", FORMATS, sandbox)
    in_order(printed(exported), "Fine", "$a^b^c$", "5cinput{secret}", LAST)
    assert any("shown as source in LaTeX: 1." in warning for warning in exported.warnings)


def test_what_slips_through_the_reader_is_still_not_run(sandbox, tmp_path, monkeypatch):
    Path("secret.tex").write_text("hidden")
    monkeypatch.setattr(Formulas, "_vetted", lambda _, tex: tex)
    exported = export(quoting(rf"Take $\input{{{tmp_path}/secret}}$ and $x$."), tmp_path / "n", FORMATS, sandbox)
    assert "shown as source in LaTeX: 1." in exported.warnings[0]
    assert "hidden" not in printed(exported)


@pytest.mark.parametrize(
    "body",
    [r"\input x", r"\\\write1{}", "^^5c", r"\^^69nput", r"\begin{filecontents}", r"\end{document}", "%", r"\csname"],
)
def test_the_last_check_refuses_what_the_writer_never_writes(body):
    line, found = stranger_in(latex.document(f"Fine.\n{body}"))
    assert found in body
    assert latex.document(f"Fine.\n{body}").split("\n")[line - 1] == body
    assert stranger_in(rf"\input x {latex.document('')}")


PIECES = [
    *HOSTILE,
    *READING,
    *(r"\relax", r"\degree", r"\text{", r"\color{a}", r"\label{a}", r"\tag{", r"\begin{array}{", r"\boxed{", r"\\"),
    *(r"\write", r"\openout", r"\catcode", r"\phantom{1}", "input", "5c", *"^^^$\\{}&\n é²\u200b"),
]


@given(st.lists(st.sampled_from(PIECES), max_size=8), st.sampled_from(["{}", "${}$", r"\[{}\]", "| {} |\n|-|"]))
def test_no_text_brings_a_command_of_its_own(pieces, frame):
    text = frame.format("".join(pieces))
    blocks = (*quoting(text, Verbatim(text)).blocks, Heading(text), Words(text), SummaryTable(((text,), (text,))))
    note = Note(text, text, blocks, {}, text, text)
    assert stranger_in(latex.Writer().write(lay_out(note))) is None


def test_every_character_passes_the_last_check():
    every = " ".join(map(chr, range(128, 0x1F000)))
    assert stranger_in(latex.document(in_text(every) + in_formula(every))) is None
