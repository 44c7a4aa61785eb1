"""The blocks of formalise.yaml. The proof is checked against the statement as it was fixed, never as it is resent."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field

from lakatos.errors import LakatosError
from lakatos.flow import Context, ModelResult, Tagged
from lakatos.models.checker_replies import Ruling
from lakatos.store import claim_records
from lakatos.store.claim_records import Formalisation
from lakatos.strategies.common import unfenced
from lakatos.strategies.verify.claim_entry import put
from lakatos.tools import lean, lean_toolchain
from lakatos.tools.lean import Checked, Formal
from lakatos.tools.sandbox import Sandbox
from lakatos.trust.lean import objection_to


class Statement(Tagged):
    imports: str = ""
    definitions: str = ""
    proposition: str = Field(min_length=1)


class Translation(Ruling):
    GRADES, TAKEN_BACK, EXPLAINS = ("same", "different"), "different", "reading"

    reading: str = Field(min_length=1)
    verdict: Literal["same", "different"]


class Proof(Tagged):
    lean: str = Field(min_length=1)


class LeanBrief(BaseModel):
    statement: str
    argument: str
    libraries: list[str]


class LeanStatement(BaseModel):
    formal: Formal | None = None
    text: str = ""
    problems: list[str] = []


class LeanEnding(BaseModel):
    machine_checked: bool
    statement: str
    in_words: str


def require_lean(sandbox: Sandbox, project: Path | None) -> None:
    if not sandbox.runs_programs:
        raise LakatosError(f"Lean runs only in bubblewrap, or with --allow-unsandboxed. {sandbox.why_no_programs}")
    if problem := objection_to(lean_toolchain.find(project).version):
        raise LakatosError(problem)


def _project(path: str) -> Path | None:
    return Path(path) if path else None


def brief(ctx: Context, claim: str, project: str) -> LeanBrief:
    case = ctx.read(claim_records.load)
    under = map(case.claim, case.under(claim))
    argument = "\n\n".join(f"{each.title}. {each.statement}\n\nProof. {each.proof}" for each in under)
    built = (f"{where}.lake/build/lib/lean/*.olean" for where in ("", ".lake/packages/*/"))
    libraries = sorted({file.stem for pattern in built for file in Path(project).glob(pattern)}) if project else []
    return LeanBrief(statement=case.claim(claim).statement, argument=argument, libraries=libraries)


async def compile_statement(ctx: Context, result: ModelResult, project: str) -> LeanStatement:
    said = Statement.model_validate(result.reply)
    imports = [word for word in unfenced(said.imports).replace(",", " ").split() if word != "import"]
    formal = Formal(imports=imports, definitions=unfenced(said.definitions), proposition=unfenced(said.proposition))
    checked = await lean.check_statement(ctx.workbench.sandbox, formal, _project(project))
    return LeanStatement(formal=formal, text=formal.text()) if checked.ok else LeanStatement(problems=checked.problems)


def fix_statement(ctx: Context, compiled: LeanStatement, result: ModelResult | None) -> LeanStatement:
    if result is None:
        return compiled
    translation = Translation.model_validate(result.reply)
    if translation.verdict != "same":
        problem = f"A second reader finds that it does not say what the claim says. {translation.reading}"
        return LeanStatement(problems=[problem])
    ctx.write("Statement.lean", compiled.text, editable=False)
    ctx.record("news", text="The formal statement is fixed.")
    return compiled


async def check_proof(
    ctx: Context, number: int, claim: str, formal: Formal, result: ModelResult, project: str
) -> Checked:
    proof, sandbox = unfenced(Proof.model_validate(result.reply).lean), ctx.workbench.sandbox
    checked = await lean.check_proof(sandbox, formal, proof, _project(project))
    ctx.write("Proof.lean", f"{proof}\n", editable=False)
    ctx.record("news", text=f"Lean {'accepts' if checked.ok else 'rejects'} the proof of try {number}.")
    if checked.ok:
        axioms, sandboxed = tuple(checked.axioms), sandbox.bwrap is not None
        put(ctx, [Formalisation(claim, formal.text(), proof, checked.version, axioms, sandboxed)])
    return checked


def sum_up(stated: dict[str, Any], checked: Checked | None) -> LeanEnding:
    if checked is None:
        said = "Not machine-checked: it could not be stated.\n" + "\n".join(stated["problems"])
        return LeanEnding(machine_checked=False, statement="", in_words=said)
    statement = Formal.model_validate(stated["fixed"]).text()
    unsound = objection_to(checked.version)
    if checked.ok and not unsound:
        said = f"Machine-checked: Lean {checked.version} accepts a proof of this statement. Compare it with the claim."
        said += f"\n\n{statement}"
    elif checked.ok:
        said = f"Not machine-checked. {unsound}"
    else:
        said = "\n".join(["Not machine-checked, which is no evidence against the claim. Lean said:", *checked.problems])
    return LeanEnding(machine_checked=checked.ok and not unsound, statement=statement, in_words=said)
