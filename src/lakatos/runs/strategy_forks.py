"""A fork with another strategy. It cannot use its parent's journal, so it starts from what that had come to."""

from collections import defaultdict
from typing import Any

import sqlalchemy as sa

from lakatos.claims.premises import MOST_BYTES, MOST_PREMISES, Offer
from lakatos.flow import Workflow, paper_tools
from lakatos.papers.problem import Problem
from lakatos.runs import forks, new_run, transcripts
from lakatos.runs.data_files import GivenData
from lakatos.runs.forks import Cut
from lakatos.runs.model_assignment import CHECKER
from lakatos.runs.new_run import Start
from lakatos.runs.option_layers import Options
from lakatos.runs.plans import Plan
from lakatos.store import claim_records, documents, journal, journal_copy, run_instructions, texts
from lakatos.store.claim_records import Case
from lakatos.strategies.common import DOCUMENTS, appended
from lakatos.strategies.council.state import ANSWER, NOTES

_MOST_LISTED = 20  # of findings, of routes and of summaries: the newest
_OF_A_ROUTE = ("mechanism", "claim", "gap", "obstruction", "blocked")
Records = dict[str, list[dict[str, Any]]]  # by kind


def start_from(conn: sa.Connection, cut: Cut) -> Start:
    parent = cut.parent
    journal_copy.require_entries(conn, parent.id)
    case, records = claim_records.load(conn, parent.id), _records(conn, cut)
    versions = (each for each in documents.history(conn, parent.id) if (each.entry or 0) <= cut.last_entry)
    newest = {each.name: each.text for each in versions}
    then = {name: texts.get(conn, newest[name]) if name in newest else "" for name in (*DOCUMENTS, ANSWER, NOTES)}
    then["proofs.md"] = then["proofs.md"] if then["proofs.md"].strip() else then[ANSWER]
    if learnt := "\n\n".join(filter(None, [then[NOTES].strip(), *_lessons(case, cut, records)])):
        then["notes.md"] = appended(then["notes.md"], f"## From {parent.id}\n\n{learnt}")
    premises, left_out = _premises(case, cut)
    warning = f"Promoted claims that are not offered, since a run takes only so many premises: {left_out}."
    return Start(
        Problem(cut.settings.inputs["problem"], parent.title, parent.id.rpartition("-")[0]),
        {name: then[name] for name in DOCUMENTS if then[name].strip()},
        book=parent.book,
        target=parent.target,
        source="".join(each["text"] for each in journal.records_of(conn, parent.id, "source")[:1]),
        passage=texts.get(conn, newest["source.md"]).strip() if "source.md" in newest else "",
        computations=tuple(records["computation"]),
        premises=premises,
        transcriptions=tuple(transcripts.of_run(conn, parent.id)),
        warnings=(warning,) * bool(left_out),
        authors=cut.authors,
        data=GivenData(cut.settings.data),
    )


def options_for(workflow: Workflow, old: Workflow, cut: Cut, changes: Options) -> dict[str, Any]:
    """The parent's, less the sizes of its strategy and the roles that the new one lacks."""
    parent = cut.settings.options
    own = {*parent.by_name, "inputs", "instructions", "strategy", *["hours"] * (parent.hours == old.hours)}
    stated = {name: value for name, value in parent.stated().items() if name not in own}
    roles = {*workflow.roles, CHECKER}
    stated["roles"] = {name: seat for name, seat in stated.get("roles", {}).items() if name in roles}
    if (context := cut.settings.inputs.get("context")) and "context" in workflow.inputs:
        stated["inputs"] = {"context": context}
    return Options.of(stated).under(changes).stated()


def create(conn: sa.Connection, run: str, cut: Cut, start: Start, plan: Plan) -> None:
    new_run.create(conn, run, start, plan)
    for each in run_instructions.active(conn, cut.parent.id):
        if each.standing:
            run_instructions.add(conn, run, each.text, standing=True)
    for given in journal.records_of(conn, cut.parent.id, paper_tools.GIVEN):
        journal.add_record(conn, run, paper_tools.GIVEN, given)
    forks.note_origin(conn, run, cut)


def _records(conn: sa.Connection, cut: Cut) -> Records:
    found: Records = defaultdict(list)
    for kind, data in journal_copy.records_until(conn, cut.parent.id, cut.last_entry):
        if kind == journal.AMENDMENT:  # what came before is about another problem
            found.clear()
        found[kind].append(data)
    return found


def _premises(case: Case, cut: Cut) -> tuple[dict[str, Offer], int]:
    """The newest that fit, and how many do not."""
    citable = [each for each in dict.fromkeys((*case.premises, *cut.claims)) if case.standings[each].citable]
    offers, size = {}, 0
    for claim in reversed(citable[-MOST_PREMISES:]):
        statement = case.claim(claim).statement
        if (size := size + len(statement.encode())) <= MOST_BYTES:
            offers[claim] = Offer(cut.parent.id, statement)
    return dict(reversed(offers.items())), len(citable) - len(offers)


def _lessons(case: Case, cut: Cut, records: Records) -> list[str]:
    """What the parent knew and had in no document."""
    rounds = [f"Round {each.get('number')}: {each.get('text')}" for each in records["summary"]]
    routes = [
        "\n".join([f"Route {name}", *(f"{key.capitalize()}: {route[key]}" for key in _OF_A_ROUTE if route.get(key))])
        for name, route in {each.get("id"): each for each in records["route"]}.items()
    ]
    findings = [
        f"A step that did not pass the ladder, in the proof of “{case.claim(claim).statement}”: {each.remark.text}"
        for claim in cut.claims
        for each in case.standings[claim].findings
        if each.claim == claim
    ]
    blocking = [f"Left open: {issue}" for each in records["round"][-1:] for issue in each.get("blocking") or ()]
    return [text.strip() for some in (rounds, routes, findings, blocking) for text in some[-_MOST_LISTED:]]
