"""The commands that make many runs: campaign, calibrate, compare and worker."""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument

from lakatos.cli import output, study_views
from lakatos.cli.invocation import Invocation
from lakatos.errors import LakatosError
from lakatos.events import CampaignProgress, Event, Notice, dollars
from lakatos.plurals import counted

if TYPE_CHECKING:
    from lakatos.workspace import Status

_LINE_SECONDS = 30
_TROUBLES_SHOWN = 10


def campaign(
    context: Invocation,
    sources: Annotated[
        list[str] | None, Argument(metavar="[SOURCE...]", help="Papers, task files or lists; none goes on as before.")
    ] = None,
) -> None:
    """Attack many problems, screen and audit the results, and rank them for review.

    Here `rounds` has one prover unless you ask for more, and --hours is the limit of one problem's search.
    """
    opened = context.workspace
    _start(context, opened.campaign, sources or [], partial(opened.plan_campaign, on_event=ProgressLine()))


def calibrate(
    context: Invocation,
    file: Annotated[
        Path | None,
        Argument(metavar="[FILE]", help="CSV or JSON Lines with problem, proof and grade; none goes on as before."),
    ] = None,
) -> None:
    """Measure how often the ladder is wrong, on proofs that people graded."""
    _start(context, context.workspace.calibrate, file, context.workspace.plan_calibration)


def compare(
    context: Invocation,
    sources: Annotated[
        list[str] | None,
        Argument(metavar="[SOURCE...]", help="Problem files, folders or lists; none goes on as before."),
    ] = None,
) -> None:
    """Hold strategies against repeated sampling, at equal cost and before one blind judge."""
    _start(context, context.workspace.compare, sources or (), context.workspace.plan_comparison)


def worker(context: Invocation) -> None:
    """Work for the campaigns, studies and batches of a PostgreSQL database, until Ctrl-C."""
    context.workspace.work(on_event=ProgressLine(), **context.settings)
    context.show({"state": "stopped"}, "Stopped. Its problems go to the other workers.")


def resume(context: Invocation, name: str, changes: dict[str, Any]) -> None:
    opened = context.workspace
    if name in opened.campaigns():
        return _attend(context, partial(opened.campaign, [], name=name, **changes), yes=True)
    go_on = opened.calibrate if opened.studies()[name] == "calibration" else opened.compare
    return _attend(context, partial(go_on, name=name, **changes), yes=True)


def _start(context: Invocation, start: Callable[..., Any], given: object, plan: Callable[..., Any]) -> None:
    if context.dry_run:
        context.settings.pop("parallel", None)
        return context.show_plan(plan(given, **context.settings))
    return _attend(context, partial(start, given, **context.settings), context.common["yes"])


def _attend(context: Invocation, work: Callable[..., Any], yes: bool) -> None:
    from lakatos.cli.foreground import EXIT_CODES, INTERRUPTED
    from lakatos.workspace import CampaignInterrupted, StudyInterrupted

    try:
        found = work(confirm=None if yes else lambda _: output.agrees("Go ahead?"), on_event=ProgressLine())
        if found is None:
            raise LakatosError("Nothing was started. To start without being asked, add --yes.")
        code = EXIT_CODES[found.state]
    except CampaignInterrupted as interrupt:
        found, code = interrupt.status, INTERRUPTED
    except StudyInterrupted as interrupt:
        found, code = context.workspace.study(interrupt.name), INTERRUPTED
    show(found, context.json)
    raise typer.Exit(code)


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


def _in_words(status: "Status") -> str:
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
        *(f"{each.title} ({each.run}): {each.verdict}" for each in status.objects),
        f"To review: {status.to_review}."
        + f" See: lakatos review --campaign {status.campaign}" * bool(status.to_review),
        f"To go on: lakatos campaign --name {status.campaign}" * (status.state in ("parked", "stopped")),
    ]
    return "\n".join(filter(None, lines))


def show(found: Any, json: bool, **more: Any) -> None:
    """A campaign's status, or a study's figures."""
    sys.stderr.write("\r\x1b[K" * sys.stderr.isatty())
    words = _in_words if _is_campaign(found) else study_views.in_words
    output.as_json(found.as_json() | more) if json else output.result(words(found))


def brief(found: Any) -> dict[str, Any]:
    """A campaign or a study as a line of `show`, with the keys of a run."""
    if _is_campaign(found):
        title = counted(found.table[-1].problems if found.table else 0, "problem")
        own = {"run": found.campaign, "title": title, "strategy": "campaign"}
    else:
        own = {"run": found.name, "title": found.design[0].partition(",")[0], "strategy": found.kind}
    shared = {key: getattr(found, key) for key in ("folder", "created_at", "state", "calls", "cost_usd")}
    possibly = 0.0 if _is_campaign(found) else found.possibly_billed_usd
    return own | shared | {"outcome": "outputs", "label": None, "possibly_billed_usd": possibly}


def _is_campaign(found: object) -> bool:
    return hasattr(found, "campaign")
