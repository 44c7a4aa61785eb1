import pytest

from lakatos.errors import LakatosError
from lakatos.papers.paper import Paper
from lakatos.tex.definitions import definitions
from lakatos.tex.macros import Macros
from lakatos.tex.scanner import Source
from tests.papers.support import paper_of


@pytest.mark.parametrize(
    ("macros", "text", "expanded"),
    [
        (r"\newcommand{\n}[2][2]{\|#2\|_{#1}}", r"\n{x} \n[p]{\n y} \nu", r"\|x\|_{2} \|\|y\|_{2}\|_{p} \nu"),
        (r"\newcommand\m[1][d]{<#1>}\def\k{\m [b]}", "\\m [a] \\k \\m x\\m\n\n[c]", "<a> <b> <d> x<d>\n\n[c]"),
        (r"\def\p#1#2{(#1,#2)}\def\q{\p a}", r"\q{b}", "(a,b)"),
        (r"\let\old\phi \renewcommand{\phi}{\old_0}", r"\phi", r"\phi_0"),
        (r"\def\a{1}\let\b=\a\def\a{2}\providecommand\a{3}", r"\a\b", "21"),
        (r"\DeclareMathOperator*{\am}{argmax}", r"\am_x", r"\operatorname*{argmax}_x"),
        (r"\DeclarePairedDelimiter\f\lfloor\rfloor", r"\f*{x}\f[\big]{y}", r"\lfloor x\rfloor\lfloor y\rfloor"),
        (r"\NewDocumentCommand\s{O{n} m}{#2_#1}", r"\s{x}", "x_n"),
        (r"\def\a{\ifmmode x\else y\fi}\def\b#1{#1}", r"\a \b{cut", r"\a \b{cut"),
    ],
)
def test_macros_are_expanded(macros, text, expanded):
    assert Paper("p", "", "", "latex", "", macros).expand(text) == expanded


@pytest.mark.parametrize("macros", [r"\def\a{\a}", r"\def\a{\a\a}", r"\def\b#1{\b{#1#1}}\def\a{\b x}"])
def test_a_macro_without_end_is_refused_and_does_not_hinder_a_search(macros):
    paper = paper_of(r"\a Every tree is $\G$ in the usual sense.", macros + r"\def\G{good}")
    with pytest.raises(LakatosError, match=r"\\a cannot be expanded.*limit"):
        paper.expand(paper.text)
    assert paper.find("Every tree is good in the usual sense.")


@pytest.mark.parametrize("body", ["\\" + "x" * 30_000, "x" + " " * 30_000], ids=["command", "spaces"])
def test_few_tokens_that_are_very_long_are_refused_too(body):
    macros = Macros(rf"\def\a{{{body}}}")
    assert macros.expand(r"\a") == body
    with pytest.raises(LakatosError, match="cannot be expanded"):
        macros.expand(r"\a" * 100)


@pytest.mark.parametrize(
    ("text", "counter"),
    [
        (r"\newtheorem{lem}{Lemma}[section]", "lem"),
        (r"\newtheorem{lem}[thm]{Lemma}", "thm"),
        (r"\newtheorem*{lem}{Lemma}", None),
        (r"\declaretheorem[name=Lemma, numberlike=thm]{lem}", "thm"),
        (r"\declaretheorem[name=Lemma, numbered=no]{lem}", None),
    ],
)
def test_a_theorem_has_its_title_and_its_counter(text, counter):
    assert [(each.name, each.body, each.counter) for each in definitions(Source(text))] == [("lem", "Lemma", counter)]
