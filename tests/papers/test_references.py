"""The citations that code finds in a proof, whatever its splitter lists."""

import pytest

from lakatos.papers import references
from lakatos.strategies.verify.externals import Citation, Quotations
from lakatos.trust.facts import External

CAYLEY, NOBODY = "A. Cayley, On trees, 2020, arXiv:2001.00001", "Z. Nobody, Invented results on trees, 2021"
WORKS = f"\n\nReferences\n\n[1] {CAYLEY}\n[2] {NOBODY}\n[cay] A. Cayley, Forests, 2019"


def sources(proof, *listed, asides=(), problem="", works=WORKS):
    return [each.source for each in Quotations(problem, proof + works, listed).of(listed, asides, proof, str)]


@pytest.mark.parametrize(
    "cited",
    [
        "Theorem 4 in Cayley",
        "Theorem 4 of Cayley the inequality",
        "**Theorem 4** of Cayley (2020)",
        "Cayley (2020, Theorem 4)",
        "(Cayley, 2020, Theorem 4)",
        "Theorem 4 (Cayley, 2020)",
        "Cayley, Theorem III.4.1,",
        "Cayley [1], Theorem 4",
        "[1, p. 12, Theorem 4]",
        "the main theorem of [1]",
        r"\cite{cay}, Theorem 4",
        r"\cite[Th.~4]{cay}",
        r"\cite[4.2]{cay}",
        r"Theorem~$4$ of \cite{cay}",
        "Theorem 4 of [Cayley](https://arxiv.org/abs/2001.00001)",
    ],
)
def test_a_numbered_citation_is_found(cited):
    [source] = sources(f"By {cited} it holds.")
    assert (source.lstrip("[A. ").startswith("Cayley"), External("", source).is_named) == (True, False)


@pytest.mark.parametrize(
    "words",
    [
        "Use Lemma 2 in Jensen's inequality.",
        "Apply Lemma 2 in Hilbert space.",
        "By Lemma 3 of Subsection 2.1 it holds.",
        "By Lemma 1, from Cauchy-Schwarz we get it.",
        "By [1], Lemma 1 is sharp, and Lemma 1 [continued] too.",
    ],
)
def test_a_proofs_own_lemma_is_no_citation(words):
    assert sources(f"Lemma 1. It is small.\n{words}") == []


@pytest.mark.parametrize("key", ["", "1"])
def test_a_listed_quotation_hides_no_other(key):
    numbered, vague = (Citation(source=f"Cayley, On trees{at}", key=key, text="T") for at in (", Theorem 4", ""))
    assert sources("By [1, Theorem 4] and [2, Theorem 4].", numbered) == [
        f"{each}, Theorem 4" for each in (CAYLEY, NOBODY)
    ]
    assert sources("By [1, Theorem 4] and [1, Theorem 99].", vague) == [f"{CAYLEY}, Theorem {n}" for n in (4, 99)]


def test_an_aside_covers_only_its_own_lines():
    remark, use = "Compare [1, Theorem 4].", "By [1, Theorem 4] it holds."
    found, aside = Quotations("", remark + use + WORKS), Citation(source="Cayley, Theorem 4", text="A remark.")
    assert [len(found.of((), given, proof, str)) for given, proof in (([aside], remark), ([], remark), ([], use))] == [
        0,
        0,
        1,
    ]


@pytest.mark.parametrize(
    ("source", "key", "proof"),
    [("Cayley's theorem", "unlisted", ""), ("Cayley's theorem", "", "By Theorem 4 of Cayley."), ("Nobody", "", "")],
)
def test_a_name_that_stands_for_a_work_is_not_left_to_memory(source, key, proof):
    [found] = sources(proof, Citation(source=source, key=key, text="T"))
    assert not External("", found).is_named


@pytest.mark.parametrize(
    ("source", "is_named"),
    [
        *((each, True) for each in ("Hilbert's Theorem 90", "Cartan's Theorem B", r"H\"older inequality")),
        *((each, True) for each in ("Hahn-Banach theorem, geometric form", "Vitali 5r covering lemma")),
        *((each, False) for each in ("Wang's Theorem B", "Wang et al.", "Hartwell and Okonkwo", "Cay20")),
    ],
)
def test_what_is_a_name_alone(source, is_named):
    assert External("", source).is_named == is_named


@pytest.mark.parametrize("place", ["Theorem III.5.1", "Lemma B", "Satz 3", "Remark 2.1"])
def test_the_cited_version_and_place_are_kept(place):
    listed = Citation(source=f"Cayley, arXiv:2001.00001v1, {place}", key="1", text="T")
    assert sources("", listed) == [f"{CAYLEY}v1, {place}"]


@pytest.mark.parametrize(
    "start",
    [
        "## 5. References\n1. ",
        "## Reference\n\n1) ",
        "- **[1]** ",
        "References: [1] ",
        "[1]. ",
        "[1]\N{NO-BREAK SPACE}",
    ],
)
def test_a_bibliography_is_read_as_people_write_it(start):
    assert references.entries(f"It holds.\n\n{start}{CAYLEY}") == {"1": CAYLEY}


@pytest.mark.parametrize(
    ("problem", "proof"),
    [
        (f"Prove it.{WORKS}", "1. Our secret trick is from 2020.\n2. By [1, Theorem 4] it holds."),
        ("", "By Theorem 4 of\n[1] our secret weighting is bounded."),
        ("", "By Theorem 4 of Cayley (applied to our secret weighting) it holds."),
        ("", "By Theorem 4 of Cayley, our secret weighting gives 2024."),
    ],
)
def test_no_words_of_the_proof_get_into_a_citation(problem, proof):
    assert ["secret" in each for each in sources(proof, problem=problem, works="")] == [False]
