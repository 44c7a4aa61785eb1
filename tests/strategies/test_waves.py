"""The ladder is quick, pays once, and says plainly what it found."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from bench.provider import Act, replies
from bench.provider.replies import block, claim
from lakatos import Workspace
from tests.notes import in_order
from tests.quotations import CITED, THEOREM, publish
from tests.support import FAULTS, MODEL, eventually, faulting, in_turn
from tests.tree_proof import GAP, PROOF, SPLIT, STATEMENT, WHOLE, roles


def chain(length):
    """A text in which each lemma uses the one before, and its split. The first quotes two theorems."""
    text = "\n".join(f"Lemma {n}. Stage{n} follows from Lemma {n - 1}." for n in range(2, length + 1))
    quoted = block("external", THEOREM, source=CITED) + block("external", "It holds.", source="Euler's formula")
    claims = (claim(f"Lemma {n}", f"P({n}) holds.", more=quoted * (n == 1), lines=str(n)) for n in range(1, length + 1))
    return f"Lemma 1. Begin.\n{text}", "".join(claims)


@pytest.mark.usefixtures("every_key")
def test_a_proof_of_any_depth_takes_six_waves(workspace, problem, services):
    publish(services)
    text, split = chain(9)
    Path("proof.md").write_text(text)
    seats = {"referee": "relay:gpt-5.5"}
    report = workspace.check(problem, "proof.md", model="relay:claude-opus", roles=seats, author=["person:Ada"])
    waves = []
    while report.relay and len(waves) < 9:
        waves.append(Counter(report.call_log[each.call - 1].role for each in report.relay))
        for each in report.relay:
            prompt = Path(each.prompt_file).read_text()
            role = replies.role_of(prompt)
            reply = split if role == "splitter" else replies.reply_for(role, prompt, "")
            Path(each.reply_file).write_text(f"{reply}\n{prompt.rpartition('this line: ')[2]}")
        report = workspace.resume(report.run)
    assert (report.outcome, report.label) == ("proved", "independently audited")
    assert waves == [
        {"splitter": 1},
        {"reader": 1, "collator": 1, "recaller": 1},
        {"judge": 1, "auditor": 9, "collator": 1},
        {"reconstructor": 9},
        {"comparer": 9},
        {"referee": 9},
    ]


def test_the_author_gets_every_finding_in_one_pass(check, simulator):
    text, split = chain(4)
    second = faulting(("Stage4", "Too fast."), then=in_turn(splitter=[split]))
    simulator.script = faulting(("Stage2", "Unclear."), then=second)
    report = check(text)
    assert ([each.text for each in report.findings], "reconstructor" in roles(simulator)) == (
        ["Unclear.", "Too fast."],
        False,
    )
    assert [each.held_back for each in report.claims] == ["undecided", "failed", "waiting on a premise", "failed"]


def test_an_unread_claim_is_not_examined(check, simulator):
    split = in_turn(splitter=[WHOLE])
    simulator.script = lambda call: Act(fault="no_credit") if call.role == "auditor" else split(call)
    report = check(PROOF)
    assert (report.label, report.held_back, "not examined" in report.in_words) == ("candidate", "not examined", True)


def test_every_checker_has_the_macros_of_the_problem_and_the_proof(workspace, simulator):
    Path("proof.tex").write_text("\\newcommand{\\Sid}{\\mathcal{S}}\nTake Singer's $\\Sid \\subset \\Z$.")
    simulator.script = in_turn(splitter=[claim("Main", r"$|\Sid| \ge (1-\eps)\sqrt n$ in $\Z$.", lines="2")])
    workspace.check(FAULTS / "macros-first.tex", "proof.tex", model=MODEL)
    for role in ("judge", "auditor", "reconstructor", "comparer"):
        [call] = simulator.of_role(role)
        assert all(each in call.prompt for each in (r"\mathcal{S}", r"\varepsilon", r"\mathbb{Z}")), role


@pytest.mark.usefixtures("every_key")
@pytest.mark.parametrize(("given", "label"), [({}, "independently audited"), ({"referee": "none"}, "promoted")])
def test_a_second_familys_key_brings_the_cross_audit(solve, simulator, given, label):
    assert solve(verify=True, roles=given).label == label
    assert any(call.protocol == "messages" for call in simulator.calls) == (not given)


@pytest.mark.usefixtures("every_key")
def test_a_run_can_go_on_without_its_referee(solve, simulator, workspace, monkeypatch):
    simulator.script = lambda call: Act(fault="no_credit") if call.protocol == "messages" else None
    report = solve(verify=True)
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    done = workspace.resume(report.run, roles={"referee": "none"})
    assert (report.state, done.state, done.label) == ("parked", "completed", "promoted")


def test_two_runs_that_check_one_text_at_once_pay_once(either_database, workspace, problem, simulator):
    Path("proof.md").write_text(PROOF)
    both_have_begun = threading.Event()
    simulator.script = lambda call: Act(text=SPLIT, until=both_have_begun) if call.role == "splitter" else None
    with ThreadPoolExecutor() as pool:
        going = [pool.submit(Workspace(workspace.path).check, problem, "proof.md", model=MODEL) for _ in range(2)]
        eventually(lambda: simulator.calls and len(workspace.runs()) == 2)
        both_have_begun.set()
    assert [each.result().outcome for each in going] == ["proved"] * 2
    once = {"splitter": 1, "reader": 1, "judge": 1, "auditor": 2, "reconstructor": 2, "comparer": 2}
    assert Counter(roles(simulator)) == once


def test_the_forecast_follows_the_text(cli, problem, simulator):
    def forecast(lemmas):
        body = "It follows by a long computation, which we now do in full. " * 40
        Path("proof.md").write_text("".join(f"Lemma {n}. P({n}).\n\nProof. {body}\n\n" for n in range(1, lemmas + 1)))
        return cli("check", problem, "proof.md", "--model", MODEL, "--dry-run", "--json").json["calls"]

    assert forecast(1) < 10
    assert 40 < forecast(20) < 80


def test_the_verdict_comes_first_and_skipped_results_are_named(cli, problem, simulator, workspace):
    unused = "\nProposition 7. Forests are bipartite.\n" + "".join(f"Filler line {n}.\n" for n in range(300))
    Path("proof.md").write_text(PROOF + unused)
    quoting = claim("Theorem", STATEMENT, more=block("external", THEOREM, source=CITED), lines="1-5")
    simulator.script = faulting(GAP, then=in_turn(splitter=[quoting]))
    said = cli("check", problem, "proof.md", "--model", MODEL).out
    assert said.strip().splitlines()[0] == "Not solved: the proof that was offered does not stand."
    in_order(said, "Cayley", GAP[1], "calls")
    assert ("Proposition 7" in said, "Filler line" in said) == (True, False)
