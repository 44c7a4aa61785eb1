import json

import pytest

from lakatos.papers import titles
from tests.papers.support import document, paper_of
from tests.support import MODEL, ROOT

ASK = "Is $n$ prime?"
LONG = "Call a positive integer $n$ full if every integer $m$ with "


@pytest.mark.parametrize(
    ("text", "title"),
    [
        (r"\title{Widgets}\author{A. Writer}\maketitle " + ASK, "Widgets"),
        (
            document(ASK, r"\title[Short]{On {\em long} {W}idgets\thanks{Paid by {X}.}\\[2mm] again}"),
            "On long Widgets again",
        ),
        (document(ASK, "%\\title{Old}\n\\newcommand\\R{\\mathbb{R}}\\title{Sets in $\\R$}"), r"Sets in $\mathbb{R}$"),
        (document(r"\maketitle\begin{problem}[Easy]\label{p} " + ASK + r"\end{problem}", r"\title{}\odd{x}"), ASK),
        (document(r"\section*{Primes}" + ASK), "Primes"),
        ("% a note\n\\usepackage[a]{b}\\setlength{\\parskip}{1em}\\theoremstyle{plain}\\newtheorem{q}{Q}\n" + ASK, ASK),
        (
            "\\def\\a{\\title{No}}\\DeclareMathOperator{\\tr}{tr}\n\\noindent\\textbf{Problem.} " + ASK,
            f"Problem. {ASK}",
        ),
        (r"\begin{q}Prove Erd\H{o}s's \[ x^2 \ge 0 \]\end{q}", r"Prove Erdős's $x^2 \ge 0$"),
        (r"Solve \begin{equation}\label{e}x=1\end{equation}", "Solve $x=1$"),
        (r"Is $\begin{pmatrix}1\\2\end{pmatrix}$ short?", r"Is $\begin{pmatrix}1\\2\end{pmatrix}$ short?"),
        ("---\ntitle: 'Primes: a list'\ntags: [a]\n---\n# Other\n", "Primes: a list"),
        ("---\ntags: [a]\n---\n<!-- draft -->\n## Primes ##\n" + ASK, "Primes"),
        ("Primes\n======\n" + ASK, "Primes"),
        ("$\\newcommand{\\N}{N}$\n\n# Primes\n" + ASK, "Primes"),
        ("# Primes\nIn LaTeX one writes \\title{This}.", "Primes"),
        (r"Is 50 % of $\begin{pmatrix}a\end{pmatrix}$ odd?", r"Is 50 % of $\begin{pmatrix}a\end{pmatrix}$ odd?"),
        (r"\begin{q}Are 50% of them odd?\end{q}", "Are 50% of them odd?"),
        ("\\tikzstyle{v}=[circle,draw]\n\\tikzset{a/.style={b}}\\crefname{thm}{Theorem}{Theorems}\n" + ASK, ASK),
        ("\\magnification=1200\n\\hsize=6.5 true in\n\\font\\big=cmr10 at 12pt\n" + ASK, ASK),
        (r"\magnification\magstep1 " + ASK, ASK),
        (r"\begin{problem}{1} " + ASK + r"\end{problem}", ASK),
        (r"\begin{minipage}[t]{0.5\textwidth}" + ASK + r"\end{minipage}", ASK),
        (r"\begin{center}{\Large Sheet 3}\end{center}", "Sheet 3"),
        ("Are 50% of {1, 2} odd & prime?", "Are 50% of {1, 2} odd & prime?"),
        (r"Show that \frac{a}{b} \le x^{2}.", r"Show that \frac{a}{b} \le x^{2}."),
        (LONG + r"\(1 \le m \le n + 100\) divides it.", LONG.strip() + "…"),
        ("$" + "x+" * 50 + "1$", "x+" * 34 + "x…"),
    ],
)
def test_a_text_is_titled_by_its_title_or_first_words(text, title):
    assert titles.of(text) == title


def test_macros_that_come_first_are_no_title():
    text = (ROOT / "tests/faults/macros-first.tex").read_text()
    assert titles.of(text) == r"Prove that for every $\varepsilon>0$ some Sidon set in…"


def test_a_paper_without_a_title_is_called_by_its_first_words():
    assert paper_of(r"\maketitle " + ASK, r"\newcommand\N{N}").title == ASK


def test_a_run_has_the_title_and_not_the_author(spawn, simulator, tmp_path):
    (tmp_path / "p.tex").write_text(document(r"\maketitle " + ASK, r"\title{Primes}\author{A. Writer}"))
    out, err = spawn("solve", "p.tex", "--model", MODEL, "--strategy", "direct", "--no-verify", "--json").communicate()
    assert json.loads(out)["title"] == "Primes", err
