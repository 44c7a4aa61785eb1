"""A process that is frozen with calls in flight, and what the one that takes its run over does about them."""

import signal
import threading
import time

import psutil
import pytest

from bench import harness
from bench.provider import Act
from lakatos import Workspace
from lakatos.store import processes
from tests.support import MODEL, PROBLEM, eventually, read_until, statuses

TWO_PROVERS = {"text": PROBLEM, "model": MODEL, "rounds": 1, "provers": 2, "verify": False}


def _solve_elsewhere(path, options):
    """As in a container or on another machine, where its pid tells nothing."""
    processes._machine = lambda: "elsewhere"
    Workspace(path).solve(**options)


@pytest.fixture
def release(simulator, set_everywhere):
    """The first two calls are not answered until this is set."""
    set_everywhere("LAKATOS_LEASE_SECONDS", "2")
    event = threading.Event()
    simulator.script = lambda call: Act(until=event) if call.number <= 2 else None
    yield event
    event.set()


def freeze(pid, workspace):
    with workspace.database.write():  # so that it is not frozen with the write lock
        psutil.Process(pid).send_signal(signal.SIGSTOP)
        eventually(lambda: psutil.Process(pid).status() == psutil.STATUS_STOPPED)


def thaw(pid):
    psutil.Process(pid).send_signal(signal.SIGCONT)


@pytest.fixture
def frozen(simulator, workspace, release):
    """A process elsewhere, and its run, whose lease has run out."""
    started = []

    def start(once=lambda: True, **options):
        started.append(harness.launch(simulator.url, _solve_elsewhere, workspace.path, TWO_PROVERS | options))
        eventually(lambda: len(simulator.calls) == 2 and once())
        freeze(started[0].pid, workspace)
        eventually(lambda: workspace.runs()[0].state == "stopped")
        return started[0], workspace.runs()[0].run

    yield start
    for process in started:
        process.kill()
        process.join()


def test_its_replies_are_waited_for_and_used(either_database, frozen, workspace, simulator, release):
    process, run = frozen()
    parked = workspace.resume(run)
    assert (parked.state, parked.waiting_for, len(simulator.calls)) == ("parked", "worker", 2)
    assert f"process {process.pid} on elsewhere" in parked.reason
    assert f"lakatos resume {run} --abandon 1 --abandon 2" in parked.reason
    assert parked.until == pytest.approx(parked.call_log[0].started_at + 6 * 3600)
    release.set()
    thaw(process.pid)
    assert workspace.wait(run)
    assert harness.exit_code(process, 90) == 0

    done = workspace.resume(run)
    assert (done.state, statuses(done), len(simulator.calls)) == ("completed", ["answered"] * 4, 4)
    assert all(call.text.strip() in simulator.calls[2].prompt for call in simulator.calls[:2])
    assert (done.cost_usd, done.possibly_billed_usd) == (pytest.approx(simulator.billed_usd), 0)


def test_its_death_ends_the_wait(either_database, frozen, workspace):
    process, run = frozen()
    assert workspace.resume(run).waiting_for == "worker"
    process.kill()
    assert workspace.wait(run)
    assert statuses(workspace.resume(run)) == ["unknown"] * 2 + ["answered"] * 4


def test_one_that_is_dead_is_not_waited_for(either_database, frozen, workspace):
    process, run = frozen()
    process.kill()
    process.join()
    time.sleep(0.5)  # for the server to end its sessions
    assert workspace.resume(run).state == "completed"


def test_a_restart_of_the_database_does_not_make_it_seem_dead(postgres, shared_database, frozen, workspace):
    _, run = frozen()
    postgres.restart()
    workspace.fund("any", 1)  # a write, which gives each lease a new term
    eventually(lambda: workspace.runs()[0].state == "stopped")
    assert workspace.resume(run).waiting_for == "worker"


def test_the_wait_can_be_given_up_and_ends_at_the_calls_time_limit(frozen, workspace, simulator, cli):
    _, run = frozen()
    assert workspace.resume(run).waiting_for == "worker"
    one_left = cli("resume", run, "--abandon", 1, "--json").json
    assert (one_left["waiting_for"], len(simulator.calls)) == ("worker", 3)
    assert one_left["reason"].endswith(f"resume {run} --abandon 2")

    done = workspace.resume(run, call_hours=2 / 3600)
    assert (done.state, statuses(done)) == ("completed", ["unknown"] * 2 + ["answered"] * 4)


def test_its_background_jobs_are_picked_up_with_no_wait(either_database, frozen, workspace, simulator, release):
    process, run = frozen(lambda: all(call.polls for call in simulator.calls), model=harness.MODELS["responses"])
    release.set()
    assert workspace.resume(run).state == "completed"
    thaw(process.pid)
    assert harness.exit_code(process, 90) == 0

    done = workspace.report(run)
    assert (statuses(done), done.cost_usd) == (["answered"] * 4, pytest.approx(simulator.billed_usd))


def test_a_reply_that_came_during_a_freeze_is_read_though_its_time_is_up(simulator, workspace, release):
    process = harness.start(simulator.url, workspace.path, **TWO_PROVERS, call_hours=3 / 3600)
    eventually(lambda: len(simulator.calls) == 2)
    freeze(process.pid, workspace)
    release.set()
    time.sleep(4.5)
    thaw(process.pid)
    assert harness.exit_code(process, 90) == 0
    assert statuses(workspace.runs()[0]) == ["answered"] * 4


def test_a_campaign_says_that_it_waits_and_works_on_the_rest_meanwhile(
    shared_database, workspace, simulator, release, spawn, tmp_path
):
    (tmp_path / "open.json").write_text('["Is every tree a path?", "Is every prime odd?", "Is every knot trivial?"]')
    worker = spawn("worker", "--parallel", 2)
    flags = ("--model", MODEL, "--rounds", 1, "--no-verify", "--no-literature", "--sample", 0, "--budget", 500)
    campaign = spawn("campaign", "open.json", *flags, "--parallel", 0, "--yes")
    eventually(lambda: len(simulator.calls) == 2)
    freeze(worker.pid, workspace)
    spawn("worker", "--parallel", 1)
    assert f"process {worker.pid} on " in read_until(campaign.stderr, "is suspended")
    eventually(lambda: [item["state"] for item in workspace.campaign_items("open")].count("done") == 1)
    release.set()
    thaw(worker.pid)
    campaign.communicate()

    assert (campaign.returncode, len(simulator.of_role("prover"))) == (0, 3)
