"""What a run is called, and calling it something else."""

from pathlib import Path

from tests.support import FAULTS, MODEL

FLAGS = ("--model", MODEL, "--strategy", "direct", "--no-verify", "--json")


def test_a_run_is_titled_by_its_title_or_first_words(cli, simulator):
    Path("one-line.tex").write_text("\\title{Sums of cubes}\\author{A. Writer}\nIs 114 a sum of three cubes?")
    assert cli("solve", "one-line.tex", *FLAGS).json["title"] == "Sums of cubes"
    title = cli("solve", FAULTS / "macros-first.tex", *FLAGS).json["title"]
    assert title[:15] in (FAULTS / "macros-first.tex").read_text().splitlines()[-1]


def test_a_run_can_be_renamed(cli, solve, workspace):
    run = solve().run
    assert cli("rename", "leaves", " Two  leaves\nof $T$ ", "--json").json["title"] == "Two leaves of $T$"
    assert "Two leaves of $T$" in cli("show").out
    assert [each.run for each in workspace.find_runs("two leaves of")[0]] == [run]
    assert workspace.export(run, formats=["md"]).files["md"].read_text().startswith("# Two leaves of $T$")
    assert workspace.resume(run, rounds=1).title == "Two leaves of $T$"
    assert [cli("rename", run, bad).code for bad in (" ", "x" * 201, "a\0b")] == [2, 2, 2]
