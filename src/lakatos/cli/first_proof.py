"""`lakatos first-proof`: First Proof's input file in, its output files out."""

import os
import threading
import time
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from lakatos.cli import output
from lakatos.cli.invocation import Invocation
from lakatos.events import dollars

_BLOCK_THREADS = "dbos-executor"  # the scheduler's name for the threads that run Python blocks


def first_proof(
    context: Invocation,
    problems: Annotated[Path, Argument(metavar="INPUT", help="A list of problems, each with an id and its latex.")],
    to: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder for the solutions and the records.")],
) -> None:
    """Run a First Proof batch before a deadline. The same command resumes it.

    It runs `council`, with a page limit of 12. Without the ladder nothing counts as solved.
    """
    from lakatos.cli.foreground import EXIT_CODES, INTERRUPTED
    from lakatos.cli.progress import Progress
    from lakatos.workspace import BatchInterrupted

    opened, options, json = context.workspace, context.settings, context.json
    if context.dry_run:
        return context.show_plan(opened.plan_first_proof(problems, to, **options))
    try:
        summary = opened.first_proof(problems, to, wait=context.foreground.waits, on_event=Progress(), **options)
        # A run that is still going when the batch leaves is as unfinished as one that never began.
        codes = EXIT_CODES | {"running": EXIT_CODES["parked"]}
        code = max(codes.get(each["status"], codes["parked"]) for each in summary["per_problem"])
    except BatchInterrupted as interrupt:
        summary, code = interrupt.summary, INTERRUPTED
    (output.remark if json else output.result)(f"\n{_ending(summary, to)}")
    if json:
        output.as_json(summary)
    if any(each["waiting_for"] == "time" or each["status"] == "running" for each in summary["per_problem"]):
        _leave_if_a_block_hangs(code)
    raise typer.Exit(code)


def _leave_if_a_block_hangs(code: int) -> None:
    """Python waits for such a thread at exit, however far past the deadline. Everything is written by now."""
    patience = time.monotonic() + 0.5
    while any(thread.name.startswith(_BLOCK_THREADS) for thread in threading.enumerate()):
        if time.monotonic() > patience:
            os._exit(code)
        time.sleep(0.02)


def _cost(totals: dict[str, Any]) -> str:
    if totals["cost_usd"] is not None:
        return dollars(totals["cost_usd"])
    more = totals["possibly_billed_usd"]
    rest = "an unknown amount" if more is None else f"up to {dollars(more)} possibly billed"
    return f"{dollars(totals['known_cost_usd'])} and {rest}"


def _ending(summary: dict[str, Any], folder: Path) -> str:
    problems = summary["per_problem"]
    rows = [("problem", "state", "solved", "outcome", "label", "cost", "run")]
    remarks = []
    for each in problems:
        outcome, label, run = (each[name] or "-" for name in ("outcome", "label", "run"))
        rows.append((each["id"], each["status"], "yes" if each["solved"] else "no", outcome, label, _cost(each), run))
        said = [each["reason"]] if each["reason"] and each["status"] != "completed" else []
        said += [f"copy {slip['prompt_file']}, and save the reply as {slip['reply_file']}" for slip in each["relay"]]
        said += [f"{each['file']}: {fault}" for fault in (each["tex_problems"] or [])[:1]]
        said += [f"It is conditional on: {'; '.join(each['conditions'])}"] * (outcome == "conditional")
        said += ["answer.tex was edited by hand, and no model has judged the change."] * each["edited"]
        remarks += [f"[{each['id']}] {text}" for text in said]
    solved = sum(each["solved"] for each in problems)
    remarks.append(f"Solved: {solved} of {len(problems)}. Cost: {_cost(summary['totals'])}. The files are in {folder}.")
    if summary["completed_count"] < len(problems):
        remarks.append(
            "The same command goes on with what is unfinished, with a higher --budget or --hours if need be."
        )
    return "\n".join([output.table(rows), *remarks])
