"""Flags, routes, keys, names and blocks that a release has shown are all still there."""

import zipfile
from pathlib import Path

import pytest

from tests.promises import surface
from tests.support import MODEL, ROOT


@pytest.mark.parametrize("part", ["flags", "routes", "file_keys", "python_names"])
def test_what_was_promised_is_there(part):
    assert surface.promised(part)
    assert surface.promised(part) - set(getattr(surface, part)()) == set()


def test_every_block_that_a_workflow_has_named_takes_the_same_arguments():
    promised = surface.promised("blocks")
    assert promised - set(surface.blocks(promised)) == set()


def test_json_has_all_its_keys(simulator, no_programs):
    assert surface.promised("json_keys") - set(surface.json_keys()) == set()


@pytest.fixture
def copies():
    """`workflow copy` of format 1 made these."""
    with zipfile.ZipFile(ROOT / "tests/stored/copies.zip") as stored:
        stored.extractall()
    return lambda name: str(Path(f"my-{name}/workflow.yaml").absolute())


@pytest.mark.parametrize("name", ["direct", "rounds", "routes", "council"])
def test_a_search_that_the_first_release_copied_runs(name, copies, solve, no_programs):
    report = solve(strategy=copies(name), verify=True, **{} if name == "direct" else {"rounds": 1})
    assert report.state == "completed"
    assert "promoted" in [each.label for each in report.claims]


def test_an_extraction_that_the_first_release_copied_runs(copies, workspace, simulator, services):
    report = workspace.extract(ROOT / "examples/union-closed.tex", strategy=copies("extract"), model=MODEL)
    assert (report.state, len(report.outputs["tasks"])) == ("completed", 1)
