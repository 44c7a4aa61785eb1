"""pdflatex says which files a tree has, and each of those must be read."""

import gzip
import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from lakatos.errors import LakatosError
from lakatos.papers import latex, pdflines
from lakatos.papers.paper_files import read, read_all
from tests.papers.support import document, folder_of, pdf_of, tar_of
from tests.support import MODEL, ROOT, in_turn

FAULTS = ROOT / "tests/faults"
PARTS = (
    "a.tex",
    "b.tex",
    "ch/a.tex",
    "ch/c.tex",
    "ch/1.tex",
    "ch/2.tex",
    "ch/in/d.tex",
    "e.inc",
    "my f.tex",
    "g.h.tex",
)
AT = "\\makeatletter {}\\makeatother"
SUB = "\\documentclass[../main]{subfiles}\\begin{document}"

# The preamble, the body, and any files beyond PARTS.
TREES = {
    "input@path": (AT.format(r"\def\input@path{{ch/}{ch/in/}}"), r"\input{a} \input{c} \input{d}"),
    "added to input@path": (AT.format(r"\def\input@path{}\g@addto@macro\input@path{{ch/}}"), r"\include{c}"),
    "input@path in a package": (r"\usepackage{my}", r"\input{c}", {"my.sty": r"\def\p{ch}\edef\input@path{{\p/}}"}),
    "import": (r"\usepackage{import}", r"\import{ch/}{x}", {"ch/x.tex": r"\input{a} \subimport{in}{d} \input{b}"}),
    "subfiles": (r"\usepackage{subfiles}", r"\subfile{ch/x} \input{b}", {"ch/x.tex": SUB + r"\input{a}\end{document}"}),
    "standalone": (
        r"\usepackage{standalone}",
        r"\input{x} \input{b}",
        {"x.tex": document(r"\input{a}", r"\input{ch/c}")},
    ),
    "if it exists": ("", r"\InputIfFileExists{a}{}{\input{b}} \InputIfFileExists{no}{\input{ch/a}}{\input{ch/c}}"),
    "whether it exists": (
        "",
        r"\IfFileExists{no.tex}{\input{no}}{\input{b}} \IfFileExists{a}{\input a }{\input{ch/c}}",
    ),
    "no braces": (r"\def\dir{ch}", '\\input a \\input\n./b.tex\\relax \\input\\dir/c \\input "my f" \\input ch/1\n'),
    "macros": (r"\newcommand\dir{ch}\def\n{1}", r"\input{\dir/\n}\def\n{2} \input{\dir/\n.tex}"),
    "a macro that sets one": (r"\newcommand\go[1]{\def\dir{#1}}", r"\go{ch}\input{\dir/c} \go{ch/in}\input{\dir/d}"),
    "jobname": ("", r"\input{\jobname-x}", {"main-x.tex": r"\input{a}"}),
    "expandafter": (r"\def\f{ch/c}", r"\expandafter\input\expandafter{\f}"),
    "wrapper": (r"\newcommand{\chap}[1]{\input{ch/#1}}\newcommand\idle{\input{b}}", r"\chap{a} \chap1"),
    "wrappers": (r"\def\two#1{\one{#1} \one[ch/in]{d}}\newcommand\one[2][ch]{\section{#2}\input{#1/#2}}", r"\two{c}"),
    "xparse": (r"\NewDocumentCommand\chap{O{ch} m}{\input{#1/#2}}", r"\chap{c}"),
    "let": (r"\let\old\input\renewcommand\input[1]{\old{ch/#1}}", r"\input{a} \old{b}"),
    "environment": (r"\newenvironment{ex}[1]{\input{ch/#1}}{}", r"\begin{ex}{c}\end{ex}"),
    "wrapper in a package": (r"\usepackage{s/my}", r"\chap{c}", {"s/my.sty": r"\newcommand\chap[1]{\input{ch/#1}}"}),
    "foreach": (r"\usepackage{pgffor}", r"\foreach \n in {1,...,2}{\input{ch/\n} } \foreach\f in{a,b}{\input{\f} }"),
    "@for": ("", AT.format(r"\@for\f:=a,ch/c\do{\input{\f} }")),
    "includeonly": (r"\includeonly{a, ch/c}", r"\include{a}\include{b}\include{ch/c}\include{no}"),
    "odd names": ("", r'\input{e.inc} \input{"my f"} \input{g.h} \input{ ./ch/../a.tex}'),
    "comes with TeX": (r"\input{glyphtounicode}", r"\input{a}"),
    "after the end": ("", r"\input{a}\end{document}\input{b}\input{no}"),
    "a switch": (r"\newif\iflong\newcommand\more[1]{\iflong\input{#1}\fi}", r"\more{a}\longtrue\more{b}"),
    "filecontents": ("\\begin{filecontents*}{w.tex}\n\\input{a}\n\\end{filecontents*}", r"\input{w}"),
    "a listing": (r"\usepackage{verbatim}", r"\verbatiminput{e.inc}"),
    "latexmkrc": ("", r"\input{d}", {"latexmkrc": "ensure_path('TEXINPUTS', './ch//');"}),
    "latexmkrc's ENV": ("", r"\input{d}", {".latexmkrc": "$ENV{'TEXINPUTS'}='./ch//:' . $ENV{'TEXINPUTS'};"}),
    "a guarded end": (
        r"\def\main{}",
        r"\input{x} \input{b}",
        {"x.tex": r"\input{a}\ifx\main\undefined\end{document}\fi"},
    ),
    "a guarded footer": (r"\def\main{}", r"\ifdefined\main\else\input{x}\fi \input{b}", {"x.tex": r"\end{document}"}),
    "a short version": ("", r"\input{a} \ifdefined\short\end{document}\fi \input{b}"),
    "ifthenelse": (r"\usepackage{ifthen}", r"\input{a} \ifthenelse{1=2}{\end{document}}{} \input{b}"),
    "a known end": (r"\newif\ifshort\shorttrue", r"\input{a} \ifshort\end{document}\fi \input{b}"),
    "a guarded includeonly": (r"\ifdefined\draft\includeonly{a}\fi", r"\include{a}\include{b}"),
    "a guarded switch": (
        r"\newif\iflong\longtrue\ifdefined\no\input{x}\fi",
        r"\iflong\input{a}\fi",
        {"x.tex": r"\longfalse"},
    ),
    "a command after a name": (
        r"\def\gap{\newpage}\def\n{1}",
        r"\input a\newpage \input b\gap \input ch/\n\section{S}",
    ),
    "a group": (r"\def\dir{.}", r"Text. {\def\dir{ch}\input{\dir/a}} \input{\dir/a}"),
    "other groups": (
        r"\def\f{a}",
        r"\begingroup\def\f{b}\endgroup\input{\f} \begin{center}\def\f{b}\input{\f}\end{center} \input{\f}",
    ),
    "global": (
        r"\def\f{a}\def\g{a}\def\go{\global\def\f{ch/1}}",
        r"One {\gdef\f{b}} two {\global\def\g{ch/c}} \input{\f} \input{\g} three {\go} \input{\f}",
    ),
    "a star": (
        AT.format(r"\def\chap{\@ifstar\@top\@chap}\def\@top#1{\input{#1}}\def\@chap#1{\input{ch/#1}}"),
        r"\chap{a} \chap*{b}",
    ),
    "a last command": (r"\def\chap{\newpage\input}", r"\chap{a}"),
    "docsvlist": (r"\usepackage{etoolbox}", r"\renewcommand*\do[1]{\input{#1} }\docsvlist{a,b}"),
    "hooks": (r"\AtEndDocument{\input{b}}\AtBeginDocument{\input{a}}", r"\input{ch/c}"),
    "expl3": ("", r"\ExplSyntaxOn\file_input:n{a}\ExplSyntaxOff"),
    "a preamble that begins": ("", "", {"main.tex": r"\input{p}\input{a}\end{document}", "p.tex": document("")[:-15]}),
}


# What pdflatex typesets where it has these packages, which the basic TeX Live lacks.
BEYOND_BASIC_TEX = {
    "import": ("import.sty", ["ch/a.tex", "ch/in/d.tex", "b.tex"]),
    "subfiles": ("subfiles.sty", ["ch/a.tex", "b.tex"]),
    "standalone": ("standalone.sty", ["a.tex", "b.tex"]),
    "docsvlist": ("etoolbox.sty", ["a.tex", "b.tex"]),
    "foreach": ("pgffor.sty", ["ch/1.tex", "ch/2.tex", "a.tex", "b.tex"]),
}


def mark(name):
    return f"Mark{PARTS.index(name)}."


def parts_in(text):
    return [PARTS[int(number)] for number in re.findall(r"Mark(\d)\.", text)]


def compiled(pdflatex, folder, search_path):
    """The parts that it typesets, and those that it opens."""
    command = [pdflatex, "-recorder", "-interaction=nonstopmode", "main"]
    variables = os.environ | {"TEXINPUTS": f".:{search_path}:"}  # as latexmk would set it
    ran = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True, errors="replace")
    assert ran.returncode == 0, ran.stdout
    opened = {os.path.normpath(line[6:].strip('"')) for line in (folder / "main.fls").read_text().splitlines()}
    pages, _ = pdflines.read(folder / "main.pdf", "main.pdf")
    return parts_in(" ".join(line.text for page in pages for line in page.lines)), opened & set(PARTS)


def tree_of(preamble, body, more=None):
    return {name: mark(name) for name in PARTS} | {"main.tex": document(body, preamble)} | (more or {})


@pytest.mark.parametrize("name", TREES)
def test_a_tree_is_read_as_tex_reads_it(program, name):
    files = tree_of(*TREES[name])
    folder = folder_of(files)
    problem = latex.document(files["main.tex"], folder / "main.tex", 100_000).statement
    papers = [read(folder), read(folder / "main.tex"), read(folder_of({"src": gzip.compress(tar_of(files))}) / "src")]

    package, expected = BEYOND_BASIC_TEX.get(name, ("article.cls", None))
    if subprocess.run([program("kpsewhich"), package], capture_output=True).stdout:
        typeset, opened = compiled(program("pdflatex"), folder, "./ch//" if "latexmkrc" in name else ".")
        assert typeset == (expected or typeset)
        assert opened >= set(typeset)  # it opens some only to see that they are there
        expected = typeset

    assert expected
    for text in (problem, *(paper.text for paper in papers)):
        assert parts_in(text) == expected
    assert all("includeonly" in each or "FileExists" in each for paper in papers for each in paper.warnings)


@pytest.mark.parametrize(
    ("preamble", "body"),
    [
        (r"\newcommand\chap[1]{\input{ch/#1}}", r"\chap{gone}"),
        (r"\newcounter{gone}", r"\input{ch/\thegone}"),
        (r"\def\gone#1;{\input{#1}}", r"\gone a;"),
        (r"\usepackage{s/gone}", ""),
        (AT.format(r"\def\@chap#1{\input{#1}}\def\chap#1{\@chap{#1}}"), r"\chap{gone}"),
        (r"\def\gone{a}\ifdefined\short\def\gone{b}\fi", r"\InputIfFileExists{\gone}{}{}"),
        ("", r"\includepdf{gone}"),
    ],
)
def test_a_part_that_cannot_be_found_is_named(preamble, body):
    files = tree_of(preamble, f"Some text. {body}")
    folder = folder_of(files)
    assert "gone" in read(folder).warnings[0]
    with pytest.raises(LakatosError, match="gone"):
        latex.document(files["main.tex"], folder / "main.tex", 100_000)


@pytest.mark.parametrize(
    "way",
    [
        (AT.format(r"\def\input@path{{../}{link/}}"), r"\input{secret}"),
        (r"\def\up{..}\newcommand\get[1]{\input{\up/#1}}", r"\get{secret}"),
        ("", r"\import{../}{secret} \subimport{link/}{secret} \input{LINK/secret}"),
        ("", r"\InputIfFileExists{../secret}{}{} \verbatiminput{../secret.tex} \CatchFileDef\x{../secret}{}\x"),
        ("", r"\input{secret}", {"latexmkrc": "ensure_path('TEXINPUTS', '..//:./link//:.//');"}),
        ("", r"\includepdf[pages=-]{../secret.pdf} \includepdf{link/secret}"),
    ],
)
def test_no_way_of_finding_a_part_leads_out_of_the_tree(tmp_path, way):
    (tmp_path / "secret.tex").write_text("PRIVATE")
    (tmp_path / "secret.pdf").write_bytes(pdf_of([[(72, 700, "PRIVATE")]]))
    folder = folder_of(tree_of(way[0], f"Some text. {way[1]}", *way[2:]))
    (folder / "link").symlink_to(tmp_path)
    paper = read(folder / "main.tex")
    assert "PRIVATE" not in paper.text + paper.macros
    assert "secret" in paper.warnings[0]


@pytest.mark.parametrize(
    ("preamble", "body"),
    [
        (r"\def\f{a}\ifdefined\short\def\f{b}\fi", r"\input{\f}"),
        (r"\ifdefined\short\def\f{a}\else\def\f{b}\fi\edef\g{\f.tex}", r"\input{\g}"),
        (r"\ifdefined\short\def\f{b}\fi\providecommand\f{a}", r"\input{\f}"),
        (r"\def\f{a}\def\pick{\ifdefined\short\def\f{b}\fi}\pick", r"\input{\f}"),
        (r"\def\f{a}\iftoggle{short}{\input{x}}{}", r"\input{\f}"),
        (r"\def\go{\input{a}}\ifdefined\short\def\go{\input{b}}\fi", r"\go"),
    ],
)
def test_where_only_tex_can_choose_a_part_each_is_read(preamble, body):
    assert sorted(parts_in(read(folder_of(tree_of(preamble, body, {"x.tex": r"\def\f{b}"}))).text)) == [
        "a.tex",
        "b.tex",
    ]


def test_the_folder_that_is_named_is_the_tree(tmp_path):
    (tmp_path / "secret.tex").write_text("PRIVATE")
    main = document(r"\input{../common/a} \input{../../secret}")
    folder = folder_of({"paper/main.tex": main, "common/a.tex": "Shared."})
    assert folder.parent == tmp_path
    assert read(folder).text == "Shared."
    with pytest.raises(LakatosError, match="common/a}, which is outside its folder"):
        read(folder / "paper")


def test_a_document_has_one_budget_for_expanding_names():
    preamble = r"\def\f{a}\def\b{x}\def\a{" + r"\b" * 1000 + "}" + r"\edef\c{\a}" * 100
    paper = read(folder_of(tree_of(preamble, r"\input{b} \input{\f}")))
    assert parts_in(paper.text) == ["b.tex"]
    assert r"\input{\f}" in paper.warnings[0]


def test_macros_that_multiply_are_refused():
    names = [f"\\m{letter}" for letter in "abcdefg"]
    preamble = "".join(f"\\def{a}{{{b * 5}}}" for a, b in zip(names, [*names[1:], "\\input"], strict=True))
    with pytest.raises(LakatosError, match="limit of 5,000 uses"):
        read(folder_of(tree_of(preamble, r"\ma")))


def test_the_macros_of_a_main_file_a_class_and_a_wrapped_document_are_kept():
    files = {"main.tex": document(r"\subfile{x}", r"\newcommand\N{\mathbb N}"), "outer.tex": r"\def\v{1}\input{main}"}
    files |= {"x.tex": r"\documentclass[main]{subfiles}\begin{document}Is $\N$ big?\end{document}"}
    files |= {"my.cls": r"\newcommand\N{\mathbb N}", "y.tex": document(r"Is $\N$ big?").replace("article", "my")}
    folder = folder_of(files)
    assert {read(folder / name).macros for name in ("x.tex", "outer.tex", "y.tex")} == {"\\newcommand\\N{\\mathbb N}\n"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("00README.XXX", "appendix.tex toplevelfile\nold.tex ignore\n"),
        ("00README.json", json.dumps({"sources": [{"usage": "toplevel", "filename": "appendix.tex"}]})),
        ("00README.yaml", "sources:\n  - filename: appendix.tex\n    usage: toplevel\n"),
        ("latexmkrc", "@default_files = ('appendix.tex');"),
    ],
)
def test_the_file_that_the_authors_declare_is_the_paper(name, content):
    assert (
        read(folder_of({"appendix.tex": document("New."), "old.tex": document("Old."), name: content})).text == "New."
    )


PAGES = pdf_of([[(72, 700, "Is every widget graph long?")], [(72, 650, "Nobody knows the answer.")]])


@pytest.mark.parametrize(
    ("preamble", "body"),
    [
        (r"\title{Widget graphs}\author{A. Writer}", r"\setboolean{@twoside}{false}\includepdf[pages=-]{p/body}"),
        (r"\def\f{p/body.pdf}", r"\pagestyle{empty}\includepdf[fitpaper=true, pages={1,2}]{\f}"),
        (r"\graphicspath{{p/}}\newcommand\pg[1]{\noindent\includegraphics[page=#1]{body}\newpage}", r"\pg1\pg2"),
        ("", r"\foreach \n in {1,...,2}{\begin{center}\includegraphics[page=\n]{p/body.pdf}\end{center}}"),
    ],
)
def test_a_source_that_only_wraps_a_pdf_is_that_pdf(preamble, body):
    folder = folder_of({"ms.tex": document(body, preamble), "p/body.pdf": PAGES})
    paper = read(folder)
    assert (paper.form, paper.pdf, paper.text) == ("pdf", folder / "p/body.pdf", read(folder / "p/body.pdf").text)
    assert latex.document(document(body, preamble), folder / "ms.tex", 100_000).pdf == folder / "p/body.pdf"


def test_several_wrapped_pdfs_are_one_paper(tmp_path):
    files = {"ms.tex": document(r"\includepdf[pages=-]{a}\includepdf{b}"), "a.pdf": PAGES}
    [paper] = read_all(folder_of(files | {"b.pdf": pdf_of([[(72, 600, "A supplement.")]])}), tmp_path / "kept")
    assert paper.locate(paper.text.index("A supplement")) == "page 3"
    assert read(paper.pdf).text == paper.text


def test_a_pdf_among_text_is_not_lost_and_a_figure_is_no_paper():
    mixed, figure = document(r"See below. \includepdf[pages=-]{a}"), document(r"Is it planar? \includegraphics{a}")
    folder = folder_of({"mixed.tex": mixed, "figure.tex": figure, "a.pdf": PAGES})
    assert all(words in read(folder / "mixed.tex").text for words in ("See below", "Nobody knows"))
    assert latex.document(figure, folder / "figure.tex", 100_000).pdf is None
    for text in (mixed, document(r"\includepdf[pages=1]{a}")):
        with pytest.raises(LakatosError, match=r"pages of a\.pdf"):
            latex.document(text, folder / "mixed.tex", 100_000)


@pytest.mark.parametrize(
    "statement",
    [
        r"\[ AB^2 + AC^2 = 2AM^2 \]",
        r"\begin{multline}a=b\end{multline}",
        r"\section*{Is this graph planar}",
        r"\begin{abstract}Is it planar?\end{abstract}",
        r"\title{Is it planar}\maketitle",
        "Prove:",
    ],
)
def test_a_statement_beside_a_figure_is_kept(statement):
    text = document(statement + r"\includegraphics{fig}")
    folder = folder_of({"p.tex": text, "fig.pdf": pdf_of([[(72, 700, "A B C")]])})
    problem = latex.document(text, folder / "p.tex", 100_000)
    assert problem.pdf is None
    assert statement.removesuffix(r"\maketitle") in problem.statement


def test_each_command_finds_a_part_on_the_input_path(spawn, simulator):
    main = FAULTS / "input-path/main.tex"
    [found] = json.loads(spawn("extract", main.parent, "--scan-only", "--json").communicate()[0])
    assert "parts/open.tex" in found["location"]
    out, err = spawn("solve", main, "--model", MODEL, "--strategy", "direct", "--no-verify", "--json").communicate()
    assert "Every widget graph" in Path(json.loads(out)["folder"], "problem.md").read_text(), err


def test_an_arxiv_source_that_wraps_a_pdf_gives_its_problems(spawn):
    found = json.loads(spawn("extract", FAULTS / "wraps-a-pdf.tar.gz", "--scan-only", "--json").communicate()[0])
    assert found
    assert all(each["location"].startswith("page ") for each in found)


def test_solve_has_a_wrapped_pdf_transcribed(spawn, simulator, every_key):
    folder = folder_of({"ms.tex": document(r"\includepdf[pages=-]{body}"), "body.pdf": PAGES})
    simulator.script = in_turn(transcriber=["<text>Is every widget graph $G_n$ long?</text>"])
    arguments = ("--model", "anthropic:claude-opus-5-5", "--strategy", "direct", "--no-verify", "--json")
    out, err = spawn("solve", folder / "ms.tex", *arguments).communicate()
    assert "widget graph $G_n$ long" in Path(json.loads(out)["folder"], "problem.md").read_text(), err


def test_a_proof_a_context_and_a_campaign_have_their_parts(workspace, solve, simulator, problem):
    main = FAULTS / "input-path/main.tex"
    solve(context=[main])
    assert "Every widget graph" in simulator.of_role("prover")[0].prompt
    assert "Every widget graph" in Path(workspace.check(problem, main, model=MODEL).folder, "proofs.md").read_text()
    assert "To do: 1 problem" in str(workspace.plan_campaign(main.parent, model=MODEL))
