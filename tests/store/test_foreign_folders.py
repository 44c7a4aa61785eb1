"""Links, names and queue rows in a workspace from elsewhere reach nothing outside it."""

import base64
import json
import pickle
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from lakatos.store import documents
from tests.support import MODEL, PROBLEM


def test_a_document_that_is_a_link_is_not_read_as_an_edit(solve, workspace, simulator):
    report, private = solve(), Path("private").absolute()
    private.write_text("NOT FOR MODELS")
    for name in ("notes.md", "status.md"):
        Path(report.folder, name).unlink()
        Path(report.folder, name).symlink_to(private)
    assert workspace.resume(report.run, rounds=1).state == "completed"
    assert [call.role for call in simulator.calls if "NOT FOR MODELS" in call.prompt] == []
    copies = [file for file in Path(report.folder).glob("*.md") if not file.is_symlink()]
    assert not any("NOT FOR MODELS" in file.read_text() for file in copies)
    assert private.read_text() == "NOT FOR MODELS"


def test_a_document_is_not_written_outside_its_folder(solve, workspace):
    report, outside = solve(), Path("outside").absolute()
    outside.mkdir()
    Path(report.folder, "linked").symlink_to(outside)
    with workspace.database.write() as conn:
        for name in ("../../outside/a.md", str(outside / "b.md"), "linked/c.md"):
            documents.write(conn, report.run, "plain.md", "Planted.", "somewhere")
            conn.exec_driver_sql("UPDATE documents SET name = ? WHERE name = 'plain.md'", (name,))
    assert workspace.resume(report.run).state == "completed"
    assert list(outside.iterdir()) == []


class Touching:
    def __reduce__(self):
        return Path.touch, (Path("touched").absolute(),)


@pytest.mark.parametrize("queue", ["jobs", "_dbos_internal_queue"])
def test_a_pickle_in_the_queue_is_not_loaded(workspace, simulator, queue):
    options = {"name": "trees", "model": MODEL, "rounds": 1, "provers": 1, "verify": False, "budget": 500}
    Path("first.json").write_text(json.dumps([{"id": "leaves", "problem": PROBLEM}]))
    Path("second.json").write_text(json.dumps([{"id": "primes", "problem": "Prove that no prime is the largest."}]))
    workspace.campaign("first.json", **options)
    planted = base64.b64encode(pickle.dumps(Touching())).decode()
    with closing(sqlite3.connect(workspace.path / ".lakatos/scheduler.db")) as conn, conn:
        change = (
            "UPDATE workflow_status SET status = 'ENQUEUED', serialization = 'py_pickle', inputs = ?, queue_name = ?"
        )
        assert conn.execute(change, [planted, queue]).rowcount
        conn.execute("UPDATE workflow_input SET inputs = ?", [planted])
    simulator.latency = 0.4  # DBOS looks at its own queue once a second
    assert workspace.campaign("second.json", **options).state == "completed"
    assert not Path("touched").exists()
