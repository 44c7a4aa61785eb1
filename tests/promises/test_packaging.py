"""Installs from a wheel and from git, each into an environment of its own, with the libraries of this one."""

import json
import os
import re
import shutil
import site
import subprocess
import sys
import venv
import zipfile

import deno
import httpx2
import pytest

from tests.support import MODEL, ROOT

PIP = [sys.executable, "-m", "pip"]


def run(*command, **options):
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def repository(tmp_path, program):
    """The working tree as a git repository, so that what is not yet committed is tested too."""
    git, copy = program("git"), tmp_path / "repository"
    made = (".git", ".venv", ".tools", ".*_cache", "research", ".env", "node_modules", "assets", "pyodide")
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(*made))
    run(git, "init", copy)
    run(git, "add", ".", cwd=copy)
    run(
        git,
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.org",
        "commit",
        "--no-gpg-sign",
        "-m",
        "copy",
        cwd=copy,
    )
    return copy


def install(target, folder, **options):
    """The installed command."""
    venv.create(folder, symlinks=True)
    python = folder / "bin/python"
    run(*PIP, "--python", python, "install", "--no-deps", target, **options)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text(site.getsitepackages()[0])  # a path alone: not the editable install
    assert run(python, "-c", "import lakatos; print(lakatos.__file__)").startswith(str(packages))
    return folder / "bin/lakatos"


def test_the_wheel_has_all_that_its_commands_need(repository, simulator, problem, tmp_path, program):
    program("npm")
    run(*PIP, "wheel", "--no-deps", "--wheel-dir", tmp_path, repository)
    (wheel,) = tmp_path.glob("*.whl")
    assert {name.split("/")[0].split("-")[0] for name in zipfile.ZipFile(wheel).namelist()} == {"lakatos"}
    lakatos = install(wheel, tmp_path / "env")
    shutil.rmtree(repository)

    result = json.loads(run(lakatos, "solve", problem, "--model", MODEL, "--rounds", 1, "--json"))
    assert (result["state"], result["calls"]) == ("completed", 13)

    def ask(*arguments):
        return json.loads(run(lakatos, *arguments, "--json"))

    (tmp_path / "graded.csv").write_text("problem,proof,grade\nIs 4 odd?,It is.,incorrect\n")
    assert ask("calibrate", "graded.csv", "--model", MODEL, "--yes")["false_accepts"] == 1
    assert ask("compare", problem, "--model", MODEL, "--rounds", 1, "--no-verify", "--yes")["state"] == "completed"
    run(lakatos, "export", result["run"], "--output", "sent.zip")
    assert ask("open", "sent.zip", "--workspace", "referee")["imported"]["label"] == "promoted"
    assert ask("open", "--example")["imported"]["recording"]
    with subprocess.Popen([lakatos, "serve", "--port", "0", "--json"], stdout=subprocess.PIPE) as server:
        try:
            said = json.loads(server.stdout.readline())
            with httpx2.Client(trust_env=False, timeout=60) as http:
                door = http.get(said["url"])
                http.headers["Authorization"] = f"Bearer {said['token']}"
                first = http.get(said["url"])
                assert "Solved" in http.get(first.url.join(f"/runs/{result['run']}")).text
                assets = re.findall(r'"(/assets/[^"]+)"', door.text + first.text)
                assert [http.get(first.url.join(each)).status_code for each in assets] == [200] * 4
        finally:
            server.terminate()


def test_with_no_node_an_install_from_git_does_all_but_serve(repository, simulator, problem, tmp_path, program):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(program("git"))
    without_node = os.environ | {"PATH": str(tmp_path / "bin")}
    lakatos = install(f"git+{repository.as_uri()}", tmp_path / "env", env=without_node)
    shutil.rmtree(repository)

    assert json.loads(run(lakatos, "solve", problem, "--model", MODEL, "--rounds", 1, "--json"))["calls"] == 13
    with_only_deno = without_node | {"LAKATOS_DENO": deno.find_deno_bin(), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    assert "NetworkX, and no other package" in run(lakatos, "doctor", env=with_only_deno)  # as a script has found
    refused = subprocess.run([lakatos, "serve", "--port", "0"], capture_output=True, text=True, timeout=60)
    assert (refused.returncode, "Install Node.js" in refused.stderr) == (2, True)
