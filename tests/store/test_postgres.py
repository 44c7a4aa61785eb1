"""Naming a PostgreSQL database, and what is said when it cannot be used."""

import subprocess
import time

import pytest

from bench.postgres import programs
from lakatos import LakatosError, Workspace
from lakatos.store import accounts
from tests.support import MODEL


def test_commands_share_the_database_of_a_dotenv_and_never_store_its_password(
    postgres, shared_database, simulator, cli, problem, tmp_path, monkeypatch
):
    monkeypatch.delenv("LAKATOS_DATABASE")
    (tmp_path / ".env").write_text(f"LAKATOS_DATABASE={shared_database}\n")
    unapproved, trusted = cli("show"), cli("trust")
    solved = cli("solve", problem, "--model", MODEL, "--rounds", 1, "--json")
    shown = cli("show", "leaves", "--workspace", "elsewhere", "--json")
    refused = cli("steer", "leaves", f"Look in {shared_database}")

    assert (shown.json["run"], shown.json["calls"]) == (solved.json["run"], len(simulator.calls))
    assert (unapproved.code, "LAKATOS_DATABASE" in unapproved.err) == (2, True)
    assert (refused.code, list(tmp_path.glob("*/.lakatos/lakatos.db"))) == (2, [])
    dump = subprocess.run([programs() / "pg_dump", shared_database], capture_output=True, check=True).stdout
    files = b"".join(path.read_bytes() for path in (tmp_path / "research").rglob("*") if path.is_file())
    assert postgres.password.encode() not in dump + files + f"{unapproved}{trusted}{solved}{shown}{refused}".encode()


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("made-up", "wrong", "password authentication failed"),
        ("/postgres", "/missing", 'database "missing" does not exist'),
        ("/postgres", "", "must end in its name"),
        ("postgresql://", "mysql://", "is named like"),
        ("postgresql://", "", "is named like"),
        ("made-up", "made@up", "%40"),
    ],
)
def test_a_wrong_url_is_explained_without_its_password(postgres, tmp_path, old, new, said):
    with pytest.raises(LakatosError, match=said) as caught:
        Workspace(tmp_path, database=postgres.url("postgres").replace(old, new, 1)).runs()
    assert postgres.password.rpartition("-")[2] not in str(caught.value)


def test_a_server_that_is_down_is_named_and_not_waited_for(postgres, shared_database, cli):
    postgres.stop()
    try:
        result = cli("show")
    finally:
        postgres.start()
    assert result.code == 2
    assert f"lakatos@127.0.0.1:{postgres.port}/db" in result.err
    assert "refused" in result.err


def test_a_write_that_is_only_slow_gets_longer_the_next_time(shared_database, workspace, monkeypatch):
    monkeypatch.setenv("LAKATOS_LEASE_SECONDS", "2")
    tries = []

    def write_slowly():
        assert len(tries) < 10
        with workspace.database.write() as conn:
            tries.append(time.sleep(0.8))
            accounts.set_limit(conn, "slow", 1)

    workspace.database.persist(write_slowly)
    assert len(tries) > 1
