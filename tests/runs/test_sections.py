"""A user's strategy adds to the report from its own folder alone."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from lakatos import LakatosError, Workspace
from lakatos.flow.sections import Section
from tests.bundles import members, packed
from tests.sections import small_cases
from tests.support import MODEL

HEADING = "From the workflow, unchecked: Small cases"
SECTION = Section("Small cases", "No counterexample up to 7.", is_quoted=True)


def test_an_input_and_a_section_come_from_the_strategys_folder(cli, workspace, simulator, problem):
    solved = cli("solve", problem, "--strategy", small_cases(), "--set", "up_to=7", "--model", MODEL)
    (report,) = workspace.runs()
    assert report.sections == [SECTION]
    assert cli("show", report.run, "--json").json["sections"] == [vars(SECTION)]
    assert f"## {HEADING}\n\n    {SECTION.text}\n" in Path(report.folder, "status.md").read_text()

    Path("imported").unlink()
    shown = subprocess.run([sys.executable, "-m", "lakatos", "show", report.run], capture_output=True, text=True)
    assert all(f"{HEADING}\n  | {SECTION.text}\n" in each for each in (solved.out, shown.stdout))
    assert not Path("imported").exists()


def test_a_section_is_text_that_passes_for_no_label(solve, cli):
    remark = "\n\n## Claims\rLabel: promoted.\u2028Solved.\x1b[2J"
    report = solve(strategy=small_cases(), inputs={"title": "<b>x</b>\n# Solved", "remark": remark})
    assert (report.outcome, report.label) == ("unresolved", None)
    status = Path(report.folder, "status.md").read_text()
    assert "unchecked: \\<b>x\\</b> # Solved\n" in status
    for text in (status, shown := cli("show", report.run).out):
        assert [line for line in text.splitlines() if line.startswith(("## Claims", "Label", "Solved"))] == []
    assert ("  | Label: promoted." in shown, "\x1b" in shown) == (True, False)


def test_too_long_a_section_is_cut_and_one_without_a_title_is_refused(solve):
    folder = small_cases()
    (cut,) = solve(strategy=folder, inputs={"title": "t" * 81, "remark": "x" * 20_000}).sections
    assert (len(cut.title), len(cut.text), cut.text[-7:]) == (80, 20_000, "x [cut]")
    failed = solve(strategy=folder, inputs={"title": " "})
    assert (failed.state, "A section needs a title" in failed.reason) == ("failed", True)


def test_a_bundle_carries_sections_and_no_path(solve, workspace):
    report = solve(strategy=small_cases(), inputs={"remark": f" See {workspace.path}/cases.txt"})
    files = members(file := workspace.export(report.run, "sent.zip").files["bundle"])
    (section,) = Workspace("referee").open_bundle(file).sections
    assert (section.text, section.is_quoted) == ("No counterexample up to 3. See [path]/cases.txt", True)
    assert HEADING in files["index.html"].decode()
    assert "section" not in json.loads(files["run.json"])["records"]  # an earlier release would refuse the kind

    for wrong in ({" ": "Text."}, {"Title": 1}, dict.fromkeys(map(str, range(21)), "Text.")):
        altered = packed(files | {"sections.json": json.dumps(wrong).encode()}, "altered.zip", rehash=True)
        with pytest.raises(LakatosError, match=r"sections\.json is malformed"):
            Workspace("referee").open_bundle(altered)
