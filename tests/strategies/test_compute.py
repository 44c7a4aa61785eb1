"""Agent nodes, scripts as evidence, and the ladder's use of them."""

import os
import re
from pathlib import Path

import pytest

from bench.provider import Act
from bench.provider.replies import block, claim, exploration, revision, script
from lakatos import LakatosError
from tests.support import in_turn

EULER = "n = 40\nassert (n * n + n + 41) % 41 == 0\nprint('composite', n * n + n + 41)"


@pytest.fixture
def agent(workspace, simulator, tmp_path):
    (tmp_path / "task.md").write_text("You are a programmer. Count.")
    (tmp_path / "own.yaml").write_text(
        "name: own\nroles: {coder: }\nnodes: {work: {agent: coder, prompt: task.md, turns: 2, optional: true}}\n"
        "outputs: {said: work.text, ok: work.ok, scripts: work.scripts}"
    )
    return lambda **options: workspace.run("own.yaml", model="openai-chat:gpt-5.5", **options)


def test_scripts_share_a_folder_and_are_kept_as_evidence(agent, simulator, workspace, either_sandbox):
    writing = script("import sympy\nopen('p', 'w').write(str(sympy.prime(100)))")
    simulator.script = in_turn(programmer=[writing, script("print(open('p').read())"), "It is 541."])
    report = agent(sandbox={"seconds": 50})
    _, second = report.outputs["scripts"]
    assert (report.outputs["said"], second["ran"]["output"], second["limits"]["seconds"]) == ("It is 541.", "541\n", 50)
    assert second["ran"]["portable"] == ("WebAssembly" in simulator.calls[0].prompt) == bool(either_sandbox.deno)
    assert "printed:\n541" in simulator.calls[2].prompt
    name = re.findall(r"S-\w{8}", simulator.calls[2].prompt)[-1]
    assert "541" in Path(report.folder, "computations", f"{name}.out").read_text()
    assert [(each.same, each.output) for each in workspace.rerun(report.run, name)] == [(True, "541\n")]


def test_a_rerun_says_when_the_output_differs(agent, simulator, cli, sandbox_here):
    simulator.script = in_turn(programmer=[script("print(1)") + script("import os\nprint(os.urandom(9))"), "Done."])
    said = cli("rerun", agent().run, "--json")
    assert (said.code, [each["same"] for each in said.json["scripts"]]) == (1, [True, False])


def test_an_interrupted_loop_repeats_no_call_and_no_script(agent, simulator, workspace, sandbox_here):
    counting = script("open('n', 'a').write('x')\nimport os\nprint(os.urandom(9))")
    simulator.script = in_turn(programmer=[counting, Act("bad_key"), "Done."])
    report = workspace.resume(agent().run)
    assert (report.outputs["said"], Path(report.folder, "compute", "n").read_text()) == ("Done.", "x")
    assert (len(simulator.calls), simulator.calls[1].prompt) == (3, simulator.calls[2].prompt)


def test_the_loop_is_bounded_and_a_cut_off_script_is_not_run(agent, simulator, sandbox_here):
    simulator.script = lambda call: Act(text=script(f"print({call.number})"))
    endless = agent()
    assert (endless.outputs["ok"], len(endless.outputs["scripts"]), endless.calls) == (False, 2, 3)
    simulator.script = lambda call: Act("cut_off", text=script("print(1)"))
    assert agent().outputs["scripts"] == []


def test_with_no_sandbox_code_runs_only_on_an_opt_in(agent, simulator, no_programs):
    for allowed, warning in ((False, "There is no sandbox"), (True, "NO SANDBOX")):
        simulator.script, events = in_turn(programmer=[script("print(6 * 7)"), "Done."]), []
        report = agent(allow_unsandboxed=allowed, on_event=events.append)
        assert warning in events[0].text
        ran = [(each["ran"]["output"], each["ran"]["sandboxed"]) for each in report.outputs["scripts"]]
        assert ran == [("42\n", False)] * allowed


def cites_its_script(call):
    return re.findall(r"The script (S-\w{8})", call.prompt)[0]


def test_a_council_refutes_by_a_computation_that_the_ladder_runs_again(solve, simulator, workspace, either_sandbox):
    others = in_turn(
        programmer=[script(f"open('composite', 'w')\n{EULER}"), "Found."],
        reconstructor=[script("import os\nprint(41 * 41, 'mine', os.listdir())"), "It is a square."],
    )

    def answer(call):
        if call.role != "author":
            return others(call)
        asks = "<computation>" not in call.prompt
        return Act(
            text=revision(ready=False, compute="Test it.") if asks else revision(f"By {cites_its_script(call)}.")
        )

    simulator.script = answer
    report = solve(strategy="council", verify=True, inputs={"exposition": False})
    assert (report.label, "scripts were run again" in report.in_words) == ("promoted", True)
    assert all("composite 1681" in simulator.of_role(role)[0].prompt for role in ("reviewer", "referee", "auditor"))
    assert not any("composite" in call.prompt for call in simulator.of_role("reconstructor"))
    assert "1681 mine" in simulator.of_role("comparer")[0].prompt
    assert workspace.claim(report.run, report.claim).checks[0].kind == "rerun"


def test_a_draft_cannot_cite_a_script_that_never_ran(solve, simulator, no_programs):
    simulator.script = in_turn(author=[revision("By S-0a1b2c3d.")])
    assert solve(strategy="council", rounds=1).stopped_by == "round limit"


def fenced(code):
    return f"Take forty.\n\n```python check\n{code}\n```\n\nSo it fails."


def whole(call):
    last = re.findall(r"^(\d+)\| ", call.prompt, re.M)
    return Act(text=claim("Main result", "It is false.", lines=f"1-{last[-1]}")) if call.role == "splitter" else None


@pytest.mark.parametrize(
    ("proof", "outcome", "audits"),
    [
        (fenced(EULER), "proved", 1),
        (fenced(EULER.replace("40", "39")), "flawed", 0),
        (fenced("print(open('left-behind').read())"), "flawed", 0),
        ("By S-0a1b2c3d.", "flawed", 0),
        (fenced("while True: pass"), "claimed_proof", 0),
        (fenced("import a_package_of_others"), "claimed_proof", 0),
    ],
    ids=["holds", "fails", "needs a file", "never ran", "never ends", "needs a package"],
)
def test_a_claim_climbs_only_if_its_script_passes(check, simulator, either_sandbox, proof, outcome, audits):
    simulator.script = whole
    report = check(proof, sandbox={"seconds": 1 if "while" in proof else 60})
    assert (report.outcome, len(simulator.of_role("auditor"))) == (outcome, audits)


def test_a_script_that_cannot_be_run_holds_its_claim_back_until_it_can(check, simulator, workspace, no_programs):
    simulator.script, events = whole, []
    report = check(fenced(EULER), on_event=events.append)
    assert ("There is no sandbox" in events[0].text, report.label) == (True, "candidate")
    assert workspace.resume(report.run, allow_unsandboxed=True).label == "promoted"


@pytest.mark.parametrize(
    "code",
    ["import numpy", "import subprocess\nsubprocess.run(['true'])", "print(len(range(2**40)))"],
    ids=["package", "process", "64 bits"],
)
def test_what_only_the_portable_sandbox_lacks_is_no_fault(check, simulator, workspace, request, sandbox_here, code):
    simulator.script, path = whole, os.environ["PATH"]
    request.getfixturevalue("no_bubblewrap")
    report = check(fenced(code))
    held = {each.result for each in workspace.claim(report.run, report.claim).checks if each.kind == "rerun"}
    assert (report.label, held) == ("candidate", {"inconclusive"})
    request.getfixturevalue("set_everywhere")("PATH", path)
    assert workspace.resume(report.run).label == "promoted"


def test_a_module_that_an_earlier_script_wrote_is_the_authors_to_mend(solve, simulator, workspace, sandbox_here):
    programmer = in_turn(programmer=[script("open('own.py', 'w')"), script("import own"), "Found."])

    def answer(call):
        if call.role != "author":
            return programmer(call)
        cited = re.findall(r"The script (S-\w{8})", call.prompt)
        return Act(text=revision(f"By {cited[-1]}.") if cited else revision(ready=False, compute="Test it."))

    simulator.script = answer
    report = solve(strategy="council", rounds=2, verify=True, inputs={"exposition": False})
    claims = (workspace.claim(report.run, each.claim) for each in report.claims)
    assert {check.result for each in claims for check in each.checks if check.kind == "rerun"} == {"fail"}


def test_a_run_goes_on_when_its_sandbox_has_other_things(agent, simulator, workspace, request, sandbox_here):
    path = os.environ["PATH"]
    request.getfixturevalue("no_bubblewrap")
    simulator.script = in_turn(programmer=[script("print(6 * 7)"), Act("bad_key"), "Done."])
    parked = agent()
    request.getfixturevalue("set_everywhere")("PATH", path)
    report = workspace.resume(parked.run)
    assert (report.outputs["said"], len(simulator.calls), len(report.outputs["scripts"])) == ("Done.", 3, 1)
    before, _, now = simulator.calls[2].prompt.partition("Your tools have changed")
    assert ("WebAssembly" in before, "WebAssembly" in now, "Python 3 with" in now) == (True, False, True)


def test_beside_the_portable_sandbox_other_programs_need_an_opt_in(solve, simulator, program, no_bubblewrap):
    program("gp"), program("pdflatex")
    for allowed, warning in ((False, "only Python, so no draft is compiled and no script"), (True, "NO SANDBOX but")):
        events, first = [], len(simulator.calls)
        report = solve(
            text=f"Prove that {first} is a number.",
            strategy="council",
            rounds=1,
            verify=True,
            tools="sandbox",
            allow_unsandboxed=allowed,
            on_event=events.append,
        )
        assert any(warning in getattr(each, "text", "") for each in events)
        assert Path(report.folder, "answer.pdf").exists() == allowed
        told = {call.role: call.prompt for call in reversed(simulator.calls[first:])}
        assert ("PARI/GP" in told["author"], "no network" in told["author"]) == (allowed, not allowed)
        assert ("WebAssembly" in told["auditor"], "PARI/GP" in told["auditor"]) == (True, False)


def test_an_explorer_gets_its_computation_in_the_next_wave(solve, simulator, sandbox_here):
    asking = exploration(block("compute", "Test forty."))
    simulator.script = in_turn(explorer=[asking], programmer=[script(EULER), "Found."])
    report = solve(strategy="routes", rounds=2, provers=1)
    assert "composite 1681" in simulator.of_role("explorer")[1].prompt
    assert "composite 1681" in simulator.of_role("coordinator")[1].prompt
    assert "can have programs written and run" in simulator.of_role("coordinator")[0].prompt
    assert (len(report.computations), report.by_role["compute"].calls) == (1, 2)


def test_a_coordinator_is_told_what_this_machine_lacks(solve, simulator, no_programs):
    solve(strategy="routes", rounds=1, provers=1, offline=True)
    told = simulator.of_role("coordinator")[0].prompt
    assert ("No program can be run" in told, "Explorers cannot look" in told) == (True, True)


def test_rerun_names_what_there_is(solve, workspace):
    with pytest.raises(LakatosError, match="has run no script"):
        workspace.rerun(solve().run)


def test_a_split_cannot_drop_a_script(check, simulator, workspace, sandbox_here):
    dropping = in_turn(splitter=[claim("Main result", "It is false.", lines="1-2")])
    simulator.script = lambda call: dropping(call) or whole(call)
    report = check(fenced("assert False"))
    assert (report.outcome, "cut in two" in simulator.of_role("splitter")[1].prompt) == ("flawed", True)
    assert [each.same for each in workspace.rerun(report.run)] == [True]


def test_an_output_that_does_not_come_again_is_no_evidence(solve, simulator, sandbox_here):
    first = in_turn(
        author=[revision(ready=False, compute="Test it.")],
        programmer=[script("import os\nprint(os.urandom(9))"), "Yes."],
    )
    simulator.script = lambda call: (
        first(call) or (Act(text=revision(cites_its_script(call))) if call.role == "author" else None)
    )
    report = solve(strategy="council", rounds=2, revisions=0, verify=True)
    assert (report.outcome, "prints something else" in report.findings[0].text) == ("flawed", True)
