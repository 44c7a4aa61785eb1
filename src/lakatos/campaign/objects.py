"""What a campaign of constructions has found. A scorer has judged each object, so no model screens or audits it."""

from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from lakatos.campaign import setup
from lakatos.runs import report
from lakatos.store import campaign_items, runs
from lakatos.store.tables import items as table

FOUND, ARRIVED = 2, 4  # on the screener's scale, where the first earns another stage
_MOST_LISTED = 50


@dataclass(frozen=True)
class Found:
    title: str
    run: str
    score: int | float
    label: str | None
    verdict: str


def progress_of(conn: sa.Connection, run: str) -> dict[str, int]:
    """Nothing, if there is no object."""
    best = report.build(conn, runs.get(conn, run), Path(run)).best
    return {"progress": ARRIVED if best.meets_target else FOUND} if best else {}


def found_in(conn: sa.Connection, campaign: str, workspace: Path) -> list[Found]:
    """The first of them."""
    scored = [name for name, each in setup.of_campaign(conn, campaign).items() if each.is_scored]
    ours = (table.c.campaign == campaign, table.c.collection.in_(scored), table.c.progress >= FOUND)
    items = campaign_items.where(conn, *ours, limit=_MOST_LISTED) if scored else []
    reports = (report.build(conn, runs.get(conn, item.run), workspace / item.run) for item in items if item.run)
    return [Found(each.title, each.run, each.best.score, each.label, each.verdict) for each in reports if each.best]
