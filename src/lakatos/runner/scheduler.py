"""DBOS schedules; the journal remembers. A DBOS workflow has no steps, so one that comes again starts from the top.

A step for each node would be unsafe: DBOS matches steps by the order in which they start, so on replay parallel
branches can be handed each other's results.
"""

import asyncio
import contextlib
import logging
import sqlite3
import threading
import uuid
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

import sqlalchemy as sa
from dbos import DBOS, DBOSClient, DBOSConfig, DBOSPortableJSONSerializer, SetWorkflowID
from filelock import FileLock

from lakatos.errors import LakatosError
from lakatos.store import disk_space, postgres
from lakatos.store.database import Database
from lakatos.store.sqlite import use_wal

VERSION = "1"  # the default changes with the source, and strands workflows
WORKER = "lakatos-worker-"  # how the name of a process's own queue starts

_THREADS = 16
_T = TypeVar("_T")

# DBOS's own handler keeps the standard error of its first launch, and fails the next one if that has been closed.
logging.getLogger("dbos").addHandler(logging.NullHandler())

_submitted: dict[str, Callable[[], asyncio.Future[object]]] = {}


@DBOS.workflow(name="advance_run")
async def _advance_run(name: str) -> None:
    await asyncio.wait([_submitted[name]()])  # an error is for whoever submitted it


class Scheduler:
    """DBOS is one to a process, so it stays up, on one event loop, for as long as any run here advances."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._loop: asyncio.AbstractEventLoop | None = None
        self.executor = ""  # also the name of the one queue that this process listens to
        self.url: sa.URL | None = None

    @contextlib.contextmanager
    def running(self, database: Database, *, for_jobs: bool = False) -> Iterator[None]:
        """Beside `database`, or `for_jobs` in a shared one. If it is up already, it stays where it is."""
        folder, shared = database.path.parent, database.url if for_jobs else None

        def launch(loop: asyncio.AbstractEventLoop) -> None:
            with database.watching_room():
                asyncio.run_coroutine_threadsafe(_launch(folder, shared, self.executor, for_jobs), loop).result()

        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                threading.Thread(target=self._loop.run_forever, name="lakatos-runs", daemon=True).start()
            if self._users == 0:
                # Under a shared id, a launch takes over the others' workflows.
                self.executor, self.url = f"{WORKER}{uuid.uuid4().hex}", url_of(folder, shared)
                database.persist(partial(launch, self._loop))
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if self._users == 0:
                    DBOS.destroy()

    def submit(self, advance: Callable[[], Awaitable[_T]]) -> Future[_T]:
        """Here and now, past any queue."""
        name, once = uuid.uuid4().hex, cache(lambda: asyncio.ensure_future(advance()))

        async def start() -> _T:
            _submitted[name] = once  # type: ignore[assignment]
            try:
                with SetWorkflowID(name):
                    await _advance_run(name)
            except sa.exc.DBAPIError as error:  # DBOS may have no room for its own note, and the run needs none
                if disk_space.lack_behind(error) is None:
                    raise
            finally:
                del _submitted[name]
            return await once()

        assert self._loop is not None
        return asyncio.run_coroutine_threadsafe(start(), self._loop)


def url_of(folder: Path, shared: sa.URL | None) -> sa.URL:
    return shared or sa.URL.create("sqlite", database=str(folder / "scheduler.db"))


def file_engine(url: sa.URL) -> sa.Engine:
    """A row names its own format, whatever DBOS is set to write, and a workspace may come from anyone.

    Through this engine DBOS never reads the name of its pickle format, so it refuses such a row as unknown.
    """

    def configure(conn: sqlite3.Connection, _: object) -> None:
        conn.text_factory = lambda text: "refused" if text == b"py_pickle" else text.decode()
        conn.execute("PRAGMA foreign_keys=ON")
        conn.execute("PRAGMA synchronous=NORMAL")  # after a power cut, the next command enqueues what is left

    engine = sa.create_engine(url, connect_args={"timeout": 120, "isolation_level": "IMMEDIATE"}, max_overflow=-1)
    sa.event.listen(engine, "connect", configure)
    return engine


@contextlib.contextmanager
def connected(engine: sa.Engine) -> Iterator[DBOSClient]:
    client = DBOSClient(system_database_engine=engine, serializer=DBOSPortableJSONSerializer(), lazy=True)
    try:
        yield client
    finally:
        client.destroy()
        engine.dispose()


async def _launch(folder: Path, shared: sa.URL | None, executor: str, for_jobs: bool) -> None:
    # An earlier launch left its own pool on the loop, shut down, and DBOS puts no new one in for a queue's jobs.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_THREADS, "dbos-executor"))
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
            engine = file_engine(url_of(folder, None))
            if for_jobs:  # DBOS takes a second to notice a queue that was not there at its launch
                DBOS.migrate(f"sqlite:///{folder / 'scheduler.db'}")
                with connected(engine) as client:
                    client.register_queue(executor)
            _start(config | {"system_database_engine": engine}, executor)
        return
    on_server: DBOSConfig = {
        "system_database_url": postgres.with_time_limits(shared).render_as_string(hide_password=False),
        "sys_db_pool_size": 4,
        "sys_db_idle_transaction_timeout_sec": postgres.frozen_seconds(),
        "use_listen_notify": False,
    }
    try:
        _start(config | on_server, executor)
    except sa.exc.DBAPIError as error:
        cause = postgres.cause_of(error, shared)
        raise LakatosError(f"The queue in {postgres.shown(shared)} cannot be opened: {cause}.") from None


def _start(config: DBOSConfig, queue: str) -> None:
    try:
        DBOS(config=config)
        DBOS.listen_queues([queue])
        DBOS.launch()
    except BaseException:
        DBOS.destroy()
        raise


SCHEDULER = Scheduler()
