import asyncio
import gzip
import uuid

import pypdfium2
import pytest

from lakatos.errors import LakatosError
from lakatos.tools import tex
from lakatos.tools.sandbox import Limits, Sandbox

BOOK = "@book{pr, author={Imre Lakatos}, title={Proofs and Refutations}, publisher={CUP}, year=1976}"
CITING = r"\cite{pr}\bibliographystyle{plain}\bibliography{references}"
FILLING = r"\immediate\openout5=big \loop\immediate\write5{" + "x" * 1000 + r"}\iftrue\repeat"
SILENCE = r"\makeatletter\def\@latex@warning#1{}\def\@latex@warning@no@line#1{}\makeatother"


@pytest.fixture
def build(program):
    program("bwrap")
    program("pdflatex")

    def run(body, preamble="", bib=BOOK, sandbox=None, **options):
        document = f"\\documentclass{{article}}{preamble}\n\\begin{{document}}\n{body}\n\\end{{document}}\n"
        files = {"answer.tex": document, "references.bib": bib}
        return asyncio.run(tex.compile_pdf(sandbox or Sandbox.find(), files, "answer.tex", **options))

    return run


def text_of(compiled):
    return " ".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(compiled.pdf))


def test_references_and_the_bibliography_settle(build):
    body = r"See \ref{end}. Why?? \newpage\section{End}\label{end}" + CITING + "% \\ref{unused}"
    compiled = build(body, r"\usepackage{amsmath,lmodern,hyperref}", page_limit=2)
    assert (compiled.ok, compiled.problems, compiled.pages) == (True, [], 2)
    assert "See 1." in text_of(compiled)
    assert "[1] Imre Lakatos" in text_of(compiled)


def test_a_document_that_needs_one_pass_has_a_pdf(build):
    compiled = build("Short.", r"\nofiles")
    assert (compiled.problems, compiled.pages, "Short." in text_of(compiled)) == ([], 1, True)


def test_an_error_names_its_place_and_the_pdf_is_kept(build):
    compiled = build(r"Let $x = \frobnicate$.")
    assert compiled.problems == [r"answer.tex:3: Undefined control sequence. At: Let $x = \frobnicate"]
    assert (compiled.ok, compiled.pages) == (False, 1)
    assert compiled.pdf.startswith(b"%PDF")


@pytest.mark.parametrize("preamble", ["", SILENCE], ids=["logged", "silenced"])
def test_faults_in_references_are_found(build, preamble):
    assert set(build(r"\ref{lost} \cite{nobody} \label{twice}\label{twice}", preamble).problems) == {
        "The reference 'lost' is undefined.",
        "The citation 'nobody' is undefined.",
        "The label 'twice' is multiply defined.",
    }


@pytest.mark.parametrize(
    ("body", "options", "problem"),
    [
        (r"\def\see#1{\ref{#1}}\see{lost}", {"preamble": SILENCE}, "The PDF shows ??"),
        (CITING, {"bib": BOOK.replace("}, title", "} title")}, "line 1 of file references.bib"),
        ("x", {"preamble": r"\usepackage{imaginary}"}, "The package imaginary is not installed"),
        ("", {}, "no pages"),
        (r"\def\again{\again}\again", {"limits": Limits(seconds=0.5)}, "time limit of 0.5 s"),
        (FILLING, {"limits": Limits(disk_mb=1)}, "disk limit"),
        (r"\loop\typeout{" + "x" * 1000 + r"}\iftrue\repeat", {}, "output limit"),
        (r"a\newpage b\typeout{Output written on answer.pdf (1 page).}", {"page_limit": 1}, "2 pages, over the limit"),
    ],
    ids=["hidden", "bibtex", "package", "empty", "endless", "disk", "output", "long"],
)
def test_a_fault_goes_back_to_the_author(build, body, options, problem):
    compiled = build(body, **options)
    assert not compiled.ok
    assert problem in compiled.problems[0]


@pytest.mark.parametrize("sandbox", [None, Sandbox(None, allow_unsandboxed=True)], ids=["sandboxed", "opted in"])
def test_a_document_runs_no_command_and_reads_no_outside_file(build, tmp_path, sandbox):
    (tmp_path / "secret.tex").write_text("hidden")
    body = r"\immediate\write18{touch ran.tex}\IfFileExists{ran.tex}{ran}{refused} "
    compiled = build(body + rf"\InputIfFileExists{{{tmp_path}/secret.tex}}{{}}{{unseen}}", sandbox=sandbox)
    assert "refused unseen" in text_of(compiled)


def test_a_file_name_cannot_leave_the_folder(build, tmp_path):
    with pytest.raises(LakatosError, match="relative name"):
        asyncio.run(tex.compile_pdf(Sandbox.find(), {"a.tex": "", str(tmp_path / "b.tex"): ""}, "a.tex"))
    assert not (tmp_path / "b.tex").exists()


def test_what_is_installed_is_known(build, monkeypatch, tmp_path):
    names = ("amsmath.sty", "article.cls", "imaginary.sty", "-help")
    assert text_of(build("".join(rf"\IfFileExists{{{name}}}{{Y}}{{N}}" for name in names))).startswith("YYNN")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert not tex.is_installed()
    with pytest.raises(LakatosError, match="TeX is not installed"):
        build("x")


@pytest.fixture
def commands(monkeypatch):
    """The inputs of each command that went to the sandbox."""
    seen, run = [], Sandbox.run

    async def noted(*arguments, **options):
        seen.append(options["inputs"])
        return await run(*arguments, **options)

    monkeypatch.setattr(Sandbox, "run", noted)
    return seen


def test_a_text_is_compiled_once_and_held_to_each_page_limit(build, commands):
    body = rf"{uuid.uuid4().hex}\newpage b" + CITING
    long, again = build(body, page_limit=1), build(body)
    assert (long.ok, long.problems) == (False, ["The document has 2 pages, over the limit of 1."])
    assert (again.ok, again.problems, again.pdf, len(commands)) == (True, [], long.pdf, 1)
    assert "Polya" in text_of(build(body, bib=BOOK.replace("Lakatos", "Polya")))


def test_nothing_of_an_earlier_draft_reaches_the_next(build):
    assert build(r"\section{A}\label{gone}\ref{gone}" + CITING).ok
    later = build(r"\ref{gone}\cite{pr}\IfFileExists{answer.bbl}{stale}{fresh}")
    assert set(later.problems) == {"The reference 'gone' is undefined.", "The citation 'pr' is undefined."}
    assert "fresh" in text_of(later)


def test_references_that_never_settle_are_a_fault(build):
    body = r"\makeatletter\providecommand\n{0}\immediate\write\@auxout{\gdef\string\n{\the\numexpr\n+1}}pass \n"
    compiled = build(body)
    assert compiled.problems == ["The cross-references still change after 5 passes."]
    assert text_of(compiled).startswith("pass 4")


def test_a_damaged_pdf_has_no_pages(build):
    compiled = build(r"\pdfcatalog{/Pages null}x")
    assert (compiled.ok, compiled.pages, compiled.pdf) == (False, None, None)


def test_a_document_cannot_write_the_count_of_its_pages(build):
    compiled = build(r"a\newpage b\newpage\immediate\openout5=.pages ", page_limit=1)
    assert "I can't write on file" in compiled.problems[0]


def test_tex_finds_its_own_format_where_there_is_no_packed_one(build, commands, monkeypatch):
    monkeypatch.setattr(tex, "_unpacked", lambda *_: gzip.decompress(b"not packed"))
    assert build(uuid.uuid4().hex).ok
    assert "pdflatex.fmt" not in commands[0]
