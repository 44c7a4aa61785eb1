import io
import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass

import pytest
from hypothesis import settings

from bench import harness
from bench.literature import StandIn
from bench.postgres import Postgres, programs
from bench.provider import Simulator
from lakatos import Workspace
from lakatos.cli import main
from lakatos.store.database import Database
from lakatos.tools.sandbox import Sandbox
from tests import tiers
from tests.support import MODEL, PROBLEM, ROOT

OTHER_KEYS = ("ANTHROPIC_API_KEY", "GOOGLE_API_KEY")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(items):
    for item in filter(tiers.is_quick, items):
        item.add_marker(pytest.mark.quick)


@pytest.fixture(autouse=True)
def _no_real_provider(monkeypatch, tmp_path, tmp_path_factory, set_everywhere):
    for name in harness.provider_variables():
        monkeypatch.delenv(name)
    set_everywhere("LAKATOS_NO_LOOKUP", "1")  # a provider's own address is not asked about its models
    set_everywhere("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))  # where approvals are kept
    for service in ("ARXIV", "OPENALEX", "SEMANTIC_SCHOLAR"):
        monkeypatch.setenv(f"{service}_BASE_URL", "none:")  # no address at all, unless a test starts the stand-in
    monkeypatch.chdir(tmp_path)  # away from any .env


@pytest.fixture
def simulator(monkeypatch):
    """With the keys of one family, since a second brings a referee into every ladder."""
    with Simulator() as running:
        for name, value in harness.variables_for(running.url).items():
            if name not in OTHER_KEYS:
                monkeypatch.setenv(name, value)
        yield running


@pytest.fixture
def every_key(simulator, monkeypatch):
    for name in OTHER_KEYS:
        monkeypatch.setenv(name, harness.KEY)


@pytest.fixture
def set_everywhere(monkeypatch):
    """Set a variable here, and in the processes that the harness starts."""

    def set_variable(name, value):
        monkeypatch.setenv(name, value)
        monkeypatch.setitem(harness.HANDED_ON, name, value)

    return set_variable


@pytest.fixture(scope="session")
def postgres():
    if programs() is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is missing; .ci/tools installs it")
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def _migrated(postgres, tmp_path_factory):
    url = postgres.new_database()
    Database(tmp_path_factory.mktemp("migrated") / "lakatos.db", url).close()
    return url


@pytest.fixture
def shared_database(postgres, _migrated, set_everywhere):
    """Every workspace of the test is on this PostgreSQL database."""
    url = postgres.new_database(like=_migrated)
    set_everywhere("LAKATOS_DATABASE", url)
    yield url
    postgres.drop_database(url)


@pytest.fixture(params=["sqlite", "postgresql"])
def either_database(request):
    """Run the test on both. It is the URL, or None."""
    return request.getfixturevalue("shared_database") if request.param == "postgresql" else None


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "research")


@pytest.fixture
def problem(tmp_path):
    path = tmp_path / "leaves.md"
    path.write_text(PROBLEM)
    return path


@pytest.fixture
def solve(workspace, simulator):
    """One round with one prover and no ladder unless told otherwise, and no real waiting between retries."""

    def run(**options):
        sizes = {} if "strategy" in options else {"rounds": 1, "provers": 1}
        usual = {"text": PROBLEM, "model": MODEL, "retry_wait": 0.001, "verify": False}
        return workspace.solve(**usual | sizes | options)

    return run


@pytest.fixture
def check(workspace, simulator, problem, tmp_path):
    def run(proof, **options):
        (tmp_path / "proof.md").write_text(proof)
        return workspace.check(problem, "proof.md", **{"model": MODEL, "retry_wait": 0.001} | options)

    return run


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(monkeypatch, capsys):
    """The command line, in this process."""

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["lakatos", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with pytest.raises(SystemExit) as ended:
            main()
        return Result(ended.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def spawn():
    """The command line, in a process of its own."""
    started = []

    def run(*arguments):
        command = [sys.executable, "-m", "lakatos", *map(str, arguments)]
        pipe = subprocess.PIPE
        started.append(subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True))
        return started[-1]

    yield run
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture(scope="session")
def program():
    def find(name):
        own = [
            str(folder) for pattern in ("*/bin", "npm/node_modules/.bin") for folder in ROOT.glob(f".tools/{pattern}")
        ]
        # A subscription's client is taken only from the tests' own copy, never from the user's.
        found = shutil.which(
            name, path=os.pathsep.join(own if name in ("codex", "claude") else [*own, *os.get_exec_path()])
        )
        if found is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is missing; .ci/tools installs it")
        return found

    return find


@pytest.fixture
def sandbox_here(program):
    program("bwrap")


@pytest.fixture
def no_bubblewrap(_path_without_bwrap, set_everywhere):
    """A machine with the portable sandbox and every program but bwrap, also for the processes that a test starts."""
    set_everywhere("PATH", _path_without_bwrap)
    found = Sandbox.find()
    assert (found.bwrap, shutil.which("bwrap")) == (None, None)
    if found.problem:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(found.problem)


@pytest.fixture(scope="session")
def _path_without_bwrap(tmp_path_factory):
    def without(folder):
        copy = tmp_path_factory.mktemp("bin")
        for entry in os.scandir(folder):
            if entry.name != "bwrap":
                (copy / entry.name).symlink_to(entry.path)
        return str(copy)

    return os.pathsep.join(without(each) if shutil.which("bwrap", path=each) else each for each in os.get_exec_path())


@pytest.fixture(params=["bubblewrap", "portable"])
def either_sandbox(request):
    """Run the test on both. It is the one that Lakatos finds."""
    request.getfixturevalue("sandbox_here" if request.param == "bubblewrap" else "no_bubblewrap")
    return Sandbox.find()


@pytest.fixture
def no_programs(monkeypatch, tmp_path, set_everywhere):
    """A machine with no sandbox and no TeX."""
    monkeypatch.setenv("PATH", str(tmp_path / "empty"))
    set_everywhere("LAKATOS_DENO", "none")


@pytest.fixture
def services(monkeypatch):
    """A stand-in for arXiv, OpenAlex and Semantic Scholar."""
    with StandIn() as running:
        for name, value in running.variables.items():
            monkeypatch.setenv(name, value)
        yield running
