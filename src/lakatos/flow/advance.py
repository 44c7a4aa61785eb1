"""One advance of a run: hold its lease, walk as far as it will go, and write down why it left off."""

import asyncio
import contextlib
import time
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy.exc

from lakatos.errors import Halt, LakatosError, LeaseLost, Parked, Stopped, Unusable
from lakatos.events import Notice
from lakatos.flow.context import Surroundings
from lakatos.flow.graph import Workflow
from lakatos.flow.steps import Lapse, Steps
from lakatos.flow.walker import Walker
from lakatos.models.caller import Caller
from lakatos.models.ledger import STOPPED_ON_REQUEST
from lakatos.store import calls, runs

_HEARTBEAT_SECONDS = 2.0

Ending = tuple[runs.State, dict[str, Any]]


@dataclass
class Advance:
    workflow: Workflow
    inputs: dict[str, Any]
    run: Surroundings
    caller: Caller
    seconds_allowed: float | None
    prefix: str = ""  # of every path; under a new one the walk starts afresh
    inherited: dict[str, dict[str, Any]] = field(default_factory=dict)
    _last_beat: float = field(default_factory=time.monotonic)
    _ask_again_at: str | None = None

    async def walk(self) -> Ending:
        brake = self.caller.ledger.brake
        heartbeat = asyncio.create_task(self._keep_lease())
        alarm = None
        if self.seconds_allowed is not None:
            out_of_time = Parked("time", "The time limit is reached. Resume with a higher --hours.")
            alarm = asyncio.get_running_loop().call_later(self.seconds_allowed, brake.pull, out_of_time)
            if self.seconds_allowed <= 0:
                brake.pull(out_of_time)
        try:
            self.run.folder.sync()
            walker = Walker(Steps(self.run, self.caller), brake, self.inherited)
            outputs = await walker.workflow(self.workflow, self.inputs, self.prefix)
        except Exception as error:
            return self._ending(error)
        finally:
            heartbeat.cancel()
            if alarm:
                alarm.cancel()
        return "completed", {"outputs": outputs}

    def release(self, ending: Ending) -> None:
        with contextlib.suppress(LeaseLost), self.run.database.write() as conn:
            runs.renew(conn, self.run.lease, time.monotonic() - self._last_beat)
            calls.disown(conn, self.run.lease.run)
            if self._ask_again_at is not None:
                calls.set_aside(conn, self.run.lease.run, self._ask_again_at)
            runs.release(conn, self.run.lease, *ending)

    def _ending(self, error: Exception) -> Ending:
        reason = str(error) if isinstance(error, Halt | LakatosError) else f"{type(error).__name__}: {error}"
        said = {"reason": self.caller.ledger.environment.redact(reason)}
        if isinstance(cause := error.cause if isinstance(error, Lapse) else error, Unusable):
            self._ask_again_at = cause.path
        if isinstance(error, Parked):
            return "parked", said | {
                "waiting_for": error.waiting_for,
                "until": error.until,
                "needs_usd": error.needs_usd,
            }
        return "stopped" if isinstance(error, Halt) else "failed", said

    async def _keep_lease(self) -> None:
        brake = self.caller.ledger.brake
        while True:
            await asyncio.sleep(_HEARTBEAT_SECONDS)
            now = time.monotonic()
            try:
                with self.run.database.write() as conn:
                    run = runs.renew(conn, self.run.lease, now - self._last_beat)
            except LeaseLost as lost:
                brake.pull(lost)
                return
            except sqlalchemy.exc.OperationalError:
                continue
            self._last_beat = now
            if run.stop_requested and brake.cause is None:
                self.run.observer(Notice("Asked to stop: nothing new starts, and the calls in flight may finish."))
                brake.pull(Stopped(STOPPED_ON_REQUEST))
