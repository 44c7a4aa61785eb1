"""`lakatos campaign` and `lakatos worker`."""

import sys
import time
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument

from lakatos.cli import flags, output
from lakatos.cli.invocation import Invocation
from lakatos.errors import LakatosError
from lakatos.events import CampaignProgress, Event, Notice, dollars
from lakatos.plurals import counted

if TYPE_CHECKING:
    from lakatos.workspace import Status, Workspace

_LINE_SECONDS = 30
_TROUBLES_SHOWN = 10


def campaign(
    context: Invocation,
    sources: Annotated[
        list[str] | None, Argument(metavar="[SOURCE...]", help="Papers, task files or lists; none goes on as before.")
    ] = None,
    yes: flags.Yes = False,
    dry_run: flags.DryRun = False,
) -> None:
    """Attack many problems, screen and audit the results, and rank them for review.

    Here `rounds` has one prover unless you ask for more, and --hours is the limit of one problem's search.
    """
    opened, options = context.workspace, context.settings
    if dry_run:
        options.pop("parallel", None)
        return context.show_plan(opened.plan_campaign(sources or (), on_event=ProgressLine(), **options))
    raise typer.Exit(attend(opened, sources or [], options, yes=yes, json=context.json))


def attend(workspace: "Workspace", sources: list[str], options: dict[str, Any], *, yes: bool, json: bool) -> int:
    from lakatos.cli.foreground import EXIT_CODES, INTERRUPTED
    from lakatos.workspace import CampaignInterrupted

    try:
        status = workspace.campaign(sources, confirm=None if yes else ask_first, on_event=ProgressLine(), **options)
    except CampaignInterrupted as interrupt:
        show(interrupt.status, json)
        return INTERRUPTED
    if status is None:
        raise LakatosError("Nothing was started. To start without being asked, add --yes.")
    show(status, json)
    return EXIT_CODES[status.state]


def worker(context: Invocation) -> None:
    """Work for the campaigns, studies and batches of a PostgreSQL database, until Ctrl-C."""
    context.workspace.work(on_event=ProgressLine(), **context.settings)
    context.show({"state": "stopped"}, "Stopped. Its problems go to the other workers.")


def ask_first(_forecast: object) -> bool:
    output.remark("Go ahead? [y/N]")
    return sys.stdin.readline().strip().lower() in ("y", "yes")


class ProgressLine:
    """One line that is rewritten on a terminal, and a new one now and then in a log."""

    def __init__(self) -> None:
        self._said_at = 0.0

    def __call__(self, event: Event) -> None:
        on_a_terminal = sys.stderr.isatty()
        sys.stderr.write("\r\x1b[K" * on_a_terminal)
        if isinstance(event, Notice):
            output.remark(event.text)
        elif isinstance(event, CampaignProgress):
            left = f" | about {output.clock(event.seconds_left)} to go" if event.seconds_left else ""
            line = (
                f"{event.finished} done, {event.under_way} running, {event.left} left"
                f"{f', {event.troubled} held up' * bool(event.troubled)}"
                f" | {dollars(event.spent_usd)} of {dollars(event.budget_usd)}{left}"
            )
            if on_a_terminal:
                print(line, end="", file=sys.stderr, flush=True)
            elif time.monotonic() - self._said_at > _LINE_SECONDS:
                self._said_at = time.monotonic()
                output.remark(line)


def in_words(status: "Status") -> str:
    counts = ", ".join(f"{count} {state}" for state, count in status.items.items()) or "no items"
    troubles = [
        f"  {each.number} {each.title} ({each.state}): {each.reason}"
        + f" See: lakatos show {each.run}" * bool(each.run)
        for each in status.troubles[:_TROUBLES_SHOWN]
    ]
    rows = [
        (
            r.collection,
            r.problems,
            r.screened,
            r.promising_by_model,
            r.passed_by_model,
            r.confirmed_by_person,
            dollars(r.cost_usd),
        )
        for r in status.table
    ]
    heads = ("collection", "problems", "screened", "promising (model)", "passed (model)", "confirmed (person)", "cost")
    lines = [
        f"Campaign {status.campaign}: {status.state} ({counts}; calls: {status.calls}; "
        f"{dollars(status.cost_usd)} of {dollars(status.budget_usd)}).",
        status.reason,
        *troubles,
        output.table([heads, *rows]) if rows else "",
        f"To review: {status.to_review}."
        + f" See: lakatos review --campaign {status.campaign}" * bool(status.to_review),
        f"To go on: lakatos campaign --name {status.campaign}" * (status.state in ("parked", "stopped")),
    ]
    return "\n".join(filter(None, lines))


def show(status: "Status", json: bool, **more: Any) -> None:
    sys.stderr.write("\r\x1b[K" * sys.stderr.isatty())
    output.as_json(status.as_json() | more) if json else output.result(in_words(status))


def brief(status: "Status") -> dict[str, Any]:
    """As a line of `show`, with the keys of a run."""
    problems = status.table[-1].problems if status.table else 0
    said: dict[str, Any] = {
        "run": status.campaign,
        "folder": status.folder,
        "title": counted(problems, "problem"),
        "strategy": "campaign",
    }
    said |= {"created_at": status.created_at, "state": status.state, "outcome": "outputs", "label": None}
    return said | {"calls": status.calls, "cost_usd": status.cost_usd, "possibly_billed_usd": 0.0}
