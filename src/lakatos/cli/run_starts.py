"""The commands that set a run going: solve, construct, resume and fork."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from lakatos.cli import campaigns, shared_params
from lakatos.cli.invocation import Invocation
from lakatos.errors import LakatosError

if TYPE_CHECKING:
    from lakatos.workspace import Workspace


def solve(
    context: Invocation,
    problem: shared_params.ProblemFile,
    notes: Annotated[Path | None, Option(metavar="FILE", help="Your own notes, to start notes.md.")] = None,
    proofs: Annotated[Path | None, Option(metavar="FILE", help="Your partial proof, to start proofs.md.")] = None,
) -> None:
    """Start a run on a problem."""
    context.attend(context.workspace.solve, problem, plan=context.workspace.plan, notes=notes, proofs=proofs)


def construct(
    context: Invocation,
    problem: shared_params.ProblemFile,
    notes: Annotated[Path | None, Option(metavar="FILE", help="Your own notes, for the programmers.")] = None,
) -> None:
    """Search for an object, such as a graph or a packing, with a program as the judge."""
    context.attend(context.workspace.construct, problem, plan=context.workspace.plan_construct, notes=notes)


def resume(
    context: Invocation,
    run: shared_params.AnyRunId = None,
    rounds: Annotated[int | None, Option(metavar="N", help="Add this many rounds.")] = None,
    abandon: Annotated[list[int] | None, Option(metavar="CALL", help="Give up a call that is waited for.")] = None,
) -> None:
    """Go on with a run, or with no id with whatever is unfinished."""
    own = {name: value for name, value in {"rounds": rounds, "abandon": abandon}.items() if value is not None}
    opened, changes = context.workspace, dict[str, Any](context.settings | own)
    if own and run in opened.campaigns():
        raise LakatosError(f"{run} is a campaign. Change it with `lakatos campaign --name {run}`.")
    if run is not None and (run in opened.campaigns() or run in opened.studies()):
        if context.dry_run:
            return context.show_plan(_plan_of_many(opened, run, changes))
        return campaigns.resume(context, run, changes)
    if context.dry_run:
        return context.show_plan(opened.plan_resume(run or context.foreground.only_run_to_price(), **changes))
    raise typer.Exit(context.foreground.resume(run, changes))


def _plan_of_many(opened: "Workspace", name: str, changes: dict[str, Any]) -> Any:
    changes.pop("source", None)
    if name in opened.campaigns():
        return opened.plan_campaign([], name=name, **changes)
    if opened.studies()[name] == "calibration":
        return opened.plan_calibration(name=name, **changes)
    return opened.plan_comparison(name=name, **changes)


def fork(
    context: Invocation,
    run: shared_params.RunId,
    after: Annotated[
        int | None, Option(metavar="N", help="The last round to keep. [default: the last finished]")
    ] = None,
    rounds: Annotated[int | None, Option(metavar="N", help="How many rounds follow.")] = None,
) -> None:
    """Go on from a round of a run, with other settings or another strategy. Only what follows is paid for."""
    context.attend(context.workspace.fork, run, plan=context.workspace.plan_fork, after=after, rounds=rounds)
