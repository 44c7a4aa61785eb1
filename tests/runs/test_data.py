"""The user's own files: how they reach scripts, and that no label carries over to other files."""

import hashlib
import json
import os
import re
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from bench import harness
from bench.provider import Act
from bench.provider.replies import audit, claim, script
from lakatos import LakatosError, Workspace
from lakatos.store import runs
from lakatos.strategies.referee.filing import Lineage
from lakatos.tools.data import MOST_BYTES, MOST_FILES
from lakatos.trust import Book
from lakatos.trust.facts import Check, Checker, Claim
from tests import bundles
from tests.runs.test_pdf_problems import COPY, PDF
from tests.support import MODEL, PROBLEM, in_turn

OPEN = "import pathlib\nfile = pathlib.Path(__file__).parent / 'data' / 'n.txt'\n"
IS_ODD = f"{OPEN}n = int(file.read_text())\nassert n % 2\nprint('odd', n)"
PROOF = f"Read the number in the file, and divide it by two.\n\n```python check\n{IS_ODD}\n```\n\nSo it is odd."
EVERY_BYTE = bytes(range(256)) + b"\r\n\r\n"


def number(value, name="n.txt"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(str(value))
    return name


def whole(call):
    last = re.findall(r"^(\d+)\| ", call.prompt, re.M)
    return Act(text=claim("Main result", "It is odd.", lines=f"1-{last[-1]}")) if call.role == "splitter" else None


@pytest.fixture
def checked(check, simulator, sandbox_here):
    """A proof that holds of the number 4711, whose file is gone since."""
    simulator.script = whole
    report = check(PROOF, data=number(4711))
    Path("n.txt").unlink()
    return report


@pytest.fixture
def agent(simulator):
    Path("task.md").write_text("You are a programmer. Count.")
    Path("own.yaml").write_text(
        "name: own\nroles: {coder: }\nnodes: {work: {agent: coder, prompt: task.md}}\noutputs: {scripts: work.scripts}"
    )
    return "own.yaml"


def printed(report):
    return [each["ran"]["output"].strip().splitlines()[-1] for each in report.outputs["scripts"]]


def test_scripts_read_the_bytes_of_the_start_and_cannot_change_them(
    agent, cli, simulator, workspace, sandbox_here, either_database
):
    Path("n.txt").write_bytes(EVERY_BYTE)
    Path("Maß (2).bin").touch()
    reading = script(f"{OPEN}print(file.read_bytes().hex())")
    simulator.script = in_turn(programmer=[Act("bad_key"), script(f"{OPEN}file.write_text('x')") + reading, "Done."])
    parked = cli("workflow", "run", agent, "--data", "n.txt", "--data", "Maß (2).bin", "--model", MODEL, "--json")
    assert f"n.txt (260 bytes, SHA-256 {hashlib.sha256(EVERY_BYTE).hexdigest()[:16]})" in parked.err
    assert "NOT BE READ" not in parked.err
    assert '"Maß (2).bin" (0 bytes), "n.txt" (260 bytes)' in simulator.calls[0].prompt
    number(1)
    report = Workspace(workspace.path).resume(parked.json["run"])
    assert ("Read-only file system" in printed(report)[0], printed(report)[1]) == (True, EVERY_BYTE.hex())
    assert [each.same for each in Workspace(workspace.path).rerun(report.run)] == [True, True]


def test_both_names_work_with_no_sandbox(agent, simulator, workspace, no_programs):
    spoiling = script("open('/sandbox/input/data/n.txt', 'w').write('0')\nprint('/sandbox/input/data')")
    by_path = script("print(open('/sandbox/input/data/n.txt').read())")
    simulator.script = in_turn(programmer=[spoiling + by_path + script(IS_ODD), "Done."])
    report = workspace.run(agent, data=number(7), model=MODEL, allow_unsandboxed=True)
    assert printed(report) == ["/sandbox/input/data", "7", "odd 7"]


def test_the_ladder_and_its_checkers_have_the_data(checked, simulator):
    told = simulator.of_role("auditor")[0].prompt
    assert (checked.label, "odd 4711" in told, '"n.txt" (4 bytes)' in told) == ("promoted", True, True)
    assert '"n.txt"' in simulator.of_role("reconstructor")[0].prompt
    assert '"n.txt"' not in simulator.of_role("judge")[0].prompt
    assert checked.data == [{"name": "n.txt", "size": 4, "sha256": hashlib.sha256(b"4711").hexdigest()}]


def test_a_label_counts_for_the_same_data_alone(checked, check, simulator, workspace):
    again = check(PROOF, data=number(4711, "elsewhere/n.txt"))
    assert (again.claim, again.label, again.calls) == (checked.claim, "promoted", 0)
    others = [check(PROOF, data=number(4712)), check(PROOF), check(PROOF, data=number(4711, "m.txt"))]
    assert [each.outcome for each in others] == ["flawed"] * 3
    assert len({each.claim for each in (checked, *others)}) == 4
    assert workspace.report(checked.run).outcome == "proved"


def test_a_refereed_paper_with_the_same_words_takes_no_pass_from_it():
    plain = Claim("It is odd.", "Divide it.")
    on_data = replace(plain, data="a digest")
    book = Book().plus(on_data, Check(on_data.id, "audit", "pass", Checker("a model", capable=True)))
    assert Lineage(book, past=None, assembly=SimpleNamespace(claims={})).facts_for(plain) == []


def test_a_problem_in_a_pdf_keeps_its_data(workspace, simulator):
    simulator.script = lambda call: Act(text=COPY) if call.role == "transcriber" else None
    given = {"model": harness.MODELS["responses"], "strategy": "direct", "verify": False}
    reports = [workspace.solve(PDF, data=data, **given) for data in (number(1), "n.txt", ())]
    with workspace.database.read() as conn:
        first, second, without = (runs.get(conn, each.run).book for each in reports)
    assert first == second != without


def test_a_proof_that_failed_without_its_data_can_pass_with_it(check, simulator, sandbox_here):
    simulator.script = whole
    assert check(PROOF).outcome == "flawed"
    assert check(PROOF, data=number(3)).outcome == "proved"


def test_adding_a_file_washes_no_finding_out(check, simulator):
    proof = "Take a longest path in the tree. Each of its two ends has no other neighbour, and so is a leaf."
    simulator.script = in_turn(auditor=[audit(("Take a longest path", "Why is there one?"))])
    assert check(proof).outcome == "flawed"
    check(proof, data=number(3))
    assert "Why is there one?" in simulator.of_role("auditor")[-1].prompt


def test_a_premise_needs_the_data_that_it_was_checked_on(checked, check, workspace, simulator):
    citing = f"It follows at once from {checked.claim}."
    for data in ((), number(4712)):
        with pytest.raises(LakatosError, match="only for a run with the same files"):
            workspace.plan(text=PROBLEM, model=MODEL, premises=checked.run, data=data)
    # A near copy brings the claim into the book, where a proof could name it.
    check(PROOF, data=number(4713))
    smuggled = check(citing, data="n.txt")
    assert (smuggled.label, "about other data" in " ".join(smuggled.news)) == (None, True)
    assert check(citing, premises=checked.run, data=number(4711)).label == "promoted"


def test_a_claim_about_no_data_is_a_premise_for_any(check, simulator):
    general = check("Take a longest path.")
    assert check(f"By {general.claim}.", premises=general.run, data=number(1)).label == "promoted"


def test_later_runs_on_its_claims_have_its_data(checked, check, workspace, simulator):
    lemma = workspace.add_lemma(checked.run, text=f"Lemma. The number is odd.\n\nProof. Divide it.\n\n{PROOF}")
    assert (lemma.outputs["offered"], lemma.data) == (True, checked.data)
    assert workspace.polish(checked.run).data == checked.data
    workspace.ask(checked.run, "Why is it odd?")
    assert check(PROOF).outcome == "flawed"


def test_forks_keep_the_data(solve, workspace, simulator, sandbox_here):
    parent = solve(data=number(5), tools="sandbox")
    Path("n.txt").unlink()
    for changes in ({}, {"strategy": "direct"}):
        simulator.script = in_turn(prover=[script(IS_ODD)], solver=[script(IS_ODD)])
        fork = workspace.fork(parent.run, **changes)
        assert [each.output for each in workspace.rerun(fork.run)] == ["odd 5\n"]
    with pytest.raises(LakatosError, match="only when a run starts"):
        workspace.fork(parent.run, data=number(6))


def test_a_bundle_names_the_data_and_does_not_carry_it(checked, cli, workspace, tmp_path):
    exported = workspace.export(checked.run, "sent.zip", formats=["bundle"])
    files, named = bundles.members("sent.zip"), f"n.txt (4 bytes, SHA-256 {checked.data[0]['sha256'][:16]})"
    assert (named in files["index.html"].decode(), "does not carry" in exported.warnings[0]) == (True, True)
    assert b"4711" not in files.values()
    workspace.export(checked.run, "note.md")
    assert named in Path("note.md").read_text()

    referee, there = Workspace(tmp_path / "referee"), ("--workspace", tmp_path / "referee")
    run = referee.open_bundle("sent.zip").run
    for command in (("rerun", run), ("recheck", run, "--model", MODEL)):
        missing, wrong = cli(*command, *there), cli(*command, *there, "--data", number(4713))
        assert (missing.code, named in " ".join(missing.err.split())) == (2, True)
        assert (wrong.code, "is no data file of" in wrong.err) == (2, True)
    assert cli("rerun", run, *there, "--data", number(4711, "saved as.txt")).code == 0
    assert referee.recheck(run, model=MODEL, data="saved as.txt").label == "promoted"
    assert [each.same for each in referee.rerun(run)] == [True]

    for change, said in (({"sha256": "0" * 64}, "other data than it names"), ({"name": "../n.txt"}, "cannot name")):
        about = json.loads(files["run.json"])
        about["data"][0] |= change
        with pytest.raises(LakatosError, match=said):
            referee.open_bundle(
                bundles.packed(files | {"run.json": json.dumps(about).encode()}, "altered.zip", rehash=True)
            )


def test_a_campaign_on_other_data_is_other_work(workspace, simulator, problem, sandbox_here):
    def campaign(name, value):
        simulator.script = in_turn(prover=[script(IS_ODD)])
        given = {"model": MODEL, "rounds": 1, "budget": 50, "tools": "sandbox", "verify": False}
        workspace.campaign(problem, name=name, data=number(value), **given)
        return workspace.campaign_items(name)[0]

    first, second = campaign("first", 3), campaign("second", 5)
    assert [workspace.rerun(each["run"])[0].output for each in (first, second)] == ["odd 3\n", "odd 5\n"]
    assert workspace.report(first["assessment"]).data == workspace.report(first["run"]).data != []
    assert campaign("third", 3)["state"] == "duplicate"
    with pytest.raises(LakatosError, match="keeps the data that it began with"):
        campaign("first", 5)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({}, None),
        ({"strategy": "council"}, None),
        ({"strategy": "routes", "tools": "none"}, None),
        ({"strategy": "rounds", "tools": "sandbox"}, None),
        ({"strategy": "rounds"}, "Only the checkers can read the data"),
        ({"strategy": "rounds", "verify": False}, "WILL NOT BE READ"),
    ],
)
def test_the_forecast_says_who_cannot_read_it(workspace, simulator, sandbox_here, options, said):
    plan = workspace.plan(text=PROBLEM, model=MODEL, data=number(1), **options)
    assert re.findall("Only the checkers can read the data|WILL NOT BE READ", str(plan)) == [said] * bool(said)


def test_the_forecast_says_that_there_is_no_sandbox_for_it(workspace, simulator, problem, no_programs):
    assert "WILL NOT BE READ" in str(workspace.plan_check(problem, problem, model=MODEL, data=number(1)))


def test_what_cannot_be_data_is_refused_before_anything_is_spent(cli, simulator, problem, workspace):
    with Path("huge").open("wb") as file:
        file.truncate(MOST_BYTES + 1)
    os.mkfifo("pipe")
    for files, said in [
        (["absent.txt"], "There is no data file absent.txt"),
        (["."], "is a folder"),
        (["pipe"], "is a pipe"),
        (["huge"], "50 MB in all"),
        ([number(n, f"many/{n}") for n in range(MOST_FILES + 1)], "at most 50 data files"),
        ([number(1), number(2, "other/N.txt")], "Two data files are named"),
        ([number(1, 'say "no"\n.txt')], "cannot name a data file"),
        ([number(harness.KEY, "keys.txt")], "contains the value of OPENAI_API_KEY"),
    ]:
        result = cli("solve", problem, "--model", MODEL, *(word for each in files for word in ("--data", each)))
        assert (result.code, said in " ".join(result.err.split())) == (2, True), result.err
    Path("lakatos.toml").write_text('data = ["n.txt"]')
    assert "cannot hand your files to models" in cli("solve", problem, "--model", MODEL).err
    assert (simulator.calls, workspace.path.exists()) == ([], False)
