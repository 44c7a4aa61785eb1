"""Installs from a wheel and from git, each into an environment of its own, with the libraries of this one."""

import json
import shutil
import site
import subprocess
import sys
import venv
import zipfile

import pytest

from tests.support import MODEL, ROOT


def run(*command, **options):
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def repository(tmp_path, program):
    """The working tree as a git repository, so that what is not yet committed is tested too."""
    git, copy = program("git"), tmp_path / "repository"
    shutil.copytree(
        ROOT, copy, ignore=shutil.ignore_patterns(".git", ".venv", ".tools", ".*_cache", "research", ".env")
    )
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


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_solves_a_problem_away_from_the_checkout(repository, simulator, problem, tmp_path, source):
    pip, target = [sys.executable, "-m", "pip"], f"git+{repository.as_uri()}"
    if source == "wheel":
        run(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, repository)
        (target,) = tmp_path.glob("*.whl")
        assert {name.split("/")[0].split("-")[0] for name in zipfile.ZipFile(target).namelist()} == {"lakatos"}
    venv.create(tmp_path / "env", symlinks=True)
    python = tmp_path / "env/bin/python"
    run(*pip, "--python", python, "install", "--no-deps", target)
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "libraries.pth").write_text(site.getsitepackages()[0])  # a path alone: not the editable install
    shutil.rmtree(repository)

    assert run(python, "-c", "import lakatos; print(lakatos.__file__)").startswith(str(packages))
    result = json.loads(run(tmp_path / "env/bin/lakatos", "solve", problem, "--model", MODEL, "--rounds", 1, "--json"))
    assert (result["state"], result["calls"]) == ("completed", 13)
