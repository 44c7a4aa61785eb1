"""Advancing many runs at once, on one event loop."""

import asyncio
import contextlib
import logging
import threading
import time
from collections.abc import Collection
from functools import partial
from pathlib import Path

from lakatos.errors import DatabaseAway, Halt, RunBusy
from lakatos.events import CallEnded, CallStarted, Event, Observer
from lakatos.flow import Workflow
from lakatos.flow.advance import LEFT_AT_ONCE, Advance, Ending
from lakatos.models.keys import Environment
from lakatos.runner.equipment import Equipment, Prepare, Taking
from lakatos.runs.folders import NoFolder, QuietFolder
from lakatos.runs.model_assignment import seated_models
from lakatos.runs.settings import Settings
from lakatos.store import calls, documents
from lakatos.store.database import Database

_CHECKPOINT_SECONDS = 1.0  # between two, while many runs end
_log = logging.getLogger(__name__)


class Host:
    def __init__(
        self, database: Database, workspace: Path, environment: Environment, observer: Observer, *, keeps_files: bool
    ) -> None:
        self.in_flight = 0  # calls
        self._database = database
        self._workspace = workspace
        self._observer = observer
        self._keeps_files = keeps_files
        self._equipment = Equipment(database, environment, self._count)
        self._lock = threading.Lock()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._advances: dict[asyncio.Task[Ending], Advance] = {}
        self._cause: Halt | None = None
        self._is_abandoned = False
        self._checkpointed = 0.0

    async def advance(self, run: str, workflow: Workflow, settings: Settings, prepare: Prepare) -> Ending:
        """`prepare` creates or changes the run. It is called only once every model is known to be reachable.

        Raises `RunBusy` if another holds the run or takes it over, and `CancelledError` once the host is abandoned.
        """
        if self._is_abandoned:
            raise asyncio.CancelledError
        self._loop, path = asyncio.get_running_loop(), self._workspace / run
        connected = self._equipment.connect(seated_models(settings.seating), path)
        if left := settings.seating.models.keys() - connected.keys():  # a model that left its seat may still owe a job
            owing = left & await self._database.outlast(partial(self._models_with_jobs, run))
            connected |= self._equipment.connect((settings.seating.models[name] for name in owing), path)
        has_files = self._keeps_files and await self._database.outlast(partial(self._has_files, run))
        taking = Taking(run, settings, prepare)
        await self._database.outlast(self._database.take_in_held)
        await self._database.outlast(partial(taking, self._database))
        kind = QuietFolder if has_files else NoFolder
        advance = self._equipment.set_up(taking, workflow, connected, path, lambda: None, kind)
        with self._lock:
            task = asyncio.create_task(self._walk(advance))
            self._advances[task] = advance
            if self._cause is not None:
                advance.caller.ledger.brake.pull(self._cause)
            if self._is_abandoned:
                task.cancel()
        try:
            return await task
        except BaseException:
            self._release([advance], ("stopped", {"reason": "The work on it was broken off."}))
            raise
        finally:
            with self._lock:
                del self._advances[task]
                is_last = not self._advances
            if is_last or time.monotonic() - self._checkpointed > _CHECKPOINT_SECONDS:
                self._database.checkpoint()
                self._checkpointed = time.monotonic()

    def stop(self, cause: Halt) -> None:
        """No new call starts, in any advance now or later. From any thread."""
        with self._lock:
            if self._cause is None and (at_stake := self._database.hold.in_words()):
                _log.warning("%s", at_stake)
            self._cause = cause = self._cause or cause
            for task, advance in self._advances.items():
                task.get_loop().call_soon_threadsafe(advance.caller.ledger.brake.pull, cause)

    def abandon(self) -> None:
        """Leave at once. The calls in flight are lost, and count as possibly billed. From any thread."""
        self._database.stop_waiting()
        with self._lock:
            self._is_abandoned = True
            advances = dict(self._advances)
        if at_stake := self._database.hold.in_words():
            _log.warning("%s", at_stake)
        self._release(advances.values(), LEFT_AT_ONCE)
        for task in advances:
            task.get_loop().call_soon_threadsafe(task.cancel)
        self.in_flight = 0
        if advances:
            time.sleep(0.1)  # for the cancellation to reach a client's process

    def close(self) -> None:
        """Hang up on the providers, once nothing advances."""
        if self._loop is not None and self._loop.is_running():
            asyncio.run_coroutine_threadsafe(self.hang_up(), self._loop)

    async def hang_up(self) -> None:
        await self._equipment.http.aclose()

    async def _walk(self, advance: Advance) -> Ending:
        ending = await advance.walk()
        was_held = await self._equipment.put_away(advance, ending)
        if self._is_abandoned:
            raise asyncio.CancelledError
        if not was_held:
            raise RunBusy(f"Another process has taken run {advance.run.lease.run} over.")
        return ending

    def _release(self, advances: Collection[Advance], ending: Ending) -> None:
        if held := [advance for advance in advances if not advance.is_over]:
            with contextlib.suppress(DatabaseAway), self._database.write(urgent=True) as conn:
                for advance in held:
                    advance.release_in(conn, ending)
            for advance in held:
                advance.let_go()

    def _models_with_jobs(self, run: str) -> set[str]:
        with self._database.read() as conn:
            return {call.model for call in calls.of_run(conn, run) if call.is_open_job}

    def _has_files(self, run: str) -> bool:
        path = self._workspace / run
        if not path.is_dir():
            return False
        with self._database.read() as conn:
            return any((path / name).exists() for name in documents.latest(conn, run, mirrored=True))

    def _count(self, event: Event) -> None:
        if not self._is_abandoned:
            self.in_flight += isinstance(event, CallStarted) - isinstance(event, CallEnded)
        self._observer(event)
