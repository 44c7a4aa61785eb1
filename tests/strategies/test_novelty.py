"""`--literature`: whether a result is known."""

from bench.literature import ARXIV, OPENALEX, SEMANTIC_SCHOLAR
from bench.provider.replies import block, ruling
from tests.support import in_turn

PROOF = "Count the edges."
QUERY = block("query", "trees leaves")


def test_a_known_result_is_reported_with_its_record(check, simulator, services, cli):
    services.add("All trees have two leaves", abstract="They do.", arxiv_id="1901.00001")
    settled = block("work", "The same.", record="1", bears="settles") + ruling("settled", "summary")
    simulator.script = in_turn(querier=[QUERY], librarian=[settled])
    report = check(PROOF, literature=True)
    assert (report.literature["status"], report.outcome) == ("solved", "proved")
    assert "1901.00001" in cli("show", report.run).out


def test_it_is_made_on_request_and_again_where_it_could_not_be(check, services, workspace, simulator):
    services.add("A theorem on trees", abstract="On trees and leaves.", arxiv_id="2001.00001")
    simulator.script = in_turn(querier=[QUERY])
    report = check(PROOF)
    assert (services.requests, report.literature) == ([], None)
    for service in (ARXIV, OPENALEX, SEMANTIC_SCHOLAR):
        services.fail(service, 503)
    assert workspace.resume(report.run, literature=True).literature["status"] == "not checked"
    services.recover(ARXIV)
    assert workspace.resume(report.run).literature["status"] == "partly checked"
    for service in (OPENALEX, SEMANTIC_SCHOLAR):
        services.recover(service)
    report = workspace.resume(report.run)
    assert [len(simulator.of_role(role)) for role in ("querier", "librarian")] == [1, 1]
    assert report.literature["status"] == "open"
    assert workspace.resume(report.run).calls == report.calls
