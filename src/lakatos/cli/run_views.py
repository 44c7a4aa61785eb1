"""Reports as text."""

import json
import textwrap
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lakatos.cli.output import clock, table
from lakatos.events import dollars
from lakatos.workspace import (
    Best,
    ClaimInFull,
    Exchange,
    ExternalView,
    FindingView,
    PaperFinding,
    Question,
    Report,
    RoundView,
    outcome_in_words,
    verdict_in_words,
)

_RISKS_SHOWN = 5
_NEWS_SHOWN = 20
_OBJECT_SHOWN = 600
_BRIEF = (
    "run",
    "folder",
    "title",
    "strategy",
    "created_at",
    "state",
    "outcome",
    "label",
    "held_back",
    "calls",
    "cost_usd",
    "possibly_billed_usd",
)


def brief(report: Report) -> dict[str, Any]:
    conditions = [each.source for each in report.conditions]
    return {name: getattr(report, name) for name in _BRIEF} | {"conditions": conditions}


def _cost(confirmed: float | None, possible: float) -> str:
    return dollars(confirmed) + (f" + up to {dollars(possible)} possibly billed" if possible else "")


def _spent(on: Any) -> str:
    """On a run, a role or a call."""
    return _cost(on.cost_usd, on.possibly_billed_usd)


def listing(briefs: list[dict[str, Any]], workspace: Path) -> str:
    if not briefs:
        return f"No runs in {workspace} yet. Start one with `lakatos solve PROBLEM`."
    rows = [
        (
            each["run"],
            time.strftime("%Y-%m-%d %H:%M", time.localtime(each["created_at"])),
            each["state"],
            outcome_in_words(each["outcome"], each["state"]),
            (each["label"] or "-") + f" ({each.get('held_back')})" * bool(each.get("held_back")),
            each["strategy"],
            each["calls"],
            _cost(each["cost_usd"], each["possibly_billed_usd"]),
            each["title"],
        )
        for each in briefs
    ]
    listed = table([("run", "started", "state", "outcome", "label", "strategy", "calls", "cost", "problem"), *rows])
    conditional = (each for each in briefs if each["outcome"] == "conditional")
    conditions = (f"{each['run']} is conditional on: {'; '.join(each['conditions'])}" for each in conditional)
    return "\n".join([listed, *conditions])


def question(asked: Question) -> str:
    choices = f"\n  One of: {', '.join(asked.choices)}" if asked.choices else ""
    return f"Question {asked.number}:\n{textwrap.indent(asked.text, '  ')}{choices}"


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
    if report.questions:
        which = " --question N" * (len(report.questions) > 1)
        lines += [*map(question, report.questions), f"To answer: lakatos answer {report.run} TEXT{which}"]
    return "\n".join(lines)


def _finding(each: FindingView | PaperFinding) -> str:
    place = f' at "{each.quote}"' if each.quote else ""
    kind = "Objection" if each.is_objection else "Finding"
    return f"{kind} {each.number} on {each.claim}, by {each.by}{place}:\n{textwrap.indent(each.text, '  ')}"


def _quotation(quoted: ExternalView) -> str:
    """The statements are shown where they are in doubt."""
    is_in_doubt = quoted.verdict == "differs" or (quoted.is_assumed and quoted.verdict != "absent")
    said = [f"As quoted: {quoted.statement}"] * is_in_doubt
    said += [f"The source has: {quoted.source_says}"] * (quoted.verdict == "differs")
    return "\n".join([f"- {quoted}", *(textwrap.indent(each, "    ") for each in said)])


def _verdict(report: Report) -> list[str]:
    """The sentence, what it rests on, and what speaks against it."""
    verdict = f"{report.imported.in_words}\nIn this workspace: " if report.imported else ""
    quoted = ["\nIt rests on these quoted theorems:", *map(_quotation, report.quotations)] * bool(report.quotations)
    findings = (f"\n{_finding(each)}" for each in report.findings)
    return [verdict + report.verdict, " ".join(report.caveats), *quoted, *findings]


def _result(report: Report) -> list[str]:
    final = next((each for each in report.claims if each.claim == report.claim), None)
    if final is None:
        return []
    lines = [f"\nResult {final.claim}:\n{textwrap.indent(final.statement, '  ')}"]
    if final.machine_checked:
        lines.append(f"In Lean, for you to compare:\n{textwrap.indent(final.machine_checked.statement, '  ')}")
    if report.fidelity not in (None, "full"):
        lines.append(f"Against the problem ({report.fidelity}):\n{textwrap.indent(report.fidelity_note, '  ')}")
    if final.citable and report.check_first:
        lines.append("A referee should check first:")
        for risk in report.check_first[:_RISKS_SHOWN]:
            place = f'"{textwrap.shorten(risk.quote, 80)}": ' if risk.quote else ""
            lines.append(f"  ({risk.level}) {risk.claim} {place}{textwrap.shorten(risk.text, 300)}")
    return [*lines, f"To raise the label: {final.to_raise}\n" if final.to_raise else " "]


def _quotation_in_full(quoted: ExternalView) -> str:
    parts = {"As quoted": quoted.statement, "The source has": quoted.source_says, "The comparison": quoted.comparison}
    said = (textwrap.indent(f"{name}: {text}", "  ") for name, text in parts.items() if text)
    return "\n".join([f"From the literature: {quoted}", *said])


def claim_in_full(found: ClaimInFull) -> str:
    claim = found.standing
    checks = [
        f"{each.kind} by {each.by}: {each.result}{'' if each.capable else ' (not a capable checker)'}"
        + f" (call {each.call})" * bool(each.call)
        + "\n"
        + textwrap.indent(each.note, "  ")
        for each in found.checks
    ]
    sections = [
        f"{claim.claim} {claim.title}: {claim.in_words}",
        claim.statement,
        f"In Lean, for you to compare:\n{claim.machine_checked.statement}" if claim.machine_checked else "",
        f"Premises: {', '.join(claim.premises)}" if claim.premises else "",
        *map(_quotation_in_full, claim.externals),
        f"===== proof =====\n{found.proof}\n=================",
        *(f"===== {each.script} =====\n{each.code}\n===== printed =====\n{each.output}" for each in claim.scripts),
        *checks,
        *map(_finding, claim.findings),
        f"Built on it: {', '.join(found.dependents)}" if found.dependents else "",
        f"To raise the label: {claim.to_raise}" if claim.to_raise else "",
        found.calibration.in_words,
    ]
    return "\n\n".join(section.rstrip() for section in sections if section)


def _unconfirmed_sources(report: Report) -> list[str]:
    doubtful = [f"- {each}" for each in report.quotations if each.is_assumed]
    supply = f"To compare them with a work that you have: lakatos resume {report.run} --source FILE\n"
    return ["Quotations that are not confirmed:", *doubtful, supply] * bool(doubtful and report.state == "completed")


def _object(best: Best, folder: str) -> list[str]:
    text = json.dumps(best.object, ensure_ascii=False)
    shown = textwrap.fill(
        text[:_OBJECT_SHOWN] + " …" * (len(text) > _OBJECT_SHOWN), 110, initial_indent="  ", subsequent_indent="  "
    )
    found = textwrap.fill(f"Found by {best.program}: {best.idea}", 110) * bool(best.idea)
    return [f"\nThe object:\n{shown}", found, f"To verify it: python {Path(folder, 'verify.py')}\n"]


def _outputs(report: Report) -> list[str]:
    if report.best:
        return [*_verdict(report), *_object(report.best, report.folder)]
    if report.review:
        return [str(report.summary), *_unconfirmed_sources(report)]
    if report.summary is not None:
        return [report.summary, f"\n{report.in_words}" * (report.outcome == "answer")]
    if report.outcome != "outputs":
        return [*_verdict(report), *_result(report)]
    return [
        f"{name}: {each if isinstance(each, str) else json.dumps(each, ensure_ascii=False)}"
        for name, each in report.outputs.items()
    ]


def _sections(report: Report) -> Iterator[str]:
    for each in report.sections:
        yield f"{each.heading}\n{textwrap.indent(each.text, '  | ' if each.is_quoted else '  ', lambda _: True)}\n"


def ending(report: Report) -> str:
    worked = clock(report.active_seconds)
    failed = sum(each.verdict is None for each in report.rounds)
    rounds = f"rounds: {len(report.rounds)}{f', of which {failed} failed' if failed else ''}; "
    size = f"routes: {len(report.routes)}; " if report.routes else rounds * bool(report.rounds)
    by_role = ", ".join(f"{role} {_spent(each)}" for role, each in report.by_role.items())
    lines = [
        *_outputs(report),
        *_sections(report),
        f"Run {report.run}: {report.state} ({size}calls: {report.calls}; time {worked}; cost {_spent(report)}).",
        report.calibration.in_words * report.is_judged_by_models,
        f"By role: {by_role}." if report.cost_usd and len(report.by_role) > 1 else "",
        f"Forked from {fork['run']} after round {fork['round']}." if (fork := report.forked_from) else "",
        what_next(report),
        f"Files: {report.folder} ({', '.join(report.files)})",
    ]
    if report.state == "completed":
        lines.append(f"Details: lakatos show {report.run}")
    elif report.state != "running" and report.waiting_for not in ("budget", "answer"):
        lines.append(f"To go on: lakatos resume {report.run}")
    if report.outcome == "demonstration":
        lines.append("To see a recording of a real run: lakatos open --example")
    return "\n".join(filter(None, lines))


def round_in_full(each: RoundView) -> str:
    body = [each.summary, *each.remarks, *(f"Blocking: {issue}" for issue in each.blocking)]
    heading = f"Round {each.number}: {verdict_in_words(each.verdict, each.weightless, each.problem)}"
    return "\n".join([heading, *(textwrap.indent(text, "  ") for text in body if text)])


def in_full(report: Report) -> str:
    routes = [(r.id, r.kind, r.status, dollars(r.spend_usd), textwrap.shorten(r.mechanism, 70)) for r in report.routes]
    claims = [
        (each.claim, each.title, each.marked_label, f"attempt {each.attempts}", f"findings: {len(each.findings)}")
        for each in report.claims
    ]
    roles = [
        (role, spend.calls, f"{spend.input_tokens:,}", f"{spend.output_tokens:,}", _spent(spend))
        for role, spend in report.by_role.items()
    ]
    calls = [(c.number, c.path, c.model, c.status, _spent(c), c.problem or "") for c in report.call_log]
    sections = [
        f"{report.title}\n{ending(report).removesuffix(f'Details: lakatos show {report.run}').rstrip()}",
        *map(round_in_full, report.rounds),
        "\n".join(report.news[-_NEWS_SHOWN:]),
        table(routes),
        table(claims),
        *(f"Premise {each.claim} {each.title}: {each.marked_label}" for each in report.premises),
        *(f"Steering ({'for good' if each['standing'] else 'next round'}): {each['text']}" for each in report.steering),
        table([("role", "calls", "tokens in", "tokens out", f"cost (budget {dollars(report.budget_usd)})"), *roles]),
        table([("call", "node", "model", "status", "cost", ""), *calls]),
        "Versions: " + ", ".join(f"{name} {version}" for name, version in report.documents.items() if "/" not in name),
        f"Scripts, in computations/: {', '.join(report.computations)}" if report.computations else "",
        (f"A claim and its checks: lakatos show {report.run} --claim C\n" if report.claims else "")
        + f"A prompt and its reply: lakatos show {report.run} --call N\n"
        f"An earlier version:     lakatos show {report.run} --document NAME --version N",
    ]
    return "\n\n".join(filter(None, sections))


def exchange(found: Exchange) -> str:
    call = found.call
    tokens = ", ".join(f"{name} {value}" for name, value in (call.usage or {}).items())
    heading = f"Call {call.number}: {call.path}, {call.model}, {call.status}, {_spent(call)}"
    parts = [(f"prompt ({each['role']})", each["text"]) for each in found.prompt]
    parts += [("thinking", found.thinking or ""), ("reply", found.reply or "")]
    for use in found.tools:
        parts.append((f"Tool: {use.tool}{' (failed)' * use.failed}", f"{use.input}\n----- gave -----\n{use.output}"))
    body = [f"\n===== {name} =====\n{text}" for name, text in parts if text]
    return "\n".join(filter(None, [heading, tokens, call.problem, *body])) + "\n"
