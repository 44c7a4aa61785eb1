"""The commands for a run that is under way: steer, stop, reply and answer."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from lakatos.cli import flags, output, studies
from lakatos.cli.invocation import Invocation
from lakatos.errors import LakatosError


def steer(
    context: Invocation,
    run: flags.RunId,
    text: Annotated[str | None, Argument(metavar="[TEXT]", help="The instruction.")] = None,
    always: Annotated[bool, Option("--always", help="For every later round, not only the next.")] = False,
    clear: Annotated[bool, Option("--clear", help="Withdraw the instructions in force.")] = False,
) -> None:
    """Give a run an instruction, even while it is running."""
    opened = context.workspace
    if text is None and not clear:
        raise LakatosError("Give the instruction after the id, or --clear.")
    if clear:
        opened.clear_steering(run)
    if text is not None:
        opened.steer(run, text, always=always)
    report = opened.report(run)
    if context.json:
        return output.as_json(report.as_json())
    said = (
        "Withdrawn." if text is None else f"Noted for {'every later round' if always else 'the next round to start'}."
    )
    more = f" The run has completed: `lakatos resume {report.run} --rounds 1` adds one."
    return output.result(said + (more if text and report.state == "completed" else ""))


def stop(context: Invocation, run: flags.RunId) -> None:
    """Stop a run, campaign, calibration or comparison once its calls in flight have finished."""
    opened = context.workspace
    said = "Nothing new starts, and the calls in flight may finish."
    if run in opened.campaigns():
        opened.stop_campaign(run)
        return output.as_json(opened.campaign_status(run).as_json()) if context.json else output.result(said)
    if run in opened.studies():
        opened.stop_study(run)
        return output.as_json(studies.brief(opened, run)) if context.json else output.result(said)
    opened.stop(run)
    report = opened.report(run)
    if context.json:
        return output.as_json(report.as_json())
    running = report.state == "running"
    return output.result("It stops once its calls in flight have finished." if running else f"It is {report.state}.")


def rename(context: Invocation, run: flags.RunId, title: Annotated[str, Argument(metavar="TITLE")]) -> None:
    """Give a run another title. Its id stays."""
    report = context.workspace.rename(run, title)
    return context.show(report.as_json(), f"{report.run} is now titled: {report.title}")


def reply(
    context: Invocation,
    run: flags.AnyRunId = None,
    call: Annotated[int | None, Option(metavar="N", help="Which prompt it answers, if several wait.")] = None,
    file: Annotated[
        Path | None, Option("--file", metavar="FILE", help="Read the reply from here, not standard input.")
    ] = None,
    wait: flags.Wait = False,
) -> None:
    """Paste the reply to a relay: prompt, and go on with the run."""
    from lakatos.cli import relay_input
    from lakatos.cli.foreground import Foreground

    opened = context.workspace
    run, call = relay_input.which_prompt(opened, run, call)
    opened.reply(run, call, relay_input.read_reply(file))
    raise typer.Exit(Foreground(opened, context.json, wait).go_on_unless_busy(run))


def answer(
    context: Invocation,
    run: flags.RunId,
    text: Annotated[str, Argument(metavar="TEXT", help="Your answer, or - for standard input.")],
    question: Annotated[int | None, Option(metavar="N", help="Which question it answers, if several wait.")] = None,
    wait: flags.Wait = False,
) -> None:
    """Answer a question that a workflow has asked, and go on with the run."""
    from lakatos.cli import relay_input
    from lakatos.cli.foreground import Foreground

    opened = context.workspace
    opened.answer(run, relay_input.read_reply(None) if text == "-" else text, question=question)
    raise typer.Exit(Foreground(opened, context.json, wait).go_on_unless_busy(run))
