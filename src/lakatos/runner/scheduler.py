"""DBOS schedules; the journal remembers. One DBOS workflow with one step advances one run.

A step for each node would be unsafe: DBOS matches steps by the order in which they start, so on replay parallel
branches can be handed each other's results.
"""

import asyncio
import contextlib
import logging
import threading
import time
import uuid
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NoReturn

import sqlalchemy as sa
from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer, SetWorkflowID
from dbos._dbos import _get_dbos_instance, _get_or_create_dbos_registry
from dbos._serialization import DBOSDefaultSerializer
from filelock import FileLock

from lakatos.errors import LakatosError
from lakatos.store import disk_space, postgres
from lakatos.store.database import Database
from lakatos.store.sqlite import use_wal

VERSION = "1"  # the default changes with the source, and strands workflows

_THREADS = 16
_POLL_SECONDS = 0.2
_OUTCOME_SECONDS = 10.0

# DBOS's own handler keeps the standard error of its first launch, and fails the next one if that has been closed.
logging.getLogger("dbos").addHandler(logging.NullHandler())


def _refuse_pickle(serialized_data: str) -> NoReturn:
    raise LakatosError("The queue holds pickled data, which Lakatos never writes and does not read.")


# A row names its own format, whatever DBOS is set to write, and a workspace may come from anyone.
DBOSDefaultSerializer.deserialize = _refuse_pickle  # type: ignore[method-assign]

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
        self._queues: set[str] = set()
        self.executor = ""
        self.url: sa.URL | None = None

    @contextlib.contextmanager
    def running(self, database: Database, shared: sa.URL | None = None) -> Iterator[asyncio.AbstractEventLoop]:
        """On the `shared` database, or else beside `database`. If it is up already, it stays where it is."""
        folder = database.path.parent

        def launch(loop: asyncio.AbstractEventLoop) -> None:
            with database.watching_room():
                asyncio.run_coroutine_threadsafe(_launch(folder, shared, self.executor), loop).result()

        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                threading.Thread(target=self._loop.run_forever, name="lakatos-runs", daemon=True).start()
            if self._users == 0:
                # Under a shared id, a launch takes over the others' workflows.
                self.executor, self.url = uuid.uuid4().hex, url_of(folder, shared)
                database.persist(partial(launch, self._loop))
            self._users += 1
        try:
            yield self._loop
        finally:
            with self._lock:
                self._users -= 1
                if self._users == 0:
                    DBOS.destroy()
                    while self._queues:
                        del _get_or_create_dbos_registry().internal_queue_map[self._queues.pop()]

    def take_from(self, queue: str, parallel: int) -> None:
        """DBOS keeps a public queue's limit in the database, one for all workers. Only its own kind has one each."""
        self._queues.add(queue)
        own = _get_or_create_dbos_registry()._register_internal_queue(
            queue, worker_concurrency=max(parallel, 1), polling_interval_sec=_POLL_SECONDS
        )
        own._worker_concurrency = parallel

    def wait_for_outcomes(self, queue: str) -> None:
        """DBOS notes that a job is done a moment after it is. One that it misses is delivered again."""
        deadline = time.monotonic() + _OUTCOME_SECONDS
        while _get_dbos_instance()._active_workflows_set.count_for_queue(queue) and time.monotonic() < deadline:
            time.sleep(0.02)

    def submit(self, run: str, owner: str, advance: Callable[[], Awaitable[str]], replaces: str | None) -> Future[str]:
        """`replaces` is the advance of a dead process, which DBOS would otherwise list as pending for ever."""

        begun: list[asyncio.Future[str]] = []

        def once() -> Awaitable[str]:
            begun[:] = begun or [asyncio.ensure_future(advance())]
            return begun[0]

        async def start() -> str:
            if replaces is not None:
                with contextlib.suppress(Exception):
                    await DBOS.cancel_workflow_async(replaces)
            try:
                with SetWorkflowID(owner):
                    return await _advance_run(run, owner)
            except sa.exc.DBAPIError as error:
                if disk_space.lack_behind(error) is None:
                    raise
            _advances.pop(owner, None)
            return await once()  # DBOS has no room for its own note of this, and the run needs none

        assert self._loop is not None
        _advances[owner] = once
        return asyncio.run_coroutine_threadsafe(start(), self._loop)


def url_of(folder: Path, shared: sa.URL | None) -> sa.URL:
    return shared or sa.URL.create("sqlite", database=str(folder / "scheduler.db"))


async def _launch(folder: Path, shared: sa.URL | None, executor: str) -> None:
    # An earlier launch left its own pool on the loop, shut down, and a job uses one before DBOS puts the new one in.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_THREADS))
    config: DBOSConfig = {
        "name": "lakatos",
        "executor_id": executor,
        "application_version": VERSION,
        "serializer": DBOSPortableJSONSerializer(),
        "max_executor_threads": _THREADS,
        "notification_listener_polling_interval_sec": 0.1,  # shutting down waits for one of these
        "log_level": "CRITICAL",
    }
    if shared is None:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".setup.lock"):
            use_wal(folder / "scheduler.db")
            _start(config | {"system_database_url": f"sqlite:///{folder / 'scheduler.db'}"})
        return
    on_server: DBOSConfig = {
        "system_database_url": postgres.with_time_limits(shared).render_as_string(hide_password=False),
        "sys_db_pool_size": 4,
        "sys_db_idle_transaction_timeout_sec": postgres.frozen_seconds(),
        "use_listen_notify": False,
    }
    try:
        _start(config | on_server)
    except sa.exc.DBAPIError as error:
        cause = postgres.cause_of(error, shared)
        raise LakatosError(f"The queue in {postgres.shown(shared)} cannot be opened: {cause}.") from None


def _start(config: DBOSConfig) -> None:
    try:
        DBOS(config=config)
        DBOS.listen_queues([])
        DBOS.launch()
    except BaseException:
        DBOS.destroy()
        raise


SCHEDULER = Scheduler()
