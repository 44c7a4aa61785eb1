"""Advancing one run in this process, from connecting its models to the report."""

import asyncio
import concurrent.futures
import contextlib
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import sqlalchemy as sa

from lakatos.errors import LeaseLost, Stopped
from lakatos.events import Event, Notice, Observer, RunStarted, dollars
from lakatos.flow import Workflow
from lakatos.flow.advance import Advance
from lakatos.flow.context import Surroundings
from lakatos.flow.scheduler import SCHEDULER
from lakatos.models import backends
from lakatos.models.attempt import Limits
from lakatos.models.brake import Brake
from lakatos.models.caller import Caller
from lakatos.models.exchange import Backend
from lakatos.models.faults import RetryPolicy
from lakatos.models.keys import Environment
from lakatos.models.ledger import Ledger
from lakatos.models.spec import ModelSpec
from lakatos.runs import interrupts, pages, report, tooling
from lakatos.runs.report import Report
from lakatos.runs.settings import Settings
from lakatos.runs.starting import refuse_secrets
from lakatos.store import calls, runs
from lakatos.store.database import Database
from lakatos.store.folder import RunFolder

GRACE = 0.1  # of the time limit, for the calls that are in flight when it is reached


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, raised once the run has been put away."""

    def __init__(self, report: Report) -> None:
        super().__init__(f"run {report.run} is {report.state}")
        self.report = report


@dataclass
class Driver:
    database: Database
    run: str
    folder: Path
    workflow: Workflow
    settings: Settings
    environment: Environment
    observer: Observer

    def drive(self, models: Iterable[ModelSpec], prepare: Callable[[sa.Connection], None]) -> Report:
        """`prepare` creates or changes the run. It is called only once every model is known to be reachable."""
        http = backends.http_client()
        relay_folder = self.folder / report.RELAY_FOLDER
        connected = {
            spec.name: backends.connect(spec, self.environment, http, relay_folder, self._tell) for spec in models
        }
        with SCHEDULER.running(self.database.path.parent) as loop, interrupts.counted() as presses:
            with self.database.write() as conn:
                prepare(conn)
                before = runs.get(conn, self.run)
                lease = runs.acquire(conn, self.run)
                calls.disown(conn, self.run)
                self.settings.open_accounts(conn, self.run)
                spent = sum(call.cost_usd or 0 for call in calls.of_run(conn, self.run))
            self._tell(
                RunStarted(self.run, str(self.folder), spent, self.settings.budget_usd, self.workflow.open_ended)
            )
            advance = self._advance(lease, connected, before)

            async def step() -> str:
                async with http:
                    ending = await advance.walk()
                try:
                    self._sync(advance.run)
                finally:
                    advance.release(ending)
                self._refresh_views()
                return ending[0]

            self._wait(SCHEDULER.submit(self.run, lease.owner, step, before.lease_owner), advance, loop, presses)
        result = self._report()
        if presses.count:
            raise Interrupted(result)
        return result

    def _advance(self, lease: runs.Lease, connected: dict[str, Backend], before: runs.Run) -> Advance:
        options = self.settings.options
        limits, seconds_left = Limits(options.call_hours * 3600), None
        if options.hours is not None:
            seconds_left = options.hours * 3600 - before.active_seconds
            deadline = time.monotonic() + max(seconds_left, 0) + options.hours * 3600 * GRACE
            limits = Limits(limits.call_seconds, deadline)
        ledger = Ledger(self.database, lease, self.settings.budgets(self.run), Brake(), self.environment, self._tell)
        policy = RetryPolicy(first_wait=options.retry_wait, retries=options.retries)
        caller = Caller(ledger, self.settings.seating.models, connected, policy, limits)
        folder = RunFolder(self.database, lease, self.folder, self._tell, partial(refuse_secrets, self.environment))
        workbench = tooling.workbench(options, self.folder)
        run = Surroundings(
            self.database,
            lease,
            folder,
            self.settings.seating,
            self._tell,
            self._refresh_views,
            workbench,
            self.environment,
        )
        run.interactive, run.was_asked = options.interactive, (before.ending or {}).get("reason")
        settings = self.settings
        return Advance(self.workflow, settings.inputs, run, caller, seconds_left, settings.prefix, settings.inherited)

    def _wait(
        self,
        future: concurrent.futures.Future[str],
        advance: Advance,
        loop: asyncio.AbstractEventLoop,
        presses: interrupts.Interrupts,
    ) -> None:
        braked = False
        while not concurrent.futures.wait([future], timeout=0.05).done:
            if presses.count and not braked:
                braked = True
                loop.call_soon_threadsafe(advance.caller.ledger.brake.pull, Stopped("Stopped by Ctrl-C."))
                self._tell(Notice(_stopping(self._in_flight())))
            if presses.count > 1:
                self._tell(Notice(_leaving(self._in_flight())))
                future.cancel()
                advance.release(("stopped", {"reason": "Left at once, on a second Ctrl-C."}))
                time.sleep(0.1)  # for the cancellation to reach a client's process
                return
        try:
            future.result()
        except Exception:
            with self.database.read() as conn:
                if runs.get(conn, self.run).lease_owner == advance.run.lease.owner:
                    raise
            self._tell(Notice("Another process has taken this run over. The replies that came here are recorded."))

    def _in_flight(self) -> list[calls.Call]:
        with self.database.read() as conn:
            return [call for call in calls.of_run(conn, self.run) if call.status == "sent" and call.owner]

    def _sync(self, run: Surroundings) -> None:
        with contextlib.suppress(LeaseLost), self._noting_write_errors():
            run.folder.sync()

    def _refresh_views(self) -> None:
        with self._noting_write_errors():
            pages.refresh(self.database, self.run, self.folder.parent)

    @contextlib.contextmanager
    def _noting_write_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._tell(Notice(f"The run's folder cannot be written ({error}). The database has everything."))

    def _report(self) -> Report:
        with self.database.read() as conn:
            return report.build(conn, runs.get(conn, self.run), self.folder)

    def _tell(self, event: Event) -> None:
        # A closed terminal or a faulty observer must not cost a reply.
        with contextlib.suppress(Exception, SystemExit):
            self.observer(event)


def _stopping(in_flight: list[calls.Call]) -> str:
    return (
        f"Stopping: nothing new starts, and the calls in flight ({len(in_flight)}) may finish. "
        "Press Ctrl-C again to leave at once."
    )


def _leaving(in_flight: list[calls.Call]) -> str:
    lost = [call for call in in_flight if call.job is None]
    said = "Leaving at once."
    if lost:
        most = sum(call.held_usd for call in lost) if all(call.priced for call in lost) else None
        cost = f"up to {dollars(most)}" if most is not None else "an unknown amount"
        said += f" The calls in flight ({len(lost)}) are lost: they may be billed {cost}, and resume makes them again."
    if jobs := len(in_flight) - len(lost):
        said += f" Background jobs ({jobs}) go on and are billed; resume picks them up."
    return said
