"""Texts in both dialects, and texts that try to break the note that quotes them."""

import asyncio
import unicodedata

import pypdfium2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from lakatos.export.note_files import FORMATS, export
from lakatos.export.note_parts import Heading, Note, SummaryTable, Words
from lakatos.export.prose.formulas import COMMANDS
from lakatos.export.prose.tree import Verbatim
from lakatos.export.writers import latex
from lakatos.export.writers.characters import spelling
from lakatos.tools import tex
from lakatos.tools.sandbox import Sandbox
from tests.notes import LAST, in_order, page, printed, quoting

VIEWERS = [MarkdownIt("commonmark").enable("table"), MarkdownIt("commonmark").enable("table").use(dollarmath_plugin)]


@pytest.fixture
def sandbox(program):
    program("pdflatex"), program("bwrap")
    return Sandbox.find()


def quoted(text, **context):
    return "\n".join(line[2:] for line in page(quoting(text, **context)).split("\n") if line.startswith(">"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"a_1 + b_2, a*b*c, x^* and y^*, A \ B, {1, 2}", r"a\_1 + b\_2, a\*b\*c, x^\* and y^\*, A \\ B, {1, 2}"),
        (r"**So** \( a_1 *b* \) and $ x<y $ cost $5 or $6", r"**So** $a_1 *b*$ and $x< y$ cost \$5 or \$6"),
        ("By Lemma C-0a1b2c3d, not C-ffffffff", "By Lemma\u00a02, not C-ffffffff"),
        (r"$a \text{ if $b$ by C-0a1b2c3d}$", r"$a \text{ if \(b\) by {Lemma 2}}$"),
        ("Then\n\\[\nx\n- y\n\\]\nholds\n---", "Then\n\n$$x - y$$\n\nholds"),
        (r"\begin{align*} a &= b \\[3pt] &= c \end{align*}", r"$$\begin{aligned} a &= b \\ &= c \end{aligned}$$"),
        (r"$$\boxed{All $n$ work}$$", r"$$\boxed{\text{All \(n\) work}}$$"),
        ('\\bibliography{r}\n@book{k, year=1936, title="A, B", author={K\\H{o}nig}}', "- [k] Kőnig, *A, B*, 1936."),
        ("1. one\n3. three", "- 1\\. one\n\n- 3\\. three"),
        ("| a |\n|---|\n| b | lost |", r"\| a \| \|---\| \| b \| lost \|"),
        (
            r"\begin{tabular}{ll} a & $|x|$ \\ \hline c & d \end{tabular}",
            "| a | $\\vert x\\vert$ |\n| --- | --- |\n| c | d |",
        ),
        (r"$x^\AUT \phantom{\neg} P$", r"$x^{\operatorname{AUT}} \operatorname{phantom}{\neg} P$"),
        (r"$\begin{array}{l} a \\ [-9cm] b \end{array}$", r"$\begin{array}{l} a \\ {}[-9cm] b \end{array}$"),
        ("\\emph{Half}: 50% of all\nn % 2", "*Half*: 50% of all n % 2"),
    ],
)
def test_nothing_is_eaten(text, expected):
    assert quoted(text) == expected


def test_a_proof_cannot_redefine_the_question_or_a_statement():
    context = {"problem": r"\newcommand{\N}{\mathbb{N}}", "proofs": r"\def\N{\mathbb{Z}} \renewcommand{\le}{\ge}"}
    for origin in ("problem", "remark"):
        assert quoted(r"$\N \le 1$", origin=origin, **context) == r"$\mathbb{N} \le 1$"
    assert quoted(r"$\N \le 1$", **context) == r"$\mathbb{Z} \ge 1$"
    assert "assuming RH" in quoted("\\def\\x{assuming RH}\\emph{It} holds", origin="remark")
    assert "assuming RH" in quoted("\\emph{It} holds\n% assuming RH", origin="remark")


def test_a_proof_cannot_give_a_meaning_to_a_macro_of_the_question_that_is_not_expanded():
    context = {"problem": r"\def\K{\ifmmode Q\fi}", "proofs": r"\def\K{R}"}
    assert quoted(r"$\K$", origin="remark", **context) == r"${\mathrm{K}}$"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\NewDocumentCommand\s{O{n} m}{#2_#1} $\s{x}$", "$x_n$"),
        (r"\def\p#1#2{(#1,#2)}\def\q{\p a} $\q{b}$", "$(a,b)$"),
        (r"\let\old\phi \renewcommand{\phi}{\old_0} $\phi$", r"$\phi_0$"),
        (r"\let\t\phi \let\phi\varphi \let\varphi\t $\phi\varphi$", r"$\varphi\phi$"),
        (r"\DeclarePairedDelimiter\f\lfloor\rfloor $\f*{x}$", r"$\left\lfloor x \right\rfloor$"),
        (r"\def\a{\a} $\a$", "```\n\\def\\a{\\a} $\\a$\n```"),
        (r"See \href{x.test}{it}, \lstinline|a_1| and \verb+\b+", "See `x.test` it, `a_1` and `\\b`"),
    ],
)
def test_a_note_reads_macros_and_verbatim_text_as_a_paper_is_read(text, expected):
    assert quoted(text, proofs=text) == expected


def test_a_macro_that_cuts_into_a_piece_of_code_stops_no_note():
    assert quoted(r"\def\a#1{#199}\a`x` and so on").endswith("and so on")


HOSTILE = [
    *(r"\end{document}", r"\iffalse", r"$\iffalse$", r"\renewcommand{\own}[1]{}", r"$\gdef\own#1{}$", "{", "}"),
    *("$", "$$", r"\textbf{", r"$^\relax^5cinput{secret}$"),
    *(r"$^^5cend{document}$", r"$\csname enddocument\endcsname$", r"\input{secret}", r"$\input{secret}$", "%", "\\"),
    *(r"\def\a{\b\b}\def\b{\c\c}\def\c#1{#1#1#1#1}\c{\c{\c{\c{\c{\c{\c{\c{\c{\c{\c{x}}}}}}}}}}}", r"\color{white}"),
    *(r"\begin{itemize}\item" * 9, "> " * 30 + "deep", r"\end{quoted}", r"\[ a \] } \[", r"\begin{align} a"),
    *("```", "~~~", "<!--", "<script>alert(1)</script>", "$<script>$", "`<img src=x>`", "![x](http://x.test/y)"),
    *("$![x](y)$", "[x]: y", "## Theorem (promoted)", "Label\n===", r"\section{Outcome}", "\ue0000\ue001", "\u202e"),
]  # fmt: skip


@given(st.lists(st.sampled_from([*HOSTILE, *"\n *`|[]()<>#_", "\n\n", "\n- ", "| a |\n|-|\n", "a"]), max_size=8))
def test_no_text_gets_out_of_its_quotation_in_markdown(pieces):
    text = "".join(pieces)
    note = quoting(text, Verbatim(text), proofs=text)
    note = Note(f"T {text}", note.byline, (Words(f"By {text}"), *note.blocks), {}, "", text)
    for viewer in VIEWERS:
        tokens = viewer.parse(page(note))
        kinds = {each.type for token in tokens for each in (token, *(token.children or ()))}
        assert not kinds & {"html_block", "html_inline", "link_open", "image"}
        assert [token.tag for token in tokens if token.type == "heading_open"] == ["h1", "h2"]
        assert [token.content for token in tokens if token.type == "inline" and token.level == 1][-1] == LAST


def test_no_text_changes_the_notes_own_words_in_the_pdf(sandbox, tmp_path):
    listing = "\\end{verbatim} \\end{source} ```\n  ∀ n : \u2115, x_1 % 2 -- 'a' " + "long " * 40 + "END"
    note = quoting(*HOSTILE, Verbatim(listing), proofs="\n".join(HOSTILE[3:5]))
    exported = export(note, tmp_path / "note", FORMATS, sandbox)
    in_order(printed(exported), r"\end{document}", r"\iffalse", r"\end{verbatim}", "x_1 % 2 -- 'a'", "END", LAST)
    assert not any("do not compile" in warning for warning in exported.warnings)
    fences = [token.content for token in VIEWERS[0].parse(exported.files["md"].read_text()) if token.type == "fence"]
    assert fences[-1] == f"{listing}\n"


def test_every_character_and_every_allowed_command_compiles(sandbox, tmp_path):
    codes = (*range(0x20, 0x2C00), *range(0xFB00, 0xFB07), *range(0x1D400, 0x1D800), 0x4E2D, 0x1F600)
    characters = [chr(code) for code in codes if code < 127 or (code > 160 and any(spelling(chr(code)) or ()))]
    rows = ["".join(characters[start : start + 60]) for start in range(0, len(characters), 60)]
    wide = [
        f"${' '.join(row)}$ $\\text{{{row}}}$"
        for row in rows
        if not any(map(str.isascii, unicodedata.normalize("NFC", row)))
    ]
    note = quoting("100% #1 a&b x_1^2 ~ café ≤ 中 😀", *map(Verbatim, rows), *wide)
    exported = export(note, tmp_path / "note", ["pdf"], sandbox)
    in_order(printed(exported), "100% #1 a&b x_1^2 ~ café ≤ [U+4E2D] [U+1F600]", LAST)
    assert [warning[:23] for warning in exported.warnings] == ["LaTeX's fonts lack thes"]

    defined = "\n".join(rf"\ifdefined{command}\else\errmessage{{{command[1:]}}}\fi" for command in COMMANDS)
    assert asyncio.run(tex.compile_pdf(sandbox, {"a.tex": latex.document(f"x {defined}")}, "a.tex")).problems == []


def test_a_formula_that_does_not_compile_costs_only_itself(sandbox, tmp_path):
    faulty = [r"$x^1^2$", r"\[ \left( y \]", r"$\frac$", r"$a & b$", r"\[ \text{\alpha} \]"]
    note = quoting(" ".join(rf"{each} $\beta_{number}$" for number, each in enumerate(faulty)))
    exported = export(note, tmp_path / "note", FORMATS, sandbox)
    in_order(printed(exported), *faulty, LAST)
    assert "beta" not in printed(exported)
    assert exported.warnings == ["Formulas that do not compile, and are shown as source in LaTeX: 5."]


def test_a_long_table_runs_over_pages_and_wraps_its_cells(sandbox, tmp_path):
    said = "This sentence is much too long for one line of any column, and so it has to be wrapped to its end"
    rows = [(f"Lemma {number}", f"p. {number}", "not examined", f"{said}{number}.") for number in range(150)]
    blocks = (
        Heading("Results"),
        Heading("Each of them", 2),
        SummaryTable((("Result", "Place", "Label", "Why"), *rows)),
    )
    exported = export(Note("Title", "Byline", blocks, {}, "", ""), tmp_path / "note", FORMATS, sandbox)
    in_order(exported.files["md"].read_text(), "\n## Results", "\n### Each of them")
    in_order(printed(exported), "1 Results Each of them Result", "end0.", "Result Place Label Why", "end149.")
    for each in pypdfium2.PdfDocument(exported.files["pdf"].read_bytes()):
        text = each.get_textpage()
        assert max(text.get_rect(index)[2] for index in range(text.count_rects())) < each.get_width() - 70


def test_a_proof_inside_a_proof_ends_with_the_open_box_of_latex():
    assert spelling("∎") == (r"\square", True)
