"""Campaigns, their collections, and their items: the papers and problems to work on."""

import time
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from lakatos.errors import LakatosError, suggest
from lakatos.store import tables, texts
from lakatos.store.statements import Statement
from lakatos.store.tables import Item, ItemState, calls, campaigns, collections, item_runs, items, results, runs

UNDER_WAY: tuple[ItemState, ...] = ("queued", "running")


def names(conn: sa.Connection) -> dict[str, str | None]:
    """Of the campaigns, oldest first, each with why it is stopped."""
    return {row.name: row.stopped for row in _CAMPAIGNS.rows(conn)}


def require(conn: sa.Connection, campaign: str) -> None:
    if campaign not in (known := names(conn)):
        raise LakatosError(f"There is no campaign {campaign!r}; {suggest(campaign, known)}")


def set_stopped(conn: sa.Connection, campaign: str, why: str | None) -> None:
    if not conn.execute(campaigns.update().where(campaigns.c.name == campaign).values(stopped=why)).rowcount:
        conn.execute(campaigns.insert().values(name=campaign, created_at=time.time(), stopped=why))


def setups(conn: sa.Connection, campaign: str) -> dict[str, str]:
    """The key of each collection's stored setup."""
    return {row.name: row.setup for row in _SETUPS.rows(conn, campaign=campaign)}


def save_setup(conn: sa.Connection, campaign: str, name: str, setup: str) -> None:
    key, this = texts.put(conn, setup), (collections.c.campaign == campaign, collections.c.name == name)
    if not conn.execute(collections.update().where(*this).values(setup=key)).rowcount:
        conn.execute(collections.insert().values(campaign=campaign, name=name, setup=key))


def add(conn: sa.Connection, **facts: Any) -> int:
    number = int(_LAST.scalar(conn) or 0) + 1
    usual = {"state": "due", "reason": "", "rank": 0, "turn": 0, "not_before": 0.0, "stage": 0, "calls": 0}
    _INSERT.run(conn, **usual | {"number": number, "cost_usd": 0.0, "written": True} | facts)
    return number


def where(conn: sa.Connection, *conditions: sa.ColumnElement[bool], limit: int | None = None) -> list[Item]:
    query = items.select().where(*conditions).order_by(items.c.rank, items.c.number).limit(limit)
    return [Item(*row) for row in conn.execute(query)]


def get(conn: sa.Connection, number: int) -> Item:
    return Item(*_ONE.first(conn, wanted=number))


def update(conn: sa.Connection, number: int, **values: Any) -> None:
    _UPDATE.run(conn, wanted=number, **values)


def move(conn: sa.Connection, campaign: str, old: Sequence[ItemState], new: ItemState) -> None:
    these = (items.c.campaign == campaign, items.c.state.in_(old))
    conn.execute(items.update().where(*these).values(state=new, reason="", not_before=0.0))


def counts(conn: sa.Connection, campaign: str) -> dict[str, int]:
    """By state."""
    return dict(_COUNTS.rows(conn, campaign=campaign))


def link(conn: sa.Connection, number: int, run: str) -> None:
    _LINK.run(conn, run=run, item=number)


def campaign_of(conn: sa.Connection, run: str) -> str | None:
    query = sa.select(items.c.campaign).join_from(item_runs, items, items.c.number == item_runs.c.item)
    return next(iter(conn.scalars(query.where(item_runs.c.run == run))), None)


def found_for(conn: sa.Connection, number: int) -> dict[str, dict[str, Any]]:
    """An item's results, by assessment."""
    return {row.assessment: row.found for row in _RESULTS.rows(conn, item=number)}


def add_result(conn: sa.Connection, item: int, assessment: str, found: dict[str, Any]) -> None:
    """It has its item's number if that is free."""
    if assessment not in found_for(conn, item):
        is_free = conn.scalar(sa.select(results.c.number).where(results.c.number == item)) is None
        last = max(_LAST.scalar(conn) or 0, conn.scalar(sa.select(sa.func.max(results.c.number))) or 0)
        row = {"number": item if is_free else last + 1, "item": item, "assessment": assessment, "found": found}
        conn.execute(results.insert(), row)


def advanced_by_hand(conn: sa.Connection, campaign: str) -> list[int]:
    """The finished items whose runs have made calls since."""
    ours = (items.c.campaign == campaign, items.c.state == "done", calls.c.status.not_in(("waiting", "withdrawn")))
    query = sa.select(items.c.number).select_from(_CALLS_OF_ITEMS).where(*ours).group_by(items.c.number, items.c.calls)
    return list(conn.scalars(query.having(sa.func.count() != items.c.calls)))


def other_runs(conn: sa.Connection) -> list[str]:
    """Those of no campaign and no study, oldest first."""
    alone = (runs.c.id.not_in(sa.select(links.c.run)) for links in (item_runs, tables.study_runs))
    return list(conn.scalars(sa.select(runs.c.id).where(*alone).order_by(runs.c.created_at)))


def spend(conn: sa.Connection, number: int, other_than: str = "") -> tuple[int, float | None]:
    """The calls of all of an item's runs, and what they cost or may have cost. None if a price is unknown."""
    made = [row for row in _CALLS.rows(conn, item=number) if row.run != other_than]
    is_known = all(row.priced or row.cost_usd is not None for row in made)
    return len(made), sum((row.cost_usd or 0) + row.held_usd for row in made) if is_known else None


def reserved(conn: sa.Connection, campaign: str) -> float:
    """What the campaign's calls in flight hold."""
    held = sa.select(sa.func.sum(calls.c.held_usd)).select_from(_CALLS_OF_ITEMS)
    in_flight = (calls.c.status == "sent", calls.c.owner.is_not(None), items.c.campaign == campaign)
    return float(conn.scalar(held.where(*in_flight)) or 0)


_CALLS_OF_ITEMS = calls.join(item_runs, calls.c.run == item_runs.c.run).join(items, items.c.number == item_runs.c.item)
_CAMPAIGNS = Statement(campaigns.select().order_by(campaigns.c.created_at))
_SETUPS = Statement(
    collections.select().where(collections.c.campaign == sa.bindparam("campaign")).order_by(collections.c.name)
)
_LAST = Statement(sa.select(sa.func.max(items.c.number)))
_INSERT, _LINK = Statement(items.insert()), Statement(item_runs.insert())
_RESULTS = Statement(results.select().where(results.c.item == sa.bindparam("item")))
_ONE = Statement(items.select().where(items.c.number == sa.bindparam("wanted")))
_UPDATE = Statement(items.update().where(items.c.number == sa.bindparam("wanted")))
_COUNTS = Statement(
    sa.select(items.c.state, sa.func.count())
    .where(items.c.campaign == sa.bindparam("campaign"))
    .group_by(items.c.state)
)
_CALLS = Statement(
    sa.select(calls.c.run, calls.c.priced, calls.c.cost_usd, calls.c.held_usd)
    .join(item_runs, calls.c.run == item_runs.c.run)
    .where(item_runs.c.item == sa.bindparam("item"), calls.c.status != "waiting", calls.c.status != "withdrawn")
)
