"""A disk that fills up while paid calls are in flight."""

import json
import os
import random
import resource
import shutil
import signal
import threading
import time
from collections import Counter
from pathlib import Path

import httpx2
import psycopg
import pytest

from bench import harness
from bench.provider import Act
from lakatos import Workspace
from tests.disks import LAKATOS, Machine
from tests.support import MODEL, PROBLEM, eventually, read_until, statuses

TWO_PROVERS = ("--model", MODEL, "--rounds", 1, "--provers", 2, "--no-verify")
WAITING = "Waiting for room"

pytestmark = pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="it takes Linux to fill a disk for a test")


@pytest.fixture(autouse=True)
def _own_temporary_folder(tmp_path_factory, set_everywhere):
    set_everywhere("TMPDIR", str(tmp_path_factory.mktemp("temporary")))


@pytest.fixture
def machine(workspace):
    """The workspace is on a small disk."""
    made = Machine()
    made.small_disk(workspace.path)
    yield made
    made.close()


@pytest.fixture
def release(simulator):
    """Provers answer once this is set, at a length that no slack in a file can take."""
    event = threading.Event()

    def script(call):
        long = random.Random(call.number).randbytes(20_000).hex()
        return Act(text=long, until=event) if call.role == "prover" else None

    simulator.script = script
    yield event
    event.set()


def copied_out(machine, workspace):
    return Workspace(shutil.copytree(machine.seen(workspace.path), "copy", ignore=shutil.ignore_patterns("filler")))


def limit_files(process, size):
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def assert_bought_once(workspace, simulator):
    (report,) = workspace.runs()
    assert (report.state, statuses(report)) == ("completed", ["answered"] * 4)
    assert sorted(workspace.call(report.run, n).reply for n in range(1, 5)) == sorted(c.text for c in simulator.calls)
    assert (report.cost_usd, report.possibly_billed_usd) == (pytest.approx(simulator.billed_usd), 0)


def fill_under(process, machine, workspace, simulator, release, calls=2):
    eventually(lambda: len(simulator.calls) == calls)
    machine.fill(workspace.path)
    release.set()
    return read_until(process.stderr, WAITING)


def test_a_run_holds_its_replies_keeps_its_lease_and_goes_on_by_itself(
    machine, workspace, simulator, release, problem, monkeypatch
):
    monkeypatch.setenv("LAKATOS_LEASE_SECONDS", "3")
    process = machine.start(*LAKATOS, "solve", problem, *TWO_PROVERS)
    assert f"no room to write in {workspace.path}" in fill_under(process, machine, workspace, simulator, release)
    time.sleep(3)
    shown = json.loads(machine.run(*LAKATOS, "show", "leaves", "--json").stdout)
    second = machine.run(*LAKATOS, "resume", "leaves")
    assert (shown["state"], second.returncode, len(simulator.calls)) == ("running", 2, 2)
    assert "going on in another process" in second.stderr

    machine.free(workspace.path)

    assert "There is room again." in process.communicate(timeout=90)[1]
    assert process.returncode == 0
    assert_bought_once(copied_out(machine, workspace), simulator)
    assert list(Path(os.environ["XDG_DATA_HOME"]).glob("lakatos/held/*")) == []


@pytest.mark.parametrize("signals", [[signal.SIGINT] * 2, [signal.SIGKILL]], ids=["Ctrl-C", "killed"])
def test_held_replies_outlive_their_process_and_a_move_to_a_larger_disk(
    machine, workspace, simulator, release, problem, signals
):
    process = machine.start(*LAKATOS, "solve", problem, *TWO_PROVERS)
    fill_under(process, machine, workspace, simulator, release)
    place = Path(os.environ["XDG_DATA_HOME"], "lakatos", "held")
    eventually(lambda: len(list(place.glob("*.json"))) == 2)
    process.send_signal(signals[0])
    if signals[1:]:
        assert f"(2) are saved in {place}" in read_until(process.stderr, "Stopping")
        process.send_signal(signals[1])
        said = process.communicate(timeout=90)[1]
        assert (process.returncode, "(2) are saved" in said, "lost" in said) == (130, True, False)
    process.wait()
    assert machine.run(*LAKATOS, "show", "leaves").returncode == 0

    moved = copied_out(machine, workspace)
    moved.resume("leaves")

    assert_bought_once(moved, simulator)
    for file in place.iterdir():
        os.utime(file, (0, 0))
    Workspace(moved.path).runs()
    assert list(place.iterdir()) == []


def test_where_no_place_can_take_them_the_user_hears_that_leaving_loses_them(simulator, release, spawn, problem):
    process = spawn("solve", problem, *TWO_PROVERS)
    eventually(lambda: len(simulator.calls) == 2)
    limit_files(process, 0)
    release.set()
    read_until(process.stderr, WAITING)
    process.send_signal(signal.SIGINT)
    warned = read_until(process.stderr, "Stopping")
    process.send_signal(signal.SIGINT)
    left = "".join(process.communicate(timeout=90))
    assert "They are lost when it ends" in warned
    assert ("resume then buys them again" in left, "kept" in left, process.returncode) == (True, False, 130)


def test_a_limit_on_the_size_of_files_is_waited_out(workspace, simulator, release, spawn, problem):
    process = spawn("solve", problem, *TWO_PROVERS)
    eventually(lambda: len(simulator.calls) == 2)
    limit_files(process, 0)
    release.set()
    assert "limit on a file's size" in read_until(process.stderr, WAITING)
    limit_files(process, resource.RLIM_INFINITY)
    assert process.wait(90) == 0
    assert_bought_once(workspace, simulator)


@pytest.mark.usefixtures("every_key")
def test_held_replies_are_there_for_each_copy_of_the_workspace(machine, workspace, simulator, release, problem):
    process = machine.start(*LAKATOS, "solve", problem, *TWO_PROVERS)
    fill_under(process, machine, workspace, simulator, release)
    eventually(lambda: len(list(Path(os.environ["XDG_DATA_HOME"]).glob("lakatos/held/*.json"))) == 2)
    process.send_signal(signal.SIGINT)
    read_until(process.stderr, "Stopping")
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=60)
    moved = copied_out(machine, workspace)
    machine.free(workspace.path)
    assert machine.run(*LAKATOS, "show").returncode == 0
    moved.resume("leaves")
    assert_bought_once(moved, simulator)


def test_the_id_of_a_background_job_is_held_too(workspace, simulator):
    def script(call):
        limit_files(process, 1000)
        return Act(until=done)

    done, simulator.script = threading.Event(), script
    options = {"text": PROBLEM, "model": harness.MODELS["responses"], "strategy": "direct", "verify": False}
    process = harness.start(simulator.url, workspace.path, **options)
    eventually(lambda: list(workspace.path.glob(".lakatos/held/*.json")) or not process.is_alive())
    process.kill()
    process.join()
    done.set()
    assert statuses(workspace.resume(workspace.runs()[0].run)) == ["answered"]
    assert len(simulator.calls) == 1


def test_a_forged_reply_in_a_folder_that_others_can_write_is_not_taken(workspace, simulator, release, spawn, problem):
    process = spawn("solve", problem, *TWO_PROVERS)
    eventually(lambda: len(simulator.calls) == 2)
    limit_files(process, 50_000)
    release.set()
    held = workspace.path / ".lakatos" / "held"
    eventually(lambda: len(list(held.glob("*.json"))) == 2 or process.poll())
    process.kill()
    process.wait()
    shared = held.rename(Path(os.environ["TMPDIR"], f"lakatos-held-{os.getuid()}"))
    shared.chmod(0o777)
    assert "answered" not in statuses(Workspace(workspace.path).report("leaves"))
    shared.chmod(0o700)
    assert statuses(Workspace(workspace.path).report("leaves")) == ["answered"] * 2


@pytest.mark.parametrize("command", ["campaign", "compare"])
def test_many_runs_wait_together_and_buy_nothing_twice(machine, workspace, simulator, release, command):
    rows = [{"id": f"p{n}", "problem": f"Prove that the tree number {n} has two leaves."} for n in range(3)]
    Path("list.json").write_text(json.dumps(rows))
    sizes = ("--rounds", 1, "--provers", 1, "--parallel", 2, "--budget", 5000, "--no-verify", "--yes", "--json")
    own = ("--strategy", "rounds", "--problem-budget", 100) * (command == "compare")
    process = machine.start(*LAKATOS, command, "list.json", "--model", MODEL, *sizes, *own)
    fill_under(process, machine, workspace, simulator, release)
    time.sleep(1)
    assert len(simulator.calls) == 2

    machine.free(workspace.path)

    found = json.loads(process.communicate(timeout=120)[0])
    assert found["state"] == "completed"
    assert found["cost_usd"] == pytest.approx(simulator.billed_usd, abs=1e-4)
    assert Counter(call.role for call in simulator.calls)["verifier"] == 3


def test_the_workbench_says_what_its_run_waits_for(machine, workspace, simulator, release):
    server = json.loads(machine.start(*LAKATOS, "serve", "--port", 0, "--json").stdout.readline())
    headers = {"Authorization": f"Bearer {server['token']}"}
    with httpx2.Client(base_url=f"http://127.0.0.1:{server['port']}", headers=headers, timeout=90) as http:
        options = {"model": MODEL, "rounds": 1, "provers": 2, "verify": False}
        run = http.post("/api/runs", json={"text": PROBLEM, "options": options}).json()["run"]
        eventually(lambda: len(simulator.calls) == 2)
        machine.fill(workspace.path)
        release.set()
        eventually(lambda: "The disk is full" in http.get(f"/runs/{run}").text, 30)
        machine.free(workspace.path)
        eventually(lambda: http.get(f"/api/runs/{run}").json()["state"] == "completed")
        eventually(lambda: "The disk is full" not in http.get(f"/runs/{run}").text)
    assert_bought_once(copied_out(machine, workspace), simulator)


def test_a_run_whose_folder_is_on_the_full_disk_waits_to_write_a_relayed_prompt(
    shared_database, machine, workspace, simulator, release, problem
):
    process = machine.start(*LAKATOS, "solve", problem, *TWO_PROVERS, "--role", "verifier=relay:chat", "--no-wait")
    fill_under(process, machine, workspace, simulator, release)
    machine.free(workspace.path)
    assert process.wait(90) == 3
    (prompt,) = machine.seen(workspace.path).glob("*/relay/*.prompt.md")
    assert simulator.calls[0].text[:1000] in prompt.read_text()
    assert statuses(workspace.report("leaves")) == ["answered", "answered", "waiting"]


def test_a_server_that_reports_a_full_disk_is_waited_for(
    shared_database, workspace, simulator, release, spawn, problem
):
    process = spawn("solve", problem, *TWO_PROVERS)
    eventually(lambda: len(simulator.calls) == 2)
    with psycopg.connect(shared_database, autocommit=True) as conn:
        conn.execute("CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END'")
        conn.execute("CREATE TRIGGER no_room BEFORE INSERT ON texts EXECUTE FUNCTION refuse()")
        release.set()
        assert "the server's disk is full" in read_until(process.stderr, WAITING)
        conn.execute("DROP TRIGGER no_room ON texts")
    assert process.wait(90) == 0
    assert_bought_once(workspace, simulator)


def test_on_a_full_disk_a_workspace_is_shown_a_change_is_refused_and_a_new_run_waits(
    machine, workspace, simulator, problem
):
    machine.run(*LAKATOS, "solve", problem, *TWO_PROVERS).check_returncode()
    machine.fill(workspace.path)
    assert json.loads(machine.run(*LAKATOS, "show", "leaves", "--json").stdout)["calls"] == 4
    refused = machine.run(*LAKATOS, "steer", "leaves", "Try induction.")
    assert (refused.returncode, "There is no room to write in" in refused.stderr) == (2, True)

    process = machine.start(*LAKATOS, "resume", "leaves", "--rounds", 1)
    read_until(process.stderr, WAITING)
    assert len(simulator.calls) == 4
    machine.free(workspace.path)
    assert (process.wait(90), len(simulator.calls)) == (0, 8)
