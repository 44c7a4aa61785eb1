"""Checks a Lean 4 proof of a statement that was fixed beforehand.

There are three processes, each in a fresh sandbox. CompileStatement.lean compiles the statement and lets it run no
code. Lean compiles the proof, which may run any code, so nothing that this process says can pass it. Verify.lean
then reads the compiled proof as data and has the kernel check it.
"""

import asyncio
import json
import os
import re
import tempfile
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from lakatos.errors import LakatosError
from lakatos.tools import lean_toolchain
from lakatos.tools.lean_toolchain import Toolchain
from lakatos.tools.sandbox import INPUTS, Limits, Ran, Sandbox

LIMITS = Limits(seconds=600, memory_mb=8192, output_bytes=200_000)
STANDARD_AXIOMS = frozenset({"propext", "Classical.choice", "Quot.sound"})

_STATEMENT, _PROOF = "LakatosStatement", "LakatosProof"
_OPENING = "def Statement : Prop :=\n"
_MODULE_NAME = re.compile(r"[^\W\d][\w']*(\.[^\W\d][\w']*)*")
_MOST_PROBLEMS = 10
_LONGEST_PROBLEM = 2000
_STATEMENTS_KEPT = 16


class Formal(BaseModel):
    imports: list[str] = []
    definitions: str = ""
    proposition: str

    def text(self) -> str:
        """The statement's file: what is compiled, and what a person compares with the problem."""
        return self._preamble() + _OPENING + textwrap.indent(self.proposition.rstrip(), "  ") + "\n"

    def _header(self) -> str:
        return "".join(f"import {name}\n" for name in self.imports) + "\n" * bool(self.imports)

    def _preamble(self) -> str:
        return self._header() + (f"{self.definitions.rstrip()}\n\n" if self.definitions.strip() else "")

    def _place(self, line: int) -> str:
        """A line of the file, as a line of the part that the model wrote."""
        header, preamble = self._header().count("\n"), self._preamble().count("\n")
        if line > preamble:
            return f"proposition, line {max(line - preamble - 1, 1)}: "
        if line > header:
            return f"definitions, line {line - header}: "
        return "imports: " if line else ""


class Checked(BaseModel):
    ok: bool
    problems: list[str]
    axioms: list[str]
    version: str


class _Refused(Exception):
    def __init__(self, *problems: str) -> None:
        self.problems = [problem[:_LONGEST_PROBLEM] for problem in problems[:_MOST_PROBLEMS]]


async def check_statement(sandbox: Sandbox, statement: Formal, project: Path | None) -> Checked:
    """Whether the statement is a well-formed proposition that rests on no axiom of its own."""
    return await _check(sandbox, statement, None, project, LIMITS)


async def check_proof(
    sandbox: Sandbox, statement: Formal, proof: str, project: Path | None, *, limits: Limits = LIMITS
) -> Checked:
    """Whether `proof`, which may begin with imports of its own, proves `theorem main_theorem : Statement`."""
    return await _check(sandbox, statement, proof, project, limits)


async def _check(
    sandbox: Sandbox, statement: Formal, proof: str | None, project: Path | None, limits: Limits
) -> Checked:
    lean = _Lean(sandbox, await asyncio.to_thread(lean_toolchain.find, project), limits)
    try:
        modules = {f"{_STATEMENT}.olean": await lean.compile_statement(statement)}
        if proof is not None:
            modules["proof.data"] = await lean.compile_proof(proof, modules)  # named so that it cannot be imported
        axioms = await lean.verify(modules)
    except _Refused as refusal:
        return Checked(ok=False, problems=refusal.problems, axioms=[], version=lean.toolchain.version)
    problems = [_explain(axiom) for axiom in axioms if axiom not in STANDARD_AXIOMS][:_MOST_PROBLEMS]
    return Checked(ok=not problems, problems=problems, axioms=axioms, version=lean.toolchain.version)


def _explain(axiom: str) -> str:
    if axiom == "sorryAx":
        return "`sorry` or `admit` is used."
    if "._native." in axiom or axiom in ("Lean.ofReduceBool", "Lean.ofReduceNat", "Lean.trustCompiler"):
        return f"`native_decide` and `bv_decide` trust the compiler ({axiom}). Use `decide` or a proof."
    return f"The axiom `{axiom}` is not allowed. Only {', '.join(sorted(STANDARD_AXIOMS))} are."


# A repair loop checks many proofs of one statement.
_compiled_statements: dict[object, bytes] = {}
_compiled_checkers: dict[tuple[Path, str, str], bytes] = {}


@dataclass(frozen=True)
class _Lean:
    sandbox: Sandbox
    toolchain: Toolchain
    limits: Limits

    async def compile_statement(self, statement: Formal) -> bytes:
        if wrong := [name for name in statement.imports if not _MODULE_NAME.fullmatch(name)]:
            raise _Refused(f"imports: {wrong[0]!r} is not the name of a module.")
        start = len(statement._preamble().encode(errors="replace"))
        if "\r" in statement.text():  # Lean drops it before a line end, and on a screen it can hide text
            raise _Refused("The statement contains a carriage return.")
        key = (self.toolchain, statement.text(), start, self._build_times(statement.imports))
        if compiled := _compiled_statements.get(key):
            return compiled
        arguments = [f"{INPUTS}/statement.lean", _STATEMENT, str(start)]
        made = await self._run_ours(
            "CompileStatement", arguments, {"statement.lean": statement.text()}, "problems.json"
        )
        if problems := json.loads(made["problems.json"]):
            raise _Refused(*(statement._place(line) + message for line, message in problems))
        compiled = _compiled_statements[key] = made[f"{_STATEMENT}.olean"]
        for oldest in list(_compiled_statements)[:-_STATEMENTS_KEPT]:
            _compiled_statements.pop(oldest, None)
        return compiled

    def _build_times(self, imports: Sequence[str]) -> tuple[int, ...]:
        files = (folder / f"{name.replace('.', '/')}.olean" for folder in self.toolchain.libraries for name in imports)
        return tuple(file.stat().st_mtime_ns for file in files if os.access(file, os.F_OK))

    async def compile_proof(self, proof: str, modules: Mapping[str, bytes]) -> bytes:
        arguments = ["--json", "-DautoImplicit=false", "-R", INPUTS, "-o", "proof.olean", f"{INPUTS}/{_PROOF}.lean"]
        ran, made = await self._run(
            arguments, {**modules, f"{_PROOF}.lean": f"import {_STATEMENT}\n{proof}\n"}, self.limits
        )
        if problems := _proof_problems(ran.output):
            raise _Refused(*problems)
        if not ran.ok or "proof.olean" not in made:
            raise _Refused(f"Lean did not compile the proof. {ran.output[-500:]}".strip())
        return made["proof.olean"]

    async def verify(self, modules: Mapping[str, bytes]) -> list[str]:
        arguments = [_STATEMENT, *(f"{INPUTS}/{name}" for name in modules if name == "proof.data")]
        verdict = json.loads((await self._run_ours("Verify", arguments, modules, "verdict.json"))["verdict.json"])
        if "refusal" in verdict:
            raise _Refused(verdict["refusal"].replace(f"{INPUTS}/", ""))
        return sorted(verdict["axioms"])

    async def _run_ours(
        self, name: str, arguments: Sequence[str], inputs: Mapping[str, str | bytes], result: str
    ) -> dict[str, bytes]:
        module = f"Lakatos{name}"
        ours: dict[str, str | bytes] = {f"{module}.olean": await self._checker(name), "run.lean": f"import {module}"}
        ran, made = await self._run(["--run", f"{INPUTS}/run.lean", *arguments], {**inputs, **ours}, self.limits)
        if not ran.ok or result not in made:
            raise _Refused(f"Lean crashed during the check (status {ran.exit_code}). {ran.output[-500:]}".strip())
        return made

    async def _checker(self, name: str) -> bytes:
        if (key := (self.toolchain.lean, self.toolchain.version, name)) not in _compiled_checkers:
            source = {f"Lakatos{name}.lean": Path(__file__).with_name(f"{name}.lean").read_bytes()}
            ran, made = await self._run(
                ["-R", INPUTS, "-o", "made.olean", f"{INPUTS}/Lakatos{name}.lean"], source, LIMITS
            )
            if not ran.ok:
                raise LakatosError(f"Lakatos's checker does not compile with Lean {key[1]}: {ran.output[:300]}")
            _compiled_checkers[key] = made["made.olean"]
        return _compiled_checkers[key]

    async def _run(
        self, arguments: Sequence[str], inputs: Mapping[str, str | bytes], limits: Limits
    ) -> tuple[Ran, dict[str, bytes]]:
        lean, libraries = self.toolchain.lean, self.toolchain.libraries
        with tempfile.TemporaryDirectory(prefix="lakatos-lean-") as folder:
            ran = await self.sandbox.run(
                [str(lean), "--threads=2", *arguments],
                Path(folder),
                limits,
                readable=[lean.parents[1] / "lib" / "lean", *libraries],
                variables={"LEAN_PATH": os.pathsep.join([INPUTS, *map(str, libraries)])},
                inputs=inputs,
            )
            if ran.ended != "exit":
                raise _Refused(f"Lean was stopped at the {ran.ended} limit.")
            return ran, {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


def _proof_problems(output: str) -> list[str]:
    """Advice for the repair loop. The proof can print what it likes, so the lack of problems shows nothing."""
    problems = []
    for line in output.split("\n"):
        try:
            message = json.loads(line)
            text = str(message["data"])
            if message["severity"] == "error" or re.match(r"declaration uses .sorry.", text):
                problems.append(f"line {max(message['pos']['line'] - 1, 1)}: {text}")
        except (ValueError, KeyError, TypeError, RecursionError):
            continue
    return problems
