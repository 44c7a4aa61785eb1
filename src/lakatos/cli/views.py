"""Reports as text."""

import textwrap
import time
from pathlib import Path
from typing import Any

from lakatos.cli.output import clock, table
from lakatos.events import dollars
from lakatos.workspace import ClaimInFull, Exchange, FindingView, Report, RoundView, verdict_in_words

_RISKS_SHOWN = 5
_NEWS_SHOWN = 20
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


def _finding(each: FindingView) -> str:
    place = f' at "{each.quote}"' if each.quote else ""
    kind = "Objection" if each.is_objection else "Finding"
    return f"{kind} {each.number} on {each.claim}, by {each.by}{place}:\n{textwrap.indent(each.text, '  ')}"


def _verdict_of_the_ladder(report: Report) -> list[str]:
    final = next((each for each in report.claims if each.claim == report.claim), None)
    if final is None:
        return []
    lines = [f"\nResult {final.claim}:\n{textwrap.indent(final.statement, '  ')}"]
    if report.fidelity not in (None, "full"):
        lines.append(f"Against the problem ({report.fidelity}):\n{textwrap.indent(report.fidelity_note, '  ')}")
    lines += map(_finding, report.findings)
    if final.citable and report.check_first:
        lines.append("A referee should check first:")
        for risk in report.check_first[:_RISKS_SHOWN]:
            place = f'"{textwrap.shorten(risk.quote, 80)}": ' if risk.quote else ""
            lines.append(f"  ({risk.level}) {risk.claim} {place}{textwrap.shorten(risk.text, 300)}")
    return [*lines, f"To raise the label: {final.to_raise}\n" if final.to_raise else " "]


def claim_in_full(found: ClaimInFull) -> str:
    claim = found.standing
    checks = [
        f"{each.kind} by {each.by}: {each.result}{'' if each.capable else ' (not a capable checker)'}\n"
        + textwrap.indent(each.note, "  ")
        for each in found.checks
    ]
    sections = [
        f"{claim.claim} {claim.title}: {claim.in_words}",
        claim.statement,
        f"Premises: {', '.join(claim.premises)}" if claim.premises else "",
        *(f"From the literature: {each}\n{textwrap.indent(each.statement, '  ')}" for each in claim.externals),
        f"===== proof =====\n{found.proof}\n=================",
        *checks,
        *map(_finding, claim.findings),
        f"Built on it: {', '.join(found.dependents)}" if found.dependents else "",
        f"To raise the label: {claim.to_raise}" if claim.to_raise else "",
    ]
    return "\n\n".join(section.rstrip() for section in sections if section)


def ending(report: Report) -> str:
    cost = _cost(report.cost_usd, report.possibly_billed_usd)
    failed = sum(each.verdict is None for each in report.rounds)
    rounds = f"rounds: {len(report.rounds)}{f', of which {failed} failed' if failed else ''}"
    worked = clock(report.active_seconds)
    size = {"routes": f"routes: {len(report.routes)}; ", "verify": "", "ask": ""}.get(report.strategy, f"{rounds}; ")
    files = {"routes": "PROVED.md, REGISTRY.md, FAILED.md", "verify": "status.md, PROVED.md", "ask": "output.md"}
    lines = [
        report.outputs.get("answer", "") + "\n" if report.strategy == "ask" else "",
        report.in_words,
        *_verdict_of_the_ladder(report),
        f"Run {report.run}: {report.state} ({size}calls: {report.calls}; time {worked}; cost {cost}).",
        what_next(report),
        f"Files: {report.folder} ({files.get(report.strategy, 'status.md, output.md, proofs.md, notes.md')})",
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
        "\n".join(report.news[-_NEWS_SHOWN:]),
        table(
            [(r.id, r.kind, r.status, dollars(r.spend_usd), textwrap.shorten(r.mechanism, 70)) for r in report.routes]
        ),
        table(
            [
                (c.claim, c.title, c.label, f"attempt {c.attempts}", f"findings: {len(c.findings)}")
                for c in report.claims
            ]
        ),
        *(f"Steering ({'for good' if each['standing'] else 'next round'}): {each['text']}" for each in report.steering),
        table([("role", "calls", "tokens in", "tokens out", f"cost (budget {dollars(report.budget_usd)})"), *roles]),
        table([("call", "node", "model", "status", "cost", ""), *calls]),
        "Versions: " + ", ".join(f"{name} {version}" for name, version in report.documents.items()),
        (f"A claim and its checks: lakatos show {report.run} --claim C\n" if report.claims else "")
        + f"A prompt and its reply: lakatos show {report.run} --call N\n"
        f"An earlier version:     lakatos show {report.run} --document NAME --version N",
    ]
    return "\n\n".join(filter(None, sections))


def exchange(found: Exchange) -> str:
    call = found.call
    tokens = ", ".join(f"{name} {value}" for name, value in (call.usage or {}).items())
    cost = _cost(call.cost_usd, call.possibly_billed_usd)
    heading = f"Call {call.number}: {call.path}, {call.model}, {call.status}, {cost}"
    parts = [(f"prompt ({each['role']})", each["text"]) for each in found.prompt]
    parts += [("thinking", found.thinking or ""), ("reply", found.reply or "")]
    body = [f"\n===== {name} =====\n{text}" for name, text in parts if text]
    return "\n".join(filter(None, [heading, tokens, call.problem, *body])) + "\n"
