"""The review queue, and a person's rulings. Correctness goes to the kernel; the other questions stay apart from it."""

import time
from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

import sqlalchemy as sa

from lakatos.claims.error_rates import UNCHECKED, ErrorRates, of_claims
from lakatos.errors import LakatosError
from lakatos.store import books, campaign_items, claim_records
from lakatos.store.tables import facts, rulings, runs
from lakatos.store.tables import items as table
from lakatos.store.tables import results as result_table
from lakatos.trust import Label, labels
from lakatos.trust.facts import Checker, Extent, Fidelity, handle

ANSWERS = {
    "correctness": ("correct", "incorrect"),
    "fidelity": ("full", "partial", "misread"),
    "novelty": ("new", "known"),
    "authors": ("confirmed", "not confirmed"),
}
_EXTENTS: dict[str, Extent] = {"partial": "partial", "misread": "different"}
_LABELS = (Label.INDEPENDENTLY_AUDITED, Label.PROMOTED, Label.VERIFIER_BACKED, Label.SELF_AUDITED, Label.CANDIDATE)


@dataclass(frozen=True)
class Result:
    """A flagged or sampled result. `screening`, `known`, `appraisal` and `audit` are models' words."""

    number: int
    item: int
    campaign: str
    collection: str
    title: str
    run: str
    assessment: str
    claim: str | None
    label: str | None
    passed: bool
    priority: int
    is_flagged: bool
    is_confirmed: bool
    is_reviewed: bool
    rulings: dict[str, str]
    near_problem: int | None
    near_result: int | None
    original: str | None  # the claim of the search that the note was made from
    screening: dict[str, Any] | None
    known: dict[str, Any] | None
    appraisal: dict[str, Any] | None
    audit: dict[str, Any] | None
    calibration: ErrorRates = UNCHECKED
    held_back: str | None = None  # why the label is only candidate
    conditions: list[str] = field(default_factory=list)  # the sources of the unconfirmed quotations that it rests on


_Rank = tuple[bool, int, int, bool, int]
_remembered: dict[tuple[str, str], tuple[object, _Rank]] = {}
_ROWS = (
    sa.select(result_table, table.c.campaign, table.c.collection, table.c.title, table.c.run, table.c.near)
    .join(table, table.c.number == result_table.c.item)
    .order_by(result_table.c.number)
)


def _rulings(conn: sa.Connection) -> dict[int, dict[str, str]]:
    """The last answer to each question counts."""
    found: dict[int, dict[str, str]] = defaultdict(dict)
    for row in conn.execute(rulings.select().order_by(rulings.c.number)):
        found[row.result][row.question] = row.answer
    return found


def _result(row: Any, ruled: dict[str, str]) -> Result:
    """As it stood when it was made, and with no label."""
    audit = row.found["audit"] or {}
    return Result(
        number=row.number,
        item=row.item,
        campaign=row.campaign,
        collection=row.collection,
        title=audit.get("title") or row.title,
        run=row.run,
        assessment=row.assessment,
        claim=handle(audit["claim"]) if audit.get("claim") else None,
        label=None,
        passed=bool(audit.get("passed")) and not row.found.get("has_fallen"),
        priority=audit.get("priority", 0),
        is_flagged=row.found["is_flagged"],
        is_confirmed=False,
        is_reviewed=ruled.get("fidelity") == "misread" or ruled.keys() >= {"correctness", "fidelity"},
        rulings=ruled,
        near_problem=row.near,
        **{
            name: row.found.get(name)
            for name in ("near_result", "original", "screening", "known", "appraisal", "audit")
        },
    )


def as_it_stands(conn: sa.Connection, result: Result) -> Result:
    if result.claim is None or result.audit is None:
        return result
    case, ruled = claim_records.load(conn, result.assessment), result.rulings
    standing = case.standings[result.audit["claim"]]
    return replace(
        result,
        label=standing.label.value,
        held_back=labels.hold_up(case.book, case.standings, result.audit["claim"]),
        conditions=[each.source for each in case.conditions(result.audit["claim"])],
        calibration=of_claims(conn, case, case.under(result.audit["claim"])),
        passed=result.audit["passed"] and not (standing.broken or standing.findings),
        is_confirmed=standing.citable
        and ruled.get("correctness") == "correct"
        and ruled.get("fidelity") in ("full", "partial"),
        is_reviewed=result.is_reviewed or standing.label is Label.RETRACTED,
    )


def results(conn: sa.Connection, campaign: str | None) -> list[Result]:
    """With a label only where a person has had a say since: computing all of them is the slow part."""
    if campaign:
        campaign_items.require(conn, campaign)
    ruled, touched = _rulings(conn), sa.select(facts.c.book).where(facts.c.path == "")
    moved = set(conn.scalars(sa.select(runs.c.id).where(runs.c.book.in_(touched))))
    rows = conn.execute(_ROWS.where(table.c.campaign == campaign) if campaign else _ROWS).all()
    found = (_result(row, ruled.get(row.number, {})) for row in rows)
    return [as_it_stands(conn, each) if each.assessment in moved else each for each in found]


def one(conn: sa.Connection, number: int) -> Result:
    row = conn.execute(_ROWS.where(result_table.c.number == number)).first() if 0 < number < 2**31 else None
    if row is None:
        raise LakatosError(f"There is no result {number}. `lakatos review --all` lists them.")
    return as_it_stands(conn, _result(row, _rulings(conn).get(number, {})))


def _rank(result: Result) -> _Rank:
    label = _LABELS.index(result.label) if result.label in _LABELS else len(_LABELS)
    return not result.passed, -result.priority, label, bool(result.conditions), result.number


def is_queued(result: Result) -> bool:
    """A sampled result is there only if screening has missed something."""
    return bool(result.claim) and (result.is_flagged or result.passed) and not result.is_reviewed


def ranked(conn: sa.Connection, campaign: str | None, first: int | None, *, everything: bool) -> list[Result]:
    """Passed audits first, then by priority, then by label. Only the `first` so many are sure of their place.

    A label is slow to compute and only breaks ties. For a process that asks again, it counts until its book grows.
    """
    sizes = sa.select(runs.c.id, sa.func.max(facts.c.created_at), sa.func.count()).group_by(runs.c.id)
    sizes = sizes.join_from(result_table, runs, runs.c.id == result_table.c.assessment).join(
        facts, facts.c.book == runs.c.book
    )
    editions = {run: (newest, size) for run, newest, size in conn.execute(sizes)}

    def with_label(result: Result) -> _Rank:
        key, edition = (str(conn.engine.url), result.assessment), (editions.get(result.assessment), result.rulings)
        if key not in _remembered or _remembered[key][0] != edition:
            _remembered[key] = edition, _rank(as_it_stands(conn, result))
        return _remembered[key][1]

    found = sorted((each for each in results(conn, campaign) if everything or is_queued(each)), key=_rank)
    ties = {_rank(each)[:2] for each in found[:first]}
    head = [each for each in found if _rank(each)[:2] in ties]
    return sorted(head, key=with_label) + found[len(head) :]


def record(conn: sa.Connection, result: Result, answers: dict[str, str], by: Checker, note: str) -> None:
    last = conn.scalar(sa.select(sa.func.max(rulings.c.number)).where(rulings.c.result == result.number)) or 0
    shared = {"result": result.number, "person": by.name, "note": note}
    for number, (question, answer) in enumerate(answers.items(), last + 1):
        said = {"number": number, "question": question, "answer": answer, "created_at": time.time()}
        conn.execute(rulings.insert(), shared | said)
    # Or the runs would go on saying that the problem is solved.
    if (extent := _EXTENTS.get(answers.get("fidelity", ""))) and result.audit:
        case = claim_records.load(conn, result.assessment)
        why = f"{by.name} ruled it {answers['fidelity']}. {note}".strip()
        for claim in filter(None, (result.audit["claim"], result.original)):
            side = earlier.side if (earlier := case.fidelity(claim)) else "proves"
            books.append(conn, result.assessment, "", [Fidelity(claim, case.target, extent, side, by, why)])


def require_answers(answers: dict[str, str]) -> None:
    if not answers:
        raise LakatosError(f"Rule on at least one of: {', '.join(ANSWERS)}.")
    for question, answer in answers.items():
        if answer not in ANSWERS[question]:
            raise LakatosError(f"{question} is one of: {', '.join(ANSWERS[question])}.")
