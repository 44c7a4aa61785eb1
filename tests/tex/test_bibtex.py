import pytest

from lakatos.export.prose.references import as_items
from lakatos.first_proof import submission_tex
from lakatos.papers import problem as problems
from lakatos.papers import references
from lakatos.papers.literature import citations
from lakatos.papers.literature.words import keywords
from lakatos.papers.paper_files import read
from tests.papers.support import document, folder_of
from tests.support import MODEL, ROOT

STRINGS = (ROOT / "tests/faults/strings.bib").read_text()
LINES = {
    "round": "A. Writer. Round brackets. Journal of Graph Theory. 2001",
    "curly": "B. Writer. Curly Brackets. Journal of Graph Theory (Series A). 2002",
}


def paper_citing(keys, **databases):
    body = f"See \\cite{{{keys}}}. \\bibliography{{{','.join(databases)}}}"
    return read(folder_of({"main.tex": document(body)} | {f"{name}.bib": text for name, text in databases.items()}))


def test_strings_and_round_brackets_are_read_everywhere():
    assert paper_citing("round,curly", refs=STRINGS).bibliography.split("\n") == [
        f"[{k}] {v}" for k, v in LINES.items()
    ]
    assert references.entries(f"A proof.\n\n{STRINGS}") == LINES
    items = as_items(STRINGS)
    assert (items.count("\\bibitem"), items.count("Journal of Graph Theory"), "@" in items) == (2, 2, False)


def test_a_submission_lists_entries_with_strings_and_round_brackets():
    latex = submission_tex.at_once(document("By \\cite{round,curly}.\n\\bibliography{refs}"), STRINGS).latex
    assert "\\bibitem{round} A. Writer, Round brackets, Journal of Graph Theory, 2001.\n" in latex
    assert "\\bibitem{curly} B. Writer, Curly {B}rackets, Journal of Graph Theory (Series A), 2002.\n" in latex


def test_a_product_in_a_formula_is_no_entry():
    text = "So $A @ f(v, k=1)$ is small.\n"
    assert as_items(text) == text
    assert as_items(text + "  @book{a, title={A}} @book{b, title={B}}").count("\\bibitem") == 2


def test_strings_come_from_an_earlier_database_and_fields_from_a_volume():
    refs = "%@book{a, title={Old}}\n@article{a, title={T}, journal=JGT, crossref={v}}\n@book{v, title={V}, year=1999}"
    assert paper_citing("a", names="@STRING(jgt={JGT Press})", refs=refs).bibliography == "[a] T. JGT Press. V. 1999"


@pytest.mark.parametrize(
    "damaged",
    [
        "@book{bad, title={Kept}, note={open",
        '@book{bad, title={Kept}, note="open}',
        "@book{bad, note={x} title={Kept}}",
        "@book{bad, note=, title={Kept}}",
        "@book{bad, title={Kept}, note=" + "{" * 5000,
    ],
    ids=lambda text: text[:40],
)
def test_a_damaged_entry_is_named_and_costs_no_other(damaged):
    paper = paper_citing("bad,round,curly", refs=f"Mail me@example.org\n{damaged}\n{STRINGS}")
    assert all(words in paper.bibliography for words in ("[bad] Kept", *LINES.values()))
    assert paper.warnings == ("These BibTeX entries are damaged, and were read in part: bad.",)


def test_comments_and_colours_in_an_entry_are_harmless():
    paper = paper_citing("a", refs="\x1b[32m@book\x1b[0m{a,\n % title={Old},\n title={50% of {E}rd\\H{o}s}}")
    assert (paper.bibliography, paper.warnings) == ("[a] 50% of Erdős", ())


def test_a_check_has_the_journals_name_and_refuses_a_damaged_database(spawn, simulator, problem, tmp_path):
    (tmp_path / "proof.tex").write_text(document("It is known \\cite{round,curly}. \\bibliography{refs}"))
    (tmp_path / "refs.bib").write_text(STRINGS.replace("Round", "Ro\0und"))
    assert "refs.bib is a binary or damaged file" in spawn("check", problem, "proof.tex", "--dry-run").communicate()[1]

    (tmp_path / "refs.bib").write_text(STRINGS)
    spawn("check", problem, "proof.tex", "--model", MODEL).communicate()
    [proofs] = tmp_path.glob("research/*/proofs.md")
    assert all(line in proofs.read_text() for line in LINES.values())


def test_a_citation_in_bibtex_is_searched_by_its_title():
    cited = citations.parse('@article(k, title = "Round " # {brackets}, author = {A. Writer})')
    assert (cited.title, cited.authors) == (keywords("Round brackets"), ["writer"])


def test_a_proof_whose_database_lacks_an_entry_says_so(tmp_path):
    (tmp_path / "proof.tex").write_text(document("It is known \\cite{round}. \\bibliography{refs}"))
    assert "takes references from refs" in problems.read_proof("proof.tex").warning
    (tmp_path / "refs.bib").write_text("")
    assert "no entry for round" in problems.read_proof("proof.tex").warning
