"""A workspace that is copied, or lies in a git repository."""

import json
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import httpx2
import pytest

from bench.harness import KEY
from bench.provider import Act
from lakatos import LakatosError, Workspace
from tests.support import MODEL, PROBLEM, eventually, read_until, statuses

ONE_ROUND = ("--model", MODEL, "--rounds", 1, "--provers", 2, "--no-verify")
DATABASE = Path("research/.lakatos/lakatos.db")


def without_the_log():
    Path("copy/.lakatos").mkdir(parents=True)
    shutil.copy(DATABASE, "copy/.lakatos")
    return Workspace("copy")


@pytest.fixture
def lakatos(spawn, simulator):
    def run(*arguments):
        process = spawn(*arguments, "--json")
        out, err = process.communicate(timeout=120)
        assert process.returncode == 0, err
        return json.loads(out), err

    return run


@pytest.fixture
def git(program, monkeypatch):
    for name in ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"):
        monkeypatch.setenv(name, "/dev/null")

    def run(*arguments):
        command = [program("git"), "-c", "user.name=A", "-c", "user.email=a@example.org", *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    run("init")
    return run


def test_after_a_command_the_one_file_has_every_call(lakatos, problem, simulator):
    lakatos("solve", problem, *ONE_ROUND)
    assert without_the_log().resume("leaves").calls == len(simulator.calls) == 4


def test_so_it_has_when_a_run_ends_in_a_program_that_goes_on(solve, simulator):
    solve()
    assert without_the_log().resume("leaves").calls == len(simulator.calls) == 3


def test_so_it_has_when_a_campaign_ends(workspace, simulator):
    Path("list.json").write_text(json.dumps([{"id": "leaves", "problem": PROBLEM}]))
    status = workspace.campaign("list.json", model=MODEL, rounds=1, provers=1, verify=False, budget=500)
    copy = without_the_log()
    assert copy.campaign_items(status.campaign) == workspace.campaign_items(status.campaign)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_so_it_has_after_a_signal(spawn, problem, simulator, number):
    release = threading.Event()
    simulator.script = lambda call: Act(until=release)
    process = spawn("solve", problem, *ONE_ROUND)
    eventually(lambda: len(simulator.calls) == 2)
    process.send_signal(number)
    read_until(process.stderr, "Stopping")
    release.set()
    process.wait(90)
    assert statuses(without_the_log().report("leaves")) == ["answered"] * 2


@pytest.mark.parametrize("how", ["program", signal.SIGINT, signal.SIGTERM])
def test_a_change_outside_a_run_is_in_it_at_exit_while_another_process_has_it_open(solve, spawn, how):
    run = solve().run
    if how == "program":
        code = f"import lakatos; kept = lakatos.Workspace(); kept.steer({run!r}, 'Induct.')"
        subprocess.run([sys.executable, "-c", code], check=True)
    else:
        process = spawn("serve", "--port", 0, "--json")
        server = json.loads(process.stdout.readline())
        url, headers = (
            f"http://127.0.0.1:{server['port']}/api/runs/{run}",
            {"Authorization": f"Bearer {server['token']}"},
        )
        httpx2.post(f"{url}/steering", json={"text": "Induct."}, headers=headers, timeout=90).raise_for_status()
        process.send_signal(how)
        process.wait(90)
    with closing(sqlite3.connect(without_the_log().path / ".lakatos/lakatos.db")) as conn:
        assert conn.execute("SELECT count(*) FROM steering").fetchone() == (1,)


def test_git_stages_the_documents_and_neither_keys_nor_the_database(git, lakatos, problem):
    Path("research").mkdir()
    for folder in (".", "research"):
        Path(folder, ".env").write_text(f"OPENAI_API_KEY={KEY}\n")
    Path(".gitignore").write_text("*.aux\n.env/")
    Path("paper.aux").touch()
    run = lakatos("solve", problem, *ONE_ROUND)[0]["run"]
    git("add", "-A")
    staged = git("ls-files").split()
    assert f"research/{run}/notes.md" in staged
    assert [name for name in staged if ".env" in name or ".lakatos" in name or ".aux" in name] == []

    git("commit", "-m", "One round")
    lakatos("resume", run, "--rounds", 1)
    git("stash", "--include-untracked")
    assert lakatos("show", run)[0]["calls"] == 8
    assert git("status", "--porcelain") == ""


def test_an_older_workspace_is_covered_when_opened_and_a_users_own_lines_stand(git, solve, workspace):
    solve()
    for file in workspace.path.rglob(".gitignore"):
        file.unlink()
    (workspace.path / ".gitignore").write_text("!.env\n")
    (workspace.path / ".env").write_text("COLOUR=blue\n")
    Path(".env").write_text("COLOUR=green\n")
    Workspace(workspace.path).runs()
    git("add", "-A")
    hidden = [name for name in git("ls-files").split() if Path(name).name.startswith(".") or ".lakatos" in name]
    assert hidden == [".env", "research/.env", "research/.gitignore"]


def test_a_repository_that_is_made_later_stages_no_key(solve, request):
    Path(".env").write_text(f"OPENAI_API_KEY={KEY}\n")
    solve()
    git = request.getfixturevalue("git")
    git("add", "-A")
    assert [name for name in git("ls-files").split() if ".env" in name or ".lakatos" in name] == []


def test_no_ignore_file_is_written_through_a_link(solve, workspace):
    Path("precious").write_text("as it was")
    workspace.path.mkdir()
    (workspace.path / ".gitignore").symlink_to(Path("precious").absolute())
    solve()
    assert Path("precious").read_text() == "as it was"


@pytest.mark.parametrize("version", ["2", "4"])
def test_a_database_that_git_tracks_already_outlives_a_stash(git, lakatos, problem, simulator, version):
    Path(".env").write_text(f"OPENAI_API_KEY={KEY}\n")
    run = lakatos("solve", problem, *ONE_ROUND)[0]["run"]
    git("add", "--force", "-A")
    git("update-index", "--index-version", version)
    git("commit", "-m", "Everything")
    said = lakatos("resume", run, "--rounds", 1)[1]
    git("stash")
    assert lakatos("resume", run)[0]["calls"] == len(simulator.calls) == 8
    assert ("git rm -r --cached" in said, ".env, which holds a key" in said) == (True, True)

    git("rm", "-rf", "--cached", "research/.lakatos", ".env")
    git("commit", "-m", "Untrack")
    assert lakatos("show", run)[1] == ""
    git("checkout", "--force", "HEAD~")
    git("checkout", "-")
    assert not DATABASE.exists()
    assert Workspace().report(run).calls == 8


def test_a_tracked_database_is_not_put_back_under_a_process_that_has_it_open(git, lakatos, problem, spawn):
    run = lakatos("solve", problem, *ONE_ROUND)[0]["run"]
    git("add", "--force", "-A")
    git("commit", "-m", "Everything")
    lakatos("resume", run, "--rounds", 1)
    process = spawn("serve", "--port", 0, "--json")
    server = json.loads(process.stdout.readline())
    headers = {"Authorization": f"Bearer {server['token']}"}
    httpx2.get(f"http://127.0.0.1:{server['port']}/api/runs/{run}", headers=headers, timeout=90).raise_for_status()
    git("stash")
    with pytest.raises(LakatosError, match="End the other Lakatos processes"):
        Workspace().runs()
    process.terminate()
    process.wait(90)
    assert Workspace().report(run).calls == 8


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_stash_in_the_middle_of_a_run_loses_nothing(git, lakatos, cli, problem, spawn, simulator, is_killed):
    run = lakatos("solve", problem, *ONE_ROUND)[0]["run"]
    git("add", "--force", "-A")
    git("commit", "-m", "Everything")
    lakatos("steer", run, "Induct. " * 2000)
    release = threading.Event()
    simulator.script = lambda call: Act(until=release) if call.role == "verifier" else None
    process = spawn("resume", run, "--rounds", 1)
    eventually(lambda: len(simulator.calls) == 7)
    if is_killed:
        process.kill()
        process.wait()
    git("stash")
    assert cli("show").code == (0 if is_killed else 2)
    release.set()
    process.communicate(timeout=90)
    assert len(Workspace().resume(run).call_log) == len(simulator.calls) == 8 + is_killed
    with closing(sqlite3.connect(DATABASE)) as conn:
        assert conn.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_newer_database_from_git_is_taken(git, lakatos, problem):
    run = lakatos("solve", problem, *ONE_ROUND)[0]["run"]
    git("add", "--force", "-A")
    git("commit", "-m", "One round")
    git("clone", ".", "colleague")
    lakatos("show", run)
    Workspace("colleague/research").resume(run, rounds=1)
    git("-C", "colleague", "commit", "-am", "Two rounds")
    git("pull", "colleague")
    assert lakatos("show", run)[0]["calls"] == 8
