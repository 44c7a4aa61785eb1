"""Reports as text."""

import textwrap
import time
from pathlib import Path
from typing import Any

from lakatos.cli.output import clock, table
from lakatos.events import dollars
from lakatos.workspace import Exchange, Report, RoundView, verdict_in_words

_BRIEF = (
    "run",
    "folder",
    "title",
    "strategy",
    "created_at",
    "state",
    "outcome",
    "label",
    "calls",
    "cost_usd",
    "possibly_billed_usd",
)


def brief(report: Report) -> dict[str, Any]:
    return {name: getattr(report, name) for name in _BRIEF}


def _cost(confirmed: float | None, possible: float) -> str:
    return dollars(confirmed) + (f" + up to {dollars(possible)} possibly billed" if possible else "")


def listing(reports: list[Report], workspace: Path) -> str:
    if not reports:
        return f"No runs in {workspace} yet. Start one with `lakatos solve PROBLEM`."
    rows = [
        (
            each.run,
            time.strftime("%Y-%m-%d %H:%M", time.localtime(each.created_at)),
            each.state,
            each.outcome.replace("_", " "),
            each.label or "-",
            each.calls,
            _cost(each.cost_usd, each.possibly_billed_usd),
            each.title,
        )
        for each in reports
    ]
    return table([("run", "started", "state", "outcome", "label", "calls", "cost", "problem"), *rows])


def what_next(report: Report) -> str:
    lines = [report.reason] if report.reason else []
    for each in report.relay:
        lines += [
            f"  Call {each.call}, for {each.model}:",
            f"    copy  {each.prompt_file}",
            f"    save  {each.reply_file}",
        ]
    if report.relay:
        lines.append(f"  Use a new chat for each. To paste a reply instead: lakatos reply {report.run} --call N")
    return "\n".join(lines)


def ending(report: Report) -> str:
    cost = _cost(report.cost_usd, report.possibly_billed_usd)
    failed = sum(each.verdict is None for each in report.rounds)
    rounds = f"rounds: {len(report.rounds)}{f', of which {failed} failed' if failed else ''}"
    worked = clock(report.active_seconds)
    lines = [
        report.in_words,
        f"Run {report.run}: {report.state} ({rounds}; calls: {report.calls}; time {worked}; cost {cost}).",
        what_next(report),
        f"Files: {report.folder} (output.md, proofs.md, notes.md)",
    ]
    if report.state == "completed":
        lines.append(f"Details: lakatos show {report.run}")
    elif report.state != "running" and report.waiting_for != "budget":
        lines.append(f"To go on: lakatos resume {report.run}")
    return "\n".join(filter(None, lines))


def round_in_full(each: RoundView) -> str:
    body = [each.summary, *each.remarks, *(f"Blocking: {issue}" for issue in each.blocking)]
    heading = f"Round {each.number}: {verdict_in_words(each.verdict, each.weightless, each.problem)}"
    return "\n".join([heading, *(textwrap.indent(text, "  ") for text in body if text)])


def in_full(report: Report) -> str:
    roles = [
        (
            role,
            spend.calls,
            f"{spend.input_tokens:,}",
            f"{spend.output_tokens:,}",
            _cost(spend.cost_usd, spend.possibly_billed_usd),
        )
        for role, spend in report.by_role.items()
    ]
    calls = [
        (
            each.number,
            each.path,
            each.model,
            each.status,
            _cost(each.cost_usd, each.possibly_billed_usd),
            each.problem or "",
        )
        for each in report.call_log
    ]
    sections = [
        f"{report.title}\n{ending(report).removesuffix(f'Details: lakatos show {report.run}').rstrip()}",
        *map(round_in_full, report.rounds),
        *(f"Steering ({'for good' if each['standing'] else 'next round'}): {each['text']}" for each in report.steering),
        table([("role", "calls", "tokens in", "tokens out", f"cost (budget {dollars(report.budget_usd)})"), *roles]),
        table([("call", "node", "model", "status", "cost", ""), *calls]),
        "Versions: " + ", ".join(f"{name} {version}" for name, version in report.documents.items()),
        f"A prompt and its reply: lakatos show {report.run} --call N\n"
        f"An earlier version:     lakatos show {report.run} --document NAME --version N",
    ]
    return "\n\n".join(sections)


def exchange(found: Exchange) -> str:
    call = found.call
    tokens = ", ".join(f"{name} {value}" for name, value in (call.usage or {}).items())
    cost = _cost(call.cost_usd, call.possibly_billed_usd)
    heading = f"Call {call.number}: {call.path}, {call.model}, {call.status}, {cost}"
    parts = [(f"prompt ({each['role']})", each["text"]) for each in found.prompt]
    parts += [("thinking", found.thinking or ""), ("reply", found.reply or "")]
    body = [f"\n===== {name} =====\n{text}" for name, text in parts if text]
    return "\n".join(filter(None, [heading, tokens, call.problem, *body])) + "\n"
