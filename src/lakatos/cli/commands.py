"""The commands. What they need is imported when they run, which keeps --help quick."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Annotated

import typer
from typer import Option

from lakatos.cli import (
    campaigns,
    claims,
    exports,
    first_proof,
    machine,
    output,
    papers,
    referee,
    review,
    run_controls,
    run_starts,
    shared_params,
    workflows,
)
from lakatos.cli.invocation import Command, Invocation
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
    workspace: shared_params.WorkspaceFlag = None,
    database: shared_params.Database = None,
    _version: Annotated[bool, Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Each command finds these in its context."""


def show(
    context: Invocation,
    run: shared_params.AnyRunId = None,
    call: Annotated[int | None, Option(metavar="N", help="Print this call's exact prompt and reply.")] = None,
    claim: Annotated[str | None, Option(metavar="C", help="Print this claim with its proof and checks.")] = None,
    document: Annotated[str | None, Option(metavar="NAME", help="Print this document, such as proofs.md.")] = None,
    version: Annotated[int | None, Option(metavar="N", help="With --document: an earlier version.")] = None,
) -> None:
    """List the runs, or show one: what has changed since you last looked, its rounds, costs and calls."""
    from lakatos.cli import run_views

    opened = context.workspace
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
            *(campaigns.brief(opened.study(name)) for name in opened.studies()),
        ]
        return context.show(listed, run_views.listing(listed, opened.path))
    if run in opened.campaigns():
        return campaigns.show(
            opened.campaign_status(run), context.json, **({"runs": opened.campaign_items(run)} if context.json else {})
        )
    if run in opened.studies():
        return campaigns.show(opened.study(run), context.json)
    if call is not None:
        exchange = opened.call(run, call)
        return output.as_json(asdict(exchange)) if context.json else output.verbatim(run_views.exchange(exchange))
    if claim is not None:
        found = opened.claim(run, claim)
        return context.show(asdict(found), run_views.claim_in_full(found))
    if document is not None:
        text = opened.document(run, document, version)
        return output.as_json({"document": document, "text": text}) if context.json else output.verbatim(text)
    if context.json:  # a script that polls is no look
        return output.as_json(opened.shown(run))
    report = opened.report(run)
    parts = (opened.changes(report), run_views.in_full(report), claims.lemmas_in_words(opened, report.run))
    output.result("\n\n".join(str(each) for each in parts if each))
    return opened.mark_seen(report)


_COMMANDS: list[Callable[..., None]] = [
    *(run_starts.solve, run_starts.resume, run_starts.fork, show, machine.doctor),
    *(run_controls.steer, run_controls.stop, run_controls.rename, run_controls.reply, run_controls.answer),
    *(exports.export, exports.polish, exports.rerun),
    *(claims.check, claims.endorse, claims.retract, claims.approve),
    *(claims.ask, claims.lemma, claims.formalise, claims.amend),
    *(referee.referee, run_starts.construct),
    *(papers.extract, campaigns.campaign, review.review, campaigns.worker, campaigns.calibrate, campaigns.compare),
    *(machine.serve, machine.trust, first_proof.first_proof, exports.recheck),
]
for _command in _COMMANDS:
    app.command(cls=Command)(_command)
app.command("open", cls=Command)(exports.open_bundle)
app.command("object", cls=Command)(claims.object_to)
app.command("formalize", cls=Command, hidden=True)(claims.formalise)
app.add_typer(workflows.app, name="workflow")
