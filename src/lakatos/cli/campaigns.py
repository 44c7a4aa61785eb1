"""`lakatos campaign` and `lakatos worker`."""

import sys
import time
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from lakatos.cli import flags, output, papers
from lakatos.errors import LakatosError
from lakatos.events import CampaignProgress, Event, Notice, dollars
from lakatos.plurals import counted

if TYPE_CHECKING:
    from lakatos.workspace import Status, Workspace

Parallel = Annotated[int, Option(metavar="N", help="Problems at once in this process.")]
_LINE_SECONDS = 30
_TROUBLES_SHOWN = 10


def campaign(
    context: typer.Context,
    sources: Annotated[
        list[str] | None, Argument(metavar="[SOURCE...]", help="Papers, task files or lists; none goes on as before.")
    ] = None,
    name: Annotated[str | None, Option("--name", metavar="NAME", help="[default: after the first source]")] = None,
    collection: Annotated[str | None, Option(metavar="NAME", help="Sources with one configuration.")] = None,
    budget: Annotated[list[str] | None, Option(metavar="USD", help="The most that the campaign ever spends.")] = None,
    problem_budget: Annotated[float | None, Option(metavar="USD", help="The most for one problem.")] = None,
    escalate: Annotated[
        str | None, Option(metavar="N[=M],...", help="Stages, by total rounds and perhaps a model: 1,4,8.")
    ] = None,
    sample: Annotated[
        float | None, Option(metavar="SHARE", help="Of unflagged runs, to audit. [default: 0.05]")
    ] = None,
    repeat: Annotated[bool | None, Option("--repeat", help="Also attack problems that were attacked before.")] = None,
    retry: Annotated[bool, Option("--retry", help="Take up the failed problems again.")] = False,
    parallel: Parallel = 16,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask before spending.")] = False,
    read_as: Annotated[str | None, Option("--as", metavar="KIND", help="Read files as `problems` or `papers`.")] = None,
    column: papers.Column = None,
    since: papers.Since = None,
    limit: papers.Limit = None,
    strategy: Annotated[str | None, Option(metavar="NAME", help="As for solve. [default: rounds]")] = None,
    model: flags.Model = None,
    role: flags.Role = None,
    effort: flags.Effort = None,
    rounds: Annotated[int | None, Option(metavar="N", help="Rounds. [default: 4]")] = None,
    provers: Annotated[int | None, Option(metavar="N", help="Provers a round. [default: 1]")] = None,
    members: flags.Members = None,
    page_limit: flags.PageLimit = None,
    revisions: Annotated[int | None, Option(metavar="N", help="Extra rounds to mend findings. [default: 3]")] = None,
    promote_lemmas: Annotated[bool | None, Option("--promote-lemmas", help="As for solve.")] = None,
    instruct: flags.Instruct = None,
    reading: Annotated[list[str] | None, Option("--context", metavar="PAPER", help="As for solve.")] = None,
    source: flags.Source = None,
    inputs: flags.Inputs = None,
    price: flags.Price = None,
    capable: flags.Capable = None,
    max_tokens: flags.MaxTokens = None,
    hours: Annotated[float | None, Option(metavar="H", help="Time limit of one problem's search.")] = None,
    call_hours: flags.CallHours = None,
    verify: Annotated[bool | None, Option("--verify/--no-verify", help="The ladder.", show_default=False)] = None,
    no_literature: Annotated[bool, Option("--no-literature", help="Search for no known results.")] = False,
    allow_unsandboxed: flags.Unsandboxed = None,
    dry_run: flags.DryRun = False,
    database: flags.Database = None,
    workspace: flags.WorkspaceFlag = None,
    json: flags.Json = False,
) -> None:
    """Attack many problems, screen and audit the results, and rank them for review."""
    if read_as not in (None, "problems", "papers"):
        raise LakatosError("--as takes `problems` or `papers`.")
    options = flags.seat_options(
        role, price, capable, effort=effort, max_tokens=max_tokens, budget=budget, instructions=instruct
    )
    options |= {"name": name, "collection": collection, "problem_budget": problem_budget, "stages": _stages(escalate)}
    options |= {"sample": sample, "repeat": repeat, "retry": retry, "read_as": read_as, "column": column}
    options |= {"since": papers.day(since), "limit": limit, "strategy": strategy, "model": model, "rounds": rounds}
    options |= {"provers": provers, "members": members, "page_limit": page_limit, "revisions": revisions}
    options |= {"promote_lemmas": promote_lemmas, "context": reading, "inputs": flags.workflow_inputs(inputs)}
    options |= {"hours": hours, "call_hours": call_hours, "verify": verify, "allow_unsandboxed": allow_unsandboxed}
    options = flags.given(options | {"source": source, "literature": False if no_literature else None})
    opened = flags.open_workspace(workspace, context, database)
    if dry_run:
        forecast = opened.plan_campaign(sources or (), on_event=ProgressLine(), **options)
        return output.as_json(forecast.as_json()) if json else output.result(str(forecast))
    raise typer.Exit(attend(opened, sources or [], options | {"parallel": parallel}, yes=yes, json=json))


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


def worker(
    context: typer.Context,
    database: flags.Database = None,
    parallel: Parallel = 16,
    workspace: flags.WorkspaceFlag = None,
    json: flags.Json = False,
) -> None:
    """Work for the campaigns of a PostgreSQL database, until Ctrl-C."""
    flags.open_workspace(workspace, context, database).work(parallel=parallel, on_event=ProgressLine())
    output.as_json({"state": "stopped"}) if json else output.result("Stopped. Its problems go to the other workers.")


def _stages(given: str | None) -> list[dict[str, Any]] | None:
    stages = [each.strip().partition("=") for each in given.split(",")] if given else []
    if not all(rounds.isdecimal() for rounds, _, _ in stages):
        raise LakatosError(f"--escalate takes rising totals of rounds, like 1,4,8 or 1=MODEL,4; not {given!r}.")
    return [{"rounds": int(rounds)} | ({"model": model} if model else {}) for rounds, _, model in stages] or None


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
