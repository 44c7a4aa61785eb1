"""Calibrations, comparisons and First Proof batches on `lakatos worker`."""

import json
import signal
import sqlite3
import threading
from collections import Counter
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from bench import harness
from bench.provider import Act
from lakatos import LakatosError, Workspace
from lakatos.runs import folders
from lakatos.store import runs
from tests.support import MODEL, eventually, statuses

COUNCIL = {"model": MODEL, "rounds": 1, "verify": False, "inputs": {"exposition": False}}


def _work(path, parallel):
    Workspace(path).work(parallel=parallel)


@pytest.fixture
def worker(shared_database, simulator, tmp_path, set_everywhere, no_programs):
    """Starts one, in a folder of its own."""
    set_everywhere("LAKATOS_LEASE_SECONDS", "4")
    started = []

    def start(parallel=1):
        started.append(harness.launch(simulator.url, _work, tmp_path / f"machine{len(started)}", parallel))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.join()


def write(name, rows):
    Path(name).write_text(json.dumps(rows))
    return name


def reports(workspace):
    with workspace.database.read() as conn:
        return [workspace.report(each.id) for each in runs.oldest_first(conn)]


def graded(count):
    rows = [{"problem": f"Is {n} odd?", "proof": f"It is, as {n} shows.", "grade": n % 2} for n in range(count)]
    return write("graded.json", rows)


@pytest.mark.parametrize("leave", ["kill", "terminate"])
def test_a_calibration_finishes_on_two_workers_of_which_one_goes(worker, workspace, simulator, leave):
    release, finished = threading.Event(), []
    simulator.script = lambda call: Act(until=release) if call.role == "grader" else None
    first, second = worker(), worker()

    def disturb(event):
        if not release.is_set() and len(simulator.of_role("grader")) == 2:  # so each worker has one in flight
            finished.extend((each.run, statuses(each)) for each in reports(workspace) if each.state == "completed")
            getattr(first, leave)()
            if leave == "kill":
                first.join()
            release.set()

    found = workspace.calibrate(graded(3), model=MODEL, parallel=0, budget=500, on_event=disturb)

    assert (found.state, second.is_alive(), len(finished)) == ("completed", True, 2)
    assert harness.exit_code(first, 90) == {"kill": -9, "terminate": 0}[leave]
    assert [(run, statuses(workspace.report(run))) for run, _ in finished] == finished
    made = Counter(status for each in reports(workspace) for status in statuses(each))
    assert (made["unknown"], made["answered"] + made["unknown"]) == (leave == "kill", len(simulator.calls))
    assert len(simulator.of_role("grader")) == 3 + (leave == "kill")
    assert len(simulator.of_role("splitter")) == 3
    assert found.cost_usd - 1e-6 <= simulator.billed_usd <= found.cost_usd + found.possibly_billed_usd + 1e-6


def test_a_comparison_runs_on_a_worker(worker, workspace, simulator):
    worker(2)
    options = {"strategies": "rounds", "rounds": 1, "provers": 1, "verify": False, "budget": 500}
    problems = write("open.json", ["Is every tree a path?", "Is every prime odd?"])
    found = workspace.compare(problems, model=MODEL, parallel=0, **options)
    assert (found.state, found.calls, len(simulator.of_role("verifier"))) == ("completed", len(simulator.calls), 2)


def test_a_batch_runs_on_a_worker_and_its_files_are_written_where_it_was_started(worker, workspace, tmp_path):
    worker(2)
    problems = write("input.json", {"problems": [{"id": each, "latex": f"Problem {each}."} for each in "ab"]})
    found = workspace.first_proof(problems, "out", parallel=0, **COUNCIL)
    assert [(each["status"], each["has_draft"]) for each in found["per_problem"]] == [("completed", True)] * 2
    assert (len(list(workspace.path.glob("*/answer.tex"))), list(tmp_path.glob("machine0/*/answer.tex"))) == (2, [])


def test_a_key_that_a_worker_lacks_is_named_where_the_study_was_started(worker, workspace):
    worker()
    facts = {"openai:gpt-5.5": {"key_variable": "OUR_OWN_API_KEY"}}
    with pytest.raises(LakatosError, match="OUR_OWN_API_KEY"):
        workspace.calibrate(graded(2), model="openai:gpt-5.5", models=facts, parallel=0)


def test_a_study_that_no_worker_has_taken_can_be_stopped(shared_database, workspace, simulator):
    def stop(event):
        if workspace.studies():
            workspace.stop_study("mine")

    found = workspace.calibrate(graded(2), name="mine", model=MODEL, parallel=0, on_event=stop)
    assert (found.state, simulator.calls) == ("stopped", [])


def test_stopping_a_study_lets_its_calls_finish(workspace, simulator):
    def script(call):
        workspace.stop_study("mine")

    simulator.script = script
    found = workspace.calibrate(graded(3), name="mine", model=MODEL, parallel=1)
    assert (found.state, found.calls, len(simulator.calls), found.possibly_billed_usd) == ("stopped", 1, 1, 0)


def test_without_a_shared_database_nothing_is_left_to_workers(workspace, simulator):
    with pytest.raises(LakatosError, match="from 1 to"):
        workspace.calibrate(graded(2), model=MODEL, parallel=0)


def test_a_job_that_came_with_the_folder_is_not_done(workspace, simulator, no_programs):
    def batch(*ids):
        problems = write("input.json", {"problems": [{"id": each, "latex": f"Problem {each}."} for each in ids]})
        return workspace.first_proof(problems, "out", **COUNCIL)

    simulator.script = lambda call: Act("no_credit")
    batch("a")
    with closing(sqlite3.connect(workspace.path / ".lakatos/scheduler.db")) as conn, conn:
        assert conn.execute("UPDATE workflow_status SET status = 'ENQUEUED', queue_name = 'jobs'").rowcount
    simulator.calls.clear()
    simulator.script = lambda call: None
    assert batch("b")["completed_count"] == 1
    assert not any("Problem a." in call.prompt for call in simulator.calls)


def test_a_study_waits_for_the_calls_of_a_frozen_worker(worker, workspace, simulator):
    release, frozen = threading.Event(), psutil.Process(worker().pid)
    simulator.script = lambda call: Act(until=release) if call.number == 1 else None

    def disturb(event):
        if simulator.calls and not release.is_set() and frozen.status() != psutil.STATUS_STOPPED:
            frozen.suspend()
            worker()
        elif [each.waiting_for for each in reports(workspace)] == ["worker"]:
            release.set()
            frozen.resume()

    found = workspace.calibrate(graded(1), model=MODEL, parallel=0, budget=500, on_event=disturb)
    assert (found.state, found.calls, len(simulator.of_role("splitter"))) == ("completed", len(simulator.calls), 1)


@pytest.mark.parametrize("kind", ["batch", "study"])
def test_ctrl_c_stops_the_work_on_workers_too(kind, worker, workspace, simulator, spawn):
    release = threading.Event()
    simulator.script = lambda call: Act(until=release)
    problems = write("input.json", [{"id": each, "latex": f"Problem {each}."} for each in "abc"])
    batch = ("first-proof", problems, "--output", "out", "--rounds", 1, "--no-verify")
    worker()
    command = spawn(
        *(batch if kind == "batch" else ("calibrate", graded(4), "--yes")), "--model", MODEL, "--parallel", 0
    )
    eventually(lambda: simulator.calls)
    command.send_signal(signal.SIGINT)
    assert command.wait(90) == 130
    in_flight = len(simulator.calls)
    release.set()
    eventually(lambda: "running" not in [each.state for each in reports(workspace)])
    assert {status for each in reports(workspace) for status in statuses(each)} == {"answered"}

    # The worker's queue is in order, so whatever was left on it would come before this.
    later = write("later.json", [{"id": "z", "latex": "The later one."}])
    assert workspace.first_proof(later, "later", parallel=0, **COUNCIL)["completed_count"] == 1
    assert all("The later one." in call.prompt for call in simulator.calls[in_flight:])


def test_an_error_in_writing_files_lets_the_calls_in_flight_finish(workspace, simulator, no_programs, monkeypatch):
    release, tries = threading.Event(), []

    def broken(*_):
        tries.append(1)
        if len(tries) == 3:  # by now the runner is leaving
            release.set()
        raise ValueError("A page cannot be made.")

    monkeypatch.setattr(folders, "refresh_pages", broken)
    simulator.script = lambda call: Act(until=release) if "SLOW" in call.prompt else None
    listed = write("open.json", [{"problem": "Is every tree a graph?"}, {"problem": "Are all SLOW primes odd?"}])
    with pytest.raises(ValueError, match="A page cannot be made"):
        workspace.campaign(listed, model=MODEL, rounds=1, verify=False, literature=False, sample=0)
    assert [statuses(each) for each in reports(workspace) if "SLOW" in each.title] == [["answered"]]
