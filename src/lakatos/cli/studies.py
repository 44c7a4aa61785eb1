"""`lakatos calibrate` and `lakatos compare`."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument

from lakatos.cli import campaigns, flags, output, study_views
from lakatos.cli.invocation import Invocation
from lakatos.errors import LakatosError

if TYPE_CHECKING:
    from lakatos.workspace import Workspace


def calibrate(
    context: Invocation,
    file: Annotated[
        Path | None,
        Argument(metavar="[FILE]", help="CSV or JSON Lines with problem, proof and grade; none goes on as before."),
    ] = None,
    yes: flags.Yes = False,
    dry_run: flags.DryRun = False,
) -> None:
    """Measure how often the ladder is wrong, on proofs that people graded."""
    opened, options = context.workspace, context.settings
    if dry_run:
        options.pop("parallel", None)
        return context.show_plan(opened.plan_calibration(file, **options))
    raise typer.Exit(_attend(opened, partial(opened.calibrate, file, **options), yes, context.json))


def compare(
    context: Invocation,
    sources: Annotated[
        list[str] | None,
        Argument(metavar="[SOURCE...]", help="Problem files, folders or lists; none goes on as before."),
    ] = None,
    yes: flags.Yes = False,
    dry_run: flags.DryRun = False,
) -> None:
    """Hold strategies against repeated sampling, at equal cost and before one blind judge."""
    opened, options = context.workspace, context.settings
    if dry_run:
        options.pop("parallel", None)
        return context.show_plan(opened.plan_comparison(sources or (), **options))
    raise typer.Exit(_attend(opened, partial(opened.compare, sources or (), **options), yes, context.json))


def resume(workspace: "Workspace", name: str, changes: dict[str, Any], json: bool) -> int:
    go_on = workspace.calibrate if workspace.studies()[name] == "calibration" else workspace.compare
    workspace.add_sources(changes.pop("source", ()))
    return _attend(workspace, partial(go_on, name=name, **changes), True, json)


def show(workspace: "Workspace", name: str, json: bool) -> None:
    _show(workspace.study(name), json)


def brief(workspace: "Workspace", name: str) -> dict[str, Any]:
    """As a line of `show`, with the keys of a run."""
    found = workspace.study(name)
    said = {"run": name, "title": found.design[0].partition(",")[0], "strategy": found.kind, "outcome": "outputs"}
    shared = ("folder", "created_at", "state", "calls", "cost_usd", "possibly_billed_usd")
    return said | {"label": None} | {key: getattr(found, key) for key in shared}


def _attend(workspace: "Workspace", work: Callable[..., Any], yes: bool, json: bool) -> int:
    from lakatos.cli.foreground import EXIT_CODES, INTERRUPTED
    from lakatos.workspace import StudyInterrupted

    try:
        found = work(confirm=None if yes else campaigns.ask_first, on_event=campaigns.ProgressLine())
    except StudyInterrupted as interrupt:
        show(workspace, interrupt.name, json)
        return INTERRUPTED
    if found is None:
        raise LakatosError("Nothing was started. To start without being asked, add --yes.")
    _show(found, json)
    return EXIT_CODES[found.state]


def _show(found: Any, json: bool) -> None:
    sys.stderr.write("\r\x1b[K" * sys.stderr.isatty())
    output.as_json(found.as_json()) if json else output.result(study_views.in_words(found))
