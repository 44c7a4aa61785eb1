"""Which jobs a campaign has, how far it has got, and the files of its runs."""

import time

import sqlalchemy as sa

from lakatos.campaign import admission, status
from lakatos.campaign.jobs import ItemJobs
from lakatos.events import CampaignProgress, Notice
from lakatos.runner.loop import Runner, Work
from lakatos.store import campaign_items
from lakatos.store.tables import items as table

_REQUEUE_SECONDS = 20.0
_WAKE_SECONDS = 1.0
_FILES_A_TICK = 20


class Schedule(Work):
    def __init__(self, runner: Runner, campaign: str | None) -> None:
        """With no `campaign` it feeds them all, for as long as it is asked to."""
        self.prefix = f"campaign/{campaign}/"
        self._runner, self._database, self._campaign = runner, runner.host.database, campaign
        self._last: dict[str, float] = {}
        self._told: set[str] = set()

    async def do(self, job: str) -> None:
        await ItemJobs(self._runner.host).do(job)

    def feed(self) -> bool:
        jobs, is_over, again = [], False, self._is_time_for("requeue", _REQUEUE_SECONDS)
        waits, is_time_to_wake = [], self._is_time_for("wake", _WAKE_SECONDS)
        with self._database.write() as conn:
            for name, stopped in campaign_items.names(conn).items():
                if self._campaign in (None, name):
                    jobs += admission.waiting_on_the_queue(conn, name) if again else []
                    waits += admission.wake(conn, name) if is_time_to_wake else []
                    jobs += [] if stopped else admission.admit(conn, name)
                if self._campaign == name:
                    left = (*campaign_items.UNDER_WAY, *["due"] * (not stopped))
                    is_over = campaign_items.counts(conn, name).keys().isdisjoint(left)
        for reason in set(waits) - self._told:
            self._told.add(reason)
            self._runner.tell(Notice(reason))
        self._runner.queue.enqueue(jobs)
        return is_over

    def follow(self) -> bool:
        """Write the files of a few items that have come to rest."""
        at_rest = (table.c.campaign == self._campaign, ~table.c.written, table.c.state.not_in(campaign_items.UNDER_WAY))
        with self._database.read() as conn:
            found = campaign_items.where(conn, *at_rest, limit=_FILES_A_TICK)
            kept = {item.number: campaign_items.found_for(conn, item.number) for item in found}
        for item in found:
            notes = [run for run, result in kept[item.number].items() if result["audit"]]
            for run in filter(None, {item.run, *notes, item.assessment if item.state != "done" else None}):
                self._runner.write_files(run)
        if found:
            same = sa.tuple_(table.c.number, table.c.turn).in_([(item.number, item.turn) for item in found])
            with self._database.write() as conn:
                conn.execute(table.update().where(same).values(written=True))
        return len(found) == _FILES_A_TICK

    def progress(self) -> CampaignProgress:
        assert self._campaign is not None
        with self._database.read() as conn:
            counts, (spent, budget) = campaign_items.counts(conn, self._campaign), status.money(conn, self._campaign)
        done, running, left, troubled = (
            sum(counts.get(state, 0) for state in states)
            for states in (["done"], ["running"], ["due", "queued"], ["failed", "waiting"])
        )
        return CampaignProgress(self._campaign, done, running, left, troubled, spent, budget or 0.0)

    def _is_time_for(self, what: str, seconds: float) -> bool:
        if is_due := what not in self._last or time.monotonic() - self._last[what] >= seconds:
            self._last[what] = time.monotonic()
        return is_due
