"""Advancing one run in this process, from connecting its models to the report."""

import asyncio
import concurrent.futures
import contextlib
import time
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from lakatos.errors import DatabaseAway, DiskFull, Stopped
from lakatos.events import Notice, Observer, dollars
from lakatos.flow import Workflow
from lakatos.flow.advance import LEFT_AT_ONCE, Advance
from lakatos.models.keys import Environment
from lakatos.models.spec import ModelSpec
from lakatos.runner import signals
from lakatos.runner.equipment import GRACE as GRACE
from lakatos.runner.equipment import Equipment, Prepare, Taking
from lakatos.runs import pages, report
from lakatos.runs.report import Report
from lakatos.runs.settings import Settings
from lakatos.store import calls, runs
from lakatos.store.database import Database, impatient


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

    def drive(self, models: Iterable[ModelSpec], prepare: Prepare) -> Report:
        """`prepare` creates or changes the run. It is called only once every model is known to be reachable."""
        from lakatos.runner.scheduler import SCHEDULER  # DBOS is slow to load, and `show` needs none of it

        database, equipment = self.database, Equipment(self.database, self.environment, self.observer)
        connected = equipment.connect(models, self.folder)

        def refresh_views() -> None:
            with equipment.noting_write_errors():
                pages.refresh(database, self.run, self.folder.parent)

        with (
            database.in_use(),
            SCHEDULER.running(database) as loop,
            signals.counted(database.stop_waiting) as presses,
        ):
            taking = Taking(self.run, self.settings, prepare)
            database.persist(partial(self._take, taking, presses))
            advance = equipment.set_up(taking, self.workflow, connected, self.folder, refresh_views)

            async def step() -> str:
                try:
                    async with equipment.http:
                        ending = await advance.walk()
                    await equipment.put_away(advance, ending)
                finally:
                    advance.let_go()
                await database.outlast(refresh_views)
                return ending[0]

            future = SCHEDULER.submit(self.run, taking.owner, step, taking.before.lease_owner)
            self._wait(future, advance, loop, presses)
        result = database.persist(self._report)
        if presses.count:
            raise Interrupted(result)
        return result

    def _take(self, taking: Taking, presses: signals.Interrupts) -> None:
        try:
            self.database.take_in_held()
            taking(self.database)
        except DiskFull:
            if presses.count:  # nothing is at stake yet
                raise KeyboardInterrupt from None
            raise

    def _wait(
        self,
        future: concurrent.futures.Future[str],
        advance: Advance,
        loop: asyncio.AbstractEventLoop,
        presses: signals.Interrupts,
    ) -> None:
        braked, tell, hold = False, advance.run.observer, self.database.hold
        while not concurrent.futures.wait([future], timeout=0.05).done and presses.count < 2:
            if presses.count and not braked:
                braked = True
                loop.call_soon_threadsafe(advance.caller.ledger.brake.pull, Stopped("Stopped by Ctrl-C."))
                tell(Notice(f"{_stopping(self._in_flight())} {hold.in_words()}".strip()))
        # The second press also ends every wait for the database, and with it perhaps the advance.
        if presses.count > 1 and (not future.done() or future.exception()):
            tell(Notice(f"{_leaving(self._in_flight())} {hold.in_words()}".strip()))
            future.cancel()
            try:
                advance.release(LEFT_AT_ONCE)
            except DiskFull:
                raise KeyboardInterrupt from None
            finally:
                time.sleep(0.1)  # for the cancellation to reach a client's process
            return
        try:
            future.result()
        except Exception:
            with self.database.read() as conn:
                if runs.get(conn, self.run).lease_owner == advance.run.lease.owner:
                    raise
            tell(Notice("Another process has taken this run over. The replies that came here are recorded."))

    def _in_flight(self) -> list[calls.Call]:
        arrived = {outcome.number for outcome, _ in self.database.hold.here() if outcome.run == self.run}
        with contextlib.suppress(DatabaseAway), impatient(), self.database.read() as conn:
            sent = (call for call in calls.of_run(conn, self.run) if call.status == "sent" and call.owner)
            return [call for call in sent if call.number not in arrived]
        return []

    def _report(self) -> Report:
        with self.database.read() as conn:
            return report.build(conn, runs.get(conn, self.run), self.folder)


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
