"""What a person can put on record about a claim, and amending the problem."""

from dataclasses import dataclass

import sqlalchemy as sa

from lakatos.errors import LakatosError
from lakatos.papers.problem import Problem
from lakatos.runs.settings import Settings
from lakatos.store import calls, cases, documents, journal, runs
from lakatos.store.cases import Case, Item
from lakatos.strategies.verify import wording
from lakatos.trust.facts import Check, Checker, Dismissal, Remark, SourceCheck, fingerprint, handle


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
        concerns = set(now.concerns)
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
    if quote and not wording.is_quoted_from(quote, case.claim(claim).statement, case.claim(claim).proof):
        raise LakatosError(f"Those words are not in {handle(claim)}. Copy them from its statement or proof.")
    return [Check(claim, "objection", "fail", by, (Remark(text, quote),))]


def withdrawal(case: Case, claim: str, by: Checker) -> list[Item]:
    own = tuple(f.number for f in case.standings[claim].findings if f.is_objection and f.by.family == by.family)
    if not own:
        raise LakatosError(f"{by.name} has no open objection to {handle(claim)}.")
    return [Dismissal(claim, own, by)]


def source_check(case: Case, name: str, by: Checker) -> list[Item]:
    known = {each.id for claim in case.filings for each in case.externals[claim]}
    matches = [each for each in known if each.lower().startswith(name.lower())]
    if len(matches) != 1:
        raise LakatosError(
            f"{name!r} names no one published theorem. This run quotes: {', '.join(sorted(known)) or 'none'}."
        )
    return [SourceCheck(matches[0], by)]


def amend(conn: sa.Connection, run: runs.Run, problem: Problem) -> None:
    """Documents and claims stay. Verdicts and fidelity were about the old problem, and the search starts afresh."""
    runs.require_idle(run)
    settings, made = Settings.of(conn, run), calls.of_run(conn, run.id)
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
    cases.book_for(conn, [fingerprint(problem.text)], run.book)
    journal.add_record(conn, run.id, journal.AMENDMENT, {})
    documents.write(conn, run.id, "problem.md", f"{problem.text}\n", documents.RESEARCHER, editable=False)
