"""`--literature`: the theorems that a proof quotes, and whether its result is known."""

import pytest

from bench.literature import ARXIV, OPENALEX, SEMANTIC_SCHOLAR, Reply
from bench.provider.replies import block, claim, ruling
from lakatos.papers.literature import Record, citations
from lakatos.papers.literature.identifiers import without_ids
from tests.support import in_turn

THEOREM = "Every finite tree with n vertices has exactly n - 1 edges."
SOURCE = f"\\documentclass{{article}}\\begin{{document}}\nTheorem 1. {THEOREM}\n\\end{{document}}".encode()
CITED = "A. Cayley, A theorem on trees and their edges, 2020"


@pytest.fixture
def review(check, simulator, services):
    def run(literature=True, cited=CITED, **replies):
        quoting = claim("Main result", "Two leaves.", more=block("external", THEOREM, source=cited), lines="1")
        simulator.script = in_turn(splitter=[quoting], querier=[block("query", "trees leaves")], **replies)
        return check("Count the edges.", literature=literature)

    return run


def publish(services, abstract="On trees and leaves."):
    title = "A theorem on trees and their edges"
    return services.add(title, authors=["A. Cayley"], arxiv_id="2001.00001", abstract=abstract, source=SOURCE)


def collation(verdict, quote):
    return block("comparison", "Theorem 1.") + block("quote", quote) + block("verdict", verdict)


def status(report):
    return report.claims[0].externals[0].lookup.status


@pytest.mark.parametrize(
    ("said", "marked"),
    [
        (collation("same", THEOREM), "source-checked"),
        (collation("differs", THEOREM), "differs"),
        (collation("same", THEOREM.replace("- 1", "+ 1")), "found"),
        (collation("absent", ""), "found"),
    ],
)
def test_source_checked_needs_a_quotation_from_the_retrieved_work(review, services, said, marked):
    publish(services)
    report = review(collator=[said])
    assert (status(report), report.label) == (marked, "promoted")
    assert ("source-checked by the model" in report.in_words) == (marked == "source-checked")


def test_a_work_that_does_not_exist_is_said_not_to_be_found(review, simulator):
    assert (status(review()), simulator.of_role("collator")) == ("not found", [])


def test_a_known_result_is_reported_with_its_record(review, services, cli):
    services.add("All trees have two leaves", abstract="They do.", arxiv_id="1901.00001")
    report = review(librarian=[block("work", "The same.", record="1", bears="settles") + ruling("settled", "summary")])
    assert (report.literature["status"], report.outcome) == ("solved", "proved")
    assert "1901.00001" in cli("show", report.run).out


def test_it_is_made_on_request_and_again_where_it_could_not_be(review, services, workspace, simulator):
    publish(services)
    report = review(literature=None, collator=[collation("same", THEOREM)])
    assert (services.requests, report.literature) == ([], None)
    for service in (ARXIV, OPENALEX, SEMANTIC_SCHOLAR):
        services.fail(service, 503)
    report = workspace.resume(report.run, literature=True)
    assert (status(report), report.literature["status"]) == ("not checked", "not checked")
    services.recover(ARXIV)
    assert workspace.resume(report.run).literature["status"] == "partly checked"
    for service in (OPENALEX, SEMANTIC_SCHOLAR):
        services.recover(service)
    report = workspace.resume(report.run)
    assert [len(simulator.of_role(role)) for role in ("querier", "librarian")] == [1, 1]
    assert (status(report), report.literature["status"]) == ("source-checked", "open")
    assert workspace.resume(report.run).calls == report.calls


def test_a_wrong_id_does_not_make_another_work_the_source(review, services, simulator):
    services.add("Cooking with forests", authors=["Z. Other"], arxiv_id="2001.00001", source=SOURCE)
    report = review(cited=f"{CITED}, arXiv:2001.00001", collator=[collation("same", THEOREM)])
    assert (status(report), "id is that of another work" in report.in_words) == ("not found", True)


@pytest.mark.parametrize(
    ("citation", "fits"),
    [
        ("arXiv:2001.00001v2 [math.CO]", True),
        ("Theorem 2.1, https://arxiv.org/abs/2001.00001", True),
        ("Cayley et al. (2020), Lemma 3, arXiv:2001.00001", True),
        (f"{CITED}, doi:10.1000/xyz", True),
        ("Z. Other, A theorem on trees and their edges, arXiv:2001.00001", False),
        ("A. Cayley, Cooking with forests, arXiv:2001.00001", False),
        ("Other, arXiv:2001.00001", False),
    ],
)
def test_a_citation_is_compared_as_far_as_it_goes(citation, fits):
    record = Record(service="", id="", title="A theorem on trees and their edges", authors=["Arthur Cayley"])
    assert citations.fits(without_ids(citation), record) == fits


def test_an_abstract_is_called_one_and_its_quotation_is_shown(review, services):
    services.add("A theorem on trees and their edges", authors=["A. Cayley"], abstract=THEOREM, services=[OPENALEX])
    said = review(collator=[collation("same", THEOREM)]).in_words
    assert ("only the abstract of" in said, f"“{THEOREM}”" in said) == (True, True)


def test_a_failed_download_is_named_and_tried_again(review, services, workspace, monkeypatch):
    publish(services)
    answer = services.answer
    monkeypatch.setattr(services, "answer", lambda asked: Reply(503, "") if "/src/" in asked.path else answer(asked))
    report = review(collator=[collation("absent", ""), collation("same", THEOREM)])
    again = workspace.resume(report.run)
    assert (status(again), "could not be downloaded" in again.in_words, again.calls) == ("found", True, report.calls)
    monkeypatch.setattr(services, "answer", answer)
    assert status(workspace.resume(report.run)) == "source-checked"
