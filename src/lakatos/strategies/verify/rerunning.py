"""The ladder's first step for a claim with scripts. Code runs them, so no checker takes an output on trust."""

from dataclasses import replace

from lakatos.flow import Context
from lakatos.store import claim_records
from lakatos.store.claim_records import Case, Item, Rerun
from lakatos.strategies.verify import scripts
from lakatos.strategies.verify.certificates import Certificate
from lakatos.strategies.verify.claim_entry import put
from lakatos.strategies.verify.tries import Step, tried
from lakatos.tools import inventory
from lakatos.tools.computations import MOST_SCRIPTS, Computation, Script, Workbench
from lakatos.tools.data import Data
from lakatos.tools.scoring.jobs import Scorer, Verdict
from lakatos.trust.facts import Check, Checker, Claim, Remark, Result

_SHOWN = 2_000


def _on_record(case: Case) -> dict[str, Script]:
    """Another run on the problem, or a bundle's sender, may have written a script that this claim cites."""
    earlier = (row.item for row in case.rows if isinstance(row.item, Rerun))
    found = (Script.model_validate({"language": each.language, "code": each.code}) for each in earlier)
    return {each.id: each for each in found}


def _bench_for(ctx: Context, claim: Claim) -> Workbench:
    """A claim about no data counts in every run, so its scripts must do without."""
    return ctx.workbench if claim.data else replace(ctx.workbench, data=Data())


async def _score(ctx: Context, step: Step, certificate: Certificate) -> None:
    verdict = Verdict(status="floating", why="no script can be run here")
    if ctx.workbench.languages:
        verdict = await Scorer(_bench_for(ctx, certificate.claim), certificate.standard.code).verdict(
            certificate.object
        )
    check = certificate.check(verdict, is_sandboxed=ctx.workbench.sandbox.problem is None)
    put(ctx, [check, tried(ctx.seating, step, conclusive=check.result != "inconclusive")])


def _differ(before: Computation, now: Computation) -> bool:
    return before.ran.output.split() != now.ran.output.split()


def _lack(ctx: Context, now: Computation, before: Computation | None) -> str | None:
    """Why this machine cannot judge the script. That holds its claim back, and is no finding against it."""
    module = inventory.missing_module(now.ran)
    # A module that the run's own scripts wrote is missing on every machine, and the author has to hear of that.
    if module and not any(ctx.folder.rglob(f"{module}.py")):
        return f"needs the module {module}, which this sandbox lacks"
    if error := inventory.beyond_portable(now.ran):
        return f"needs more than the portable sandbox can do ({error})"
    if now.ran.ok and before and before.ran.portable != now.ran.portable and _differ(before, now):
        return "prints something else than it did in another kind of sandbox"
    return None


async def rerun(ctx: Context, step: Step) -> None:
    case, originals = ctx.read(claim_records.load), ctx.computations()
    if certificate := Certificate.of(case, step.claim):
        return await _score(ctx, step, certificate)
    claim = case.claim(step.claim)
    text, known = f"{claim.statement}\n{claim.proof}", _on_record(case) | originals
    wanted = {each.id: each for each in scripts.carried(text)}
    wanted |= {name: known[name] for name in scripts.cited(text) if name in known}
    unknown = (name for name in scripts.cited(text) if name not in wanted)
    findings = [Remark(f"It cites {name}, and no such script was run.", name) for name in unknown]
    if len(wanted) > MOST_SCRIPTS:
        findings.append(Remark(f"It relies on more than {MOST_SCRIPTS} scripts. Join them, or split the claim."))
    obstacles, items = [], list[Item]()
    bench = _bench_for(ctx, claim)
    for name, script in wanted.items() if not findings else ():
        if script.language not in ctx.workbench.languages:
            obstacles.append(f"{name} cannot be run here: there is no sandbox for it, or no {script.language}.")
            continue
        now = await bench.run_alone(script)
        lack = _lack(ctx, now, originals.get(name))
        if name not in originals and not lack:  # or a later, real output would be held against this one
            ctx.keep_computation(now)
        items.append(Rerun(claim.id, name, script.language, script.code, now.ran.output, now.ran.ok))
        if now.ran.ended != "exit":
            obstacles.append(f"{name} was {now.ending}.")
        elif lack:
            obstacles.append(f"{name} {lack}.")
        elif not now.ran.ok:
            findings.append(Remark(f"Run alone in an empty folder, {name} fails:\n{now.ran.output[-_SHOWN:]}", name))
        elif name in originals and _differ(originals[name], now):
            said = f"Run alone, {name} prints something else than before, so it is no evidence. It now prints:"
            findings.append(Remark(f"{said}\n{now.ran.output[-_SHOWN:]}", name))
    result: Result = "fail" if findings else "inconclusive" if obstacles else "pass"
    note = " ".join(obstacles) or f"Run again in an empty folder: {', '.join(wanted) or 'nothing'}."
    check = Check(claim.id, "rerun", result, Checker("Lakatos"), tuple(findings), note=note)
    put(ctx, [*items, check, tried(ctx.seating, step, conclusive=result != "inconclusive")])
    return None
