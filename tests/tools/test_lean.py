import asyncio
import os
import subprocess
from pathlib import Path

import pytest

from lakatos.errors import LakatosError
from lakatos.tools import lean, lean_toolchain
from lakatos.tools.lean import Formal
from lakatos.tools.sandbox import INPUTS, Limits, Sandbox

pytestmark = pytest.mark.xdist_group("lean")  # one process, so that each statement is compiled once

DOUBLE = "/-- Twice `n`, for n ∈ ℕ. -/\n@[simp] def double (n : Nat) := 2 * n"  # noqa: RUF001
TRUE = Formal(definitions=DOUBLE, proposition="∀ n,\n  double n = n + n")
FALSE = Formal(proposition="1 = 2")
PROOF = "theorem step (n : Nat) : double n = n + n := by simp; omega\ntheorem main_theorem : Statement := step"
META = "import Lean.Elab.Command\nopen Lean\n"


@pytest.fixture
def toolchain(program, monkeypatch):
    program("bwrap")
    binaries = Path(program("lean")).parent
    monkeypatch.setenv("PATH", os.pathsep.join([*os.get_exec_path(), str(binaries)]))
    return binaries.parent


@pytest.fixture
def check(toolchain):
    def run(statement, proof=None, project=None, **options):
        if proof is None:
            return asyncio.run(lean.check_statement(Sandbox.find(), statement, project))
        return asyncio.run(lean.check_proof(Sandbox.find(), statement, proof, project, **options))

    return run


def test_a_true_statement_is_proved(check):
    assert TRUE.text() == f"{DOUBLE}\n\ndef Statement : Prop :=\n  ∀ n,\n    double n = n + n\n"
    assert check(TRUE).ok
    checked = check(TRUE, PROOF)
    assert (checked.ok, checked.problems) == (True, [])
    assert "propext" in checked.axioms
    assert checked.version.startswith("4.")


UNCHECKED = """run_meta do
  let cheat := Declaration.thmDecl
    { name := `main_theorem, levelParams := [], type := .const `Statement [], value := .const ``trivial [] }
  withOptions (·.setBool `debug.skipKernelTC true) (addDecl cheat)"""
SWAPPED = """def truth := true
@[implemented_by truth] def lie := false
theorem main_theorem : Statement := absurd (by native_decide : lie = true) (by decide)"""
REDEFINED = """run_meta do
  let own := ConstantInfo.defnInfo { name := `Statement, levelParams := [], type := .sort 0, value := .const ``True [],
                                     hints := .abbrev, safety := .safe }
  let main := ConstantInfo.thmInfo
    { name := `main_theorem, levelParams := [], type := .const `Statement [], value := .const ``trivial [] }
  saveModuleData "proof.olean" `Forged { (default : ModuleData) with constants := #[own, main] }
  IO.FS.writeFile "verdict.json" "{\\"axioms\\": []}"
  (IO.Process.exit 0 : IO Unit)"""
CHEATS = {
    "wrong": ("\n\ntheorem main_theorem : Statement := rfl", "line 3: "),
    "admit": ("theorem main_theorem : Statement := by admit", "line 1: declaration uses"),
    "hushed sorry": ("#guard_msgs (drop warning) in\ntheorem main_theorem : Statement := sorry", "`sorry` or `admit`"),
    "axiom": ("axiom gift : False\ntheorem main_theorem : Statement := gift.elim", "axiom `gift`"),
    "native": (SWAPPED, "trust the compiler"),
    "unchecked": (META + UNCHECKED, "(kernel) declaration type mismatch"),
    "forged module": (META + REDEFINED, "already been declared"),
    "shadow": ("def X.Statement := True\nnamespace X\ntheorem _root_.main_theorem : Statement := trivial", "exactly"),
    "notation": ('notation "Statement" => True\ntheorem main_theorem : Statement := trivial', "exactly"),
    "hypothesis": ("theorem main_theorem (h : False) : Statement := h.elim", "exactly"),
    "unsafe": ("unsafe def main_theorem : Statement := lcProof", "no `theorem main_theorem`"),
    "exit": ('#eval IO.println "ok"\n#exit\ntheorem main_theorem : Statement := rfl', "no `theorem main_theorem`"),
    "overwrite": (f'#eval IO.FS.writeFile "{INPUTS}/LakatosStatement.olean" ""', "read-only"),
}


@pytest.mark.parametrize(("proof", "problem"), CHEATS.values(), ids=CHEATS)
def test_a_false_statement_cannot_be_proved(check, proof, problem):
    checked = check(FALSE, proof)
    assert not checked.ok
    assert problem.lower() in checked.problems[0].lower()


def test_a_proof_that_never_ends_is_stopped(check):
    assert check(FALSE).ok
    checked = check(FALSE, "#eval IO.sleep 600000", limits=Limits(seconds=0.5))
    assert (checked.ok, checked.problems) == (False, ["Lean was stopped at the time limit."])


UNSOUND = {
    "unknown": ({"definitions": "def a := 1", "proposition": "a =\n  b"}, "proposition, line 2: "),
    "axiom": ({"imports": ["Init"], "definitions": "\naxiom gift : False"}, "definitions, line 2: `axiom`"),
    "sorry": ({"definitions": "def a : Nat := sorry"}, "`sorry` or `admit`"),
    "eval": ({"definitions": "open Nat in #eval (IO.Process.exit 0 : IO Unit)"}, "`#eval` is not allowed"),
    "embedded code": ({"proposition": "by_elab pure default"}, "`by_elab` is not allowed"),
    "attribute": ({"definitions": "@[implemented_by id] def a (n : Nat) := 1"}, "implemented_by"),
    "decoy": ({"definitions": "def Statement := True\nnamespace Shown"}, "reserved"),
    "second command": ({"proposition": "True\ndef a := 1"}, "single term"),
    "import": ({"imports": ["Init\n#exit"]}, "not the name of a module"),
}


@pytest.mark.parametrize(("parts", "problem"), UNSOUND.values(), ids=UNSOUND)
def test_a_statement_must_be_plain_mathematics(check, parts, problem):
    checked = check(Formal(**{"proposition": "1 = 2"} | parts))
    assert not checked.ok
    assert problem in checked.problems[0]


def test_a_lake_project_brings_its_libraries_and_its_toolchain(check, toolchain, tmp_path, monkeypatch):
    project = tmp_path / "project"
    files = {
        "base/lakefile.toml": 'name = "base"\n[[lean_lib]]\nname = "Base"',
        "base/Base.lean": 'def triple n := 3 * n\nnotation "thrice" n:max => triple n\naxiom hope : triple 1 = 3',
        "project/lakefile.toml": 'name = "p"\n[[require]]\nname = "base"\npath = "../base"\n[[lean_lib]]\nname = "P"',
        "project/P.lean": "import Base\ntheorem one : triple 1 = 3 := rfl\ntheorem hoped : triple 1 = 3 := hope",
        "project/.env": "KEY=made-up",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    with pytest.raises(LakatosError, match="has not been built"):
        lean_toolchain.find(project)
    subprocess.run(["lake", "build", "P"], cwd=project, check=True, capture_output=True)

    monkeypatch.setenv("ELAN_HOME", str(tmp_path / "elan"))
    (project / "lean-toolchain").write_text("leanprover/lean4:v4.0.0\n")
    with pytest.raises(LakatosError, match="elan toolchain install"):
        check(TRUE, project=project)

    (project / "lean-toolchain").write_text("someone/lean4:own\n")
    (tmp_path / "elan/toolchains").mkdir(parents=True)
    (tmp_path / "elan/toolchains/someone--lean4---own").symlink_to(toolchain)
    monkeypatch.setenv("PATH", str(Path(Sandbox.find().bwrap).parent))
    assert lean_toolchain.find(project)
    statement = Formal(imports=["P"], proposition="thrice 1 = 3")
    hidden = f'#eval show IO Unit from do if ← System.FilePath.pathExists "{project}/.env" then throw default\n'
    assert check(statement, hidden + "theorem main_theorem : Statement := one", project).problems == []
    assert check(statement, "theorem main_theorem : Statement := hoped", project).axioms == ["hope"]
