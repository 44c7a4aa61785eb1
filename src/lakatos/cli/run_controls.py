"""The commands for a run that is under way: steer, stop, reply and answer."""

import contextlib
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from lakatos import textfiles
from lakatos.cli import campaigns, output, shared_params
from lakatos.cli.invocation import Invocation
from lakatos.errors import LakatosError


def steer(
    context: Invocation,
    run: shared_params.RunId,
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
    said = (
        "Withdrawn." if text is None else f"Noted for {'every later round' if always else 'the next round to start'}."
    )
    more = f" The run has completed: `lakatos resume {report.run} --rounds 1` adds one."
    context.show(report.as_json(), said + (more if text and report.state == "completed" else ""))


def stop(context: Invocation, run: shared_params.RunId) -> None:
    """Stop a run, campaign, calibration or comparison once its calls in flight have finished."""
    opened = context.workspace
    said = "Nothing new starts, and the calls in flight may finish."
    if run in opened.campaigns():
        opened.stop_campaign(run)
        return output.as_json(opened.campaign_status(run).as_json()) if context.json else output.result(said)
    if run in opened.studies():
        opened.stop_study(run)
        return output.as_json(campaigns.brief(opened.study(run))) if context.json else output.result(said)
    opened.stop(run)
    report = opened.report(run)
    said = "It stops once its calls in flight have finished." if report.state == "running" else f"It is {report.state}."
    return context.show(report.as_json(), said)


def rename(context: Invocation, run: shared_params.RunId, title: Annotated[str, Argument(metavar="TITLE")]) -> None:
    """Give a run another title. Its id stays."""
    report = context.workspace.rename(run, title)
    return context.show(report.as_json(), f"{report.run} is now titled: {report.title}")


def reply(
    context: Invocation,
    run: shared_params.AnyRunId = None,
    call: Annotated[int | None, Option(metavar="N", help="Which prompt it answers, if several wait.")] = None,
    file: Annotated[
        Path | None, Option("--file", metavar="FILE", help="Read the reply from here, not standard input.")
    ] = None,
) -> None:
    """Paste the reply to a relay: prompt, and go on with the run."""
    run, call = _which_prompt(context, run, call)
    context.workspace.reply(run, call, _read_reply(file))
    raise typer.Exit(context.foreground.go_on_unless_busy(run))


def answer(
    context: Invocation,
    run: shared_params.RunId,
    text: Annotated[str, Argument(metavar="TEXT", help="Your answer, or - for standard input.")],
    question: Annotated[int | None, Option(metavar="N", help="Which question it answers, if several wait.")] = None,
) -> None:
    """Answer a question that a workflow has asked, and go on with the run."""
    context.workspace.answer(run, _read_reply(None) if text == "-" else text, question=question)
    raise typer.Exit(context.foreground.go_on_unless_busy(run))


def _which_prompt(context: Invocation, run: str | None, call: int | None) -> tuple[str, int]:
    reports = [context.workspace.report(run)] if run else context.workspace.runs()
    waiting = [(each.run, prompt.call) for each in reports for prompt in each.relay if call in (None, prompt.call)]
    if not waiting:
        which = "No such prompt" if call else "No prompt"
        raise LakatosError(f"{which} is waiting for a reply. `lakatos show ID` lists those that are.")
    if len(waiting) > 1:
        raise LakatosError(
            "Several prompts wait. Say which: " + ", or ".join(f"{r} --call {n}" for r, n in waiting) + "."
        )
    return waiting[0]


def _read_reply(file: Path | None) -> str:
    if file is not None:
        return textfiles.read(file)
    if not sys.stdin.isatty():
        return textfiles.read_stream(sys.stdin.buffer, "The reply", textfiles.DOCUMENT_LIMIT)
    # Without line editing, a terminal silently cuts a pasted line after 1,024 or 4,096 characters.
    if sys.platform != "win32":
        with contextlib.suppress(ImportError):
            import readline

            readline.parse_and_bind("tab: self-insert")
    output.remark(f"Paste the reply, then press Enter and {'Ctrl-Z, Enter' if sys.platform == 'win32' else 'Ctrl-D'}.")
    lines = []
    with contextlib.suppress(EOFError):
        while True:
            lines.append(input())
    return "\n".join(lines)
