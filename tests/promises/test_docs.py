"""The manual's examples run, and its links lead somewhere."""

import re
import shlex

import pytest

from bench.provider import Act
from tests.support import PROBLEM, ROOT, files_of

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(language):
    return [code for page in PAGES for code in re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M)]


@pytest.mark.parametrize("code", examples("python"), ids=lambda code: "")
def test_a_python_example_runs(simulator, workspace, tmp_path, code):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    exec(code, {})
    assert [each.state for each in workspace.runs()] == ["completed"]


@pytest.mark.parametrize("settings", examples("toml"), ids=lambda code: "")
def test_a_settings_example_is_accepted(workspace, settings):
    workspace.path.mkdir()
    (workspace.path / "lakatos.toml").write_text(settings)
    workspace.trust()
    assert workspace.plan(text=PROBLEM).calls > 0


def test_the_commands_for_changing_a_workflow_run(cli, simulator, tmp_path, no_programs):
    (tmp_path / "problem.md").write_text(PROBLEM)
    (commands,) = (each for each in examples("sh") if "workflow copy" in each)
    assert [cli(*shlex.split(line, comments=True)[1:]).code for line in commands.splitlines()] == [0] * 4


def test_the_example_workflow_runs(solve, simulator):
    simulator.script = lambda call: Act(
        text=f"<reason>Why not.</reason>\n<vote>{'no' if call.number > 2 else 'yes'}</vote>"
    )
    report = solve(strategy=str(ROOT / "examples/second-opinion/workflow.yaml"))
    assert (report.outputs, files_of(report)["notes.md"].count("Why not.")) == ({"votes": {"yes": 2, "no": 1}}, 3)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        headings = re.findall(r"^#+ (.*)", (page.parent / file if file else page).read_text(errors="replace"), re.M)
        assert not anchor or anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_every_file_on_the_map_exists():
    named = re.findall(r"`(\w+/[\w/.]*)`", (ROOT / "docs/architecture.md").read_text())
    assert len(named) > 40
    assert [each for each in named if not any((top / each).exists() for top in (ROOT, ROOT / "src/lakatos"))] == []


def test_the_strategy_of_the_walk_through_runs(cli, simulator, tmp_path):
    (tmp_path / "problem.md").write_text(PROBLEM)
    (tmp_path / "cases").mkdir()
    for code in (*examples("yaml"), *examples("jinja"), *examples("py")):
        if file := re.match(r"{?# (cases/\S+)", code):
            (tmp_path / file[1]).write_text(code)
    simulator.script = lambda call: Act(text="All hold.")
    found = cli("solve", "problem.md", "--strategy", "cases", "--up-to", 20, "--json").json
    assert "up to 20," in simulator.calls[0].prompt
    assert [(each["title"], each["text"]) for each in found["sections"]] == [("Small cases", "All hold.")]
