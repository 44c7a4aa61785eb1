import json
import re
import signal
import threading
from collections import Counter
from pathlib import Path

import pytest

from bench.provider import Act
from bench.provider.replies import audit, block, review, ruling
from lakatos import LakatosError
from tests.support import MODEL, eventually


def write_problems(count):
    Path("set.json").write_text(json.dumps([{"problem": f"Is {n} odd?", "solution": "SECRET"} for n in range(count)]))
    return "set.json"


def sample(text, verdict="proved"):
    return Act(text=block("argument", text) + block("outcome", "So.") + block("verdict", verdict))


def is_a_sample(call):
    return call.role == "solver"


@pytest.fixture
def compare(workspace, simulator):
    usual = {"model": MODEL, "retry_wait": 0.001, "rounds": 1, "provers": 1}
    return lambda count, **options: workspace.compare(write_problems(count), **usual | options)


def test_the_baseline_samples_up_to_the_cost_of_the_strategy(compare, simulator, cli):
    simulator.script = lambda call: sample("No idea. " * 600, "open") if is_a_sample(call) else None
    found = compare(6, verify=False)
    (rounds,) = found.strategies
    assert (found.state, rounds.own.accepted, rounds.baseline.accepted) == ("completed", 6, 0)
    for pair in rounds.problems:
        spent, each = pair.baseline.cost_usd, pair.baseline.cost_usd / pair.baseline.samples
        assert pair.baseline.samples > 1
        assert spent - each * 1.1 < pair.strategy.cost_usd <= spent
    assert (rounds.own.cost_per_result_usd, rounds.baseline.cost_per_result_usd) == (rounds.own.cost_usd / 6, None)
    assert rounds.in_words.startswith("rounds has more accepted results than the baseline")
    parts = rounds.own.cost_usd + rounds.baseline.cost_usd + found.judge.cost_usd
    assert found.cost_usd == pytest.approx(parts) == pytest.approx(simulator.billed_usd, abs=1e-5)
    assert [each["run"] for each in cli("show", "--json").json] == [found.name]
    bought = len(simulator.calls)
    assert (compare(6, verify=False), len(simulator.calls)) == (found, bought)


def test_the_baseline_chooses_by_its_own_ladder_and_never_by_the_judge(compare, simulator):
    offered = iter(["The first is FLAWED.", "The second is SLY.", "The third is good."])

    def script(call):
        if is_a_sample(call):
            return sample(next(offered))
        if call.role == "auditor" and "FLAWED" in call.prompt:
            return Act(text=audit(("FLAWED", "It is.")))
        return Act(text=ruling("fail")) if call.role == "grader" and "SLY" in call.prompt else None

    simulator.script = script
    (rounds,) = compare(1).strategies
    baseline = rounds.problems[0].baseline
    assert (baseline.samples, baseline.verdict, next(offered)) == (2, "rejected", "The third is good.")
    assert sum(call.role == "grader" for call in simulator.calls) == 2
    assert "cannot tell" in rounds.in_words


def test_the_judge_cannot_see_which_strategy_wrote_a_text(cli, simulator, no_programs):
    command = ("compare", write_problems(1), "--model", MODEL, "--strategy", "direct,rounds,routes,council")
    found = cli(*command, "--rounds", 2, "--provers", 1, "--members", 0, "--problem-budget", 50, "--yes", "--json").json
    assert [(each["strategy"], each["own"]["accepted"]) for each in found["strategies"]] == [
        ("rounds", 1),
        ("routes", 1),
        ("council", 1),
    ]
    assert (len(found["between"]), {each["baseline"]["samples"] for each in found["strategies"]}) == (3, {1})
    judged = [call.prompt for call in simulator.calls if call.role == "grader"]
    assert len(judged) == 4
    assert not re.search(r"round|route|council|direct|promoted|C-[0-9a-f]{8}|SECRET", " ".join(judged), re.I)
    assert "cannot tell" in cli("show", found["name"]).out


def test_a_failure_or_a_short_budget_counts_for_neither_side(compare, simulator, workspace):
    def script(call):
        if call.role == "verifier" and "Is 1 odd" in call.prompt:
            return Act(text=review(verdict="open"))
        return Act(fault="bad_request") if call.role == "grader" and "Is 0 odd" in call.prompt else None

    simulator.script = script
    assert compare(3, verify=False, confirm=lambda forecast: False) is None
    assert (simulator.calls, workspace.studies()) == ([], {})
    short = compare(3, verify=False, max_tokens=4000, budget=0.5)
    assert (short.state, 0 < simulator.billed_usd <= 0.5) == ("parked", True)
    assert short.strategies[0].undecided.keys() & {"budget", "not_started"}
    found = workspace.compare(budget=20)
    (rounds,) = found.strategies
    assert (found.state, rounds.undecided, rounds.difference.pairs) == ("failed", {"failed": 1}, 2)
    assert (rounds.own.accepted, rounds.baseline.accepted, rounds.problems[1].strategy.verdict) == (1, 2, "no_claim")
    assert Counter(call.role for call in simulator.calls)["prover"] == 3


def test_a_strategy_that_uses_up_its_own_budget_hands_in_what_it_has(compare):
    found = compare(1, verify=False, rounds=20, max_tokens=4000, problem_budget=0.6)
    own = found.strategies[0].problems[0].strategy
    assert (found.state, own.verdict, own.calls < 60, own.cost_usd <= 0.6) == ("completed", "accepted", True, True)


def test_models_with_no_price_are_held_equal_in_calls(compare, simulator):
    simulator.script = lambda call: sample("No idea.", "open") if is_a_sample(call) else None
    found = compare(1, verify=False, models={MODEL: {"price": {"input": 0, "output": 0}}})
    (rounds,) = found.strategies
    assert (found.equal_in, rounds.own.calls, rounds.baseline.samples) == ("calls", 3, 3)


def test_ctrl_c_lets_the_calls_in_flight_finish_and_nothing_is_bought_twice(spawn, cli, simulator):
    release = threading.Event()
    simulator.script = lambda call: Act(until=release)
    command = ("compare", write_problems(2), "--model", MODEL, "--rounds", 1, "--provers", 1, "--no-verify", "-y")
    process = spawn(*command, "--budget", 500)
    eventually(lambda: len(simulator.calls) == 2)
    process.send_signal(signal.SIGINT)
    next(line for line in process.stderr if "Stopping" in line)
    release.set()
    assert (process.wait(), len(simulator.calls)) == (130, 2)
    found = cli(*command, "--json").json
    assert (found["state"], found["calls"], len(simulator.calls)) == ("completed", 12, 12)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"strategies": ["direct"]}, "always the baseline"),
        ({"strategies": ["verify"]}, "does not solve problems"),
        ({"inputs": {"ruonds": 1}}, "None of these strategies takes 'ruonds'; did you mean 'rounds'"),
        ({"sample": 3}, "from 2 problems"),
        ({"problem_budget": 0}, "more than 0"),
        ({"name": "../x"}, "cannot name"),
    ],
)
def test_bad_input_is_refused_before_anything_is_stored(compare, workspace, options, said):
    with pytest.raises(LakatosError, match=said):
        compare(2, **options)
    assert not workspace.path.exists()


def test_a_strategy_that_could_pay_for_no_call_has_not_lost(compare):
    (rounds,) = compare(2, verify=False, problem_budget=0.01, budget=50).strategies
    assert (rounds.undecided, rounds.baseline.accepted) == ({"budget": 2}, 0)
