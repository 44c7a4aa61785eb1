"""What a person can put on record about a claim, and amending the problem."""

import re
from dataclasses import dataclass

import sqlalchemy as sa

from lakatos.errors import LakatosError
from lakatos.papers.problem import Problem
from lakatos.runs import transcripts
from lakatos.runs.stored_setup import Settings
from lakatos.store import books, calls, check_locks, documents, journal, runs
from lakatos.store.claim_records import Case, Item
from lakatos.strategies.verify import text_overlap
from lakatos.tools.data import digest_of
from lakatos.trust import quotations
from lakatos.trust.facts import Approval, Check, Checker, Dismissal, External, Remark, SourceCheck, fingerprint, handle


@dataclass(frozen=True)
class Change:
    claim: str
    title: str
    before: str
    after: str
    runs: list[str]  # that put it forward, or were offered it


def changes(before: list[Case], after: list[Case]) -> list[Change]:
    """Of the same runs, before and after. A claim that several of them hold is listed once."""
    found: dict[tuple[str, str, str], Change] = {}
    for then, now in zip(before, after, strict=True):
        concerns = {*now.concerns, *now.lemmas}
        for claim, old in then.standings.items():
            if old.label != (new := now.standings[claim].label):
                change = Change(handle(claim), now.claim(claim).title, old.label.value, new.value, [])
                found.setdefault((claim, old.label, new), change).runs.extend([now.run] * (claim in concerns))
    return list(found.values())


def endorsement(case: Case, claim: str, by: Checker, note: str, overrule: bool) -> list[Item]:
    if case.book.entries[claim].retracted:
        raise LakatosError(f"{handle(claim)} is retracted for good. Check a revised text instead.")
    numbers = tuple(finding.number for finding in case.standings[claim].findings)
    if numbers and not overrule:
        raise LakatosError(
            f"{handle(claim)} has open findings ({len(numbers)}). Read them with `lakatos show {case.run} --claim "
            f"{handle(claim)}`, and add --overrule if none of them stands."
        )
    overruled: list[Item] = [Dismissal(claim, numbers, by)] if numbers else []
    return [*overruled, Check(claim, "endorsement", "pass", by, note=note)]


def objection(case: Case, claim: str, by: Checker, text: str, quote: str) -> list[Item]:
    if quote and not text_overlap.is_quoted_from(quote, case.claim(claim).statement, case.claim(claim).proof):
        raise LakatosError(f"Those words are not in {handle(claim)}. Copy them from its statement or proof.")
    return [Check(claim, "objection", "fail", by, (Remark(text, quote),))]


def withdrawal(case: Case, claim: str, by: Checker) -> list[Item]:
    objections = (each for each in case.standings[claim].findings if each.is_objection and not each.external)
    own = tuple(each.number for each in objections if each.by.family == by.family)
    if not own:
        raise LakatosError(f"{by.name} has no open objection to {handle(claim)}.")
    return [Dismissal(claim, own, by)]


def is_a_quotation(name: str) -> bool:
    return bool(re.fullmatch(r"(?i)E-[0-9a-f]*", name.strip()))


def _quotation(case: Case, name: str) -> External:
    known = {each.id: each for claim in (*case.concerns, *case.lemmas) for each in case.externals[claim]}
    matches = [each for each in known if each.lower().startswith(name.strip().lower())]
    if len(matches) != 1:
        raise LakatosError(
            f"{name!r} names no one published theorem. This run quotes: {', '.join(sorted(known)) or 'none'}."
        )
    return known[matches[0]]


def source_check(case: Case, name: str, by: Checker, note: str, overrule: bool) -> list[Item]:
    external = _quotation(case, name)
    is_faulted = quotations.objections(case.book, external) or quotations.verdict(case.book, external) == "absent"
    if is_faulted and not overrule:
        raise LakatosError(
            f"{external.id} has an open finding or objection. Read it with `lakatos show {case.run}`, and add "
            "--overrule if the source does say what is quoted."
        )
    return [SourceCheck(external.id, by, note=note)]


def dispute(case: Case, name: str, by: Checker, text: str) -> list[Item]:
    return [SourceCheck(_quotation(case, name).id, by, "objects", text)]


def end_of_dispute(case: Case, name: str, by: Checker) -> list[Item]:
    external = _quotation(case, name)
    if by.family not in [each.by.family for each in quotations.objections(case.book, external) if not each.by.imported]:
        raise LakatosError(f"{by.name} has no open objection to {external.id}.")
    return [SourceCheck(external.id, by, "withdraws")]


def approval(case: Case, by: Checker) -> list[Item]:
    if not case.unapproved:
        raise LakatosError(f"No check of {case.run} waits for approval. The built-in ladder needs none.")
    return [Approval(own, by) for own in case.unapproved]


def amend(conn: sa.Connection, run: runs.Run, problem: Problem) -> None:
    """Documents and claims stay. Verdicts and fidelity were about the old problem, and the search starts afresh."""
    runs.require_idle(run)
    settings, made = Settings.of(conn, run), calls.of_run(conn, run.id)
    transcripts.require_done(run.id, settings)
    if fingerprint(problem.text) == fingerprint(settings.inputs["problem"]):
        raise LakatosError("That is the problem as it stands.")
    if jobs := [call.number for call in made if call.status == "sent" and call.job]:
        raise LakatosError(f"Call {jobs[0]} is a paid job that is still open. Resume the run to fetch it first.")
    for call in (each for each in made if each.status == "waiting"):
        calls.settle(conn, run.id, call.number, 0.0, status="withdrawn")
    settings.amendments += 1
    settings.inputs |= {"problem": problem.text} | ({"at_least": 0} if "at_least" in settings.inputs else {})
    settings.options.inputs.pop("at_least", None)
    if settings.options.budget is None:  # the default covers one whole search
        settings.budget_usd += sum((call.cost_usd or 0) + call.held_usd for call in made)
    runs.save_settings(conn, run.id, settings.to_json())
    # Chained, so that going back to an earlier wording brings no evidence back.
    runs.retarget(conn, run.id, fingerprint(run.target, problem.text), problem.title)
    books.put_down(conn, books.on_data(problem.text, digest_of(settings.data)), run.book)
    check_locks.take(conn, run.id, ())
    journal.add_record(conn, run.id, journal.AMENDMENT, {})
    documents.write(conn, run.id, "problem.md", f"{problem.text}\n", documents.RESEARCHER, editable=False)
