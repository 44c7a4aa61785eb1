"""The commands for a run that is under way: steer, stop, reply and answer."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from lakatos.cli import flags, output, studies
from lakatos.errors import LakatosError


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


def stop(
    context: typer.Context, run: flags.RunId, workspace: flags.WorkspaceFlag = None, json: flags.Json = False
) -> None:
    """Stop a run, campaign, calibration or comparison once its calls in flight have finished."""
    opened = flags.open_workspace(workspace, context)
    said = "Nothing new starts, and the calls in flight may finish."
    if run in opened.campaigns():
        opened.stop_campaign(run)
        return output.as_json(opened.campaign_status(run).as_json()) if json else output.result(said)
    if run in opened.studies():
        opened.stop_study(run)
        return output.as_json(studies.brief(opened, run)) if json else output.result(said)
    opened.stop(run)
    report = opened.report(run)
    if json:
        return output.as_json(report.as_json())
    running = report.state == "running"
    return output.result("It stops once its calls in flight have finished." if running else f"It is {report.state}.")


def rename(
    context: typer.Context,
    run: flags.RunId,
    title: Annotated[str, Argument(metavar="TITLE")],
    workspace: flags.WorkspaceFlag = None,
    json: flags.Json = False,
) -> None:
    """Give a run another title. Its id stays."""
    report = flags.open_workspace(workspace, context).rename(run, title)
    return output.as_json(report.as_json()) if json else output.result(f"{report.run} is now titled: {report.title}")


def reply(
    context: typer.Context,
    run: flags.AnyRunId = None,
    call: Annotated[int | None, Option(metavar="N", help="Which prompt it answers, if several wait.")] = None,
    file: Annotated[
        Path | None, Option("--file", metavar="FILE", help="Read the reply from here, not standard input.")
    ] = None,
    wait: flags.Wait = False,
    workspace: flags.WorkspaceFlag = None,
    json: flags.Json = False,
) -> None:
    """Paste the reply to a relay: prompt, and go on with the run."""
    from lakatos.cli import relay_input
    from lakatos.cli.foreground import Foreground

    opened = flags.open_workspace(workspace, context)
    run, call = relay_input.which_prompt(opened, run, call)
    opened.reply(run, call, relay_input.read_reply(file))
    raise typer.Exit(Foreground(opened, json, wait).go_on_unless_busy(run))


def answer(
    context: typer.Context,
    run: flags.RunId,
    text: Annotated[str, Argument(metavar="TEXT", help="Your answer, or - for standard input.")],
    question: Annotated[int | None, Option(metavar="N", help="Which question it answers, if several wait.")] = None,
    wait: flags.Wait = False,
    workspace: flags.WorkspaceFlag = None,
    json: flags.Json = False,
) -> None:
    """Answer a question that a workflow has asked, and go on with the run."""
    from lakatos.cli import relay_input
    from lakatos.cli.foreground import Foreground

    opened = flags.open_workspace(workspace, context)
    opened.answer(run, relay_input.read_reply(None) if text == "-" else text, question=question)
    raise typer.Exit(Foreground(opened, json, wait).go_on_unless_busy(run))
