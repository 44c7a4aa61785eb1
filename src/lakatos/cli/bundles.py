"""The commands for a bundle from elsewhere: open and recheck."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lakatos.cli import flags, output
from lakatos.cli.invocation import Invocation
from lakatos.errors import LakatosError


def open_bundle(
    context: Invocation,
    file: Annotated[Path | None, Argument(metavar="[FILE]", help="Made by `export --format bundle`.")] = None,
    example: Annotated[bool, Option("--example", help="Open the recorded run that comes with Lakatos.")] = False,
) -> None:
    """Verify a referee bundle and keep it as a run. It runs nothing, and needs no key."""
    from lakatos.cli import run_views

    if example == (file is not None):
        raise LakatosError("Give either a bundle's file, or --example.")
    opened = context.workspace
    report = opened.open_example() if file is None else opened.open_bundle(file)
    assert report.imported is not None
    output.remark(f"Its hashes match, and its labels follow from its checks. Digest: {report.imported.digest}")
    return context.show(report.as_json(), f"\n{report.title}\n{run_views.ending(report)}")


def recheck(
    context: Invocation,
    run: flags.RunId,
    claim: Annotated[
        str | None, Argument(metavar="[CLAIM]", help="Only this one and its premises. [default: all that passed]")
    ] = None,
    wait: flags.Wait = None,
    dry_run: flags.DryRun = False,
) -> None:
    """Run an opened bundle's checks again, with your models. Its scripts run in the sandbox."""
    context.settings["verify"] = True  # whatever lakatos.toml says
    if dry_run:
        return context.show_plan(context.workspace.plan_recheck(run, claim, **context.settings))
    return context.attend(context.workspace.recheck, run, claim, wait=wait)
