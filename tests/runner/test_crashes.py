"""Real processes, killed and interrupted."""

import json
import signal
import sqlite3
import threading
from collections import Counter
from contextlib import closing

import psutil
import pytest

from bench import harness, schedules
from bench.provider import Act, Simulator
from lakatos import LakatosError, Workspace
from tests.support import MODEL, PROBLEM, eventually, files_of, in_turn, read_until, statuses

TEN_CALLS = {"text": PROBLEM, "model": MODEL, "rounds": 2, "provers": 3, "verify": False}
KILLS = [
    *((moment, call) for call in range(1, 11) for moment in ("CallStarted", "mid-call", "CallEnded")),
    *(("Recorded", number) for number in range(1, 5)),
    ("RunStarted", 1),
]


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    with Simulator(repeatable=True) as simulator:
        harness.start(simulator.url, folder, **TEN_CALLS).join()
    (report,) = Workspace(folder).runs()
    assert report.calls == 10
    return report


@pytest.mark.parametrize(("moment", "number"), KILLS)
def test_a_killed_run_resumes_to_the_same_documents(undisturbed, workspace, simulator, moment, number):
    def script(call):
        if (moment, number) == ("mid-call", call.number):
            process.kill()
            return Act("drop")
        return None

    simulator.repeatable, simulator.script = True, script
    process = harness.start(simulator.url, workspace.path, die_at=(moment, number), **TEN_CALLS)
    process.join()
    (dead,) = workspace.runs()
    assert (process.exitcode, dead.state) == (-signal.SIGKILL, "stopped")
    finished = [workspace.call(dead.run, c.number).prompt[0]["text"] for c in dead.call_log if c.status == "answered"]
    simulator.script = lambda call: None

    resumed = workspace.resume(dead.run)

    assert resumed.state == "completed"
    assert (files_of(resumed), resumed.rounds) == (files_of(undisturbed), undisturbed.rounds)
    assert resumed.documents == undisturbed.documents
    sent = Counter(call.prompt for call in simulator.calls)
    assert [sent[prompt] for prompt in finished] == [1] * len(finished)
    assert statuses(resumed).count("answered") == 10
    assert resumed.cost_usd - 1e-9 <= simulator.billed_usd <= resumed.cost_usd + resumed.possibly_billed_usd + 1e-9


@pytest.mark.parametrize(("moment", "number"), [("mid-call", 2), ("CallEnded", 4), ("Recorded", 2)])
def test_so_does_one_on_postgresql(undisturbed, shared_database, workspace, simulator, moment, number):
    test_a_killed_run_resumes_to_the_same_documents(undisturbed, workspace, simulator, moment, number)


@pytest.mark.usefixtures("every_key")
def test_a_background_job_is_bought_once_across_kills(either_database, workspace, simulator):
    done = threading.Event()
    simulator.script = lambda call: Act(until=done)
    options = {"text": PROBLEM, "model": harness.MODELS["responses"], "strategy": "direct", "verify": False}
    process = harness.start(simulator.url, workspace.path, **options)
    eventually(lambda: simulator.calls and simulator.calls[0].polls)
    process.kill()
    process.join()
    (dead,) = workspace.runs()
    assert dead.possibly_billed_usd >= simulator.billed_usd > dead.cost_usd
    harness.start(simulator.url, workspace.path, dead.run, die_at=("CallStarted", 1)).join()
    done.set()

    resumed = workspace.resume(dead.run)

    assert (len(simulator.calls), statuses(resumed), resumed.possibly_billed_usd) == (1, ["answered"], 0)
    assert resumed.cost_usd == pytest.approx(simulator.billed_usd)


@pytest.mark.parametrize("model", ["anthropic", "gemini"])
@pytest.mark.usefixtures("every_key")
def test_a_long_reply_is_continued_after_a_kill(workspace, simulator, model):
    simulator.script = in_turn(prover=[Act("pause", text="First half, second half.")])
    options = {"text": PROBLEM, "model": harness.MODELS[model], "rounds": 1, "provers": 1, "verify": False}
    harness.start(simulator.url, workspace.path, die_at=("CallEnded", 1), **options).join()

    resumed = workspace.resume(workspace.runs()[0].run)

    assert statuses(resumed) == ["paused", "answered", "answered", "answered"]
    assert "\nFirst half, second half.\n" in simulator.of_role("verifier")[0].prompt
    assert resumed.cost_usd == pytest.approx(simulator.billed_usd)


@pytest.mark.parametrize("seed", range(24))
def test_the_ledger_brackets_the_bill_in_a_seeded_schedule(seed):
    assert schedules.play(seed)["schedules"] == 1


@pytest.fixture
def held(simulator, spawn, problem):
    """A `solve` with two provers in flight, and the event that lets them answer."""
    release = threading.Event()
    simulator.script = lambda call: Act(until=release)
    process = spawn("solve", problem, "--model", MODEL, "--rounds", 1, "--no-verify", "--json")
    eventually(lambda: len(simulator.calls) == 2)
    yield process, release
    release.set()


def test_the_first_ctrl_c_lets_calls_finish_and_starts_none(held, simulator, cli):
    process, release = held
    process.send_signal(signal.SIGINT)
    assert "calls in flight (2) may finish" in read_until(process.stderr, "Stopping")
    release.set()
    stopped = json.loads(process.communicate()[0])

    assert (process.returncode, stopped["state"], len(simulator.calls)) == (130, "stopped", 2)
    assert stopped["cost_usd"] == pytest.approx(simulator.billed_usd)
    resumed = cli("resume", "--json").json
    assert (resumed["state"], len(simulator.calls)) == ("completed", 4)


def test_the_second_ctrl_c_leaves_at_once_and_says_what_it_may_cost(held, simulator, cli):
    process, release = held
    process.send_signal(signal.SIGINT)
    read_until(process.stderr, "Stopping")
    process.send_signal(signal.SIGINT)
    assert "may be billed up to $" in read_until(process.stderr, "Leaving at once")
    stopped = json.loads(process.communicate()[0])

    assert (process.returncode, stopped["state"], stopped["cost_usd"]) == (130, "stopped", 0)
    assert stopped["possibly_billed_usd"] >= simulator.billed_usd
    release.set()
    assert cli("resume", "--json").json["state"] == "completed"


def test_another_terminal_can_steer_and_stop_a_run_but_not_take_it(either_database, held, simulator, workspace, cli):
    process, release = held
    (running,) = workspace.runs()
    assert running.state == "running"
    with pytest.raises(LakatosError, match="another process"):
        workspace.resume(running.run)
    assert cli("steer", "leaves", "Count the edges.").code == cli("stop", "leaves").code == 0
    release.set()
    process.communicate()

    assert (process.returncode, len(simulator.calls)) == (4, 2)
    assert cli("resume", "--rounds", 1).code == 0
    assert "Count the edges." in simulator.of_role("prover")[-1].prompt


def test_two_solves_share_a_workspace_and_wake_no_old_run(simulator, workspace, spawn, problem):
    harness.start(simulator.url, workspace.path, die_at=("CallStarted", 1), **TEN_CALLS).join()
    both_here = threading.Barrier(2, timeout=90)
    simulator.script = lambda call: Act(text=f"Attempt {both_here.wait()}") if call.role == "prover" else None
    flags = ("--model", MODEL, "--rounds", 1, "--provers", 1, "--no-verify", "--json")
    results = [json.loads(each.communicate()[0]) for each in [spawn("solve", problem, *flags) for _ in range(2)]]

    assert [(each["state"], each["calls"]) for each in results] == [("completed", 3)] * 2
    assert len(simulator.calls) == 6
    assert [each.state for each in workspace.runs()] == ["stopped", "completed", "completed"]


def test_processes_can_create_one_workspace_at_the_same_time(simulator, workspace):
    options = {"text": PROBLEM, "model": MODEL, "strategy": "direct"}
    for process in [harness.start(simulator.url, workspace.path, **options) for _ in range(4)]:
        process.join()
    assert [each.state for each in workspace.runs()] == ["completed"] * 4


def test_a_process_that_lost_its_lease_hands_in_its_replies_and_does_no_more(held, simulator, workspace):
    process, release = held
    with closing(sqlite3.connect(workspace.path / ".lakatos/lakatos.db", timeout=60, isolation_level=None)) as database:
        database.execute("BEGIN IMMEDIATE")  # so that it is not frozen with the write lock
        process.send_signal(signal.SIGSTOP)
        eventually(lambda: psutil.Process(process.pid).status() == psutil.STATUS_STOPPED)
        database.execute("UPDATE runs SET lease_expires = 0")
        database.execute("COMMIT")
        run = workspace.runs()[0].run
        with pytest.raises(LakatosError, match=f"suspended process {process.pid}"):
            workspace.resume(run)
        database.execute("UPDATE runs SET lease_process = 'another-machine/1/0'")
    simulator.script = lambda call: None
    taken_over = workspace.resume(run)
    assert (taken_over.state, statuses(taken_over)[:2]) == ("completed", ["unknown", "unknown"])
    release.set()
    process.send_signal(signal.SIGCONT)
    assert "Error" not in process.communicate()[1]

    final = workspace.report(run)
    assert (final.state, len(simulator.calls), final.documents) == ("completed", 6, taken_over.documents)
    assert (final.cost_usd, final.possibly_billed_usd) == (pytest.approx(simulator.billed_usd), 0)
