"""`lakatos calibrate` and `lakatos compare`."""

import re
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from lakatos.cli import campaigns, flags, output
from lakatos.errors import LakatosError

Name = Annotated[str | None, Option("--name", metavar="NAME", help="[default: after its sample and models]")]
Total = Annotated[list[str] | None, Option(metavar="USD", help="The most that it ever spends.")]
Seed = Annotated[int | None, Option(metavar="N", help="Of the draw. [default: 1]")]
Retry = Annotated[bool, Option("--retry", help="Take up the failed runs again.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask before spending.")]


def calibrate(
    context: typer.Context,
    file: Annotated[Path, Argument(metavar="FILE", help="CSV or JSON Lines with a problem, a proof and a grade.")],
    sample: Annotated[
        int | None, Option(metavar="N", help="Draw N proofs, half of them correct. [default: all]")
    ] = None,
    seed: Seed = None,
    exclude: Annotated[list[str] | None, Option(metavar="ROW,...", help="Rows to leave out of the draw.")] = None,
    name: Name = None,
    budget: Total = None,
    retry: Retry = False,
    parallel: Annotated[int, Option(metavar="N", help="Proofs at once.")] = 16,
    yes: Yes = False,
    model: flags.Model = None,
    role: flags.Role = None,
    effort: flags.Effort = None,
    author: flags.Author = None,
    price: flags.Price = None,
    capable: flags.Capable = None,
    max_tokens: flags.MaxTokens = None,
    call_hours: flags.CallHours = None,
    dry_run: flags.DryRun = False,
    workspace: flags.WorkspaceFlag = None,
    json: flags.Json = False,
) -> None:
    """Measure how often the ladder is wrong, on proofs that people graded."""
    from lakatos.cli.sitting import EXIT_CODES

    options = flags.seat_options(role, price, capable, effort=effort, max_tokens=max_tokens, budget=budget)
    options |= {"sample": sample, "seed": seed, "exclude": _rows(exclude), "name": name, "retry": retry}
    options = flags.given(options | {"model": model, "author": author, "call_hours": call_hours})
    opened = flags.open_workspace(workspace, context)
    if dry_run:
        forecast = opened.plan_calibration(file, **options)
        return output.as_json(forecast.as_json()) if json else output.result(str(forecast))
    confirm = None if yes else campaigns.ask_first
    found = opened.calibrate(file, parallel=parallel, confirm=confirm, on_event=campaigns.ProgressLine(), **options)
    if found is None:
        raise LakatosError("Nothing was started. To start without being asked, add --yes.")
    lines = [f"{found.name}: {found.state}. {found.reason or ''}", *(each.prompt_file for each in found.relay)]
    for who, errors in (("ladder", found.ladder), *found.rungs.items(), ("single critic", found.critic)):
        lines.append(f"{who}: false accepts {errors.false_accept_rate}, false rejects {errors.false_reject_rate}")
    output.as_json(found.as_json()) if json else output.result("\n".join(lines))
    raise typer.Exit(EXIT_CODES[found.state])


def _rows(given: list[str] | None) -> list[int]:
    words = re.findall(r"[^,\s]+", " ".join(given or ()))
    if wrong := [word for word in words if not re.fullmatch(r"\d{1,9}", word)]:
        raise LakatosError(f"--exclude takes the numbers of rows, like 2,18,39; not {wrong[0][:40]!r}.")
    return list(map(int, words))
