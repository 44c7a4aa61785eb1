"""Many runs in one process."""

import asyncio
import threading
from pathlib import Path

import pytest

from bench.provider import Act
from bench.worker import Worker
from lakatos.errors import LakatosError, RunBusy, Stopped
from lakatos.models.ledger import Ledger
from lakatos.runs.folders import write_files
from lakatos.store import accounts, runs
from tests.support import MODEL, eventually, statuses

ONE_CALL = {"model": MODEL, "strategy": "direct", "verify": False, "retry_wait": 0.001}
THREE_CALLS = {"model": MODEL, "rounds": 1, "provers": 1, "verify": False}


@pytest.fixture
def begin():
    """Start advances on an event loop in another thread, as the scheduler does."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    yield lambda worker, *jobs: [asyncio.run_coroutine_threadsafe(worker.advance(job), loop) for job in jobs]
    loop.call_soon_threadsafe(loop.stop)


@pytest.fixture
def release(simulator):
    """No call is answered until this is set."""
    event = threading.Event()
    simulator.script = lambda call: Act(until=event)
    yield event
    event.set()


def names(count, prefix="p"):
    return [f"{prefix}{number}" for number in range(count)]


def finish(futures):
    for future in futures:
        future.result(90)


def test_runs_advance_side_by_side_and_leave_no_files(either_database, workspace, simulator, release, begin):
    worker = Worker(workspace.path, keeps_files=True, **THREE_CALLS)
    going = begin(worker, *names(8))
    eventually(lambda: len(worker.host.in_flight()) == len(simulator.calls) == 8)
    with pytest.raises(RunBusy):
        finish(begin(worker, "p0"))
    with pytest.raises(RunBusy):
        write_files(worker.database, "p0", workspace.path, worker.environment)
    release.set()
    finish(going)

    assert [(each.state, each.calls) for each in workspace.runs()] == [("completed", 3)] * 8
    assert (len(worker.host.in_flight()), list(workspace.path.glob("p*"))) == (0, [])


@pytest.mark.usefixtures("every_key")
def test_a_missing_key_creates_no_run(workspace, simulator, monkeypatch, begin):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    with pytest.raises(LakatosError, match="needs a key"):
        finish(begin(Worker(workspace.path, **ONE_CALL | {"model": "anthropic:claude-opus-5-5"}), "p"))
    assert workspace.runs() == []


@pytest.mark.parametrize("keeps_files", [True, False])
def test_files_are_written_on_request_and_an_edit_is_read_in(workspace, simulator, begin, keeps_files):
    first = Worker(workspace.path, **THREE_CALLS)
    first.host.stop(Stopped("Not yet."))
    finish(begin(first, "p"))
    with first.database.read() as conn:
        before = runs.get(conn, "p")
    write_files(first.database, "p", workspace.path, first.environment)
    with first.database.read() as conn:
        assert (runs.get(conn, "p"), before.ending, simulator.calls) == (before, {"reason": "Not yet."}, [])
    (workspace.path / "p/notes.md").write_text("Count the edges.\n")

    finish(begin(Worker(workspace.path, keeps_files=keeps_files, **THREE_CALLS), "p"))

    assert (workspace.path / "p/status.md").exists()
    assert ("Count the edges." in workspace.document("p", "notes.md", 2)) == keeps_files
    assert ((workspace.path / "p/output.md").read_text() == workspace.document("p", "output.md")) == keeps_files


def test_a_stale_folder_on_another_machine_is_no_edit(shared_database, workspace, simulator, solve, tmp_path):
    report, there = solve(), Worker(tmp_path / "there", **THREE_CALLS)
    write_files(there.database, report.run, tmp_path / "there", there.environment)
    workspace.resume(report.run, rounds=1)
    newest = Path(report.folder, "notes.md").read_text()
    stale = tmp_path / "there" / report.run / "notes.md"
    assert stale.read_text() != newest

    write_files(there.database, report.run, tmp_path / "there", there.environment)

    assert stale.read_text() == workspace.document(report.run, "notes.md") == newest


def test_stopping_lets_the_calls_finish_and_starts_none(workspace, simulator, release, begin):
    worker = Worker(workspace.path, **THREE_CALLS)
    going = begin(worker, *names(3))
    eventually(lambda: len(simulator.calls) == 3)
    worker.host.stop(Stopped("Enough."))
    release.set()
    finish([*going, *begin(worker, "late")])

    assert list(worker.endings.values()) == [("stopped", {"reason": "Enough."})] * 4
    assert [statuses(each) for each in workspace.runs()] == [["answered"]] * 3 + [[]]


def test_the_jobs_of_an_abandoned_host_go_to_the_next_worker(either_database, workspace, simulator, release):
    first = Worker(workspace.path, **ONE_CALL)
    with first.queue.serving(first.handle, 2):
        first.queue.enqueue(names(3))
        eventually(lambda: len(simulator.calls) == first.queue.busy == 2)
        first.host.abandon()
    assert [(each.state, statuses(each)) for each in workspace.runs()] == [("stopped", ["unknown"])] * 2
    release.set()

    second = Worker(workspace.path, **ONE_CALL)
    with second.queue.serving(second.handle, 3):
        eventually(lambda: len(second.endings) == 3)

    assert (first.endings, [each.state for each in workspace.runs()]) == ({}, ["completed"] * 3)


def test_a_job_is_done_once_by_name_and_its_failure_touches_no_other(workspace, simulator, caplog):
    queue, done = Worker(workspace.path, **ONE_CALL).queue, []

    async def handle(job):
        done.append(job)
        await asyncio.sleep(0.3)
        if job == "bad":
            raise ValueError("no such problem")
        done.append(f"{job} ended")

    with queue.serving(handle, 0):
        queue.enqueue(["bad", "a", "a"])
    with queue.serving(handle, 1):
        eventually(lambda: "a" in done and "bad" in done)
    assert "a ended" in done
    with queue.serving(handle, 5):
        queue.enqueue(["a", "bad", "b"])
        eventually(lambda: "b" in done)

    assert sorted(done) == ["a", "a ended", "b", "b ended", "bad"]
    assert "The job bad failed: ValueError: no such problem" in caplog.text


def test_calls_that_wait_for_a_budget_do_not_all_ask_each_time(workspace, simulator, monkeypatch, begin):
    tries, original = [], Ledger._try
    monkeypatch.setattr(Ledger, "_try", lambda *arguments: tries.append(1) or original(*arguments))
    simulator.latency = 0.02
    workspace.fund("all", 1.5)
    worker = Worker(workspace.path, campaign="all", max_tokens=16_000, **ONE_CALL)

    finish(begin(worker, *names(150)))

    states = [state for state, _ in worker.endings.values()]
    assert 10 < states.count("completed") == len(simulator.calls) == 150 - states.count("parked") < 150
    assert len(tries) < 5 * 150
    with worker.database.read() as conn:
        assert accounts.get(conn, ["campaign/all"])[0].used_usd == pytest.approx(simulator.billed_usd)
    assert simulator.billed_usd <= 1.5


def test_a_stated_concurrency_holds_over_all_hosts(either_database, workspace, simulator, release, begin):
    options = ONE_CALL | {"models": {MODEL: {"concurrency": 3}}}
    one, other = Worker(workspace.path, **options), Worker(workspace.path, **options)
    going = begin(one, *names(3, "a")) + begin(other, *names(3, "b"))
    eventually(lambda: len(simulator.calls) >= 3)
    late = begin(other, "late")
    eventually(lambda: len(workspace.runs()) == 7)
    workspace.stop("late")  # it leaves the line while nothing moves
    finish(late)
    assert (len(one.host.in_flight()) + len(other.host.in_flight()), other.endings["late"][0]) == (3, "stopped")
    release.set()
    finish(going)

    assert len(simulator.calls) == 6


def test_a_429_at_one_host_slows_the_others(shared_database, workspace, simulator, begin):
    simulator.script = lambda call: Act("rate_limit", retry_after=0.01) if call.number == 1 else None
    finish(begin(Worker(workspace.path, **ONE_CALL), "refused"))
    release = threading.Event()
    simulator.script = lambda call: Act(until=release)
    other = Worker(workspace.path, **ONE_CALL)
    going = begin(other, *names(6))
    eventually(lambda: other.host._equipment._lines.waiting or len(other.host.in_flight()) == 6)
    assert len(other.host.in_flight()) < 6
    release.set()
    finish(going)

    assert [each.state for each in workspace.runs()] == ["completed"] * 7
