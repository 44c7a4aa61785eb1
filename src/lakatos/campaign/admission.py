"""Which items start next. Any process may do this at any time: all that it knows is in the database."""

import time
from dataclasses import replace

import sqlalchemy as sa

from lakatos.campaign import setup
from lakatos.campaign.jobs import job_of
from lakatos.campaign.objects import ARRIVED
from lakatos.models.orphaned_replies import is_wait_over
from lakatos.runs.stored_setup import campaign_account
from lakatos.store import accounts, campaign_items, claim_records, runs
from lakatos.store.tables import Item
from lakatos.store.tables import items as table

WORTH_ESCALATING = 2  # on the screener's scale: a proved step that further work could build on
_AHEAD = 200  # on the queue and not started. A short queue keeps the order, and empties quickly on a stop


def admit(conn: sa.Connection, campaign: str) -> list[str]:
    """The jobs to put on the queue. Items start only while the budget can see all those under way through."""
    counts = campaign_items.counts(conn, campaign)
    under_way = sum(counts.get(state, 0) for state in campaign_items.UNDER_WAY)
    if not under_way and not counts.get("due"):
        escalate(conn, campaign)
    ours = (table.c.campaign == campaign, table.c.state == "due", table.c.not_before <= time.time())
    due = campaign_items.where(conn, *ours, limit=max(0, _AHEAD - counts.get("queued", 0)))
    if not due:
        return []
    setups = setup.of_campaign(conn, campaign)
    (account,) = accounts.get(conn, [campaign_account(campaign)])
    free = (account.limit_usd or 0) - account.used_usd
    jobs = []
    for item in due:
        need = setups[item.collection].to_finish_usd(item.stage, item.kind == "paper")
        if under_way and need and (under_way + 1) * need > free:
            break
        campaign_items.update(conn, item.number, state="queued", turn=item.turn + 1)
        jobs.append(job_of(replace(item, turn=item.turn + 1)))
        under_way += 1
    return jobs


def wake(conn: sa.Connection, campaign: str) -> list[str]:
    """Items that wait for a silent process are due once that wait is over. Returns why the others are put off."""
    put_off = (table.c.campaign == campaign, table.c.state == "due", table.c.not_before > time.time())
    reasons = []
    for item in campaign_items.where(conn, *put_off, table.c.reason != ""):
        endings = [runs.get(conn, run).ending or {} for run in (item.run, item.assessment) if run]
        if any(
            each.get("waiting_for") == "reset" or (each.get("waiting_for") == "worker" and not is_wait_over(conn, each))
            for each in endings
        ):
            reasons.append(item.reason)
        else:  # or a person has resumed it
            campaign_items.update(conn, item.number, not_before=0.0, reason="")
    return reasons


def waiting_on_the_queue(conn: sa.Connection, campaign: str) -> list[str]:
    """A process can die between admitting these and enqueueing them."""
    return list(map(job_of, campaign_items.where(conn, table.c.campaign == campaign, table.c.state == "queued")))


def _is_settled(conn: sa.Connection, item: Item) -> bool:
    results = (each for each in campaign_items.found_for(conn, item.number).values() if not each.get("has_fallen"))
    audits = (each["audit"] for each in results if each["audit"])
    is_answered = any(audit["passed"] and audit["completeness"] == "full" for audit in audits)
    return bool(is_answered or (item.run and claim_records.load(conn, item.run).resolution))


def hopeful(conn: sa.Connection, campaign: str, collection: str, own: setup.Setup) -> list[Item]:
    """Those that have made progress, are not settled, and have a stage ahead of them."""
    done = (table.c.campaign == campaign, table.c.collection == collection, table.c.state == "done")
    last = len(own.stages) - 1
    found = (
        campaign_items.where(conn, *done, table.c.stage < last, table.c.progress >= WORTH_ESCALATING) if last else []
    )
    return [item for item in found if not (item.progress == ARRIVED if own.is_scored else _is_settled(conn, item))]


def escalate(conn: sa.Connection, campaign: str) -> None:
    """Once a stage is over for all, the hopeful go on to the next, the most advanced first."""
    for name, own in setup.of_campaign(conn, campaign).items():
        found = hopeful(conn, campaign, name, own)
        lowest = min((item.stage for item in found), default=0)
        for item in (each for each in found if each.stage == lowest):
            campaign_items.update(conn, item.number, state="due", stage=item.stage + 1, rank=-(item.progress or 0))


def take_up(conn: sa.Connection, campaign: str, *, retry: bool, has_new_limits: bool) -> None:
    """When a command starts: whatever no live process is working on is due again."""
    campaign_items.set_stopped(conn, campaign, None)
    if retry:  # they go last, or a few that always fail would stop the campaign before the others each time
        last = conn.scalar(sa.select(sa.func.max(table.c.rank))) or 0
        conn.execute(
            table.update().where(table.c.campaign == campaign, table.c.state == "failed").values(rank=last + 1)
        )
    campaign_items.move(conn, campaign, ("waiting", "failed") if retry else ("waiting",), "due")
    ran_out = (table.c.campaign == campaign, table.c.state == "done", table.c.reason != "")
    again = [item.number for item in campaign_items.where(conn, *ran_out)] if has_new_limits else []
    for number in (*again, *campaign_items.advanced_by_hand(conn, campaign)):
        campaign_items.update(conn, number, state="due")
    for item in campaign_items.where(conn, table.c.campaign == campaign, table.c.state == "running"):
        if not any(runs.get(conn, run).is_live for run in (item.run, item.assessment) if run):
            campaign_items.update(conn, item.number, state="due", turn=item.turn + 1)
