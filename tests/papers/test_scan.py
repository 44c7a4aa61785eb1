import pytest

from bench.scan import score
from lakatos.papers.paper import Paper, PaperSection
from lakatos.papers.paper_files import read
from lakatos.papers.scan import scan
from tests.papers.support import DATA, folder_of, needs_data, paper_of, pdf_of

CLAIM = "Every tree is graceful."


def found_in(paper):
    candidates = scan(paper)
    assert all(paper.text.startswith(found.quote, found.offset) for found in candidates)
    return [(found.found, found.kind, found.quote) for found in candidates]


@pytest.mark.parametrize(
    ("preamble", "kind"),
    [
        (r"\newtheorem{x}[thm]{Conjecture}", "conjecture"),
        (r"\newtheorem*{x}{\bf Open Question}", "question"),
        (r"\newtheorem{x}{\protect\kind}\providecommand{\kind}{Vermutung}", "conjecture"),
        (r"\declaretheorem[style=a, name={Research problem}]{x}", "problem"),
        (r"\spnewtheorem{x}{Problem}{\bfseries}{\itshape}", "problem"),
        (r"\newenvironment{x}[1][]{\par\textbf{Question.}}{\par}", "question"),
        (r"\newtheorem{y}{Conjecture}\newenvironment{x}{\begin{y}}{\end{y}}", "conjecture"),
        (r"\newtheorem{x}{Theorem}", None),
        ("", None),
    ],
)
def test_an_environment_is_judged_by_its_printed_title(preamble, kind):
    paper = paper_of(f"\\begin{{x}}\\label{{a}}\n{CLAIM}\n\\end{{x}}", preamble)
    assert found_in(paper) == ([("environment", kind, CLAIM)] if kind else [])


@pytest.mark.parametrize(
    ("preamble", "body", "is_one"),
    [
        ("", r"We make the following conjecture. \begin{conj}@\end{conj}", True),
        ("", r"\begin{restatable}{conjecture}{key}@\end{restatable}", True),
        (r"\newtheorem{x}{Conjecture}\def\bx{\begin{x}}\def\ex{\end{x}}", r"\bx @\ex", True),
        (r"\newtheorem{conj}{Lemma on conjugates}", r"\begin{conj}@\end{conj}", False),
        ("", "Text.\n% \\begin{conj}@\\end{conj}", False),
        ("", r"\begin{verbatim}\begin{conj}@\end{conj}\end{verbatim}", False),
    ],
)
def test_other_ways_to_begin_an_environment(preamble, body, is_one):
    assert found_in(paper_of(body.replace("@", CLAIM), preamble)) == [("environment", "conjecture", CLAIM)] * is_one


@pytest.mark.parametrize(
    ("name", "stated", "found"),
    [
        ("a.md", f"::: {{.Conjecture #one}}\n{CLAIM}\n:::", "environment"),
        ("a.md", f"::: Conjecture\n{CLAIM}\n:::", "environment"),
        ("a.md", f'<div class="conjecture">{CLAIM}</div>', "environment"),
        ("a.md", f"**Conjecture 2** (Ringel). {CLAIM}", "heading"),
        ("a.md", f"### Conjecture 2 (on trees of any size)\n\n{CLAIM}", "heading"),
        ("a.tex", f"{{\\bf 3.2. Conjecture.}} {CLAIM}", "heading"),
        ("a.txt", f"Conjecture 2.1. {CLAIM}", "heading"),
        ("a.tex", f"\\noindent{{\\bf Conjecture A.}} {CLAIM}", "heading"),
    ],
)
def test_blocks_and_leads(name, stated, found):
    paper = read(folder_of({name: f"Problem Statement and notation.\n\n{stated}\n\nUnrelated words."}) / name)
    [(how, kind, quote)] = found_in(paper)
    assert (how, kind, quote.endswith(CLAIM)) == (found, "conjecture", True)


def test_in_a_pdf_a_mention_at_the_start_of_a_line_is_no_statement():
    lines = ["Much has been written on trees, and all of it bears on", "Conjecture 3. We recall it here."]
    lines += ["Conjecture 3. Every tree is", "graceful."]
    paper = read(folder_of({"a.pdf": pdf_of([[(72, 700 - 12 * n, line) for n, line in enumerate(lines)]])}))
    assert found_in(paper) == [("heading", "conjecture", "Conjecture 3. Every tree is\ngraceful.")]


def test_in_a_pdf_a_statement_goes_on_after_a_display_and_closing_items_count():
    text = "Conjecture 1. We have\nf(n) = 2n.\n\nMoreover it is effective.\n\nTrees too.\n\n"
    closing = PaperSection(len(text), "2. Concluding remarks", 1)
    text += f"{closing.title}\n\n(1) Find a polynomial bound.\n(2) Classify the extremal sets."
    assert [quote for *_, quote in found_in(Paper("a", "A title", "", "pdf", text, sections=(closing,)))] == [
        "Conjecture 1. We have\nf(n) = 2n.\n\nMoreover it is effective.",
        "Find a polynomial bound.",
        "Classify the extremal sets.",
    ]


def test_a_question_that_is_answered_only_in_part_stands():
    assert scan(paper_of("Is the converse also true? The answer is yes for trees."))


@pytest.mark.parametrize(("title", "items"), [("Open problems", 2), ("Conclusions and future work", 1), ("Method", 0)])
def test_the_items_of_a_list_count_in_a_section_on_open_problems(title, items):
    listed = ["Determine the least such constant.", "The case of odd girth."]
    latex = paper_of(f"\\section{{{title}}}\\begin{{itemize}}\\item {listed[0]}\\item {listed[1]}\\end{{itemize}}")
    markdown = read(folder_of({"a.md": f"## {title}\n\n1.\u00a0{listed[0]}\n2. {listed[1]}\n\nThanks to all."}))
    assert found_in(latex) == found_in(markdown) == [("heading", "problem", item) for item in listed[:items]]


@pytest.mark.parametrize(
    "passage",
    [
        "Is every graph, cf. Fig. 2, planar? Is it at least sparse?",
        "We \\emph{conjecture} that $n!$ is never a\nsquare.",
        "P. Erd\\H{o}s asked whether the sum diverges.",
        "Whether the bound is tight is still unknown.",
        "No example of an infinite simple amenable group is known.",
        "The existence of a perfect cuboid has not been settled.",
        "Numerical evidence suggests that $f(n) = 2n$, but we have no proof.",
        "We do not know if the converse holds.",
        "It would be very interesting to remove the logarithm.",
        "We have not been able to prove the bound for odd $n$.",
        "We believe that the exponent can be improved.",
        "The bound may hold for all $n$. This remains open.",
        "We pose the following question. Find all solutions.",
        "We conjecture the following:\n\nAll solutions are even.",
    ],
)
def test_prose_that_poses_something_is_quoted_whole(passage):
    after = "\n\n" if passage.endswith("even.") else " "
    assert [quote for *_, quote in found_in(paper_of(f"Graphs are finite. {passage}{after}Trees too."))] == [passage]


@pytest.mark.parametrize(
    "passage",
    [
        "The image of an open set is open, and it remains open in $X$.",
        "We test for each pair that $a \\stackrel{?}{=} b$ holds.",
        "See the page at \\url{https://example.org/?} and \\cite{open problem} for it.",
        "The lemma may be of independent interest.",
        "We prove a conjecture of Ringel. This solves an open problem of Rosa.",
        "Why should one care about sumsets?",
        "Is the converse also true? The answer is no.",
        "\\begin{exercise}Is the sum of two even numbers even?\\end{exercise}",
        "Exercise 3. Is the sum of two even numbers even?",
    ],
)
def test_prose_that_poses_nothing_is_passed_over(passage):
    assert scan(paper_of(passage)) == []


def test_a_long_statement_is_cut_and_its_later_questions_are_still_found():
    first, second = scan(paper_of(f"\\begin{{problem}}{'Let it be so. ' * 200}Are all groups finite?\\end{{problem}}"))
    assert (len(first.quote), second.quote) == (2000, "Are all groups finite?")


@needs_data
def test_the_scan_covers_the_labelled_problems_with_few_candidates():
    scores = [score(labels.parent) for labels in DATA.glob("*/labels.json")]
    problems = sum(one.problems for one in scores)
    assert sum(len(one.missed) for one in scores) <= 0.1 * problems
    assert 0 < sum(len(one.candidates) for one in scores) <= 3 * problems
    assert [decoy for one in scores for decoy in one.commented_out] == []
