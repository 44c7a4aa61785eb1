"""The editor's side of the workspace: edits keep the rest of the text, and nothing sent to it loads Python."""

import codecs
import difflib
import sys
import threading
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from bench.provider import Act
from lakatos import Workspace, flow, strategies
from lakatos.editor.yaml_edit import Sheet
from lakatos.errors import LakatosError
from lakatos.flow.graph import Group
from tests.support import MODEL, PROBLEM, ROOT, eventually, in_turn

ENTRY = "workflow.yaml"
TEXT = """\
# My own workflow.
name:   'mine'   # spaced as I like it

inputs:
    problem:
roles:
    reader: {effort: low}  # cheap

nodes:
    # It goes first.
    first:
        model: reader
        prompt: prompts/ask.md
        with: {problem: problem}  # nothing else

    check:
        gate: >-  # folded
            first.ok and "first #1" not in first.text
            and [first] | first

    # It goes last.
    last:
        after:
            # only then
            - node: check
              when: first.ok  # to be sure
        model: reader
        prompt: prompts/ask.md
        with:
            problem: first.text  # its answer

outputs: {said: first.text}
# The end.
"""
COMMENTS = [line[line.index("# ") :] for line in TEXT.splitlines() if "# " in line]
FILES = {
    ENTRY: TEXT,
    "prompts/ask.md": '{% include "manner.md" %}\n{{ problem }}\n',
    "prompts/manner.md": "Be brief.\n",
}


def edited(*edits, files=FILES):
    return Workspace.edit_workflow(files, edits)


def data(draft):
    return YAML(typ="safe").load(draft.files[ENTRY])


def changed_lines(draft):
    return [line for line in difflib.ndiff(TEXT.splitlines(), draft.files[ENTRY].splitlines()) if line[0] in "+-"]


def said(draft):
    return [each.text for each in draft.picture.problems]


@pytest.mark.parametrize("name", strategies.BUILT_IN)
def test_a_built_in_strategy_is_pictured_as_it_runs_and_saved_as_it_is(workspace, name):
    def needs(group, zone=""):
        for node in group.nodes:
            yield zone + node.name, sorted(node.needs)
            yield from needs(node.action, f"{zone}{node.name}/") if isinstance(node.action, Group) else ()

    opened = workspace.open_workflow(name)
    pictured = {box.id: box.needs for box in opened.picture.graphs[ENTRY].boxes}
    assert pictured == dict(needs(flow.load(strategies.source_of(name)).body))
    workspace.save_workflow("mine", opened.files)
    saved = Path(workspace.workflow_file("mine"))
    assert saved.read_text() == strategies.BUILT_IN[name].read_text().replace(f"name: {name}\n", "name: mine\n", 1)
    assert workspace.validate(saved).roles == workspace.validate(name).roles


@pytest.mark.parametrize(
    ("edit", "lines"),
    [
        (
            {"do": "set", "keys": ["roles", "reader", "effort"], "value": "high"},
            ["-     reader: {effort: low}  # cheap", "+     reader: {effort: high}  # cheap"],
        ),
        (
            {"do": "set", "node": "first", "keys": ["with", "n"], "value": "[1, 2]"},
            [
                "-         with: {problem: problem}  # nothing else",
                '+         with: {problem: problem, n: "[1, 2]"}  # nothing else',
            ],
        ),
        (
            {"do": "wire", "source": "first", "target": "check", "when": "first.ok"},
            ["+         after: {node: first, when: first.ok}"],
        ),
        ({"do": "set", "keys": ["hours"], "value": 2}, ["+ hours: 2"]),
    ],
)
def test_an_edit_changes_only_its_own_lines(edit, lines):
    draft = edited(edit)
    assert (changed_lines(draft), said(draft)) == (lines, [])


def test_renaming_follows_every_mention_and_nothing_that_only_looks_like_one():
    draft = edited({"do": "rename", "node": "first", "name": "opening"})
    nodes = data(draft)["nodes"]
    assert nodes["check"]["gate"] == 'opening.ok and "first #1" not in opening.text and [opening] | first'
    assert nodes["last"]["after"] == {"node": "check", "when": "opening.ok"}
    assert (data(draft)["outputs"], said(draft)) == ({"said": "opening.text"}, [])
    assert [comment for comment in COMMENTS if comment not in draft.files[ENTRY]] == []


def test_a_zone_takes_its_nodes_with_their_comments_and_the_edges_that_cross_its_border():
    draft = edited({"do": "wrap", "nodes": ["last"], "kind": "repeat"})
    zone = data(draft)["nodes"]["loop"]
    assert (zone["after"], zone["repeat"]["times"]) == ({"node": "check", "when": "first.ok"}, 2)
    assert (list(zone["nodes"]), said(draft)) == (["last"], [])
    assert [comment for comment in COMMENTS if comment not in draft.files[ENTRY]] == []
    back = edited({"do": "move", "nodes": ["loop/last"]}, {"do": "delete", "nodes": ["loop"]}, files=draft.files)
    assert (list(data(back)["nodes"]), said(back)) == (["first", "check", "last"], [])


def test_pasted_nodes_refer_to_each_other_and_bring_their_prompts_and_roles(workspace):
    paste = {"do": "paste", "files": FILES, "file": ENTRY, "nodes": ["first", "check", "last"]}
    twice = edited(paste)
    assert data(twice)["nodes"]["last_2"]["after"] == {"node": "check_2", "when": "first_2.ok"}
    assert (twice.files[ENTRY].count("# It goes last."), said(twice)) == (2, [])

    elsewhere = edited(paste | {"zone": "attempt"}, files=workspace.open_workflow("direct").files)
    assert (data(elsewhere)["roles"]["reader"], said(elsewhere)) == ({"effort": "low"}, [])
    assert elsewhere.files[data(elsewhere)["nodes"]["attempt"]["nodes"]["first"]["prompt"]] == FILES["prompts/ask.md"]


@pytest.mark.parametrize("kind", ["model", "agent", "human", "gate", "repeat", "map", "group"])
def test_a_new_node_has_no_mistake(kind):
    draft = edited({"do": "add", "kind": kind})
    assert (list(data(draft)["nodes"])[3:], said(draft)) == (draft.made, [])


_KEYS = st.sampled_from(["nodes", "first", "last", "check", "with", "after", "roles", "inputs", "problem", "name", "x"])
_VALUES = st.recursive(
    st.text(max_size=8) | st.sampled_from(["yes", "null", "1", "a: b", "a #b", "@a", "2020-01-01", 1, True, 0.5]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_KEYS, inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=60)
@given(st.lists(_KEYS, min_size=1, max_size=4), _VALUES, st.booleans())
def test_any_value_reads_back_and_costs_no_comment(keys, value, in_node):
    at = ["nodes", "last", *keys] if in_node else keys
    text = Sheet.of(TEXT).put(at, value).text
    found = YAML(typ="safe").load(text)
    for key in at:
        found = found[key]
    assert found == value
    assert [comment for comment in COMMENTS if comment not in text] == []


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        ({"do": "wire", "source": "last", "target": "first"}, "already waits for first"),
        ({"do": "unwire", "source": "first", "target": "check"}, "uses first in a condition"),
        ({"do": "rename", "node": "first", "name": "problem"}, "is taken"),
        ({"do": "rename", "node": "first", "name": "First one"}, "lower case"),
        ({"do": "delete", "nodes": ["nobody"]}, "no node 'nobody'"),
        ({"do": "add", "kind": "block", "reference": "json:loads"}, "not a registered block"),
        ({"do": "add", "kind": "gate", "zone": "first"}, "not a zone"),
        ({"do": "explode"}, "no edit"),
    ],
)
def test_an_edit_that_makes_no_sense_is_refused(edit, reason):
    with pytest.raises(LakatosError, match=reason):
        edited(edit)


def test_a_mistake_is_put_on_its_node():
    files = FILES | {ENTRY: TEXT.replace("problem: first.text", "problem: frist.text"), "prompts/manner.md": "{{ x }}"}
    found = {(each.file, each.line, *each.boxes[ENTRY]) for each in edited(files=files).picture.problems}
    assert found == {(ENTRY, 30, "last"), ("prompts/ask.md", 1, "first", "last")}


@pytest.mark.parametrize(
    ("node", "reason"),
    [
        ("block: 'blocks.py:touch'", "not registered"),
        ("block: 'planted:touch'", "not registered"),
        ("block: 'lakatos.textfiles:read'", "not registered"),
        ("model: r, prompt: p.md, reply: 'planted:touch'", "not registered"),
        ("model: r, prompt: p.md, live: 'planted:touch'", "not registered"),
        ("gate: true, repeat: {times: 1, while: {block: 'planted:touch'}}", "not registered"),
        ("workflow: inner.yaml", "not registered"),
        ("workflow: '@verify/formalise.yaml'", "no file"),
        ("human: inner.yaml", "ends in .yaml"),
        ("workflow: inner.md", "ends in .yaml"),
        ("human: ../../private.md", "outside"),
        ("human: '@../__init__.py'", "outside"),
        ("human: '@PRIVATE'", "outside"),
        ("human: '@common.py'", "no file"),
        ("human: link.md", "no file"),
        ("human: includer.md", "outside"),
        ("gate: true, repeat: {times: 9 ** 999999999}", "too large"),
        (f"gate: '{'(' * 900}1{')' * 900}'", "too deeply"),
    ],
    ids=lambda each: each[:30],
)
def test_nothing_loads_python_or_reads_outside_the_workflow(workspace, tmp_path, monkeypatch, node, reason):
    folder, private = workspace.path / "workflows" / "mine", workspace.path / "private.md"
    folder.mkdir(parents=True)
    monkeypatch.syspath_prepend(tmp_path)
    for file in (folder / "blocks.py", tmp_path / "planted.py"):
        file.write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\ndef touch(): pass")
    private.write_text("for my eyes only")
    (folder / "link.md").symlink_to(private)
    files = {
        ENTRY: f"name: x\nroles: {{r: }}\nnodes:\n  it: {{{node.replace('PRIVATE', str(private))}}}\n",
        "inner.yaml": "name: y\nnodes: {it: {block: 'planted:touch'}}\n",
        "includer.md": '{% include "../../private.md" %}',
        "inner.md": "name: y\nnodes: {it: {gate: true}}\n",
        "p.md": "Hello.",
    }
    with pytest.raises(LakatosError, match=reason):
        workspace.save_workflow("mine", files)
    assert workspace.saved_workflows() == []
    for name, text in files.items():
        (folder / name).write_text(text)
    opened = workspace.open_workflow("mine")
    assert (reason in said(opened)[0], "my eyes" in repr(opened)) == (True, False)
    assert not (tmp_path / "ran").exists()
    assert "planted" not in sys.modules


@pytest.mark.parametrize(
    ("name", "files", "reason"),
    [
        ("rounds", {}, "built in"),
        ("../up", {}, "small letters"),
        ("mine", {"blocks.py": ""}, "cannot name a file"),
        ("mine", {"../up.md": ""}, "cannot name a file"),
        ("mine", {"Workflow.yaml": ""}, "capitals"),
        ("mine", {"big.yaml": "#" * 100_001}, "100 kB of YAML"),
        ("mine", {ENTRY: "nodes:" + "".join(f"\n n{i}:" for i in range(501))}, "500 nodes"),
        ("mine", {ENTRY: "a: &a [1]\nb: *a"}, "aliases"),
        ("mine", {ENTRY: "name: [x"}, "workflow.yaml:1"),
    ],
    ids=lambda each: str(each)[:20],
)
def test_what_cannot_be_saved_writes_nothing(workspace, name, files, reason):
    with pytest.raises(LakatosError, match=reason):
        workspace.save_workflow(name, FILES | files)
    assert not workspace.path.exists()


def test_saving_never_replaces_what_it_has_not_seen(workspace):
    version = workspace.save_workflow("mine", FILES)
    with pytest.raises(LakatosError, match="already"):
        workspace.save_workflow("mine", FILES)
    version = workspace.save_workflow("mine", FILES | {"prompts/manner.md": "Be kind.\n"}, version)
    assert workspace.open_workflow("mine").version == version
    manner = workspace.path / "workflows/mine/prompts/manner.md"
    manner.write_text("By hand.\n")
    with pytest.raises(LakatosError, match="changed on disk"):
        workspace.save_workflow("mine", FILES, version)
    assert manner.read_text() == "By hand.\n"


def test_a_file_saved_on_windows_opens_the_same(workspace):
    workspace.save_workflow("mine", FILES)
    clean = workspace.open_workflow("mine")
    Path(workspace.workflow_file("mine")).write_bytes(
        codecs.BOM_UTF16_LE + TEXT.replace("\n", "\r\n").encode("utf-16-le")
    )
    assert workspace.open_workflow("mine") == clean


def test_a_roles_own_model_yields_only_to_one_named_for_that_role(workspace, simulator):
    own = {"do": "set", "keys": ["roles", "reader", "model"], "value": "openai-chat:gpt-5-mini"}
    workspace.save_workflow("mine", edited(own).files)

    def model(**options):
        plan = workspace.plan(text=PROBLEM, strategy=workspace.workflow_file("mine"), model=MODEL, **options)
        return plan.settings.seating.seats["reader"].choices[0].model

    assert (model(), model(roles={"reader": MODEL})) == ("openai-chat:gpt-5-mini", MODEL)


def test_progress_tells_this_round_from_the_earlier_ones(workspace, solve, simulator):
    release = threading.Event()
    simulator.script = in_turn(prover=[None, Act(until=release)])
    thread = threading.Thread(target=solve, kwargs={"rounds": 2, "inputs": {"at_least": 2}})
    thread.start()
    try:
        eventually(lambda: [call.role for call in simulator.calls].count("prover") == 2)
        run = workspace.runs()[0].run
        steps = workspace.run_progress(run).steps
    finally:
        release.set()
        thread.join()
    states = [steps[f"round/{name}"].state for name in ("state", "prover", "anything_to_review", "verifier")]
    assert (states, steps["round"].turn) == (["done", "running", "earlier", "earlier"], 2)
    assert "round/condenser" not in steps
    progress, report = workspace.run_progress(run), workspace.report(run)
    assert {step.state for step in progress.steps.values()} == {"done"}
    assert (progress.steps["round"].cost_usd, progress.steps["round/prover"].times) == (report.cost_usd, 2)


def test_a_run_with_python_of_its_own_shows_where_it_waits_or_failed(workspace, simulator):
    file = ROOT / "examples/release-notes/workflow.yaml"
    waiting = workspace.run(file, {"changes": ["Faster"]}, model=MODEL, budget=20)
    steps = workspace.run_progress(waiting.run).steps
    assert [path for path, step in steps.items() if step.state == "waiting"] == [waiting.questions[0].path]
    assert "blocks.py" not in workspace.run_graph(waiting.run).files

    workspace.save_workflow("mine", FILES | {ENTRY: TEXT.replace("problem: first.text", "problem: 1 // 0")})
    failed = workspace.solve(text=PROBLEM, strategy=workspace.workflow_file("mine"), model=MODEL, verify=False)
    steps = workspace.run_progress(failed.run).steps
    assert {path: step.state for path, step in steps.items()} == {"first": "done", "check": "done", "last": "failed"}
    assert workspace.run_graph(failed.run).picture.graphs[ENTRY].boxes[-1].id == "@ladder"


@pytest.mark.parametrize(
    ("edits", "reason"),
    [
        ([{"do": "wier"}], "did you mean 'wire'"),
        ([{"node": "first"}], "known: add, adopt"),
        (["wire"], "no edit: 0: Input should be a valid dict"),
        ([{"do": "adopt", "node": "first"}, {"do": "wire", "source": "first"}], "1.wire.target: Missing"),
        ([{"do": "adopt", "node": "first", "self": 1}], "0.adopt.self: Unexpected"),
        ([{"do": "delete", "nodes": []}], "at least 1 item"),
        ([{"do": "rename", "node": "first", "name": "First"}], "lower case"),
        ([{"do": "wire", "source": "first", "target": "last", "when": float("inf")}], "0.wire.when"),
        ([{"do": "set", "keys": ["name"], "value": "x" * 20_000}], "20,000 characters"),
        ([{"do": "adopt", "node": "first"}] * 51, "at most 50"),
    ],
    ids=lambda each: str(each)[:30],
)
def test_what_is_no_edit_is_refused_with_its_cause(edits, reason):
    with pytest.raises(LakatosError, match=reason):
        edited(*edits)
