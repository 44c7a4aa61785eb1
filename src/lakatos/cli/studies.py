"""`lakatos calibrate` and `lakatos compare`."""

import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from lakatos.cli import campaigns, flags, output, papers, study_views
from lakatos.errors import LakatosError

if TYPE_CHECKING:
    from lakatos.workspace import Workspace

Name = Annotated[str | None, Option("--name", metavar="NAME", help="[default: after its sample and models]")]
Total = Annotated[list[str] | None, Option(metavar="USD", help="The most that it ever spends.")]
Seed = Annotated[int | None, Option(metavar="N", help="Of the draw. [default: 1]")]
Retry = Annotated[bool, Option("--retry", help="Take up the failed runs again.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask before spending.")]


def calibrate(
    context: typer.Context,
    file: Annotated[
        Path | None,
        Argument(metavar="[FILE]", help="CSV or JSON Lines with problem, proof and grade; none goes on as before."),
    ] = None,
    sample: Annotated[
        int | None, Option(metavar="N", help="Draw N proofs, half of them correct. [default: all]")
    ] = None,
    seed: Seed = None,
    exclude: Annotated[list[str] | None, Option(metavar="ROW,...", help="Rows to leave out of the draw.")] = None,
    plant: Annotated[int | None, Option(metavar="N", help="Also check N correct proofs with a planted error.")] = None,
    name: Name = None,
    budget: Total = None,
    retry: Retry = False,
    parallel: Annotated[int, Option(metavar="N", help="Proofs at once.")] = 16,
    yes: Yes = False,
    model: flags.Model = None,
    role: flags.Role = None,
    effort: flags.Effort = None,
    author: flags.Author = None,
    source: flags.Source = None,
    price: flags.Price = None,
    capable: flags.Capable = None,
    max_tokens: flags.MaxTokens = None,
    call_hours: flags.CallHours = None,
    dry_run: flags.DryRun = False,
    workspace: flags.WorkspaceFlag = None,
    json: flags.Json = False,
) -> None:
    """Measure how often the ladder is wrong, on proofs that people graded."""
    options = flags.seat_options(role, price, capable, effort=effort, max_tokens=max_tokens, budget=budget)
    options |= {"sample": sample, "seed": seed, "exclude": _rows(exclude), "plant": plant, "name": name, "retry": retry}
    options = flags.given(options | {"model": model, "author": author, "source": source, "call_hours": call_hours})
    opened = flags.open_workspace(workspace, context)
    if dry_run:
        forecast = opened.plan_calibration(file, **options)
        return output.as_json(forecast.as_json()) if json else output.result(str(forecast))
    raise typer.Exit(_attend(opened, partial(opened.calibrate, file, parallel=parallel, **options), yes, json))


def compare(
    context: typer.Context,
    sources: Annotated[
        list[str] | None,
        Argument(metavar="[SOURCE...]", help="Problem files, folders or lists; none goes on as before."),
    ] = None,
    strategy: Annotated[
        list[str] | None, Option(metavar="NAME,...", help="To hold against repeated `direct`. [default: rounds]")
    ] = None,
    problem_budget: Annotated[float | None, Option(metavar="USD", help="The most for a strategy on a problem.")] = None,
    sample: Annotated[int | None, Option(metavar="N", help="Draw N of the problems. [default: all]")] = None,
    seed: Seed = None,
    column: papers.Column = None,
    name: Name = None,
    budget: Total = None,
    retry: Retry = False,
    parallel: Annotated[int, Option(metavar="N", help="Problems at once.")] = 16,
    yes: Yes = False,
    model: flags.Model = None,
    role: Annotated[list[str] | None, Option(metavar="ROLE=M", help="As for solve. The judge is grader=M.")] = None,
    effort: flags.Effort = None,
    rounds: Annotated[int | None, Option(metavar="N", help="For the strategies that have rounds.")] = None,
    provers: Annotated[int | None, Option(metavar="N", help="Provers a round.")] = None,
    members: flags.Members = None,
    no_verify: Annotated[bool, Option("--no-verify", help="No side uses the ladder.")] = False,
    price: flags.Price = None,
    capable: flags.Capable = None,
    max_tokens: flags.MaxTokens = None,
    hours: Annotated[float | None, Option(metavar="H", help="Time limit of one run.")] = None,
    call_hours: flags.CallHours = None,
    allow_unsandboxed: flags.Unsandboxed = None,
    dry_run: flags.DryRun = False,
    workspace: flags.WorkspaceFlag = None,
    json: flags.Json = False,
) -> None:
    """Hold strategies against repeated sampling, at equal cost and before one blind judge."""
    options = flags.seat_options(role, price, capable, effort=effort, max_tokens=max_tokens, budget=budget)
    options |= {"strategies": [each.strip() for given in strategy or () for each in given.split(",")]}
    options |= {"problem_budget": problem_budget, "sample": sample, "seed": seed, "column": column, "name": name}
    options |= {"retry": retry, "model": model, "rounds": rounds, "provers": provers, "members": members}
    options |= {"verify": False if no_verify else None, "hours": hours, "call_hours": call_hours}
    options = flags.given(options | {"allow_unsandboxed": allow_unsandboxed})
    opened = flags.open_workspace(workspace, context)
    if dry_run:
        forecast = opened.plan_comparison(sources or (), **options)
        return output.as_json(forecast.as_json()) if json else output.result(str(forecast))
    raise typer.Exit(_attend(opened, partial(opened.compare, sources or (), parallel=parallel, **options), yes, json))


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


def _rows(given: list[str] | None) -> list[int]:
    words = re.findall(r"[^,\s]+", " ".join(given or ()))
    if wrong := [word for word in words if not re.fullmatch(r"\d{1,9}", word)]:
        raise LakatosError(f"--exclude takes the numbers of rows, like 2,18,39; not {wrong[0][:40]!r}.")
    return list(map(int, words))
