"""What each collection has yielded. Models' estimates and people's confirmations are never added up."""

import csv
import io
import math
import re
from dataclasses import astuple, dataclass, fields
from itertools import groupby
from operator import attrgetter

import sqlalchemy as sa

from lakatos.campaign import review_queue
from lakatos.events import dollars
from lakatos.store.tables import items as table

_Z = 1.96
_ITEM = attrgetter("item")
# The columns of the two tables, with their heads.
_BY_MODELS = {
    "problems": "problems",
    "screened": "screened",
    "promising_by_model": "promising",
    "audited_by_model": "audited",
    "passed_by_model": "audit passed",
}
_BY_PEOPLE = {
    "reviewed_by_person": "reviewed",
    "confirmed_by_person": "confirmed",
    "confirmed_full": "of them full",
    "confirmed_new": "new",
    "confirmed_by_authors": "confirmed by the authors",
    "cost_usd": "cost",
    "cost_per_confirmed_usd": "cost per confirmed",
}


@dataclass
class Row:
    campaign: str
    collection: str
    papers: int = 0
    problems: int = 0
    duplicates: int = 0
    screened: int = 0
    promising_by_model: int = 0
    audited_by_model: int = 0
    passed_by_model: int = 0
    unflagged_sampled: int = 0
    unflagged_passed: int = 0
    reviewed_by_person: int = 0
    confirmed_by_person: int = 0
    confirmed_full: int = 0
    confirmed_new: int = 0
    confirmed_by_authors: int = 0
    calls: int = 0
    cost_usd: float = 0.0
    cost_per_confirmed_usd: float | None = None


def _count(row: Row, results: list[review_queue.Result]) -> None:
    """Each problem counts once, however many of its stages gave a result."""
    flagged, confirmed = [r for r in results if r.is_flagged], [r for r in results if r.is_confirmed]
    sampled = [r for r in results if not r.is_flagged]
    row.promising_by_model += bool(flagged)
    row.audited_by_model += any(r.claim for r in flagged)
    row.passed_by_model += any(r.passed for r in flagged)
    row.unflagged_sampled += bool(sampled)
    row.unflagged_passed += any(r.passed for r in sampled)
    row.reviewed_by_person += any(r.is_reviewed for r in results)
    row.confirmed_by_person += bool(confirmed)
    row.confirmed_full += any(r.rulings["fidelity"] == "full" for r in confirmed)
    row.confirmed_new += any(r.rulings.get("novelty") == "new" for r in confirmed)
    row.confirmed_by_authors += any(r.rulings.get("authors") == "confirmed" for r in confirmed)


def rows_of(conn: sa.Connection, campaign: str | None, judged: list[review_queue.Result]) -> list[Row]:
    """With a last row for all of them, if there are several."""
    kinds = (table.c.campaign, table.c.collection, table.c.kind, table.c.state)
    sums = (sa.func.count(), sa.func.count(table.c.progress), sa.func.sum(table.c.calls), sa.func.sum(table.c.cost_usd))
    query = sa.select(*kinds, *sums).where(*([table.c.campaign == campaign] if campaign else [])).group_by(*kinds)
    found: dict[tuple[str, str], Row] = {}
    total = Row("all", "all")
    for name, collection, kind, state, count, screened, made, cost in conn.execute(query.order_by(*kinds)):
        for row in (found.setdefault((name, collection), Row(name, collection)), total):
            counted = "duplicates" if state == "duplicate" else f"{kind}s"
            setattr(row, counted, getattr(row, counted) + count)
            row.screened += screened
            row.calls += int(made)
            row.cost_usd += cost or 0
    for _, grouped in groupby(sorted(judged, key=_ITEM), key=_ITEM):
        results = list(grouped)
        _count(found[results[0].campaign, results[0].collection], results)
        _count(total, results)
    rows = [*found.values(), *[total] * (len(found) > 1)]
    for row in rows:
        row.cost_usd = round(row.cost_usd, 6)
        if row.confirmed_by_person:
            row.cost_per_confirmed_usd = round(row.cost_usd / row.confirmed_by_person, 6)
    return rows


def missed(row: Row) -> tuple[float, float] | None:
    """The share of unflagged results that would pass an audit: Wilson's 95% interval."""
    if not (size := row.unflagged_sampled):
        return None
    share, pull = row.unflagged_passed / size, _Z**2 / size
    spread = _Z * math.sqrt(share * (1 - share) / size + pull / (4 * size))
    return max(0.0, (share + pull / 2 - spread) / (1 + pull)), min(1.0, (share + pull / 2 + spread) / (1 + pull))


def as_csv(rows: list[Row]) -> str:
    def as_text(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+\-@]|[\t\r\n]", cell) else cell

    text = io.StringIO()
    # Every text is quoted, so that no other separator can start a new cell inside it.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([[each.name for each in fields(Row)], *(map(as_text, astuple(row)) for row in rows)])
    return text.getvalue()


def _cell(row: Row, column: str) -> str:
    value = getattr(row, column)
    return "-" if value is None else dollars(value) if column.endswith("_usd") else str(value)


def _markdown(rows: list[Row], columns: dict[str, str]) -> str:
    lines = [["collection", *columns.values()], ["---", *["--:"] * len(columns)]]
    for row in rows:
        name = row.collection if row.campaign == row.collection else f"{row.campaign}: {row.collection}"
        escaped = re.sub(r"([^\w .:-])", r"\\\1", " ".join(name.split()))
        lines.append([escaped, *(_cell(row, each) for each in columns)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def as_markdown(rows: list[Row]) -> str:
    if not rows:
        return "There is no campaign here yet.\n"
    by_models, by_people = _markdown(rows, _BY_MODELS), _markdown(rows, _BY_PEOPLE)
    last, sample = rows[-1], "No unflagged result was audited, so what screening misses is not known."
    if interval := missed(last):
        sample = (
            f"Of {last.unflagged_sampled} unflagged results drawn at random, {last.unflagged_passed} passed the audit. "
            f"So {interval[0]:.0%} to {interval[1]:.0%} of the unflagged runs would pass it (95% interval)."
        )
    confirmed = "Confirmed means that a person found the proof correct, and true to all or part of the question."
    parts = ["# Yield", "## Models' estimates", by_models, sample, "## People's confirmations", by_people, confirmed]
    return "\n\n".join([*parts, "Costs include calls that may have been billed."]) + "\n"
