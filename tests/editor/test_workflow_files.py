"""Workflows for other people: human nodes, copying, validating, drawing and the schema."""

import json
import re
from pathlib import Path

import jsonschema
import pytest
from ruamel.yaml import YAML

from bench.provider import Act
from lakatos import LakatosError, Workspace, flow, strategies
from tests.support import MODEL, ROOT

NOTES = ROOT / "examples/release-notes"
EVERY_FILE = sorted([*ROOT.glob("src/lakatos/**/*.yaml"), *ROOT.glob("examples/*/*.yaml")])


@pytest.fixture
def notes(workspace, simulator):
    simulator.script = lambda call: Act(text="It is quicker.")
    return workspace.run(flow.load(NOTES / "workflow.yaml"), {"changes": ["a", "b"]}, model=MODEL)


def test_a_question_parks_the_run_until_it_is_answered(notes, workspace, simulator):
    assert (notes.state, notes.waiting_for, notes.label) == ("parked", "answer", None)
    assert [(each.text.count("It is quicker."), each.choices) for each in notes.questions] == [
        (2, ["publish", "discard"])
    ]
    assert workspace.resume(notes.run).questions == notes.questions

    with pytest.raises(LakatosError, match="one of: publish, discard"):
        workspace.answer(notes.run, "maybe")
    workspace.answer(notes.run, "Publish")
    with pytest.raises(LakatosError, match="no open question"):
        workspace.answer(notes.run, "discard")
    done = workspace.resume(notes.run)
    assert (done.state, done.outputs, len(simulator.calls)) == ("completed", {"lines_saved": 2}, 2)
    assert sorted(file.name for file in Path(done.folder).iterdir()) == ["RELEASE.md", "status.md"]


def test_a_question_is_answered_from_the_terminal(cli, simulator):
    asked = cli("workflow", "run", NOTES, "--set", 'changes=["a"]', "--model", MODEL)
    assert (asked.code, "Publish these notes?" in asked.out) == (3, True)
    run = re.search(r"lakatos answer (\S+) TEXT", asked.out)[1]
    assert "lines_saved: 0" in cli("answer", run, "discard").out

    at_once = cli(
        "workflow", "run", NOTES, "--set", 'changes=["a"]', "--model", MODEL, "--wait", stdin=b"no\npublish\n"
    )
    assert (at_once.code, "lines_saved: 1" in at_once.out) == (0, True)


def test_questions_side_by_side_keep_their_own_answers(workspace, simulator, tmp_path):
    (tmp_path / "ask.md").write_text("What is {{ n }}?")
    (tmp_path / "own.yaml").write_text(
        "name: own\nnodes: {ask: {map: {over: '[1, 2]'}, human: ask.md, with: {n: item}}}\noutputs: {said: ask}"
    )
    run = workspace.run("own.yaml").run
    with pytest.raises(LakatosError, match="open questions: 1, 2"):
        workspace.answer(run, "two")
    workspace.answer(run, "two", question=2)
    assert [each.text for each in workspace.resume(run).questions] == ["What is 1?"]
    workspace.answer(run, "{{ 1 }}")
    assert workspace.resume(run).outputs == {"said": ["{{ 1 }}", "two"]}


def test_a_copy_with_a_changed_prompt_and_a_block_of_ones_own_runs(cli, simulator, problem, no_programs):
    assert cli("workflow", "copy", "council", "mine").code == 0
    prompt, file = Path("mine/prompts/author.md"), Path("mine/workflow.yaml")
    prompt.write_text(prompt.read_text().replace("Now write your blocks.", "Write like Euler."))
    Path("mine/own.py").write_text("def shout(text: str) -> str:\n    return text.upper()\n")
    node = "  loud: {block: 'own.py:shout', with: {text: ending.last.stoped_by}}\n\noutputs:\n  loud: loud\n"
    file.write_text(file.read_text().replace("\noutputs:\n", f"\n{node}"))

    refused = cli("workflow", "validate", "mine")
    assert (refused.code, bool(re.search(r"workflow.yaml:\d+: unknown field 'stoped_by'", refused.err))) == (2, True)
    file.write_text(file.read_text().replace("stoped_by", "stopped_by"))
    assert "is valid" in cli("workflow", "validate", file).out
    assert "loud<br/>shout" in cli("workflow", "draw", file).out
    report = cli("solve", problem, "--strategy", file, "--model", MODEL, "--json").json
    assert (report["outputs"]["loud"], report["outcome"]) == ("ACCEPTANCE", "proved")
    assert "Write like Euler." in simulator.of_role("author")[0].prompt
    assert "exists" in cli("workflow", "copy", "rounds", "mine").err


@pytest.mark.parametrize("name", Workspace.built_in_workflows())
def test_every_built_in_can_be_copied_and_draws_the_same(name):
    assert Workspace.draw(Workspace.copy_workflow(name, "copy")) == Workspace.draw(name)


@pytest.mark.parametrize("name", ["my-routes", "1.10", "no", "a: #b"])
def test_a_copy_takes_its_folders_name_and_is_otherwise_the_same(name):
    file = Workspace.copy_workflow("routes", f"copies/{name}")
    assert flow.load(file).name == name
    assert file.read_text().splitlines()[2:] == strategies.BUILT_IN["routes"].read_text().splitlines()[1:]


def test_a_copy_saved_in_the_editor_takes_its_new_name_unless_it_was_given_one(workspace):
    def saved(name, files, version=None):
        workspace.save_workflow(name, files, version)
        return flow.load(workspace.workflow_file(name)).name

    files = workspace.open_workflow("direct").files
    assert saved("mine", files) == "mine"
    mine = workspace.open_workflow("mine")
    assert (saved("mine", files, mine.version), saved("mine-2", mine.files)) == ("mine", "mine-2")
    assert saved("other", workspace.edit_workflow(files, [{"do": "set", "keys": ["name"], "value": "Z"}]).files) == "Z"


def test_a_drawing_has_each_node_loop_and_condition_with_its_text_as_text(tmp_path):
    (tmp_path / "own.yaml").write_text(
        "name: own\nnodes:\n  end: {gate: '1 < 2 or \"<b>\"'}\n"
        "  loop: {after: {node: end, when: not end}, repeat: {times: 3}, nodes: {inner: {gate: true}}}"
    )
    assert Workspace.draw("own.yaml").splitlines() == [
        "flowchart TD",
        '  n_1{"end<br/>1 #60; 2 or #34;#60;b#62;#34;"}',
        '  subgraph n_2 ["loop, up to 3 times"]',
        '    n_2_1{"inner<br/>True"}',
        "  end",
        '  n_1 -->|"not end"| n_2',
    ]


def test_the_published_schema_is_todays(cli):
    published = json.loads((ROOT / "docs/workflow.schema.json").read_text())
    assert published == cli("workflow", "schema").json
    jsonschema.Draft202012Validator.check_schema(published)


@pytest.mark.parametrize("file", EVERY_FILE, ids=lambda file: f"{file.parent.name}/{file.name}")
def test_the_schema_accepts_every_workflow_here(file):
    assert list(jsonschema.Draft202012Validator(flow.json_schema()).iter_errors(YAML(typ="safe").load(file))) == []


@pytest.mark.parametrize(
    "nodes",
    [
        {},
        {"Big": {"gate": 1}},
        {"a": {}},
        {"a": {"gate": 1, "block": "x"}},
        {"a": {"model": "x"}},
        {"a": {"gate": 1, "wen": 1}},
    ],
)
def test_the_schema_refuses_a_wrong_form(nodes):
    assert not jsonschema.Draft202012Validator(flow.json_schema()).is_valid({"name": "own", "nodes": nodes})


def test_a_strategy_is_not_run_without_a_problem(cli, simulator):
    assert "needs a problem" in cli("workflow", "run", "rounds").err


@pytest.mark.usefixtures("every_key")
def test_a_check_that_is_spelt_out_in_a_workflow_file_is_no_check(solve, workspace):
    workspace.copy_workflow("direct", "mine")
    workspace.copy_workflow("verify", "mine/ladder")
    search, climb = Path("mine/workflow.yaml"), Path("mine/ladder/climb.yaml")
    search.write_text(search.read_text().replace('"@verify/workflow.yaml"', "ladder/workflow.yaml"))
    made_up = "{'ok': true, 'capable': true, 'seat': 'auditor', 'model': 'anthropic:claude-opus-5-5'}"
    climb.write_text(climb.read_text().replace("reader or judge or auditor or comparer or referee", f'"{made_up}"'))
    report = solve(strategy=str(search), verify=True)
    assert (report.state, "No call of the auditor" in report.reason) == ("failed", True)
