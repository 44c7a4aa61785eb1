"""Workers in processes of their own, killed and frozen, and a database that goes away."""

import random
import signal
import threading
import time
from collections import Counter
from contextlib import contextmanager

import psutil
import pytest

from bench import harness, worker
from bench.provider import Act
from lakatos import Workspace
from lakatos.store import accounts, calls, runs, workers
from lakatos.store.database import Database
from tests.support import MODEL, eventually, statuses

THREE_CALLS = {"model": MODEL, "rounds": 1, "provers": 1, "verify": False}
LEASE = 4


@pytest.fixture
def launch(simulator, tmp_path, set_everywhere):
    """Each in a folder of its own, unless it is given one."""
    set_everywhere("LAKATOS_LEASE_SECONDS", str(LEASE))
    started = []

    def start(jobs, parallel, path=None, work=worker.serve, **options):
        path = path or tmp_path / f"machine{len(started)}"
        started.append(harness.launch(simulator.url, work, path, list(jobs), parallel, THREE_CALLS | options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.join()


@pytest.fixture
def release(simulator):
    """Verifiers are not answered until this is set, so each run then has one call behind it and one in flight."""
    event = threading.Event()
    simulator.script = lambda call: Act(until=event) if call.role == "verifier" else None
    yield event
    event.set()


def send(process, number):
    psutil.Process(process.pid).send_signal(number)


def completed(workspace):
    with workspace.database.read() as conn:
        return sum(run.state == "completed" for run in runs.oldest_first(conn))


def roles(simulator):
    return Counter(call.role for call in simulator.calls)


def leave(*processes):
    for process in processes:
        process.terminate()
    assert [harness.exit_code(process, 90) for process in processes] == [0] * len(processes)


def test_a_death_on_this_machine_is_not_waited_out(
    either_database, workspace, simulator, release, launch, set_everywhere
):
    set_everywhere("LAKATOS_LEASE_SECONDS", "3600")
    first = launch("abc", 2, workspace.path)
    eventually(lambda: roles(simulator)["verifier"] == 2)
    first.kill()
    first.join()
    release.set()
    second = launch("", 3, workspace.path)
    eventually(lambda: completed(workspace) == 3)
    leave(second)

    assert roles(simulator) == {"prover": 3, "verifier": 5, "summarizer": 3}


def test_a_frozen_worker_is_taken_over_and_hands_in_its_replies(shared_database, workspace, simulator, release, launch):
    frozen = launch("ab", 2)
    eventually(lambda: roles(simulator)["verifier"] == 2)
    send(frozen, signal.SIGSTOP)
    simulator.script = lambda call: None
    other = launch("", 2)
    eventually(lambda: [each.waiting_for for each in workspace.runs()] == ["worker"] * 2)
    release.set()
    send(frozen, signal.SIGCONT)
    eventually(lambda: completed(workspace) == 2)
    leave(other, frozen)

    final = workspace.runs()
    assert [statuses(each) for each in final] == [["answered"] * 3] * 2
    assert roles(simulator) == {"prover": 2, "verifier": 2, "summarizer": 2}
    assert sum(each.cost_usd for each in final) == pytest.approx(simulator.billed_usd)


def test_with_sqlite_a_suspended_worker_keeps_its_jobs(workspace, simulator, release, launch):
    suspended = launch("a", 1, workspace.path)
    eventually(lambda: roles(simulator)["verifier"] == 1)
    with workspace.database.write() as conn:  # so that it is not frozen with the write lock
        send(suspended, signal.SIGSTOP)
        eventually(lambda: psutil.Process(suspended.pid).status() == psutil.STATUS_STOPPED)
        conn.exec_driver_sql("UPDATE workers SET expires = 0")
        assert len(workers.living(conn)) == 1


def test_an_outage_longer_than_a_lease_costs_no_reply_and_no_run(
    postgres, shared_database, workspace, simulator, release, launch
):
    late = launch("ab", 2)
    eventually(lambda: roles(simulator)["verifier"] == 2)
    early = launch("cd", 4)
    eventually(lambda: roles(simulator)["verifier"] == 4)
    postgres.stop()
    try:
        release.set()
        eventually(lambda: all(call.ended for call in simulator.calls))
        time.sleep(LEASE * 1.3)
        send(late, signal.SIGSTOP)  # the other is back first, and finds its leases lapsed
    finally:
        postgres.start()
    eventually(lambda: roles(simulator)["summarizer"] >= 1)
    send(late, signal.SIGCONT)
    eventually(lambda: completed(workspace) == 4)
    leave(late, early)

    assert [statuses(each) for each in workspace.runs()] == [["answered"] * 3] * 4
    assert len(simulator.calls) == 12


def test_three_workers_a_kill_a_freeze_and_a_restart(postgres, workspace, simulator, launch, set_everywhere):
    set_everywhere("LAKATOS_DATABASE", postgres.new_database())  # empty: all three set the queue up together
    workspace.fund("all", 13.0)
    simulator.latency, simulator.repeatable = 0.3, True
    jobs = [f"p{number}" for number in range(24)]
    killed, frozen, survivor = (launch(jobs, 4, campaign="all", max_tokens=16_000) for _ in range(3))
    eventually(lambda: len(simulator.calls) >= 20)
    killed.kill()
    send(frozen, signal.SIGSTOP)
    with workspace.database.read() as conn:
        finished = [(run.id, call) for run in runs.oldest_first(conn) for call in calls.of_run(conn, run.id)]
    finished = [workspace.call(run, call.number).prompt[0]["text"] for run, call in finished if call.reply]
    postgres.restart()
    time.sleep(LEASE * 2)  # for its runs to be taken over
    send(frozen, signal.SIGCONT)
    eventually(lambda: completed(workspace) == 24)
    leave(frozen, survivor)

    sent = Counter(call.prompt for call in simulator.calls)
    assert {sent[prompt] for prompt in finished} == {1}
    assert len(simulator.calls) <= 24 * 3 + 4  # only the killed worker's are bought again
    reports = workspace.runs()
    cost, possibly = sum(each.cost_usd for each in reports), sum(each.possibly_billed_usd for each in reports)
    with workspace.database.read() as conn:
        assert accounts.get(conn, ["campaign/all"])[0].used_usd == pytest.approx(cost + possibly)
    assert cost - 1e-9 <= simulator.billed_usd <= cost + possibly + 1e-9 <= 13.0
    assert {each.state for each in reports} == {"completed"}


def _with_a_slow_clock(*arguments):
    true_time = time.time
    time.time = lambda: true_time() - 3600
    worker.serve(*arguments)


def test_a_worker_whose_clock_is_wrong_keeps_its_runs(shared_database, workspace, simulator, release, launch):
    launch("a", 1, work=_with_a_slow_clock)
    eventually(lambda: roles(simulator)["verifier"] == 1)
    with workspace.database.write() as conn:
        assert (runs.get(conn, "a").is_live, len(workers.living(conn))) == (True, 1)


def _freeze_while_writing(path, *_):
    with Workspace(path).database.write() as conn:
        accounts.set_limit(conn, "half done", 1)
        psutil.Process().suspend()


def test_a_worker_frozen_in_a_transaction_is_dropped(shared_database, workspace, launch):
    frozen = launch("", 0, work=_freeze_while_writing)
    eventually(lambda: psutil.Process(frozen.pid).status() == psutil.STATUS_STOPPED)
    with workspace.database.write() as conn:
        assert accounts.get(conn, ["half done"]) == []


def _count(path, *_):
    database = Workspace(path).database
    for _ in range(30):
        with database.write() as conn:
            so_far = accounts.get(conn, ["count"])
            accounts.set_limit(conn, "count", so_far[0].limit_usd + 1 if so_far else 1)


def test_workers_that_start_together_migrate_once_and_write_in_turn(postgres, workspace, launch, set_everywhere):
    set_everywhere("LAKATOS_DATABASE", postgres.new_database())
    processes = [launch("", 0, work=_count) for _ in range(4)]
    assert [harness.exit_code(process, 90) for process in processes] == [0] * 4
    with workspace.database.read() as conn:
        assert accounts.get(conn, ["count"])[0].limit_usd == 120


@pytest.mark.parametrize("commits", [True, False])
def test_a_connection_can_break_at_any_commit(shared_database, simulator, solve, monkeypatch, commits):
    """A third of the writes are cut off, either just before the server commits them or just after."""
    write, chance, cut = Database.write, random.Random(0), "SELECT pg_terminate_backend(pg_backend_pid())"

    @contextmanager
    def breaking(database, **options):
        with write(database, **options) as conn:
            yield conn
            if threading.current_thread().name != "lakatos-leases" and chance.random() < 1 / 3:
                conn.exec_driver_sql(f"COMMIT; {cut}" if commits else cut)

    monkeypatch.setattr(Database, "write", breaking)
    for number in range(2):
        report = solve(text=f"Prove that {number} is small.")
        assert (report.state, statuses(report), report.possibly_billed_usd) == ("completed", ["answered"] * 3, 0), (
            report.reason
        )
    assert len(simulator.calls) == 6
