"""The commands about claims: check, endorse, object, retract, approve, ask, formalise and amend."""

import getpass
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from lakatos.cli import flags, output
from lakatos.errors import LakatosError

if TYPE_CHECKING:
    from lakatos.workspace import Change, Workspace

ClaimName = Annotated[str, Argument(metavar="CLAIM", help="A claim's handle, the start of it, or its title.")]
By = Annotated[str | None, Option(metavar="NAME", help="Your name, for the record. [default: your login]")]


def check(
    context: typer.Context,
    problem: flags.ProblemFile,
    proof: Annotated[str, Argument(metavar="PROOF", help="Your proof, in the same formats.")],
    author: flags.Author = None,
    premise: flags.Premise = None,
    source: flags.Source = None,
    literature: flags.Literature = None,
    model: flags.Model = None,
    role: flags.Role = None,
    effort: flags.Effort = None,
    budget: flags.Budget = None,
    price: flags.Price = None,
    capable: flags.Capable = None,
    max_tokens: flags.MaxTokens = None,
    hours: flags.Hours = None,
    call_hours: flags.CallHours = None,
    allow_unsandboxed: flags.Unsandboxed = None,
    wait: flags.Wait = None,
    dry_run: flags.DryRun = False,
    workspace: flags.WorkspaceFlag = None,
    json: flags.Json = False,
) -> None:
    """Send a proof of your own up the ladder."""
    from lakatos.cli.foreground import Foreground

    options = flags.seat_options(role, price, capable, effort=effort, max_tokens=max_tokens, budget=budget)
    options |= {"model": model, "author": author or None, "hours": hours, "call_hours": call_hours, "verify": True}
    options |= {"allow_unsandboxed": allow_unsandboxed, "literature": literature, "premises": premise or ()}
    options |= {"source": source or ()}
    opened = flags.open_workspace(workspace, context)
    if dry_run:
        plan = opened.plan_check(problem, proof, **options)
        return output.as_json(plan.as_json()) if json else output.result(str(plan))
    foreground = Foreground(opened, json, wait)
    raise typer.Exit(foreground.attend(lambda on_event: opened.check(problem, proof, on_event=on_event, **options)))


def endorse(
    context: typer.Context,
    run: flags.RunId,
    claim: Annotated[str, Argument(metavar="CLAIM", help="A claim, or the E- handle of a published theorem.")],
    note: Annotated[str, Argument(metavar="[NOTE]", help="What you checked.")] = "",
    by: By = None,
    overrule: Annotated[bool, Option("--overrule", help="Rule that none of its open findings stands.")] = False,
    workspace: flags.WorkspaceFlag = None,
    json: flags.Json = False,
) -> None:
    """Record that you have checked a proof, or a quotation against its source."""
    opened = flags.open_workspace(workspace, context)
    changes = opened.endorse(run, claim, by or getpass.getuser(), note=note, overrule=overrule)
    _tell(opened, run, changes, json)
    if not (changes or json or claim.upper().startswith("E-")):
        premises = (opened.claim(run, each).standing for each in opened.claim(run, claim).standing.premises)
        if weak := [f"{each.claim} ({each.label})" for each in premises if each.label != "independently audited"]:
            output.result(f"A claim rises no higher than its premises. Check these too: {', '.join(weak)}.")


def object_to(
    context: typer.Context,
    run: flags.RunId,
    claim: Annotated[str, Argument(metavar="CLAIM", help="A claim, or the E- handle of a published theorem.")],
    text: Annotated[str | None, Argument(metavar="[TEXT]", help="The objection.")] = None,
    quote: Annotated[str, Option(metavar="WORDS", help="A few words from the place.")] = "",
    withdraw: Annotated[bool, Option("--withdraw", help="Withdraw your objections to it.")] = False,
    by: By = None,
    workspace: flags.WorkspaceFlag = None,
    json: flags.Json = False,
) -> None:
    """Object to a claim or a quotation. Nothing can cite it until that is answered."""
    opened, by = flags.open_workspace(workspace, context), by or getpass.getuser()
    if withdraw == (text is not None):
        raise LakatosError("Give either the objection after the claim, or --withdraw.")
    changes = (
        opened.withdraw_objection(run, claim, by)
        if text is None
        else opened.object_to(run, claim, text, by, quote=quote)
    )
    _tell(opened, run, changes, json)


def retract(
    context: typer.Context,
    run: flags.RunId,
    claim: ClaimName,
    reason: Annotated[str, Argument(metavar="[REASON]", help="Why. A revision has to answer it.")] = "no reason given",
    by: By = None,
    workspace: flags.WorkspaceFlag = None,
    json: flags.Json = False,
) -> None:
    """Withdraw a claim for good. All that is built on it falls to candidate."""
    opened = flags.open_workspace(workspace, context)
    _tell(opened, run, opened.retract(run, claim, reason, by or getpass.getuser()), json)
    if others := opened.claim(run, claim).standing_versions:
        output.remark(
            f"Other versions of it are still citable: {', '.join(others)}. Retract them too if they are wrong."
        )


def approve(
    context: typer.Context,
    run: flags.RunId,
    by: By = None,
    workspace: flags.WorkspaceFlag = None,
    json: flags.Json = False,
) -> None:
    """Let the checkers of a run's own ladder raise labels. The labels will say so."""
    opened = flags.open_workspace(workspace, context)
    _tell(opened, run, opened.approve(run, by or getpass.getuser()), json)


def ask(
    context: typer.Context,
    run: flags.RunId,
    claim: ClaimName,
    question: Annotated[str, Argument(metavar="QUESTION", help="Such as: why does the second inequality hold?")],
    model: flags.Model = None,
    effort: flags.Effort = None,
    budget: flags.Budget = None,
    wait: flags.Wait = None,
    workspace: flags.WorkspaceFlag = None,
    json: flags.Json = False,
) -> None:
    """Ask why a step holds: one call, and no new round."""
    from lakatos.cli.foreground import Foreground

    options = flags.seat_options(None, None, None, effort=effort, budget=budget) | {"model": model}
    opened = flags.open_workspace(workspace, context)
    foreground = Foreground(opened, json, wait)
    raise typer.Exit(foreground.attend(lambda on_event: opened.ask(run, claim, question, on_event=on_event, **options)))


def formalise(
    context: typer.Context,
    run: flags.RunId,
    claim: ClaimName,
    project: Annotated[Path | None, Option(metavar="DIR", help="A built Lake project. [default: core Lean]")] = None,
    tries: Annotated[int | None, Option(metavar="N", help="The most tries at the proof. [default: 6]")] = None,
    model: flags.Model = None,
    role: flags.Role = None,
    effort: flags.Effort = None,
    budget: flags.Budget = None,
    allow_unsandboxed: flags.Unsandboxed = None,
    wait: flags.Wait = None,
    workspace: flags.WorkspaceFlag = None,
    json: flags.Json = False,
) -> None:
    """State a claim in Lean 4 and seek a machine-checked proof."""
    from lakatos.cli.foreground import Foreground

    options = flags.seat_options(role, None, None, effort=effort, budget=budget)
    options |= {"model": model, "rounds": tries, "project": project, "allow_unsandboxed": allow_unsandboxed}
    opened = flags.open_workspace(workspace, context)
    foreground = Foreground(opened, json, wait)
    raise typer.Exit(foreground.attend(lambda on_event: opened.formalise(run, claim, on_event=on_event, **options)))


def amend(
    context: typer.Context,
    run: flags.RunId,
    problem: flags.ProblemFile,
    workspace: flags.WorkspaceFlag = None,
    json: flags.Json = False,
) -> None:
    """Change a run's problem. Any evidence that it was resolved is void."""
    report = flags.open_workspace(workspace, context).amend(run, problem)
    said = f"Amended. Claims keep their labels, and none is an answer yet. To go on: lakatos resume {report.run}"
    return output.as_json(report.as_json()) if json else output.result(said)


def _tell(workspace: "Workspace", run: str, changes: list["Change"], json: bool) -> None:
    report = workspace.report(run)
    if json:
        return output.as_json(report.as_json() | {"changes": list(map(asdict, changes))})
    is_wider = any(each.runs != [report.run] for each in changes)
    moved = output.table(
        [(c.claim, c.title, f"{c.before} -> {c.after}", ", ".join(c.runs) * is_wider) for c in changes]
    )
    return output.result(f"Recorded.\n{moved or 'No label has changed.'}\n{report.in_words}")
