import csv
import io
import json
import re
import signal
import threading
from pathlib import Path

import pytest

from bench import workers
from bench.provider import Act
from bench.provider.replies import appraisal, inspection, screening
from lakatos import LakatosError
from lakatos.campaign import yield_table
from tests.support import MODEL, ROOT, eventually

PAPERS = ROOT.parent / "shared" / "data" / "papers"
TOPICS = ("trees", "primes", "knots", "matroids", "lattices", "quivers")
NOTHING = screening("none", 0)


def statement(topic):
    return f"Is every {topic} of this {topic}-kind a {topic} with {topic[::-1]} property?"


def topic_of(call):
    return next((each for each in TOPICS if each[::-1] in call.prompt), None)


def write_list(*topics, name="open.json"):
    rows = [{"id": each, "problem": statement(each), "solution": "SECRET"} for each in topics]
    Path(name).write_text(json.dumps(rows))
    return name


@pytest.fixture
def campaign(workspace, simulator):
    def run(*topics, sources=None, **options):
        usual = {"model": MODEL, "retry_wait": 0.001, "verify": False, "literature": False, "sample": 0}
        sizes = {} if {"stages", "strategy"} & options.keys() else {"rounds": 1}
        return workspace.campaign(sources or write_list(*topics), **usual | sizes | options)

    return run


def by_role(**answers):
    """Each is a reply, or a function from the call to one."""

    def script(call):
        said = answers.get(call.role)
        said = said(call) if callable(said) else said
        return Act(text=said) if isinstance(said, str) else said

    return script


def test_the_default_is_the_papers_and_each_result_keeps_its_files(workspace, simulator):
    simulator.script = by_role(screener=NOTHING)
    status = workspace.campaign(write_list("trees"), model=MODEL, verify=False, sample=0)
    assert [call.role for call in simulator.calls] == ["prover", "verifier", "summarizer"] * 4 + ["screener"]
    assert simulator.calls[0].body["reasoning_effort"] == "xhigh"
    assert (status.state, status.calls, status.cost_usd) == (
        "completed",
        13,
        pytest.approx(simulator.billed_usd, abs=1e-5),
    )
    folder = workspace.path / workspace.campaign_items("open")[0]["run"]
    assert all(
        (folder / f"{name}.md").read_text() for name in ("problem", "output", "proofs", "notes", "source", "status")
    )
    assert not any("SECRET" in call.prompt for call in simulator.calls)


def test_it_asks_before_it_spends_or_stores(cli, simulator, workspace):
    command = ("campaign", write_list("trees"), "--model", MODEL, "--rounds", 1, "--no-literature")
    refused = cli(*command, stdin=b"n\n")
    assert (refused.code, "1 problem," in refused.err, simulator.calls, workspace.campaigns()) == (2, True, [], [])
    assert cli(*command, "--dry-run", "--json").json["high_usd"] > 0
    assert "To review: 1" in cli(*command, stdin=b"y\n").out
    assert cli(*command).code == 0  # nothing is new, so nothing is asked
    assert [(each["run"], each["state"]) for each in cli("show", "--json").json] == [("open", "completed")]
    assert cli("show", "open", "--json").json["runs"][0]["state"] == "done"


def test_running_it_again_adds_only_what_is_new(campaign, simulator):
    campaign("trees", "primes", budget=500)
    simulator.calls.clear()
    status = campaign("trees", "knots", "primes")
    assert ({topic_of(call) for call in simulator.of_role("prover")}, status.items) == ({"knots"}, {"done": 3})


def test_a_duplicate_costs_nothing_across_campaigns_and_a_near_one_is_only_flagged(campaign, simulator, workspace):
    text = "Let G be a finite graph of large girth. Prove that for every vertex v there is a leaf at odd distance."
    for name, said in (("a.md", text), ("b.md", text.replace(" ", "  ")), ("c.md", text.replace("every", "some"))):
        Path(name).write_text(said)
    campaign(sources="a.md")
    simulator.calls.clear()
    campaign(sources=["b.md", "c.md"], name="second")
    same, near = workspace.campaign_items("second")
    assert (same["state"], same["same_as"], same["calls"]) == ("duplicate", 1, 0)
    assert (near["state"], near["near"], len(simulator.of_role("prover"))) == ("done", 1, 1)
    assert campaign(sources="b.md", name="second", repeat=True, budget=500).items == {"done": 2}


def test_a_duplicate_package_is_flagged_and_for_one_problem_is_assessed_once(campaign, simulator, workspace):
    solution = (
        "<argument>\nCount the edges twice.\n</argument>\n<outcome>\nDone.\n</outcome>\n<verdict>proved</verdict>"
    )
    simulator.script = by_role(solver=solution)
    campaign("trees", "primes", strategy="direct", parallel=1)
    campaign("trees", strategy="direct", name="again", repeat=True)
    assert (len(simulator.of_role("screener")), workspace.result(2).near_result) == (2, 1)
    assert workspace.campaign_items("again")[0]["same_as"] == 1


def test_one_failure_touches_no_other_and_is_retried_on_request(campaign, simulator):
    simulator.script = by_role(verifier=lambda call: Act("bad_request") if topic_of(call) == "primes" else None)
    status = campaign("trees", "primes", "knots")
    assert (status.state, status.items, "primes" in status.troubles[0].run) == (
        "failed",
        {"done": 2, "failed": 1},
        True,
    )
    simulator.script = by_role()
    assert campaign("trees").items["failed"] == 1
    assert (campaign("trees", retry=True).state, len(simulator.of_role("prover"))) == ("completed", 3)


def test_a_bad_key_stops_the_campaign_and_fails_nothing(campaign, simulator):
    simulator.script = lambda call: Act("bad_key")
    status = campaign(*TOPICS, parallel=1)
    assert (status.state, status.items, len(simulator.calls), "key" in status.reason) == ("parked", {"due": 6}, 1, True)


def test_the_budget_holds_and_is_spent_on_finishing(campaign, simulator):
    small = {"max_tokens": 4000}
    status = campaign(*TOPICS, budget=1.5, **small)
    assert (status.state, simulator.billed_usd <= 1.5) == ("parked", True)
    assert 1 <= status.items["done"] >= len(simulator.of_role("prover")) - 1
    assert (campaign(*TOPICS, budget=50, **small).state, len(simulator.of_role("prover"))) == ("completed", 6)


def test_a_problem_that_uses_up_its_own_budget_is_still_screened(campaign, simulator):
    simulator.script = by_role(screener=NOTHING)
    status = campaign("trees", rounds=9, problem_budget=1, max_tokens=4000)
    assert (status.state, simulator.billed_usd <= 1, len(simulator.of_role("screener"))) == ("completed", True, 1)
    assert 1 <= len(simulator.of_role("prover")) < 9
    campaign("trees", rounds=9, problem_budget=20, budget=99)
    assert (len(simulator.of_role("prover")), len(simulator.of_role("screener"))) == (9, 2)


def test_a_runs_own_status_is_no_evidence(campaign, simulator, workspace):
    simulator.script = by_role(screener=NOTHING)
    status = campaign("trees")
    assert workspace.report(workspace.campaign_items("open")[0]["run"]).outcome == "claimed_proof"
    assert (status.to_review, "verdict" in simulator.of_role("screener")[0].prompt) == (0, False)


@pytest.mark.parametrize(
    ("said", "findings", "why_not"),
    [
        ({}, (), None),
        ({"completeness": "partial"}, (), None),
        ({"supported": "no"}, (), "not shown to pose"),
        ({"supported": "unclear"}, (), "not shown to pose"),
        ({"asked": "Is every graph of this kind a tree, we ask?"}, (), "quotation is not in the source"),
        ({"completeness": "none"}, (), "does not bear"),
        ({"severity": "fatal"}, (), "not shown to be correct"),
        ({"severity": "minor"}, (("Suppose", "A gap."),), "not shown to be correct"),
    ],
)
def test_code_computes_the_audits_decision(campaign, simulator, workspace, said, findings, why_not):
    simulator.script = by_role(inspector=lambda call: inspection(call.prompt, *findings, **said))
    campaign("trees")
    result = workspace.result(1)
    assert (result.passed, result.label) == (why_not is None, "candidate")
    assert (why_not or "") in " ".join(result.audit["why_not"])


@pytest.mark.parametrize("options", [{}, {"roles": {"inspector": "openai-chat:gpt-5-mini"}}], ids=["cut off", "weak"])
def test_an_unfinished_or_weak_audit_is_negative(campaign, simulator, workspace, options):
    simulator.script = by_role(inspector=None if options else Act("cut_off"))
    campaign("trees", **options)
    assert [each.passed for each in workspace.review_queue()] == [False]


def test_a_note_that_passes_climbs_the_rest_of_the_ladder(campaign, simulator, workspace):
    simulator.script = by_role(
        solver="<argument>\nA part.\n</argument>\n<outcome>\nSome.\n</outcome>\n<verdict>partial</verdict>"
    )
    campaign("trees", strategy="direct", verify=True)
    checks = workspace.claim((result := workspace.result(1)).assessment, result.claim).checks
    assert (result.label, [each.kind for each in checks]) == ("promoted", ["audit", "reconstruction"])


def test_a_sample_of_the_unflagged_is_audited_and_a_dropped_claim_is_not(campaign, simulator, workspace):
    simulator.script = by_role(
        screener=lambda call: None if topic_of(call) == "trees" else NOTHING,
        appraiser=appraisal("drop"),
        inspector=lambda call: inspection(call.prompt, supported="yes" if topic_of(call) == "knots" else "no"),
    )
    (row,) = campaign("trees", "primes", "knots", sample=1).table
    assert (row.promising_by_model, row.audited_by_model, row.unflagged_sampled, row.unflagged_passed) == (1, 0, 2, 1)
    assert [each.number for each in workspace.review_queue()] == [3]
    assert "Of 2 unflagged results drawn at random, 1 passed" in workspace.yield_report()


def test_the_interval_is_wilsons():
    assert yield_table.missed(yield_table.Row("", "", unflagged_sampled=20, unflagged_passed=2)) == pytest.approx(
        (0.0279, 0.3010), abs=1e-4
    )


def test_the_queue_is_ranked_and_a_person_rules_apart_on_each_question(campaign, simulator, workspace, cli):
    grades = {"trees": {"priority": "2"}, "primes": {"priority": "5", "supported": "no"}, "knots": {"priority": "4"}}
    simulator.script = by_role(
        inspector=lambda call: inspection(call.prompt, **grades.get(topic_of(call), {"priority": "2"}))
    )
    campaign("trees", "primes", "knots", "matroids", collection="=SUM(A1)|x")
    workspace.rule(4, "Ada", correctness="correct")
    assert [each["number"] for each in cli("review", "--json").json] == [3, 4, 1, 2]
    assert statement("knots") in cli("review", 3).out

    ruled = cli(
        "review", 3, "--correct", "--fidelity", "partial", "--novelty", "new", "--authors-confirmed", "--json"
    ).json
    assert (ruled["is_confirmed"], ruled["label"]) == (True, "promoted")
    assert not workspace.rule(4, "Ada", fidelity="misread").is_confirmed
    assert workspace.rule(1, "Ada", correctness="incorrect").label == "retracted"
    assert [each.number for each in workspace.review_queue()] == [2]

    (row,) = csv.DictReader(io.StringIO(cli("review", "--report", "csv").out))
    assert (row["collection"], row["passed_by_model"], row["confirmed_by_person"]) == ("'=SUM(A1)|x", "2", "1")
    assert (row["confirmed_full"], row["confirmed_by_authors"], row["cost_per_confirmed_usd"]) == (
        "0",
        "1",
        row["cost_usd"],
    )
    assert r"\=SUM\(A1\)\|x" in (workspace.path / "campaigns/open/report.md").read_text()
    workspace.retract(ruled["assessment"], ruled["claim"], "Wrong after all.", "Bo")
    assert workspace.yield_table()[0].confirmed_by_person == 0
    with pytest.raises(LakatosError, match="full, partial, misread"):
        workspace.rule(2, "Ada", fidelity="good")


def test_an_incorrect_note_brings_down_the_result_that_it_was_made_from(campaign, workspace):
    campaign("trees", verify=True)
    assert workspace.report(workspace.result(1).run).outcome == "proved"
    assert workspace.report(workspace.rule(1, "Ada", correctness="incorrect").run).outcome != "proved"


@pytest.mark.usefixtures("every_key")
def test_escalation_moves_the_budget_to_progress_and_carries_the_work(campaign, simulator):
    other, progress = "anthropic:claude-opus-5-5", {"trees": 2, "primes": 1, "knots": 3}
    simulator.script = by_role(
        screener=lambda call: screening("none", progress[topic_of(call)]) if topic_of(call) in progress else None
    )
    campaign("trees", "primes", "knots", "matroids", stages=[{"rounds": 1}, {"rounds": 2, "model": other}], parallel=1)
    provers = simulator.of_role("prover")
    assert list(map(topic_of, provers)) == ["trees", "primes", "knots", "matroids", "knots", "trees"]
    assert [("claude" in call.model, "Simulated text" in call.prompt) for call in provers[3:5]] == [
        (False, False),
        (True, True),
    ]


def test_collections_have_their_own_configuration(campaign, simulator):
    campaign("trees", name="both", collection="long", rounds=2, budget=500)
    status = campaign("primes", name="both", collection="short", strategy="routes", rounds=1, provers=1)
    assert [(row.collection, row.screened) for row in status.table] == [("long", 1), ("short", 1), ("all", 2)]
    assert [len(simulator.of_role(role)) for role in ("prover", "explorer")] == [2, 1]
    with pytest.raises(LakatosError, match="runs rounds"):
        campaign("knots", name="both", collection="long", strategy="routes")


@pytest.mark.parametrize("how", ["stop", signal.SIGINT, signal.SIGKILL])
def test_a_stopped_or_killed_campaign_resumes_and_repeats_no_finished_call(spawn, simulator, workspace, cli, how):
    release = threading.Event()
    simulator.script = by_role(verifier=Act(until=release), screener=NOTHING)
    options = ("--model", MODEL, "--rounds", 1, "--no-verify", "--parallel", 2, "--sample", 0, "--budget", 500, "--yes")
    process = spawn("campaign", write_list(*TOPICS[:3]), *options)
    eventually(lambda: len(simulator.of_role("verifier")) == 2)
    cli("stop", "open") if how == "stop" else process.send_signal(how)
    if how == signal.SIGINT:
        assert any("Stopping" in line for line in process.stderr)
    release.set()
    assert process.wait(90) == {"stop": 4, signal.SIGINT: 130, signal.SIGKILL: -9}[how]
    assert (workspace.campaign_status("open").state, simulator.of_role("screener")) == ("stopped", [])

    assert cli("resume", "open").code == 0
    assert [len(simulator.of_role(role)) for role in ("prover", "verifier")] == [3, 5 if how == signal.SIGKILL else 3]


@pytest.mark.skipif(not PAPERS.exists(), reason="the real papers are in ../shared/data")
def test_papers_go_to_a_review_queue_in_one_command(cli, simulator, services, workspace):
    papers = (PAPERS / "kozachinskiy-consistent-oracle", PAPERS / "fromentin-hivert-numerical-semigroups")
    status = cli("campaign", *papers, "--model", MODEL, "--rounds", 1, "--no-verify", "--yes", "--json").json
    assert (status["state"], status["table"][0]["papers"]) == ("completed", 2)
    assert len(cli("review", "--json").json) == status["table"][0]["problems"] > 2
    sources = [re.search(r"<source>(.*)</source>", call.prompt, re.S)[1] for call in simulator.of_role("inspector")]
    assert min(map(len, sources)) > 20_000
    assert all(each.passed for each in workspace.review_queue())


def test_a_worker_needs_a_shared_database(cli):
    assert "--database" in cli("worker").err


def test_workers_finish_a_campaign_through_a_kill_a_freeze_and_a_database_crash(postgres, tmp_path):
    seen = workers.play(postgres, tmp_path, problems=12, latency=1, lease=4)
    assert (seen.status["state"], seen.status["items"], seen.repeated) == ("completed", {"done": 12}, 0)
    assert seen.confirmed_usd - 1e-6 <= seen.billed_usd <= seen.confirmed_usd + seen.possibly_billed_usd + 1e-6 <= 36
    assert len(list(tmp_path.glob("home/research/*-p*/proofs.md"))) >= 12
    assert list(tmp_path.glob("survivor/research/*/*.md")) == []


def test_a_later_stage_adds_a_result_and_takes_over_no_ruling(campaign, simulator, workspace):
    simulator.script = by_role(inspector=lambda call: inspection(call.prompt, completeness="partial"))
    campaign("trees", budget=500)
    first = workspace.rule(1, "Ada", correctness="correct", fidelity="partial")
    (row,) = campaign("trees", stages=[{"rounds": 1}, {"rounds": 2}]).table
    (second,) = workspace.review_queue()
    assert (workspace.result(1), second.item, second.rulings, second.is_confirmed) == (first, 1, {}, False)
    assert (row.promising_by_model, row.confirmed_by_person) == (1, 1)


def test_a_ruling_of_misread_ends_the_claim_to_have_solved_it(campaign, workspace):
    campaign("trees", verify=True)
    result = workspace.rule(1, "Ada", correctness="correct", fidelity="misread")
    assert [workspace.report(run).outcome for run in (result.run, result.assessment)] == ["different_problem"] * 2


def test_a_problem_that_was_never_attacked_is_no_duplicate(campaign, simulator):
    simulator.script = lambda call: Act("bad_key")
    campaign("trees")
    simulator.script = by_role()
    assert campaign("trees", name="second").items == {"done": 1}


def test_work_that_is_resumed_by_hand_is_assessed_and_counted(campaign, simulator, workspace):
    campaign("trees", budget=500)
    workspace.resume(workspace.result(1).run, rounds=1)
    assert (campaign("trees").calls, len(simulator.of_role("screener"))) == (len(simulator.calls), 2)


def test_an_objection_takes_a_pass_out_of_the_report(campaign, workspace):
    campaign("trees")
    workspace.object_to((result := workspace.result(1)).assessment, result.claim, "A gap.", "Ada")
    assert (workspace.yield_table()[0].passed_by_model, workspace.review_queue()[0].passed) == (0, False)
