"""The review queue, and a person's rulings. Correctness goes to the kernel; the other questions stay apart from it."""

import time
from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import sqlalchemy as sa

from lakatos.errors import LakatosError, suggest
from lakatos.store import cases, items
from lakatos.store.campaign_tables import items as table
from lakatos.store.campaign_tables import rulings
from lakatos.store.items import Item
from lakatos.trust import Label
from lakatos.trust.facts import handle

ANSWERS = {
    "correctness": ("correct", "incorrect"),
    "fidelity": ("full", "partial", "misread"),
    "novelty": ("new", "known"),
    "authors": ("confirmed", "not confirmed"),
}
_LABELS = (Label.INDEPENDENTLY_AUDITED, Label.PROMOTED, Label.VERIFIER_BACKED, Label.SELF_AUDITED, Label.CANDIDATE)


@dataclass(frozen=True)
class Result:
    """A flagged or sampled result. `screening`, `known`, `appraisal` and `audit` are models' words."""

    number: int
    campaign: str
    collection: str
    title: str
    run: str | None
    assessment: str | None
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
    same_result_as: int | None
    screening: dict[str, Any] | None
    known: dict[str, Any] | None
    appraisal: dict[str, Any] | None
    audit: dict[str, Any] | None


def _rulings(conn: sa.Connection) -> dict[str, dict[str, str]]:
    """By assessment, since a later stage's result is another one. The last answer to each question counts."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for row in conn.execute(rulings.select().order_by(rulings.c.number)):
        found[row.assessment][row.question] = row.answer
    return found


def _result(conn: sa.Connection, item: Item, ruled: dict[str, str], *, with_label: bool) -> Result:
    said = item.result or {}
    audit = said.get("audit") or {}
    claim = audit.get("claim") or None
    standing = cases.load(conn, item.assessment).standings[claim] if with_label and claim and item.assessment else None
    is_sound = ruled.get("correctness") == "correct" and bool(standing and standing.citable)
    return Result(
        number=item.number,
        campaign=item.campaign,
        collection=item.collection,
        title=audit.get("title") or item.title,
        run=item.run,
        assessment=item.assessment,
        claim=claim and handle(claim),
        label=standing.label.value if standing else None,
        passed=bool(audit.get("passed")) and not (standing and standing.broken),
        priority=audit.get("priority", 0),
        is_flagged=bool(said.get("is_flagged")),
        is_confirmed=is_sound and ruled.get("fidelity") in ("full", "partial"),
        is_reviewed=ruled.get("correctness") == "incorrect"
        or ruled.get("fidelity") == "misread"
        or ruled.keys() >= {"correctness", "fidelity"},
        rulings=ruled,
        near_problem=item.near,
        **{
            name: said.get(name)
            for name in ("near_result", "same_result_as", "screening", "known", "appraisal", "audit")
        },
    )


def results(conn: sa.Connection, campaign: str | None) -> list[tuple[Item, Result]]:
    """With a label only where a person has ruled: computing all of them is the slow part."""
    ruled = _rulings(conn)
    found = items.where(conn, table.c.result.is_not(None), *([table.c.campaign == campaign] if campaign else []))
    with_rulings = ((item, ruled.get(item.assessment or "", {})) for item in found)
    return [(item, _result(conn, item, own, with_label=bool(own))) for item, own in with_rulings]


def one(conn: sa.Connection, number: int) -> Result:
    item = items.get(conn, number)
    return _result(conn, item, _rulings(conn).get(item.assessment or "", {}), with_label=True)


def _rank(result: Result) -> tuple[bool, int, int, int]:
    label = _LABELS.index(result.label) if result.label in _LABELS else len(_LABELS)
    return not result.passed, -result.priority, label, result.number


def is_queued(result: Result) -> bool:
    """A sampled result is there only if screening has missed something."""
    return bool(result.claim) and (result.is_flagged or result.passed) and not result.is_reviewed


def queue(conn: sa.Connection, campaign: str | None, limit: int | None, *, everything: bool) -> list[Result]:
    """Passed audits first, then by priority, then by label."""
    found = sorted(
        (each for each in results(conn, campaign) if everything or is_queued(each[1])), key=lambda e: _rank(e[1])
    )
    ranked: list[Result] = []
    for _, tied in groupby(found, key=lambda each: _rank(each[1])[:2]):
        if limit is not None and len(ranked) >= limit:  # the label only breaks ties, so the rest need none
            break
        ranked += (_result(conn, item, bare.rulings, with_label=True) for item, bare in tied)
    return sorted(ranked, key=_rank)[:limit]


def record(conn: sa.Connection, result: Result, answers: dict[str, str], person: str, note: str) -> None:
    last = conn.scalar(sa.select(sa.func.max(rulings.c.number)).where(rulings.c.item == result.number)) or 0
    shared = {"item": result.number, "assessment": result.assessment, "person": person, "note": note}
    for number, (question, answer) in enumerate(answers.items(), last + 1):
        said = {"number": number, "question": question, "answer": answer, "created_at": time.time()}
        conn.execute(rulings.insert(), shared | said)


def require_answers(answers: dict[str, str]) -> None:
    if not answers:
        raise LakatosError(f"Rule on at least one of: {', '.join(ANSWERS)}.")
    for question, answer in answers.items():
        if question not in ANSWERS:
            raise LakatosError(f"There is no such ruling as {question!r}; {suggest(question, ANSWERS)}")
        if answer not in ANSWERS[question]:
            raise LakatosError(f"{question} is one of: {', '.join(ANSWERS[question])}.")
