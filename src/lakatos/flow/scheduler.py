"""DBOS schedules; the journal remembers. One DBOS workflow with one step advances one run.

A step for each node would be unsafe: DBOS matches steps by the order in which they start, so on replay parallel
branches can be handed each other's results.
"""

import asyncio
import contextlib
import logging
import threading
import uuid
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future
from pathlib import Path

from dbos import DBOS, DBOSPortableJSONSerializer, SetWorkflowID
from filelock import FileLock

from lakatos.store.database import use_wal

# DBOS's own handler keeps the standard error of its first launch, and fails the next one if that has been closed.
logging.getLogger("dbos").addHandler(logging.NullHandler())

_advances: dict[str, Callable[[], Awaitable[str]]] = {}


@DBOS.step()
async def _advance_step(owner: str) -> str:
    return await _advances.pop(owner)()


@DBOS.workflow(name="advance_run")
async def _advance_run(run: str, owner: str) -> str:
    return await _advance_step(owner)


class Scheduler:
    """DBOS is one to a process, so it stays up, on one event loop, for as long as any run here advances."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._loop: asyncio.AbstractEventLoop | None = None

    @contextlib.contextmanager
    def running(self, folder: Path) -> Iterator[asyncio.AbstractEventLoop]:
        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                threading.Thread(target=self._loop.run_forever, name="lakatos-runs", daemon=True).start()
            if self._users == 0:
                asyncio.run_coroutine_threadsafe(_launch(folder), self._loop).result()
            self._users += 1
        try:
            yield self._loop
        finally:
            with self._lock:
                self._users -= 1
                if self._users == 0:
                    DBOS.destroy()

    def submit(self, run: str, owner: str, advance: Callable[[], Awaitable[str]], replaces: str | None) -> Future[str]:
        """`replaces` is the advance of a dead process, which DBOS would otherwise list as pending for ever."""

        async def start() -> str:
            if replaces is not None:
                with contextlib.suppress(Exception):
                    await DBOS.cancel_workflow_async(replaces)
            with SetWorkflowID(owner):
                return await _advance_run(run, owner)

        assert self._loop is not None
        _advances[owner] = advance
        return asyncio.run_coroutine_threadsafe(start(), self._loop)


async def _launch(folder: Path) -> None:
    path = folder / "scheduler.db"
    with FileLock(folder / ".setup.lock"):
        use_wal(path)
        DBOS(
            config={
                "name": "lakatos",
                "system_database_url": f"sqlite:///{path}",
                "executor_id": uuid.uuid4().hex,  # under a shared id, a launch takes over the others' workflows
                "application_version": "1",  # the default changes with the source, and strands workflows
                "serializer": DBOSPortableJSONSerializer(),
                "max_executor_threads": 16,
                "notification_listener_polling_interval_sec": 0.1,  # shutting down waits for one of these
                "log_level": "CRITICAL",
            }
        )
        DBOS.listen_queues([])
        DBOS.launch()


SCHEDULER = Scheduler()
