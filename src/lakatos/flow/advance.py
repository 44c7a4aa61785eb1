"""One advance of a run: hold its lease, walk as far as it will go, and write down why it left off."""

import asyncio
import contextlib
import time
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any

import sqlalchemy as sa

from lakatos.errors import DatabaseAway, Halt, LeaseLost, Parked, Stopped, cause_of
from lakatos.events import Notice
from lakatos.flow.context import Surroundings
from lakatos.flow.graph import Workflow
from lakatos.flow.heartbeat import Heartbeat
from lakatos.flow.walker import Walker
from lakatos.models.caller import Caller
from lakatos.models.ledger import OverBudget
from lakatos.models.orphaned_replies import Awaited
from lakatos.store import calls, orphaned_calls, runs
from lakatos.store.postgres import impatient

Ending = tuple[runs.State, dict[str, Any]]


@dataclass
class Advance:
    workflow: Workflow
    inputs: dict[str, Any]
    run: Surroundings
    caller: Caller
    heartbeat: Heartbeat
    seconds_allowed: float | None
    seconds_before: float  # that earlier advances were active for
    prefix: str = ""  # of every path; under a new one the walk starts afresh
    inherited: dict[str, dict[str, Any]] = field(default_factory=dict)
    is_over: bool = False
    _started: float = field(default_factory=time.monotonic)
    _walker: Walker | None = None
    _was_released: bool = False

    async def walk(self) -> Ending:
        brake, loop = self.caller.ledger.brake, asyncio.get_running_loop()
        self.heartbeat.keep(self.run.lease, partial(self._halt_soon, loop))
        alarm = None
        if self.seconds_allowed is not None:
            out_of_time = Parked("time", "The time limit is reached. Resume with a higher --hours.")
            alarm = loop.call_later(self.seconds_allowed, brake.pull, out_of_time)
            if self.seconds_allowed <= 0:
                brake.pull(out_of_time)
        try:
            outputs = await self._walk_through_outages()
        except Exception as error:
            return self._ending(error)
        finally:
            self.run.views.close()
            if alarm:
                alarm.cancel()
        return "completed", {"outputs": outputs}

    def release(self, ending: Ending) -> bool:
        """False if the run had been taken over."""
        self.let_go()
        with self.run.database.write(urgent=True) as conn:
            self.release_in(conn, ending)
        return self._was_released

    def release_in(self, conn: sa.Connection, ending: Ending) -> None:
        lease = self.run.lease
        try:
            runs.release(conn, lease, *ending, self.seconds_before + time.monotonic() - self._started)
            calls.disown(conn, lease.run)
            if self._walker is not None:
                self._walker.inquiry.take_back(conn, ending[1].get("waiting_for"))
            self._was_released = True
        except LeaseLost:
            orphaned_calls.renounce(conn, lease.run, lease.owner)

    def let_go(self) -> None:
        self.is_over = True
        self.heartbeat.drop(self.run.lease)

    async def _walk_through_outages(self) -> dict[str, Any]:
        """Walking again costs nothing: the journal and the ledger have all that was done."""
        while True:
            walker = self._walker = await self.run.database.outlast(self._recall)
            with contextlib.suppress(DatabaseAway), impatient():
                return await walker.workflow(self.workflow, self.inputs, self.prefix)

    def _recall(self) -> Walker:
        self.run.database.require_room()
        self.run.folder.sync()
        return Walker(self.run, self.caller, self.inherited)

    def _halt_soon(self, loop: asyncio.AbstractEventLoop, cause: Halt) -> None:
        with contextlib.suppress(RuntimeError):  # the loop has been closed
            loop.call_soon_threadsafe(self._halt, cause)

    def _halt(self, cause: Halt) -> None:
        brake = self.caller.ledger.brake
        if isinstance(cause, Stopped) and brake.cause is None:
            self.run.observer(Notice("Asked to stop: nothing new starts, and the calls in flight may finish."))
        brake.pull(cause)

    def _ending(self, error: Exception) -> Ending:
        said: dict[str, Any] = {"reason": self.caller.ledger.environment.redact(cause_of(error))}
        if isinstance(error, OverBudget):
            said["shortfall"] = asdict(error.shortfall)
        if isinstance(error, Awaited):
            said["awaited"] = error.named
        if isinstance(error, Parked):
            return "parked", said | {
                "waiting_for": error.waiting_for,
                "until": error.until,
                "needs_usd": error.needs_usd,
            }
        return "stopped" if isinstance(error, Halt) else "failed", said
