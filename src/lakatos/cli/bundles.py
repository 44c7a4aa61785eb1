"""The commands for a bundle from elsewhere: open and recheck."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from lakatos.cli import flags, output
from lakatos.errors import LakatosError


def open_bundle(
    context: typer.Context,
    file: Annotated[Path | None, Argument(metavar="[FILE]", help="Made by `export --format bundle`.")] = None,
    example: Annotated[bool, Option("--example", help="Open the recorded run that comes with Lakatos.")] = False,
    workspace: flags.WorkspaceFlag = None,
    json: flags.Json = False,
) -> None:
    """Verify a referee bundle and keep it as a run. It runs nothing, and needs no key."""
    from lakatos.cli import run_views

    if example == (file is not None):
        raise LakatosError("Give either a bundle's file, or --example.")
    opened = flags.open_workspace(workspace, context)
    report = opened.open_example() if file is None else opened.open_bundle(file)
    assert report.imported is not None
    output.remark(f"Its hashes match, and its labels follow from its checks. Digest: {report.imported.digest}")
    return output.as_json(report.as_json()) if json else output.result(f"\n{report.title}\n{run_views.ending(report)}")


def recheck(
    context: typer.Context,
    run: flags.RunId,
    claim: Annotated[
        str | None, Argument(metavar="[CLAIM]", help="Only this one and its premises. [default: all that passed]")
    ] = None,
    author: Annotated[
        list[str] | None, Option(metavar="WHO", help="Who you know wrote it: person:NAME or a model. May be repeated.")
    ] = None,
    source: flags.Source = None,
    model: flags.Model = None,
    role: flags.Role = None,
    effort: flags.Effort = None,
    budget: flags.Budget = None,
    price: flags.Price = None,
    capable: flags.Capable = None,
    max_tokens: flags.MaxTokens = None,
    hours: flags.Hours = None,
    allow_unsandboxed: flags.Unsandboxed = None,
    wait: flags.Wait = None,
    dry_run: flags.DryRun = False,
    workspace: flags.WorkspaceFlag = None,
    json: flags.Json = False,
) -> None:
    """Run an opened bundle's checks again, with your models. Its scripts run in the sandbox."""
    from lakatos.cli.foreground import Foreground

    options = flags.seat_options(role, price, capable, effort=effort, max_tokens=max_tokens, budget=budget)
    options |= {"model": model, "author": author or None, "hours": hours, "verify": True}
    options |= {"allow_unsandboxed": allow_unsandboxed, "source": source or ()}
    opened = flags.open_workspace(workspace, context)
    if dry_run:
        plan = opened.plan_recheck(run, claim, **options)
        return output.as_json(plan.as_json()) if json else output.result(str(plan))
    foreground = Foreground(opened, json, wait)
    raise typer.Exit(foreground.attend(lambda on_event: opened.recheck(run, claim, on_event=on_event, **options)))
