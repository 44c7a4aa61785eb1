"""A workspace that cannot be written is shown, exported and served."""

import json
import shutil
import zipfile
from pathlib import Path

import httpx2
import pytest

from lakatos import Workspace
from tests.disks import LAKATOS, Machine
from tests.stored.write import HERE


@pytest.fixture
def machine():
    made = Machine()
    yield made
    made.close()


@pytest.fixture(params=["mount", "permissions"])
def locked(request, machine):
    """Makes ./research read-only, and returns the command that sees it so."""
    folder = Path("research").absolute()

    def lock():
        if request.param == "mount":
            machine.mount("--bind", "-o", "ro", folder, folder)
            return LAKATOS
        machine.run("chmod", "-R", "a-w", folder).check_returncode()
        return ("setpriv", "--bounding-set=-all", *LAKATOS)  # or root would write all the same

    yield lock
    machine.run("chmod", "-R", "u+w", folder)


def contents():
    return {path: path.read_bytes() for path in Path("research").rglob("*") if path.is_file()}


@pytest.mark.parametrize("left", [(), ("-wal",), ("-wal", "-shm")], ids=["one file", "a log", "a log and its index"])
def test_it_is_shown_and_exported_whole(machine, locked, simulator, left):
    writer = Workspace("writer")
    run = writer.solve(
        text="Every tree has a leaf.", model="openai-chat:gpt-5.5", rounds=1, provers=1, verify=False
    ).run
    if left:
        writer.steer(run, "This is only in the log.")
    unwanted = [f"*{suffix}" for suffix in ("-wal", "-shm") if suffix not in left]
    shutil.copytree("writer", "research", ignore=shutil.ignore_patterns(*unwanted))
    lakatos, before = locked(), contents()

    shown = machine.run(*lakatos, "show", run, "--json")
    exported = machine.run(*lakatos, "export", run, "--format", "md,bundle", "--json")

    assert (json.loads(shown.stdout)["calls"], "only in the log" in shown.stdout) == (3, bool(left))
    assert json.loads(exported.stdout)["files"] == {
        kind: str(Path(f"{run}.{suffix}").absolute()) for kind, suffix in (("md", "md"), ("bundle", "zip"))
    }
    assert Workspace("referee").open_bundle(f"{run}.zip").calls == 3
    assert contents() == before


@pytest.mark.parametrize("name", ["first", "lax"])
def test_an_older_format_is_shown_as_it_would_be_once_upgraded(machine, locked, cli, name):
    for folder in (".", "upgraded"):
        with zipfile.ZipFile(HERE / f"{name}.zip") as stored:
            stored.extractall(folder)
    lakatos, before = locked(), contents()
    shown = json.loads(machine.run(*lakatos, "show", "--json").stdout)
    expected = [
        (each["run"], each["outcome"], each["calls"]) for each in cli("show", "-w", "upgraded/research", "--json").json
    ]
    assert [(each["run"], each["outcome"], each["calls"]) for each in shown] == expected
    machine.run(*lakatos, "export", expected[0][0], "-o", "out/note.md").check_returncode()
    assert (Path("out/note.md").exists(), contents()) == (True, before)
    assert "is read-only" in machine.run(*lakatos, "steer", expected[0][0], "Induct.").stderr


def test_whatever_would_write_is_refused_and_the_workbench_reads(machine, locked, solve, simulator):
    run = solve().run
    lakatos = locked()
    for command in (("resume", run, "--rounds", 1), ("fork", run), ("steer", run, "Induct.")):
        refused = machine.run(*lakatos, *command)
        assert (refused.returncode, "is read-only. It can be shown and exported" in refused.stderr) == (2, True)
    assert len(simulator.calls) == 3

    server = json.loads(machine.start(*lakatos, "serve", "--port", 0, "--json").stdout.readline())
    headers = {"Authorization": f"Bearer {server['token']}"}
    with httpx2.Client(base_url=f"http://127.0.0.1:{server['port']}", headers=headers, timeout=90) as http:
        assert [http.get(page).status_code for page in ("/", f"/runs/{run}", "/review")] == [200] * 3
        note = http.get(http.post(f"/api/runs/{run}/export", json={"format": "md"}).json()["download"])
        assert "two leaves" in note.text
        steered = http.post(f"/api/runs/{run}/steering", json={"text": "Induct."})
        assert (steered.status_code, "is read-only" in steered.json()["error"]) == (400, True)
        solve()  # by its owner, who can write
        assert http.get("/api/runs").json()["total"] == 2
