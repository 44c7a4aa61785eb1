from collections import Counter

import pytest

from bench import harness
from bench.provider import Act
from bench.provider.replies import audit, claim, judgement, review
from tests.support import MODEL, PROBLEM, in_turn

GAP = ("Suppose that", "THE-GAP")


@pytest.mark.parametrize("strategy", ["rounds", "direct", "routes"])
def test_a_claimed_resolution_climbs_and_ends_the_run(solve, simulator, strategy):
    report = solve(strategy=strategy, verify=True)

    assert (report.state, report.outcome, report.label, len(report.rounds) <= 1) == (
        "completed",
        "proved",
        "promoted",
        True,
    )
    assert report.cost_usd == pytest.approx(simulator.billed_usd)


def test_a_users_own_workflow_gets_the_ladder_too(solve, tmp_path):
    (tmp_path / "mine.py").write_text(
        "def state(ctx):\n    ctx.write('proofs.md', 'A proof.')\n    ctx.record('round', number=1, verdict='proved')\n"
        "    ctx.record('summary', words='of my own')\n    ctx.record('round', of='another kind')"
    )
    (tmp_path / "mine.yaml").write_text("name: mine\ninputs: {problem: }\nnodes: {state: {block: 'mine.py:state'}}")
    assert solve(strategy="mine.yaml", verify=True).outcome == "proved"


def test_without_a_capable_checker_the_ladder_is_skipped_and_that_is_said(solve, simulator):
    said = []
    report = solve(model="openai-chat:gpt-4o", max_tokens=4000, verify=True, on_event=said.append)

    assert (report.calls, report.outcome, report.label) == (3, "claimed_proof", "candidate")
    assert "The ladder cannot run" in said[0].text


@pytest.mark.usefixtures("every_key")
def test_the_ladder_takes_a_capable_model_from_any_role_and_a_writer_is_no_referee(solve):
    claude = harness.MODELS["anthropic"]
    report = solve(
        model="openai-chat:gpt-4o", max_tokens=4000, roles={"verifier": claude, "referee": "none"}, verify=True
    )
    assert (report.label, {call.model for call in report.call_log[3:]}) == ("promoted", {claude})
    assert solve(text="Another problem.", roles={"checker": claude}, verify=True).label == "independently audited"


@pytest.mark.parametrize(("strategy", "role"), [("rounds", "prover"), ("direct", "solver")])
@pytest.mark.parametrize("fault", [{"auditor": [audit(GAP)]}, {"judge": [judgement("partial", text="THE-GAP")]}])
def test_findings_go_back_into_the_search(solve, simulator, strategy, role, fault):
    simulator.script = in_turn(**fault)
    report = solve(strategy=strategy, verify=True, **({"rounds": 1, "provers": 1} if strategy == "rounds" else {}))

    assert ["THE-GAP" in call.prompt for call in simulator.of_role(role)] == [False, True]
    assert (report.outcome, len(report.rounds)) == ("proved", 2)


def test_revisions_end_at_their_limit_or_the_budget(solve, simulator):
    simulator.script = lambda call: Act(text=audit(GAP)) if call.role == "auditor" else None
    report = solve(verify=True, revisions=2)
    assert (report.outcome, report.label, len(report.rounds), report.claims[-2].attempts >= 3) == (
        "flawed",
        "candidate",
        3,
        True,
    )

    short = solve(text="Another problem.", verify=True, revisions=50, budget=1.5, max_tokens=4000)
    assert (short.waiting_for, short.outcome != "proved", 1 < len(short.rounds) < 5) == ("budget", True, True)


def test_added_rounds_run_after_a_resolution_and_a_later_doubt_is_shown(solve, simulator, workspace):
    run = solve(rounds=4, verify=True).run
    simulator.script = in_turn(verifier=[review(verdict="open", blocking=("I doubt it.",))])
    report = workspace.resume(run, rounds=1)
    assert (len(report.rounds), "round 2 doubts it" in report.in_words) == (2, True)


def test_gated_lemmas_are_established_only_once_promoted(solve, simulator):
    found = review(edits=(("proofs.md", "append", "Proof one.\nProof two."),), verdict="partial")
    split = claim("Lemma 1", "SOUND", lines="1") + claim("Lemma 2", "UNSOUND", lines="2")

    def script(call):
        if call.role == "auditor" and "UNSOUND" in call.prompt:
            return Act(text=audit(("Proof two", "THE-GAP")))
        return Act(
            text={"verifier": found if call.number < 3 else review(verdict="partial"), "splitter": split}.get(call.role)
        )

    simulator.script = script
    report = solve(rounds=2, verify=True, promote_lemmas=True)

    prompt = simulator.of_role("prover")[1].prompt
    assert f"<established_{report.claims[0].claim}>\nSOUND\n" in prompt
    assert all(
        text in prompt for text in ("<not_established>\nLemma 2 (candidate): UNSOUND", "The documents are drafts")
    )
    assert (prompt.count("<established_"), report.outcome, "judge" in report.by_role) == (1, "partial_progress", False)


def test_the_researcher_confirms_the_reading_before_the_search_spends(cli, simulator, problem):
    simulator.script = in_turn(reader=["AS-I-READ-IT"])
    asked = cli("solve", problem, "--model", MODEL, "--interactive", "--json", stdin=b"q\n")
    assert ("AS-I-READ-IT" in asked.err, asked.json["waiting_for"], len(simulator.calls)) == (True, "person", 1)

    assert (cli("resume", "--json").json["outcome"], len(simulator.of_role("reader"))) == ("proved", 1)


@pytest.mark.parametrize("strategy", ["rounds", "routes"])
@pytest.mark.parametrize("moment", ["CallStarted", "CallEnded"])
@pytest.mark.parametrize("number", [5, 7, 10, 12])
@pytest.mark.usefixtures("every_key")
def test_a_kill_on_the_ladder_repeats_no_check(simulator, workspace, strategy, moment, number):
    harness.start(
        simulator.url, workspace.path, die_at=(moment, number), text=PROBLEM, model=MODEL, strategy=strategy
    ).join()
    (dead,) = workspace.runs()
    report = workspace.resume(dead.run)

    assert (dead.state, report.outcome) == ("stopped", "proved")
    assert set(Counter(call.path for call in report.call_log if call.status == "answered").values()) == {1}


def test_resume_with_a_capable_checker_checks_what_was_claimed_without_one(solve, workspace):
    report = solve(model="openai-chat:gpt-4o", max_tokens=4000, rounds=2, verify=True)
    checked = workspace.resume(report.run, roles={"checker": MODEL})
    assert (checked.outcome, checked.by_role["splitter"].calls, len(checked.rounds)) == ("proved", 1, 2)


@pytest.mark.usefixtures("every_key")
def test_text_pasted_into_the_proofs_may_come_from_any_family(solve, workspace):
    report = solve(roles={"referee": harness.MODELS["anthropic"]}, verify=True)
    assert report.label == "independently audited"
    (workspace.path / report.run / "proofs.md").write_text("A proof from somewhere else.")
    assert [each.label for each in workspace.resume(report.run).claims][2:] == ["promoted"]
