"""The commands. What they need is imported when they run, which keeps --help quick."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from lakatos.cli import claims, flags, output
from lakatos.errors import LakatosError

app = typer.Typer(
    help="Set language models on a mathematical problem, and learn how far the result can be trusted.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)

AnyRunId = Annotated[str | None, Argument(metavar="[ID]", help="A run's id, or the start or end of it.")]


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        output.result(f"lakatos {version('lakatos')}")
        raise typer.Exit


@app.callback()
def before_any_command(
    context: typer.Context,
    workspace: flags.WorkspaceFlag = None,
    _version: Annotated[bool, Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    context.obj = workspace


@app.command()
def solve(
    context: typer.Context,
    problem: flags.ProblemFile,
    strategy: Annotated[str | None, Option(metavar="NAME", help="rounds (default), routes, direct, FILE.yaml.")] = None,
    model: flags.Model = None,
    role: flags.Role = None,
    effort: flags.Effort = None,
    rounds: Annotated[int | None, Option(metavar="N", help="Rounds [default: 4], or waves of routes.")] = None,
    provers: Annotated[int | None, Option(metavar="N", help="Provers a round [default: 2], or explorers.")] = None,
    instruct: Annotated[list[str] | None, Option(metavar="[ROLE=]TEXT", help="Instructions for the whole run.")] = None,
    notes: Annotated[Path | None, Option(metavar="FILE", help="Your own notes, to start notes.md.")] = None,
    proofs: Annotated[Path | None, Option(metavar="FILE", help="Your partial proof, to start proofs.md.")] = None,
    author: flags.Author = None,
    promote_lemmas: Annotated[
        bool | None, Option("--promote-lemmas", help="In rounds, a lemma counts only once it is promoted.")
    ] = None,
    revisions: Annotated[int | None, Option(metavar="N", help="Extra rounds to mend findings. [default: 3]")] = None,
    budget: flags.Budget = None,
    price: flags.Price = None,
    capable: flags.Capable = None,
    max_tokens: flags.MaxTokens = None,
    hours: flags.Hours = None,
    call_hours: flags.CallHours = None,
    inputs: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="An input of your own workflow.")
    ] = None,
    interactive: flags.Interactive = None,
    wait: flags.Wait = None,
    no_verify: Annotated[bool, Option("--no-verify", help="Do not send results up the ladder.")] = False,
    dry_run: flags.DryRun = False,
    workspace: flags.WorkspaceFlag = None,
    json: flags.Json = False,
) -> None:
    """Start a run on a problem."""
    from lakatos.cli.sitting import Sitting

    options = flags.seat_options(
        role, price, capable, effort=effort, max_tokens=max_tokens, budget=budget, instructions=instruct
    )
    options |= {
        "strategy": strategy,
        "model": model,
        "rounds": rounds,
        "provers": provers,
        "notes": notes,
        "proofs": proofs,
    }
    options |= {"hours": hours, "call_hours": call_hours, "interactive": interactive}
    options |= {"author": author or None, "promote_lemmas": promote_lemmas, "revisions": revisions}
    options |= {"inputs": flags.workflow_inputs(inputs), "verify": False if no_verify else None}
    opened = flags.open_workspace(workspace, context)
    if dry_run:
        plan = opened.plan(problem, **options)
        return output.as_json(plan.as_json()) if json else output.result(str(plan))
    sitting = Sitting(opened, json, wait)
    raise typer.Exit(sitting.attend(lambda on_event: opened.solve(problem, on_event=on_event, **options)))


@app.command()
def resume(
    context: typer.Context,
    run: AnyRunId = None,
    rounds: Annotated[int | None, Option(metavar="N", help="Add this many rounds.")] = None,
    abandon: Annotated[list[int] | None, Option(metavar="CALL", help="Give up a job that cannot be fetched.")] = None,
    budget: flags.Budget = None,
    model: flags.Model = None,
    role: flags.Role = None,
    effort: flags.Effort = None,
    price: flags.Price = None,
    capable: flags.Capable = None,
    max_tokens: flags.MaxTokens = None,
    hours: flags.Hours = None,
    call_hours: flags.CallHours = None,
    interactive: flags.Interactive = None,
    wait: flags.Wait = None,
    workspace: flags.WorkspaceFlag = None,
    json: flags.Json = False,
) -> None:
    """Go on with a run, or with no id with whatever is unfinished."""
    from lakatos.cli.sitting import Sitting

    changes = flags.seat_options(role, price, capable, effort=effort, max_tokens=max_tokens, budget=budget)
    changes |= {"rounds": rounds, "model": model, "hours": hours, "call_hours": call_hours, "interactive": interactive}
    changes = {name: value for name, value in (changes | {"abandon": abandon}).items() if value not in (None, {}, [])}
    raise typer.Exit(Sitting(flags.open_workspace(workspace, context), json, wait).resume(run, changes))


@app.command()
def steer(
    context: typer.Context,
    run: flags.RunId,
    text: Annotated[str | None, Argument(metavar="[TEXT]", help="The instruction.")] = None,
    always: Annotated[bool, Option("--always", help="For every later round, not only the next.")] = False,
    clear: Annotated[bool, Option("--clear", help="Withdraw the instructions in force.")] = False,
    workspace: flags.WorkspaceFlag = None,
    json: flags.Json = False,
) -> None:
    """Give a run an instruction, even while it is running."""
    opened = flags.open_workspace(workspace, context)
    if text is None and not clear:
        raise LakatosError("Give the instruction after the id, or --clear.")
    if clear:
        opened.clear_steering(run)
    if text is not None:
        opened.steer(run, text, always=always)
    report = opened.report(run)
    if json:
        return output.as_json(report.as_json())
    said = (
        "Withdrawn." if text is None else f"Noted for {'every later round' if always else 'the next round to start'}."
    )
    more = f" The run has completed: `lakatos resume {report.run} --rounds 1` adds one."
    return output.result(said + (more if text and report.state == "completed" else ""))


@app.command()
def stop(
    context: typer.Context, run: flags.RunId, workspace: flags.WorkspaceFlag = None, json: flags.Json = False
) -> None:
    """Stop a run once its calls in flight have finished."""
    opened = flags.open_workspace(workspace, context)
    opened.stop(run)
    report = opened.report(run)
    if json:
        return output.as_json(report.as_json())
    running = report.state == "running"
    return output.result("It stops once its calls in flight have finished." if running else f"It is {report.state}.")


@app.command()
def reply(
    context: typer.Context,
    run: AnyRunId = None,
    call: Annotated[int | None, Option(metavar="N", help="Which prompt it answers, if several wait.")] = None,
    file: Annotated[
        Path | None, Option("--file", metavar="FILE", help="Read the reply from here, not standard input.")
    ] = None,
    wait: flags.Wait = False,
    workspace: flags.WorkspaceFlag = None,
    json: flags.Json = False,
) -> None:
    """Paste the reply to a relay: prompt, and go on with the run."""
    from lakatos.cli import pasting
    from lakatos.cli.sitting import Sitting

    opened = flags.open_workspace(workspace, context)
    run, call = pasting.which_prompt(opened, run, call)
    opened.reply(run, call, pasting.read_reply(file))
    raise typer.Exit(Sitting(opened, json, wait).go_on_unless_busy(run))


@app.command()
def show(
    context: typer.Context,
    run: AnyRunId = None,
    call: Annotated[int | None, Option(metavar="N", help="Print this call's exact prompt and reply.")] = None,
    claim: Annotated[str | None, Option(metavar="C", help="Print this claim with its proof and checks.")] = None,
    document: Annotated[str | None, Option(metavar="NAME", help="Print this document, such as proofs.md.")] = None,
    version: Annotated[int | None, Option(metavar="N", help="With --document: an earlier version.")] = None,
    workspace: flags.WorkspaceFlag = None,
    json: flags.Json = False,
) -> None:
    """List the runs, or show one with its rounds, costs and calls."""
    from lakatos.cli import views

    opened = flags.open_workspace(workspace, context)
    if version is not None and document is None:
        raise LakatosError("--version goes with --document NAME.")
    if run is None:
        if (call, claim, document) != (None, None, None):
            raise LakatosError("Name the run first, as in: lakatos show ID --call N.")
        reports = opened.runs()
        return (
            output.as_json(list(map(views.brief, reports)))
            if json
            else output.result(views.listing(reports, opened.path))
        )
    if call is not None:
        exchange = opened.call(run, call)
        return output.as_json(asdict(exchange)) if json else output.verbatim(views.exchange(exchange))
    if claim is not None:
        found = opened.claim(run, claim)
        return output.as_json(asdict(found)) if json else output.result(views.claim_in_full(found))
    if document is not None:
        text = opened.document(run, document, version)
        return output.as_json({"document": document, "text": text}) if json else output.verbatim(text)
    report = opened.report(run)
    return output.as_json(report.as_json()) if json else output.result(views.in_full(report))


@app.command()
def doctor(context: typer.Context, workspace: flags.WorkspaceFlag = None, json: flags.Json = False) -> None:
    """Report keys, models and optional programs."""
    findings = flags.open_workspace(workspace, context).doctor()
    if json:
        return output.as_json({"findings": list(map(asdict, findings))})
    return output.result(output.table([(f.section, f.name, "yes" if f.found else "no", f.detail) for f in findings]))


for _command in (claims.check, claims.endorse, claims.retract, claims.ask, claims.amend):
    app.command()(_command)
app.command("object")(claims.object_to)
