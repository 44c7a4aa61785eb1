"""The commands. What they need is imported when they run, which keeps --help quick."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from lakatos.cli import (
    bundles,
    campaigns,
    claims,
    doctor,
    exports,
    first_proof,
    flags,
    output,
    papers,
    review,
    run_controls,
    studies,
    workflows,
)
from lakatos.cli.trust import trust
from lakatos.cli.workbench import serve
from lakatos.errors import LakatosError

app = typer.Typer(
    help="Set language models on a mathematical problem, and learn how far the result can be trusted.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        output.result(f"lakatos {version('lakatos')}")
        raise typer.Exit


@app.callback()
def before_any_command(
    context: typer.Context,
    workspace: flags.WorkspaceFlag = None,
    database: flags.Database = None,
    _version: Annotated[bool, Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    context.obj = {"workspace": workspace, "database": database}


@app.command()
def solve(
    context: typer.Context,
    problem: flags.ProblemFile,
    strategy: Annotated[
        str | None, Option(metavar="NAME", help="rounds (default), council, routes, direct, FILE.yaml.")
    ] = None,
    model: flags.Model = None,
    role: flags.Role = None,
    effort: flags.Effort = None,
    rounds: Annotated[
        int | None, Option(metavar="N", help="Rounds [default: 4; council: 8], or waves of routes.")
    ] = None,
    provers: Annotated[int | None, Option(metavar="N", help="Provers a round [default: 2], or explorers.")] = None,
    members: flags.Members = None,
    page_limit: flags.PageLimit = None,
    instruct: flags.Instruct = None,
    notes: Annotated[Path | None, Option(metavar="FILE", help="Your own notes, to start notes.md.")] = None,
    proofs: Annotated[Path | None, Option(metavar="FILE", help="Your partial proof, to start proofs.md.")] = None,
    papers: Annotated[
        list[str] | None, Option("--context", metavar="PAPER", help="A paper or arXiv id that the provers may read.")
    ] = None,
    premise: flags.Premise = None,
    source: flags.Source = None,
    literature: flags.Literature = None,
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
    inputs: flags.Inputs = None,
    allow_unsandboxed: flags.Unsandboxed = None,
    interactive: flags.Interactive = None,
    wait: flags.Wait = None,
    no_verify: Annotated[bool, Option("--no-verify", help="Do not send results up the ladder.")] = False,
    dry_run: flags.DryRun = False,
    workspace: flags.WorkspaceFlag = None,
    json: flags.Json = False,
) -> None:
    """Start a run on a problem."""
    from lakatos.cli.foreground import Foreground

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
    options |= {"members": members, "page_limit": page_limit, "allow_unsandboxed": allow_unsandboxed}
    options |= {"literature": literature, "context": papers or (), "premises": premise or (), "source": source or ()}
    opened = flags.open_workspace(workspace, context)
    if dry_run:
        plan = opened.plan(problem, **options)
        return output.as_json(plan.as_json()) if json else output.result(str(plan))
    foreground = Foreground(opened, json, wait)
    raise typer.Exit(foreground.attend(lambda on_event: opened.solve(problem, on_event=on_event, **options)))


@app.command()
def resume(
    context: typer.Context,
    run: flags.AnyRunId = None,
    rounds: Annotated[int | None, Option(metavar="N", help="Add this many rounds.")] = None,
    abandon: Annotated[list[int] | None, Option(metavar="CALL", help="Give up a call that is waited for.")] = None,
    source: flags.Source = None,
    literature: flags.Literature = None,
    budget: flags.Budget = None,
    model: flags.Model = None,
    role: flags.Role = None,
    effort: flags.Effort = None,
    price: flags.Price = None,
    capable: flags.Capable = None,
    max_tokens: flags.MaxTokens = None,
    hours: flags.Hours = None,
    call_hours: flags.CallHours = None,
    allow_unsandboxed: flags.Unsandboxed = None,
    interactive: flags.Interactive = None,
    wait: flags.Wait = None,
    workspace: flags.WorkspaceFlag = None,
    json: flags.Json = False,
) -> None:
    """Go on with a run, or with no id with whatever is unfinished."""
    from lakatos.cli.foreground import Foreground

    changes = flags.seat_options(role, price, capable, effort=effort, max_tokens=max_tokens, budget=budget)
    changes |= {"rounds": rounds, "model": model, "hours": hours, "call_hours": call_hours, "interactive": interactive}
    changes = flags.given(
        changes
        | {"abandon": abandon, "source": source, "literature": literature, "allow_unsandboxed": allow_unsandboxed}
    )
    opened = flags.open_workspace(workspace, context)
    if run in opened.campaigns():
        if "rounds" in changes or "abandon" in changes:
            raise LakatosError(f"{run} is a campaign. Change it with `lakatos campaign --name {run}`.")
        raise typer.Exit(campaigns.attend(opened, [], changes | {"name": run}, yes=True, json=json))
    if run is not None and run in opened.studies():
        raise typer.Exit(studies.resume(opened, run, changes, json))
    raise typer.Exit(Foreground(opened, json, wait).resume(run, changes))


@app.command()
def fork(
    context: typer.Context,
    run: flags.RunId,
    after: Annotated[
        int | None, Option(metavar="N", help="The last round to keep. [default: the last finished]")
    ] = None,
    rounds: Annotated[int | None, Option(metavar="N", help="How many rounds follow.")] = None,
    provers: Annotated[int | None, Option(metavar="N", help="Provers a round, or explorers.")] = None,
    members: flags.Members = None,
    page_limit: flags.PageLimit = None,
    model: flags.Model = None,
    role: flags.Role = None,
    effort: flags.Effort = None,
    instruct: flags.Instruct = None,
    budget: flags.Budget = None,
    price: flags.Price = None,
    capable: flags.Capable = None,
    max_tokens: flags.MaxTokens = None,
    hours: flags.Hours = None,
    inputs: flags.Inputs = None,
    verify: Annotated[bool | None, Option("--verify/--no-verify", help="The ladder.", show_default=False)] = None,
    wait: flags.Wait = None,
    dry_run: flags.DryRun = False,
    workspace: flags.WorkspaceFlag = None,
    json: flags.Json = False,
) -> None:
    """Start a new run from a round of another, with other settings. Only what follows is paid for."""
    from lakatos.cli.foreground import Foreground

    changes = flags.seat_options(
        role, price, capable, effort=effort, max_tokens=max_tokens, budget=budget, instructions=instruct
    )
    changes |= {"rounds": rounds, "provers": provers, "members": members, "page_limit": page_limit, "model": model}
    changes = flags.given(changes | {"hours": hours, "verify": verify, "inputs": flags.workflow_inputs(inputs)})
    opened = flags.open_workspace(workspace, context)
    if dry_run:
        plan = opened.plan_fork(run, after=after, **changes)
        return output.as_json(plan.as_json()) if json else output.result(str(plan))
    foreground = Foreground(opened, json, wait)
    raise typer.Exit(foreground.attend(lambda on_event: opened.fork(run, after=after, on_event=on_event, **changes)))


@app.command()
def show(
    context: typer.Context,
    run: flags.AnyRunId = None,
    call: Annotated[int | None, Option(metavar="N", help="Print this call's exact prompt and reply.")] = None,
    claim: Annotated[str | None, Option(metavar="C", help="Print this claim with its proof and checks.")] = None,
    document: Annotated[str | None, Option(metavar="NAME", help="Print this document, such as proofs.md.")] = None,
    version: Annotated[int | None, Option(metavar="N", help="With --document: an earlier version.")] = None,
    database: flags.Database = None,
    workspace: flags.WorkspaceFlag = None,
    json: flags.Json = False,
) -> None:
    """List the runs, or show one with its rounds, costs and calls."""
    from lakatos.cli import run_views

    opened = flags.open_workspace(workspace, context, database)
    if opened.is_short_of_room:
        output.remark("The disk is full, and work here waits for room. Free some space, and it goes on by itself.")
    if version is not None and document is None:
        raise LakatosError("--version goes with --document NAME.")
    if run is None:
        if (call, claim, document) != (None, None, None):
            raise LakatosError("Name the run first, as in: lakatos show ID --call N.")
        listed = [
            *map(run_views.brief, opened.runs()),
            *(campaigns.brief(opened.campaign_status(c)) for c in opened.campaigns()),
            *(studies.brief(opened, name) for name in opened.studies()),
        ]
        return output.as_json(listed) if json else output.result(run_views.listing(listed, opened.path))
    if run in opened.campaigns():
        return campaigns.show(
            opened.campaign_status(run), json, **({"runs": opened.campaign_items(run)} if json else {})
        )
    if run in opened.studies():
        return studies.show(opened, run, json)
    if call is not None:
        exchange = opened.call(run, call)
        return output.as_json(asdict(exchange)) if json else output.verbatim(run_views.exchange(exchange))
    if claim is not None:
        found = opened.claim(run, claim)
        return output.as_json(asdict(found)) if json else output.result(run_views.claim_in_full(found))
    if document is not None:
        text = opened.document(run, document, version)
        return output.as_json({"document": document, "text": text}) if json else output.verbatim(text)
    report = opened.report(run)
    return output.as_json(report.as_json()) if json else output.result(run_views.in_full(report))


_ELSEWHERE: list[Callable[..., None]] = [
    doctor.doctor,
    *(run_controls.steer, run_controls.stop, run_controls.rename, run_controls.reply, run_controls.answer),
    *(exports.export, exports.rerun),
    *(
        claims.check,
        claims.endorse,
        claims.retract,
        claims.approve,
        claims.ask,
        claims.formalise,
        claims.amend,
        papers.extract,
    ),
    *(campaigns.campaign, review.review, campaigns.worker, studies.calibrate, studies.compare),
]
for _command in _ELSEWHERE:
    app.command()(_command)
app.command()(serve)
app.command()(trust)
app.command("first-proof")(first_proof.first_proof)
app.command("open")(bundles.open_bundle)
app.command()(bundles.recheck)
app.command("object")(claims.object_to)
app.command("formalize", hidden=True)(claims.formalise)
app.add_typer(workflows.app, name="workflow")
