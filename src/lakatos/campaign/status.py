"""How far a campaign has got."""

import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from lakatos.campaign import review_queue
from lakatos.campaign import yield_table as yields
from lakatos.campaign.objects import Found, found_in
from lakatos.models.ledger import STOPPED_ON_REQUEST
from lakatos.runs import stored_setup
from lakatos.store import campaign_items, runs
from lakatos.store.tables import Item, campaigns
from lakatos.store.tables import items as table

_MOST_NAMED = 50


@dataclass(frozen=True)
class Trouble:
    number: int
    title: str
    state: str
    run: str | None
    reason: str


@dataclass(frozen=True)
class Status:
    campaign: str
    folder: str
    created_at: float
    state: runs.State
    reason: str | None
    items: dict[str, int]  # by state
    calls: int
    cost_usd: float  # with what may have been billed
    budget_usd: float
    to_review: int
    troubles: list[Trouble]
    table: list[yields.Row]
    objects: list[Found]  # of `construct`

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


def folder_of(workspace: Path, campaign: str) -> Path:
    return workspace / "campaigns" / campaign


def money(conn: sa.Connection, campaign: str) -> tuple[float, float | None]:
    """What is spent, and the budget."""
    used, budget = stored_setup.money(conn, campaign)
    return max(0.0, used - campaign_items.reserved(conn, campaign)), budget


def _state(conn: sa.Connection, campaign: str, counts: dict[str, int]) -> tuple[runs.State, str | None]:
    running = campaign_items.where(conn, table.c.campaign == campaign, table.c.state == "running", limit=_MOST_NAMED)
    if any(runs.get(conn, run).is_live for item in running for run in (item.run, item.assessment) if run):
        return "running", None
    stopped = campaign_items.names(conn)[campaign]
    if any(counts.get(state) for state in ("due", *campaign_items.UNDER_WAY)):
        put_off = (table.c.campaign == campaign, table.c.state == "due", table.c.not_before > time.time())
        if stopped is None and (waiting := campaign_items.where(conn, *put_off, table.c.reason != "", limit=1)):
            return "parked", waiting[0].reason
        is_parked = stopped not in (None, STOPPED_ON_REQUEST)
        return "parked" if is_parked else "stopped", stopped or "No process is working on it."
    if counts.get("waiting"):
        return "parked", "Some problems wait for you."
    if counts.get("failed"):
        return "failed", "Some problems failed. --retry takes them up again."
    return "completed", None


def of(conn: sa.Connection, campaign: str, workspace: Path) -> Status:
    campaign_items.require(conn, campaign)
    counts, (spent, budget) = campaign_items.counts(conn, campaign), money(conn, campaign)
    rows = yields.rows_of(conn, campaign, results := review_queue.results(conn, campaign))
    troubled = campaign_items.where(conn, table.c.campaign == campaign, table.c.reason != "", limit=_MOST_NAMED)
    state, reason = _state(conn, campaign, counts)
    return Status(
        campaign=campaign,
        folder=str(folder_of(workspace, campaign)),
        created_at=conn.scalar(sa.select(campaigns.c.created_at).where(campaigns.c.name == campaign)) or 0.0,
        state=state,
        reason=reason,
        items=counts,
        calls=rows[-1].calls if rows else 0,
        cost_usd=round(spent, 6),
        budget_usd=budget or 0.0,
        to_review=sum(map(review_queue.is_queued, results)),
        troubles=[Trouble(i.number, i.title, i.state, _last_run(i), i.reason) for i in troubled],
        table=rows,
        objects=found_in(conn, campaign, workspace),
    )


def _last_run(item: Item) -> str | None:
    return item.assessment if item.assessment and item.progress is None else item.run
