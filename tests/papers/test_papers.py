import gzip
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pypdfium2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from lakatos.errors import LakatosError
from lakatos.papers import archives
from lakatos.papers.paper import Paper
from lakatos.papers.paper_files import Unreadable, read, read_all
from lakatos.papers.scan import scan
from tests.papers.support import DATA, document, folder_of, needs_data, paper_of, pdf_of, tar_of, zip_of

TREE = {
    "root.tex": document("\\section{Start}\n% a remark\nFirst.\n\\input{parts/One}\nLast.", "\\title{On Trees}"),
    "parts/one.TEX": "% a remark\n\nIn part one.\n\\subfile{two}",
    "parts/two.tex": "\\documentclass[../root]{subfiles}\n\\begin{document}\nIn part two.\n\\end{document}",
    "unused.tex": "A fragment.",
    "drawing.tex": "\\documentclass{standalone}\\begin{document}x\\end{document}",
    "cover-letter.tex": document("Dear editor"),
    "README.md": "How to build it.",
    "root.pdf": pdf_of([[(72, 700, "The same paper, as it was typeset.")]]),
    "figures/plot.pdf": pdf_of([[(10, 10, "x axis")]], size=(200, 100)),
    "root.synctex.gz": gzip.compress(b"SyncTeX Version:1"),
}


@pytest.mark.parametrize("pack", [None, tar_of, zip_of, lambda files: gzip.compress(tar_of(files))])
def test_a_tree_is_one_paper_however_it_is_packed_or_named(pack):
    path = folder_of({"paper.pdf": pack(TREE)}) / "paper.pdf" if pack else folder_of(TREE)
    [paper] = read_all(path)

    assert (paper.title, paper.form) == ("On Trees", "latex")
    assert paper.text == "\\section{Start}\nFirst.\nIn part one.\nIn part two.\nLast."
    places = [paper.locate(paper.text.index(words)) for words in ("First", "part one", "part two", "Last")]
    assert places == [f"{at} (Start)" for at in ("root.tex:6", "parts/one.TEX:3", "parts/two.tex:3", "root.tex:8")]
    assert paper.warnings == ("cover-letter.tex is beside it, and is not read as a paper.",)
    assert TypeAdapter(Paper).validate_json(TypeAdapter(Paper).dump_json(paper)) == paper


def test_a_folder_of_papers_is_many_and_a_bad_one_stops_nothing(tmp_path):
    pdf = pdf_of([[(72, 700, "Every graph in this class has a small cut.")]])
    files = {"a.tex": document("A."), "b.md": "# B", "broken.pdf": pdf[:60], "c.pdf": pdf, "d/main.tex": document("D.")}
    files |= {"e.gz": gzip.compress(document("E.").encode()), "f.zip": zip_of({"f.pdf": pdf}), "g.tgz": b"\x1f\x8b\x08"}
    folder = folder_of(files)
    found = {paper.name.removeprefix(f"{folder}/"): paper for paper in read_all(folder, tmp_path / "kept")}

    assert set(found) == set(files) - {"f.zip"} | {"f.zip/f.pdf"}
    assert [name for name, paper in found.items() if isinstance(paper, Unreadable)] == ["broken.pdf", "g.tgz"]
    assert found["f.zip/f.pdf"].pdf.read_bytes() == found["c.pdf"].pdf.read_bytes() == pdf
    with pytest.raises(LakatosError, match="holds 6 papers"):
        read(folder)


@pytest.mark.parametrize(
    ("preamble", "body"),
    [
        ("", "A % HIDDEN\nB"),
        ("", "A \\iffalse HIDDEN $a \\iff b$ \\ifx\\a\\b x\\else y\\fi \\input{absent} \\fi B"),
        ("", "\\iffalse HIDDEN \\else A \\fi \\iftrue B \\else HIDDEN \\fi"),
        ("", "A \\if0 HIDDEN \\fi B"),
        ("", "A \\begin{comment}\nHIDDEN {\n\\end{comment} B"),
        ("\\excludecomment{long}", "A \\begin{long} HIDDEN \\end{long} B"),
        ("\\newif\\ifdraft\\newif\\iffull\\fulltrue", "\\ifdraft HIDDEN \\fi A \\iffull B \\else HIDDEN \\fi"),
        ("\\newcommand{\\ignore}[1]{}", "A \\ignore{HIDDEN {too}} B"),
        ("\\let\\ifold\\iffalse", "A B \\end{document} HIDDEN \\fi"),
    ],
)
def test_what_tex_would_not_print_is_dropped(preamble, body):
    paper = paper_of(body, preamble)
    assert (paper.text.split(), paper.warnings) == (["A", "B"], ())


def test_what_only_looks_hidden_is_kept():
    body = "5\\% \\url{a%20b} \\verb|%\\iffalse| \\begin{verbatim}\n% \\input{x}\n\\end{verbatim} \\ifa A\\else B\\fi"
    assert paper_of(body, "\\newif\\ifa \\newcommand{\\on}{\\atrue}").text == body
    assert "B" in paper_of("A \\ifb B\\fi", "\\newif\\ifb \\let\\ifb\\iftrue").text
    assert "no \\fi" in paper_of("A \\iffalse B").warnings[0]


def test_nothing_is_read_from_or_written_to_outside_the_folder(tmp_path):
    secret = tmp_path / "secret.tex"
    secret.write_text("PRIVATE")
    main = document(f"Text. \\input{{../secret}} \\input{{{secret}}} \\input{{link}} \\input{{gone}}")
    folder = folder_of({"main.tex": main})
    (folder / "link.tex").symlink_to(secret)
    paper = read(folder / "main.tex")
    assert paper.text == "Text."
    assert ["outside its folder" in warning for warning in paper.warnings] == [True, True, True, False]

    escaping = {"main.tex": main, "link.tex": (str(secret),), str(tmp_path / "out"): "x", "../out": "x"}
    (tmp_path / "a.tar").write_bytes(tar_of(escaping))
    paper = read(tmp_path / "a.tar")
    assert (paper.text, (tmp_path / "out").exists()) == ("Text.", False)
    assert sum("is left out" in warning for warning in paper.warnings) == 3


DOUBLING = {f"{n}.tex": f"\\input{{{n + 1}}}" * 2 for n in range(12)}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (bytes(range(256)), "binary"),
        (b"<!DOCTYPE html><p>Not found", "a web page"),
        (b"%PDF-1.5 and no more", "damaged or cut short"),
        (pdf_of([[], []], picture=True), "scanned PDF"),
        (pdf_of([[(72, 700, "Locked")]], encrypted=True), "encrypted PDF"),
        (pdf_of([[]] * 1001), "the limit is 1,000"),
        (gzip.compress(tar_of(TREE))[:300], "damaged or cut short"),
        (gzip.compress(bytes(2_000_000)), "too large unpacked"),
        (zip_of({"a.tex": bytes(2_000_000)}), "too large unpacked"),
        (zip_of({str(n): "" for n in range(10_001)}), "too many files"),
        (gzip.compress(gzip.compress(gzip.compress(gzip.compress(b"x")))), "nested too deep"),
        (zip_of({"word/document.xml": ""}), "Word"),
        (zip_of({"part.tex": "A fragment."}), "holds no paper"),
        (zip_of({"main.tex": document("\\input{0}")} | DOUBLING), "more than 500 files"),
        (zip_of({"m.tex": document("\\input{0}")} | {f"{n}": f"\\input{{{n + 1}}}" for n in range(30)}), "20 deep"),
        (zip_of({"main.tex": document("\\input{a}" * 9), "a.tex": "x" * 500_000}), "the limit is 4,000 kB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_says_why(monkeypatch, content, cause):
    monkeypatch.setattr(archives, "UNPACKED_LIMIT", 1_000_000)
    with pytest.raises(LakatosError, match=cause):
        read(folder_of({"download": content}) / "download")


def test_the_paper_has_its_authors_and_only_the_macros_and_references_that_it_uses():
    preamble = "\\usepackage{mine}\\newtheorem{cj}{Conjecture}\\newtheorem{thm}{Theorem}\\def\\idle{0}"
    preamble += "\\author{P. Erd\\H{o}s\\thanks{Paid.} \\\\ Budapest \\and G. P\\'olya}"
    bib = '@book{b, author="Gödel, K.", title={On {P}, 5% of it}, year=1931}\n@misc{idle, title={Idle}}'
    files = {"main.tex": document("\\begin{cj}$\\G$ \\cite[p.~2]{a, b}\\end{cj}\\bibliography{refs}", preamble)}
    files |= {"mine.sty": "\\def\\K{K}\\newcommand\\G{\\K_n}", "refs.bib": bib.encode("latin-1")}
    files |= {
        "main.bbl": "\\begin{thebibliography}{1}\\bibitem[A]{a} Abel.\n\\newblock {\\em Roots}.\\end{thebibliography}"
    }
    paper = read(folder_of(files))

    assert paper.authors == "P. Erdős, G. Pólya"
    assert paper.macros == "\\def\\K{K}\n\\newcommand\\G{\\K_n}\n\\newtheorem{cj}{Conjecture}\n"
    assert paper.bibliography == "[a] Abel. Roots.\n[b] Gödel, K. On P, 5% of it. 1931"


@pytest.mark.parametrize(
    "bbl",
    [
        r"\bib{k}{article}{author={Abel, N.}, title={Roots}, date={1824}}",
        r"\entry{k}{article}{}\name{author}{1}{}{{family={Abel},given={N.}}}\field{title}{Roots}\field{year}{1824}",
    ],
)
def test_what_amsrefs_and_biblatex_write_is_read(bbl):
    paper = read(folder_of({"p.tex": document(r"\textcite{k}"), "p.bbl": bbl}))
    assert paper.bibliography == "[k] Abel, N. Roots. 1824"


SAID = r"""Erd\H{o}s's ``well-known'' bound --- is it \emph{possible} that $f(n) \leq 2^{n+1} - 10$
for all~$x \in \R$, with $ad-bc \neq 0.5$, in finite time?"""


@pytest.mark.parametrize(
    ("old", "new", "found"),
    [
        ("", "", True),
        ("\n", "   ", True),
        (r"Erd\H{o}s's ``well-known'' bound ---", "Erdős\u2019s “well known” bound —", True),
        (r"\emph{possible}", "pos-\nsible", True),
        ("finite", "ﬁnite", True),
        ("$", "", True),
        (r"$x \in \R$", r"\(x\in\mathbb{R}\)", True),
        (r"\leq", "≤", True),
        (r"\neq", r"\not=", True),
        (r"\leq", r"\geq", False),
        (r"\leq", "<", False),
        (r"\neq", "=", False),
        (r"\in", r"\notin", False),
        ("possible", "impossible", False),
        ("in finite", "infinite", False),
        ("all", "some", False),
        ("10", "1 0", False),
        ("- 10", "+ 10", False),
        ("ad-bc", "adbc", False),
        ("2^{n+1}", "2^n+1", False),
        ("0.5", "05", False),
    ],
)
def test_a_quotation_is_found_however_it_is_typed_but_not_if_it_says_something_else(old, new, found):
    paper = paper_of(f"Before. {SAID} After.", r"\newcommand{\R}{\mathbb R}")
    span = paper.find(SAID.replace(old, new))
    assert (span and paper.text[slice(*span)]) == (SAID if found else None)


@pytest.mark.parametrize(
    "quote", ["It is impossible", "possible to have more than 10", "It is impossible to have more than 10"]
)
def test_a_short_quotation_or_one_that_cuts_a_word_or_number_is_not_found(quote):
    assert paper_of("It is impossible to have more than 10.5 of them.").find(quote) is None


@given(st.text("ab. \n", max_size=300), st.integers(1, 100))
def test_parts_are_short_enough_and_leave_nothing_out(text, size):
    numbered = "".join(chr(0x4E00 + index) if c in "ab" else c for index, c in enumerate(text))
    parts = Paper("p", "", "", "text", numbered).parts(size)
    assert all(len(part) <= size and part in numbered for part in parts)
    assert set("".join(parts)) == set(numbered)


def test_parts_end_at_sections_and_overlap():
    first, second = paper_of("".join(f"\\section{{S{n}}}\n" + f"Text {n}.\n\n" * 30 for n in (1, 2))).parts(400)
    assert (first.count("Text 1"), "S2" in first, second.count("Text 2")) == (30, False, 30)
    assert second.lstrip().startswith("Text 1")


def test_markdown_has_its_front_matter_and_loses_its_comments():
    text = "---\ntitle: 'Cuts: a note'\nauthor: [A. B, {name: C. D}]\n---\n<!-- HIDDEN\n-->\n## One\n50% of `<!--` them"
    paper = read(folder_of({"note.MD": text.encode("utf-16")}))
    assert (paper.title, paper.authors, "HIDDEN" in paper.text) == ("Cuts: a note", "A. B, C. D", False)
    assert paper.locate(paper.text.index("50% of `<!--` them")) == "note.MD:8 (One)"


@pytest.mark.parametrize("fonts", ["", r"\usepackage[T1]{fontenc}\usepackage{lmodern}"])
def test_a_typeset_pdf_reads_as_it_was_written(program, tmp_path, fonts):
    said = [f"The efficient characterization number {n} suffices for Erdős, notwithstanding it." for n in range(170)]
    body = "\\maketitle\\section{Start}" + " ".join(said).replace("ő", "\\H{o}")
    body += "\\section{End}\\begin{cj}Every affine plane is finite.\\end{cj}That is all."
    setup = fonts + r"\title{On Planes}\author{A. Author}\date{}\newtheorem{cj}{Conjecture}"
    setup += r"\pagestyle{myheadings}\markright{RUNNING HEAD}"
    (tmp_path / "p.tex").write_text(document(body, setup).replace("{article}", "[twocolumn]{article}"))
    subprocess.run([program("pdflatex"), "-no-shell-escape", "p.tex"], check=True, capture_output=True, input=b"")
    with pypdfium2.PdfDocument("p.pdf") as typeset:
        pages, second = len(typeset), typeset[1].get_textpage().get_text_range()
    assert "\ufffe" in second, "no word is broken"
    with ThreadPoolExecutor(4) as threads:
        [paper] = set(threads.map(read, [tmp_path / "p.pdf"] * 4))

    assert (paper.title, paper.authors, paper.pdf) == ("On Planes", "A. Author", tmp_path / "p.pdf")
    assert " ".join(said) in " ".join(paper.text.split())
    [found] = scan(paper)
    assert " ".join(found.quote.split()) == "Conjecture 1 Every affine plane is finite."
    assert found.location == f"page {pages} (2 End)"
    assert TypeAdapter(Paper).validate_json(TypeAdapter(Paper).dump_json(paper)) == paper


def test_columns_that_were_drawn_row_by_row_are_read_one_after_the_other():
    rows = [(x, 700 - 12 * n, f"this is line {n} of the column at {x}") for n in range(6) for x in (120, 320)]
    assert read(folder_of({"p.pdf": pdf_of([rows])})).text.split("\n") == [row[2] for row in rows[::2] + rows[1::2]]


@needs_data
def test_each_real_paper_is_read_once_and_its_own_sentences_are_found_in_it():
    folders = sorted(labels.parent for labels in DATA.glob("*/labels.json"))
    papers = list(read_all(DATA))
    assert [type(paper) for paper in papers] == [Paper] * len(folders)
    for folder, paper in zip(folders, papers, strict=True):
        assert paper.name.startswith(str(folder))
        for candidate in scan(paper)[:3]:
            assert paper.find(paper.expand(candidate.quote)), candidate
