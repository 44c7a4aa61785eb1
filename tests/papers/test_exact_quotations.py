import json
import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lakatos.papers import quotations
from lakatos.papers.paper_files import Unreadable, read_all
from lakatos.tex.scanner import Source
from tests.papers.support import DATA, needs_data
from tests.support import MODEL, ROOT

SENTENCES = st.sampled_from(
    [
        "every widget graph is long",
        "Is $2^{n+1}$ ever a power of 3",
        "12 is the least such number",
        "每棵树都有两片叶子" * 3,
    ]
)
AROUND = st.sampled_from(
    [
        ("word\\footnote{", "}next"),
        ("\\begin{conjecture}", "\\end{conjecture}"),
        ("\\begin{q}\\label{q1}", "\\cite{a}"),
        ("in 2020.\\footnote{", "\\par"),
        ("\\section{Open}", "\\label{x}more"),
        ("\\textcolor{red}{", "}{more}"),
        ("\\item[a]", "$5$"),
        ("$x_{\\text{", "}}1$"),
        ("问题是", "并且"),
        ("see \\ref{t1}", "\\footnotemark"),
    ]
)


def found(quote, text):
    span = quotations.find(quote, text, "", "latex")
    return span and text[span[0] : span[1]]


@given(SENTENCES, AROUND, AROUND)
def test_a_sentence_is_found_whatever_touches_it(sentence, first, second):
    text = f"{first[0]}{second[0]}{sentence}{second[1]}{first[1]}"
    assert found(sentence, text) == sentence
    assert found(sentence.replace(" ", "\n  "), text) == sentence


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("\\emph{in}finite graphs are all sparse", "finite graphs are all sparse"),
        ("every such graph is plan{ar}ity", "every such graph is planar"),
        ("the number of them is $1{,}000$", "the number of them is $1"),
        ("it holds whenever $A \\subsetneq B$", "it holds whenever $A \\subset"),
        ("$x \\not\\in S$ for all of these sets", "\\in S$ for all of these sets"),
    ],
)
def test_half_a_word_number_or_sign_is_still_no_quotation(text, quote):
    assert found(quote, text) is None


@needs_data
def test_real_footnotes_and_any_stretch_between_markup_are_found():
    papers = [each for each in read_all(DATA) if not isinstance(each, Unreadable) and each.form == "latex"]
    tried, lost, seeded = 0, [], random.Random(1)
    for paper in papers:
        quotes = [note for _, note, _ in Source(paper.text).calls("footnote")]
        edges = [
            each.start() for each in re.finditer(r"(?<=[ ${}]) | (?=\\)|(?<=\\footnote\{)|\\end|\\cite", paper.text)
        ]
        starts = seeded.sample(range(len(edges)), min(len(edges), 20))
        quotes += [paper.text[edges[at] : edges[min(at + seeded.randint(3, 9), len(edges) - 1)]] for at in starts]
        quotes = [quote for quote in quotes if len(quote.split()) > 8]
        tried += len(quotes)
        lost += [quote for quote in quotes if paper.find(quote) is None]
    assert (tried > 100, lost) == (True, [])


def test_a_conjecture_that_touches_its_environment_becomes_a_task(spawn, simulator, tmp_path):
    arguments = ("--model", MODEL, "--no-literature", "--json")
    out, err = spawn("extract", ROOT / "tests/faults/glued-quote.tex", *arguments).communicate()
    [task] = tmp_path.glob(f"research/{json.loads(out)['run']}/tasks/*.md")
    assert "Every widget graph" in task.read_text(), err
