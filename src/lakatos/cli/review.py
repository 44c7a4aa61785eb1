"""`lakatos review`: the queue, one result, a ruling, and the report."""

import getpass
import textwrap
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from lakatos.cli import output
from lakatos.cli.claims import By
from lakatos.cli.invocation import Invocation
from lakatos.errors import LakatosError

if TYPE_CHECKING:
    from lakatos.workspace import Result, Workspace


def review(
    context: Invocation,
    number: Annotated[int | None, Argument(metavar="[N]", help="A result's number, to read or rule on.")] = None,
    campaign: Annotated[str | None, Option(metavar="NAME", help="Only this campaign.")] = None,
    limit: Annotated[int, Option(metavar="N", min=1, help="How much of the queue to list.")] = 20,
    everything: Annotated[bool, Option("--all", help="Also those reviewed, dropped or only sampled.")] = False,
    correct: Annotated[
        bool | None,
        Option("--correct/--incorrect", help="Endorse the note, or retract it for good.", show_default=False),
    ] = None,
    fidelity: Annotated[str | None, Option(metavar="F", help="To the source: full, partial or misread.")] = None,
    novelty: Annotated[str | None, Option(metavar="N", help="new or known.")] = None,
    authors: Annotated[
        bool | None,
        Option("--authors-confirmed/--authors-not-confirmed", help="The paper's authors.", show_default=False),
    ] = None,
    overrule: Annotated[bool, Option("--overrule", help="With --correct: none of its findings stands.")] = False,
    note: Annotated[str, Option(metavar="TEXT", help="Your reasons, for the record.")] = "",
    by: By = None,
    report: Annotated[str | None, Option(metavar="md|csv", help="Print the yield of each collection.")] = None,
) -> None:
    """Read and rule on a campaign's results, the most deserving first."""
    opened = context.workspace
    answers = {"correctness": {True: "correct", False: "incorrect", None: None}[correct], "fidelity": fidelity}
    answers |= {"novelty": novelty, "authors": {True: "confirmed", False: "not confirmed", None: None}[authors]}
    is_ruling = bool(any(answers.values()) or note or overrule)
    if is_ruling and number is None:
        raise LakatosError("Name the result to rule on, as in: lakatos review 12 --correct --fidelity full.")
    if report is not None:
        return _report(opened, campaign, report, context.json)
    if number is None:
        queue = opened.review_queue(campaign, limit=limit, everything=everything)
        return context.show(list(map(asdict, queue)), _listing(queue))
    if is_ruling:
        result = opened.rule(number, by or getpass.getuser(), note=note, overrule=overrule, **answers)
        return context.show(asdict(result), f"Recorded.\n{_standing(result)}\n{result.calibration.in_words}")
    result = opened.result(number)
    return output.as_json(asdict(result)) if context.json else output.result(_in_full(opened, result))


def _report(workspace: "Workspace", campaign: str | None, form: str, json: bool) -> None:
    if form not in ("md", "csv"):
        raise LakatosError("--report takes md or csv.")
    if json:
        return output.as_json(list(map(asdict, workspace.yield_table(campaign))))
    text = workspace.yield_report(campaign, "csv" if form == "csv" else "md")
    return output.verbatim(text.replace("\r\n", "\n"))


def _audit(result: "Result") -> str:
    if result.audit is None:
        return "none"
    return f"passed, {result.audit['completeness']}" if result.passed else "not passed"


def _label(result: "Result") -> str:
    return (
        (result.label or "-")
        + f" ({result.held_back})" * bool(result.held_back)
        + ", conditional" * bool(result.conditions)
    )


def _listing(queue: list["Result"]) -> str:
    if not queue:
        return "Nothing waits for review."
    short = partial(textwrap.shorten, width=70, placeholder="…")
    rows = [(r.number, r.priority or "-", _audit(r), _label(r), r.collection, short(r.title)) for r in queue]
    listing = output.table([("N", "priority", "audit (model)", "label", "collection", "result"), *rows])
    measured: dict[str, list[str]] = {}
    for result in (each for each in queue if each.label):
        measured.setdefault(result.calibration.in_words, []).append(str(result.number))
    rates = [f"{', '.join(numbers)}: {said}" for said, numbers in measured.items()]
    assumed = [f"{each.number} is conditional on: {'; '.join(each.conditions)}" for each in queue if each.conditions]
    return "\n".join([listing, *assumed, *rates, "To read one: lakatos review N"])


def _standing(result: "Result") -> str:
    ruled = ", ".join(f"{question}: {answer}" for question, answer in result.rulings.items()) or "none"
    confirmed = "confirmed" if result.is_confirmed else "not confirmed"
    label = _label(result) if result.label else "none"
    said = f"Result {result.number} is {confirmed}. Label: {label}. People's rulings: {ruled}."
    is_half_way = result.rulings.get("correctness") == "correct" and "fidelity" not in result.rulings
    return said + " To confirm it, also give --fidelity full or partial." * is_half_way


def _in_full(workspace: "Workspace", result: "Result") -> str:
    from lakatos.cli import run_views

    audit, appraisal, known = result.audit or {}, result.appraisal or {}, result.known
    grades = "Severity {severity}; fixable {fixable}; priority {priority} of 5. Limits: {limits}"
    flags_of = {"Its problem is like": result.near_problem, "Its result is like": result.near_result}
    sections = {
        "The source asks": audit.get("asked"),
        "The screener says": (result.screening or {}).get("claim"),
        "The appraiser says": appraisal and "{comparison}\nGaps: {gaps}\nOverlap: {overlap}".format(**appraisal),
        "The literature": known and f"{known['status']}. {known['note']}",
        f"The audit: {_audit(result)}": audit
        and "\n".join([*audit["why_not"], audit["reading"], grades.format(**audit)]),
        **{said: f"that of {other}" for said, other in flags_of.items() if other},
    }
    parts = [f"{result.title}\n{_standing(result)}"]
    parts += [f"{heading}:\n{textwrap.indent(text.strip(), '  ')}" for heading, text in sections.items() if text]
    if result.claim:
        parts.append(run_views.claim_in_full(workspace.claim(result.assessment, result.claim)))
        parts.append(
            f"To rule: lakatos review {result.number} --correct|--incorrect --fidelity full|partial|misread "
            f"--novelty new|known\nAs a PDF: lakatos export {result.assessment}"
        )
    return "\n\n".join([*parts, f"The search: lakatos show {result.run}"])
