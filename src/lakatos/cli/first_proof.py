"""`lakatos first-proof`: First Proof's input file in, its output files out."""

import os
import sys
import threading
import time
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from lakatos.cli import flags, output
from lakatos.events import dollars

_BLOCK_THREADS = "dbos-executor"  # the scheduler's name for the threads that run Python blocks


def first_proof(
    context: typer.Context,
    problems: Annotated[Path, Argument(metavar="INPUT", help="A list of problems, each with an id and its latex.")],
    to: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder for the solutions and the records.")],
    strategy: Annotated[str | None, Option(metavar="FILE.yaml", help="A copy of council. [default: council]")] = None,
    model: flags.Model = None,
    role: flags.Role = None,
    effort: flags.Effort = None,
    rounds: Annotated[int | None, Option(metavar="N", help="The most rounds of revision. [default: 8]")] = None,
    members: flags.Members = None,
    page_limit: Annotated[int | None, Option(metavar="N", help="The most pages of a solution. [default: 12]")] = None,
    instruct: flags.Instruct = None,
    budget: Annotated[
        list[str] | None, Option(metavar="[ROLE=]USD", help="The most that each problem, or a role in it, spends.")
    ] = None,
    price: flags.Price = None,
    capable: flags.Capable = None,
    max_tokens: flags.MaxTokens = None,
    hours: Annotated[
        float | None, Option(metavar="H", help="The deadline of the whole batch, from its first start. [default: 24]")
    ] = None,
    call_hours: flags.CallHours = None,
    parallel: Annotated[int | None, Option(metavar="N", help="Problems at a time. [default: all, up to 32]")] = None,
    inputs: flags.Inputs = None,
    allow_unsandboxed: flags.Unsandboxed = None,
    wait: Annotated[
        bool | None,
        Option("--wait/--no-wait", help="Stay for relayed replies. [default: in a terminal]", show_default=False),
    ] = None,
    no_verify: Annotated[bool, Option("--no-verify", help="No ladder, so nothing counts as solved.")] = False,
    dry_run: flags.DryRun = False,
    workspace: flags.WorkspaceFlag = None,
    json: flags.Json = False,
) -> None:
    """Run a First Proof batch before a deadline. The same command resumes it."""
    from lakatos.cli.foreground import EXIT_CODES, INTERRUPTED
    from lakatos.cli.progress import Progress
    from lakatos.workspace import BatchInterrupted

    options = flags.seat_options(
        role, price, capable, effort=effort, max_tokens=max_tokens, budget=budget, instructions=instruct
    )
    options |= {"strategy": strategy, "model": model, "rounds": rounds, "members": members, "page_limit": page_limit}
    options |= {"inputs": flags.workflow_inputs(inputs), "verify": False if no_verify else None}
    options |= {"hours": hours, "call_hours": call_hours, "parallel": parallel, "allow_unsandboxed": allow_unsandboxed}
    opened = flags.open_workspace(workspace, context)
    if dry_run:
        plan = opened.plan_first_proof(problems, to, **options)
        return output.as_json(plan.as_json()) if json else output.result(str(plan))
    waits = sys.stderr.isatty() and not json if wait is None else wait
    try:
        summary = opened.first_proof(problems, to, wait=waits, on_event=Progress(), **options)
        code = max(EXIT_CODES.get(_state(each), EXIT_CODES["parked"]) for each in summary["per_problem"])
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


def _state(problem: dict[str, Any]) -> str:
    """A run that is still going when the batch leaves is as unfinished as one that never began."""
    return "pending" if problem["status"] == "running" else str(problem["status"])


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
