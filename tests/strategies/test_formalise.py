from pathlib import Path

import pytest

from bench.provider.replies import block, ruling
from lakatos import LakatosError
from lakatos.trust import lean
from tests.support import in_turn

STATED = block("proposition", "∀ n : Nat, n + n = 2 * n")
SAME = ruling("same", "reading")
PROOF = block("lean", "```lean\ntheorem main_theorem : Statement := by\n  unfold Statement\n  omega\n```")


@pytest.fixture
def formalise(check, workspace, simulator, program, monkeypatch, sandbox_here):
    monkeypatch.setenv("PATH", str(Path(program("lean")).parent), prepend=":")
    monkeypatch.setattr(lean, "OLDEST_SOUND", (4, 0, 0))  # the one that can be installed is older

    def run(tries=3, **replies):
        checked = check("Add.")
        simulator.script = in_turn(**replies)
        return workspace.formalise(checked.run, checked.claim, rounds=tries), workspace.report(checked.run)

    return run


def test_a_repaired_proof_marks_the_claim_and_changes_no_label(formalise, simulator, cli):
    wrong = block("lean", "theorem main_theorem : Statement := by\n  exact nonsense")
    done, run = formalise(
        formaliser=[block("proposition", "∀ n : Nut,"), STATED], translator=[SAME], mechanic=[wrong, PROOF]
    )
    assert "nonsense" in simulator.of_role("mechanic")[1].prompt.partition("<errors>")[2]
    assert (done.outputs["machine_checked"], done.label, run.label) == (True, None, "promoted")
    assert "machine-checked" in run.in_words
    shown = [cli("show", run.run).out, Path(run.folder, "status.md").read_text()]
    assert all("n + n = 2 * n" in text for text in shown)


def test_sorry_an_axiom_and_a_changed_statement_fail_and_the_loop_is_bounded(formalise, simulator):
    cheats = [
        "theorem main_theorem : Statement := sorry",
        "axiom given : Statement\ntheorem main_theorem : Statement := given",
        "theorem main_theorem : True := trivial",
    ]
    done, run = formalise(formaliser=[STATED], translator=[SAME], mechanic=[*(block("lean", c) for c in cheats), PROOF])
    assert (done.state, done.outputs["machine_checked"], len(simulator.of_role("mechanic"))) == ("completed", False, 3)
    assert "machine-checked" not in run.in_words


def test_no_proof_is_sought_for_a_statement_that_says_something_else(formalise, simulator):
    done, _ = formalise(formaliser=[block("proposition", "True")] * 3, translator=[ruling("different", "reading")] * 3)
    assert ("could not be stated" in done.outputs["answer"], simulator.of_role("mechanic")) == (True, [])


def test_a_kernel_with_known_soundness_bugs_gives_no_mark(formalise, workspace, simulator, monkeypatch, cli):
    done, run = formalise(formaliser=[STATED], translator=[SAME], mechanic=[PROOF])
    version = run.claims[-1].machine_checked.version
    assert f"machine-checked in Lean {version}" in run.in_words

    monkeypatch.setattr(lean, "OLDEST_SOUND", (9, 1, 0))
    monkeypatch.setattr("lakatos.store.claim_records._loaded", {})
    now, bought = workspace.report(run.run), len(simulator.calls)
    assert (now.claims[-1].machine_checked, workspace.report(done.run).outputs["machine_checked"]) == (None, False)
    assert all(text in now.in_words for text in (f"Lean {version} has known soundness bugs", "to 9.1.0 or later"))
    assert "to 9.1.0 or later" in cli("doctor").out
    with pytest.raises(LakatosError, match=r"Upgrade Lean.*9\.1\.0"):
        workspace.formalise(run.run, run.claim)
    assert len(simulator.calls) == bought


def test_without_lean_nothing_is_spent(check, workspace, simulator, no_programs):
    checked = check("Add.")
    with pytest.raises(LakatosError, match="Lean 4 is not installed"):
        workspace.formalise(checked.run, checked.claim, allow_unsandboxed=True)
    assert len(simulator.calls) == checked.calls
