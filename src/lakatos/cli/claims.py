"""The commands about claims: check, endorse, object, retract, approve, ask, formalise and amend."""

import getpass
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from lakatos.cli import flags, output
from lakatos.cli.invocation import Invocation
from lakatos.errors import LakatosError

if TYPE_CHECKING:
    from lakatos.workspace import Change, Workspace

ClaimName = Annotated[str, Argument(metavar="CLAIM", help="A claim's handle, the start of it, or its title.")]
By = Annotated[str | None, Option(metavar="NAME", help="Your name, for the record. [default: your login]")]


def check(
    context: Invocation,
    problem: flags.ProblemFile,
    proof: Annotated[str, Argument(metavar="PROOF", help="Your proof, in the same formats.")],
    wait: flags.Wait = None,
    dry_run: flags.DryRun = False,
) -> None:
    """Send a proof of your own up the ladder."""
    context.settings["verify"] = True  # whatever lakatos.toml says
    if dry_run:
        return context.show_plan(context.workspace.plan_check(problem, proof, **context.settings))
    return context.attend(context.workspace.check, problem, proof, wait=wait)


def endorse(
    context: Invocation,
    run: flags.RunId,
    claim: Annotated[str, Argument(metavar="CLAIM", help="A claim, or the E- handle of a published theorem.")],
    note: Annotated[str, Argument(metavar="[NOTE]", help="What you checked.")] = "",
    by: By = None,
    overrule: Annotated[bool, Option("--overrule", help="Rule that none of its open findings stands.")] = False,
) -> None:
    """Record that you have checked a proof, or a quotation against its source."""
    opened = context.workspace
    changes = opened.endorse(run, claim, by or getpass.getuser(), note=note, overrule=overrule)
    _tell(opened, run, changes, context.json)
    if not (changes or context.json or claim.upper().startswith("E-")):
        premises = (opened.claim(run, each).standing for each in opened.claim(run, claim).standing.premises)
        if weak := [f"{each.claim} ({each.label})" for each in premises if each.label != "independently audited"]:
            output.result(f"A claim rises no higher than its premises. Check these too: {', '.join(weak)}.")


def object_to(
    context: Invocation,
    run: flags.RunId,
    claim: Annotated[str, Argument(metavar="CLAIM", help="A claim, or the E- handle of a published theorem.")],
    text: Annotated[str | None, Argument(metavar="[TEXT]", help="The objection.")] = None,
    quote: Annotated[str, Option(metavar="WORDS", help="A few words from the place.")] = "",
    withdraw: Annotated[bool, Option("--withdraw", help="Withdraw your objections to it.")] = False,
    by: By = None,
) -> None:
    """Object to a claim or a quotation. Nothing can cite it until that is answered."""
    opened, by = context.workspace, by or getpass.getuser()
    if withdraw == (text is not None):
        raise LakatosError("Give either the objection after the claim, or --withdraw.")
    changes = (
        opened.withdraw_objection(run, claim, by)
        if text is None
        else opened.object_to(run, claim, text, by, quote=quote)
    )
    _tell(opened, run, changes, context.json)


def retract(
    context: Invocation,
    run: flags.RunId,
    claim: ClaimName,
    reason: Annotated[str, Argument(metavar="[REASON]", help="Why. A revision has to answer it.")] = "no reason given",
    by: By = None,
) -> None:
    """Withdraw a claim for good. All that is built on it falls to candidate."""
    opened = context.workspace
    _tell(opened, run, opened.retract(run, claim, reason, by or getpass.getuser()), context.json)
    if others := opened.claim(run, claim).standing_versions:
        output.remark(
            f"Other versions of it are still citable: {', '.join(others)}. Retract them too if they are wrong."
        )


def approve(context: Invocation, run: flags.RunId, by: By = None) -> None:
    """Let the checkers of a run's own ladder raise labels. The labels will say so."""
    opened = context.workspace
    _tell(opened, run, opened.approve(run, by or getpass.getuser()), context.json)


def ask(
    context: Invocation,
    run: flags.RunId,
    claim: ClaimName,
    question: Annotated[str, Argument(metavar="QUESTION", help="Such as: why does the second inequality hold?")],
    wait: flags.Wait = None,
) -> None:
    """Ask why a step holds: one call, and no new round."""
    context.attend(context.workspace.ask, run, claim, question, wait=wait)


def formalise(
    context: Invocation,
    run: flags.RunId,
    claim: ClaimName,
    project: Annotated[Path | None, Option(metavar="DIR", help="A built Lake project. [default: core Lean]")] = None,
    tries: Annotated[int | None, Option(metavar="N", help="The most tries at the proof. [default: 6]")] = None,
    wait: flags.Wait = None,
) -> None:
    """State a claim in Lean 4 and seek a machine-checked proof."""
    context.attend(context.workspace.formalise, run, claim, project=project, rounds=tries, wait=wait)


def amend(context: Invocation, run: flags.RunId, problem: flags.ProblemFile) -> None:
    """Change a run's problem. Any evidence that it was resolved is void."""
    report = context.workspace.amend(run, problem)
    said = f"Amended. Claims keep their labels, and none is an answer yet. To go on: lakatos resume {report.run}"
    return context.show(report.as_json(), said)


def _tell(workspace: "Workspace", run: str, changes: list["Change"], json: bool) -> None:
    report = workspace.report(run)
    if json:
        return output.as_json(report.as_json() | {"changes": list(map(asdict, changes))})
    is_wider = any(each.runs != [report.run] for each in changes)
    moved = output.table(
        [(c.claim, c.title, f"{c.before} -> {c.after}", ", ".join(c.runs) * is_wider) for c in changes]
    )
    return output.result(f"Recorded.\n{moved or 'No label has changed.'}\n{report.in_words}")
