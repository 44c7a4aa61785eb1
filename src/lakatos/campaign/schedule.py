"""A process at work: it feeds the queue and serves it, for one campaign until that is over or for all until stopped."""

import contextlib
import time
from dataclasses import dataclass, field
from pathlib import Path

import sqlalchemy as sa

from lakatos.campaign import admission, status
from lakatos.campaign.jobs import Worker
from lakatos.errors import DatabaseAway, RunBusy, Stopped
from lakatos.events import CampaignProgress, Notice, Observer, ignore
from lakatos.models.keys import Environment
from lakatos.runner import hosts, signals
from lakatos.runner.queues import Queue
from lakatos.runs.folders import write_files
from lakatos.store import campaign_items
from lakatos.store.campaign_tables import items as table
from lakatos.store.database import Database

_TICK_SECONDS = 0.2
_REPORT_SECONDS = 2.0
_REQUEUE_SECONDS = 20.0
_WAKE_SECONDS = 1.0
_FILES_A_TICK = 20


@dataclass
class Sitting:
    database: Database
    workspace: Path
    environment: Environment
    observer: Observer
    campaign: str | None  # none for a worker, which writes no files
    _began: tuple[float, int] | None = None
    _last: dict[str, float] = field(default_factory=dict)
    _told: set[str] = field(default_factory=set)

    def hold(self, parallel: int) -> bool:
        """Returns whether it was interrupted."""
        keeps_files = self.campaign is not None
        host = hosts.Host(self.database, self.workspace, self.environment, ignore, keeps_files=keeps_files)
        worker = Worker(self.database, host, self.environment)
        # On one machine each campaign has its own queue, so that starting one does not wake another.
        queue = Queue(self.database, "campaigns" if self.database.is_shared else f"campaign-{self.campaign}")
        with (
            signals.counted(self.database.stop_waiting) as presses,
            queue.serving(worker.work, parallel),
            contextlib.closing(host),
        ):
            try:
                while not presses.count and not self._tick(queue):
                    time.sleep(_TICK_SECONDS)
            finally:
                worker.is_leaving = True
                host.stop(Stopped("Stopped by Ctrl-C." if presses.count else "Its process is leaving."))
                self._let_finish(queue, host, presses)
        while presses.count < 2 and self.database.persist(self._write_files):
            pass
        self.database.checkpoint()
        return bool(presses.count)

    def _let_finish(self, queue: Queue, host: hosts.Host, presses: signals.Interrupts) -> None:
        if presses.count and queue.busy:
            said = f"Stopping: the calls in flight ({host.in_flight}) may finish. Press Ctrl-C again to leave at once."
            self._tell(Notice(said))
        while queue.busy:
            if presses.count > 1:
                self._tell(Notice(f"Leaving at once. The calls in flight ({host.in_flight}) may be billed."))
                return host.abandon()
            time.sleep(0.05)
        return None

    def _is_time_for(self, what: str, seconds: float) -> bool:
        if is_due := time.monotonic() - self._last.get(what, -seconds) >= seconds or what not in self._last:
            self._last[what] = time.monotonic()
        return is_due

    def _tick(self, queue: Queue) -> bool:
        """Returns whether the campaign has gone as far as it can."""
        jobs, is_over, again = [], False, self._is_time_for("requeue", _REQUEUE_SECONDS)
        waits, is_time_to_wake = [], self._is_time_for("wake", _WAKE_SECONDS)
        try:
            with self.database.write() as conn:
                for name, stopped in campaign_items.names(conn).items():
                    if self.campaign in (None, name):
                        jobs += admission.waiting_on_the_queue(conn, name) if again else []
                        waits += admission.wake(conn, name) if is_time_to_wake else []
                        jobs += [] if stopped else admission.admit(conn, name)
                        is_over = self.campaign is not None and self._is_over(conn, name, bool(stopped))
            for reason in set(waits) - self._told:
                self._told.add(reason)
                self._tell(Notice(reason))
            queue.enqueue(jobs)
            self._write_files()
        except DatabaseAway:
            return False
        return is_over

    def _is_over(self, conn: sa.Connection, campaign: str, is_stopped: bool) -> bool:
        counts = campaign_items.counts(conn, campaign)
        under_way, left = counts.get("running", 0), counts.get("due", 0) + counts.get("queued", 0)
        is_over = not under_way and not (counts.get("queued") if is_stopped else left)
        if self._is_time_for("report", _REPORT_SECONDS) or is_over:
            finished, troubled = counts.get("done", 0), counts.get("failed", 0) + counts.get("waiting", 0)
            since, before = self._began = self._began or (time.monotonic(), finished)
            pace = (time.monotonic() - since) / (finished - before) if finished > before else None
            spent, budget = status.money(conn, campaign)
            to_go = pace and pace * (left + under_way / 2)
            self._tell(CampaignProgress(campaign, finished, under_way, left, troubled, spent, budget or 0.0, to_go))
        return is_over

    def _write_files(self) -> bool:
        """Of a few items that have come to rest. Returns whether there may be more."""
        if self.campaign is None:
            return False
        at_rest = (table.c.campaign == self.campaign, ~table.c.written, table.c.state.not_in(campaign_items.UNDER_WAY))
        with self.database.read() as conn:
            found = campaign_items.where(conn, *at_rest, limit=_FILES_A_TICK)
            kept = {item.number: campaign_items.found_for(conn, item.number) for item in found}
        for item in found:
            notes = [run for run, result in kept[item.number].items() if result["audit"]]
            for run in filter(None, {item.run, *notes, item.assessment if item.state != "done" else None}):
                try:
                    write_files(self.database, run, self.workspace, self.environment)
                except RunBusy:
                    continue  # whoever holds it writes them
                except OSError as error:
                    self._tell(Notice(f"The folder of {run} cannot be written ({error}). The database has everything."))
        if found:
            same = sa.tuple_(table.c.number, table.c.turn).in_([(item.number, item.turn) for item in found])
            with self.database.write() as conn:
                conn.execute(table.update().where(same).values(written=True))
        return bool(found)

    def _tell(self, event: Notice | CampaignProgress) -> None:
        with contextlib.suppress(Exception):  # a closed terminal must not stop the work
            self.observer(event)
