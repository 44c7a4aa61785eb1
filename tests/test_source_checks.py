"""`--literature`: the theorems that a proof quotes, and whether its result is known."""

import pytest

from bench.literature import ARXIV, OPENALEX, SEMANTIC_SCHOLAR
from bench.provider.replies import block, claim
from tests.support import in_turn

THEOREM = "Every finite tree with n vertices has exactly n - 1 edges."
SOURCE = f"\\documentclass{{article}}\\begin{{document}}\nTheorem 1. {THEOREM}\n\\end{{document}}".encode()
CITED = "A. Cayley, A theorem on trees and their edges, 2020"


@pytest.fixture
def review(check, simulator, services):
    def run(literature=True, **replies):
        quoting = claim("Main result", "Two leaves.", more=block("external", THEOREM, source=CITED), lines="1")
        simulator.script = in_turn(splitter=[quoting], querier=[block("query", "trees leaves")], **replies)
        return check("Count the edges.", literature=literature)

    return run


def publish(services):
    services.add("A theorem on trees and their edges", authors=["A. Cayley"], arxiv_id="2001.00001", source=SOURCE)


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
    services.add("All trees have two leaves", arxiv_id="1901.00001")
    report = review(librarian=[block("work", "The same.", record="1", bears="settles") + block("summary", "Known.")])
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
    for service in (ARXIV, OPENALEX, SEMANTIC_SCHOLAR):
        services.recover(service)
    report = workspace.resume(report.run)
    assert (status(report), report.literature["status"]) == ("source-checked", "open")
    assert workspace.resume(report.run).calls == report.calls
