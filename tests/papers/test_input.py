import unicodedata

import pytest

from lakatos.papers import problem as problems
from tests.support import MODEL, ROOT

STATEMENT = "# Pólya's problem\n\nIs $\\frac{a}{b} × 2$ an integer, naïvely?"  # noqa: RUF001


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "latin-1", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_however_it_was_saved_it_is_the_same_problem(tmp_path, encoding, line_end):
    path = tmp_path / "Mes problèmes" / "numéro 1.md"
    path.parent.mkdir()
    path.write_bytes(f"{STATEMENT}\n".replace("\n", line_end).encode(encoding))
    assert (problems.read(path).text, problems.read(path).title) == (STATEMENT, "Pólya's problem")


def test_windows_quotes_and_decomposed_accents_are_read(tmp_path):
    (tmp_path / "a.txt").write_bytes("“Prove” it…".encode("cp1252"))
    (tmp_path / "b.txt").write_text(unicodedata.normalize("NFD", STATEMENT))
    assert [problems.read(name).text for name in ("a.txt", "b.txt")] == ["“Prove” it…", STATEMENT]


def test_a_whole_latex_document_keeps_its_macros_and_inputs_and_drops_its_comments(tmp_path):
    (tmp_path / "defs.tex").write_text("\\newcommand{\\N}{\\mathbb N} % HIDDEN")
    (tmp_path / "P.TEX").write_text(
        "% HIDDEN\n\\documentclass[12pt]{article}\n\\usepackage{amsmath}\n\\input{defs}\n"
        "\\begin{document}\nIs 5\\% of $\\N$ prime? % HIDDEN\n\\end{document}\nHIDDEN"
    )
    assert problems.read("P.TEX").text == "\\newcommand{\\N}{\\mathbb N}\n\nIs 5\\% of $\\N$ prime?"


def test_a_percent_sign_in_markdown_is_no_comment():
    assert problems.from_text("Are 50% of them odd?").text == "Are 50% of them odd?"


@pytest.mark.parametrize("example", sorted((ROOT / "examples").glob("*.*")), ids=lambda path: path.name)
def test_each_example_can_be_planned(cli, example):
    assert cli("solve", example, "--dry-run", "--json").json["calls"] > 0


def test_a_problem_comes_from_standard_input(cli, simulator):
    assert cli("solve", "-", "--model", MODEL, "--strategy", "direct", stdin=STATEMENT.encode("utf-16")).code == 0
    assert STATEMENT in simulator.calls[0].prompt


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("p.md", b"", "is empty"),
        ("p.md", b"\xef\xbb\xbf \r\n\t", "is empty"),
        ("p.tex", b"\\documentclass{article}\\begin{document}\n% later\n\\end{document}", "is empty"),
        ("p.md", bytes(range(256)) * 4, "binary"),
        ("p.md", b"%PDF-1.7 ...", "is a PDF"),
        ("p.md", b"x" * 500_001, "too large: the limit is 500 kB"),
        ("p.tex", b"\\input{absent}", "no such file beside it"),
        ("p.tex", b"\\input{p}", "or itself"),
        ("p.tex", b"\\input{../outside}", "outside its folder"),
        ("p.md", None, "no such file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_one_line_and_no_call(cli, simulator, workspace, tmp_path, name, content, cause):
    (tmp_path / "outside.tex").write_text("Private.")
    (tmp_path / "in").mkdir()
    if content is not None:
        (tmp_path / "in" / name).write_bytes(content)
    result = cli("solve", f"in/{name}", "--model", MODEL)

    assert (result.code, result.err.count("\n"), simulator.calls, workspace.runs()) == (2, 1, [], [])
    assert cause in result.err


def test_macros_of_a_style_file_beside_the_problem_are_kept(tmp_path):
    (tmp_path / "defs.sty").write_text(
        "\\def\\kind{planar}\n\\newcommand{\\good}{3-connected\n\\kind}\n\\def\\margin{1in}"
    )
    (tmp_path / "p.tex").write_text("\\usepackage{amsmath, defs}\nEvery \\good\\ graph is sparse.")
    assert problems.read("p.tex").text.startswith(
        "\\def\\kind{planar}\n\\newcommand{\\good}{3-connected\n\\kind}\n\nEvery"
    )


def test_a_long_title_is_not_cut_inside_a_formula(solve):
    text = "Call a positive integer $n$ full if every integer $m$ with $1 \\le m \\le n$ is a sum of its divisors."
    assert solve(text=text).title == "Call a positive integer $n$ full if every integer $m$ with…"
