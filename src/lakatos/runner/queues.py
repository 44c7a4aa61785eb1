"""A queue of named jobs that outlives its workers, on DBOS. A job is delivered at least once."""

import asyncio
import contextlib
import itertools
import logging
import threading
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import partial

import sqlalchemy as sa
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions

from lakatos.errors import DatabaseAway, LakatosError
from lakatos.runner import scheduler
from lakatos.runner.scheduler import SCHEDULER
from lakatos.store import postgres, workers
from lakatos.store.clock import beat_seconds
from lakatos.store.database import Database

Handler = Callable[[str], Awaitable[None]]

_BATCH = 200
_SWEEPS_BETWEEN_SEARCHES = 30
_log = logging.getLogger(__name__)
_served: dict[str, Handler] = {}


# With no steps, since the journal remembers: a job that is delivered again starts from the top.
@DBOS.workflow(name="job", max_recovery_attempts=None)
async def _job(queue: str, job: str) -> None:
    if queue not in _served:
        raise asyncio.CancelledError  # it stays pending, under a worker that is about to retire
    await _served[queue](job)


class Queue:
    def __init__(self, database: Database, name: str) -> None:
        self.busy = 0
        self._database = database
        self._name = name
        self._client: tuple[DBOSClient, sa.Engine] | None = None
        self._is_open = False
        self._lock = threading.Lock()

    @contextlib.contextmanager
    def serving(self, handler: Handler, parallel: int) -> Iterator[None]:
        """Work on at most `parallel` jobs at once. Leaving takes no new ones, and waits for those that run.

        A job whose handler is cancelled goes to the next worker, and this one takes no more. One whose handler
        raises is logged and done with, unless it was only the database that went away.
        """
        folder, shared = self._database.path.parent, self._database.url
        with contextlib.ExitStack() as stack:
            stack.enter_context(self._database.in_use())
            stack.enter_context(SCHEDULER.running(self._database, shared))
            if SCHEDULER.url != scheduler.url_of(folder, shared) or (parallel and _served):
                raise LakatosError("This process is at work on another queue or database. Start one for each.")
            stack.enter_context(self._connected(scheduler.url_of(folder, shared)))
            if parallel:
                self._database.persist(self._beat)
                stack.callback(self._retire)
                stack.enter_context(_repeating(self._beat))
            stack.enter_context(_repeating(partial(self._sweep, itertools.count())))
            if parallel:
                stack.enter_context(self._taking(handler, parallel))
            yield

    def enqueue(self, jobs: Sequence[str]) -> None:
        """A name that has been enqueued before is passed over."""
        for start in range(0, len(jobs), _BATCH):
            self._database.persist(partial(self._enqueue, jobs[start : start + _BATCH]))

    def _enqueue(self, jobs: Sequence[str]) -> None:
        assert self._client is not None, "jobs are enqueued inside `serving`"
        client, engine = self._client
        options: EnqueueOptions = {"queue_name": self._name, "workflow_name": "job", "app_version": scheduler.VERSION}
        try:
            with self._database.watching_room(), engine.begin() as conn:
                for job in jobs:
                    named: EnqueueOptions = {**options, "workflow_id": f"{self._name}/{job}"}
                    client.enqueue_in_transaction(conn, named, self._name, job)
        except sa.exc.DBAPIError as error:
            is_outage = error.connection_invalidated or isinstance(error, sa.exc.OperationalError)
            if self._database.is_shared and is_outage:
                raise DatabaseAway(f"The database {self._database.name} is away.") from None
            raise

    @contextlib.contextmanager
    def _connected(self, url: sa.URL) -> Iterator[None]:
        """DBOS's client can enqueue a whole batch in one transaction."""
        if self._database.is_shared:
            engine = sa.create_engine(postgres.with_time_limits(url), pool_pre_ping=True)
            sa.event.listen(engine, "begin", lambda conn: conn.exec_driver_sql(postgres.limit_silence()))
        else:
            engine = sa.create_engine(url, connect_args={"timeout": 120, "isolation_level": "IMMEDIATE"})
        client = DBOSClient(system_database_engine=engine, serializer=DBOSPortableJSONSerializer(), lazy=True)
        self._client = client, engine
        try:
            yield
        finally:
            self._client = None
            client.destroy()
            engine.dispose()

    @contextlib.contextmanager
    def _taking(self, handler: Handler, parallel: int) -> Iterator[None]:
        _served[self._name], self._is_open = partial(self._work, handler), True
        SCHEDULER.take_from(self._name, parallel)
        try:
            yield
        finally:
            self._close()
            try:
                while self.busy:
                    time.sleep(0.02)
                SCHEDULER.wait_for_outcomes(self._name)
            finally:
                del _served[self._name]

    def _close(self) -> None:
        with self._lock:
            if self._is_open:
                self._is_open = False
                SCHEDULER.take_from(self._name, 0)

    async def _work(self, handler: Handler, job: str) -> None:
        with self._lock:
            if not self._is_open:
                raise asyncio.CancelledError
            self.busy += 1
        try:
            await self._handle(handler, job)
        except asyncio.CancelledError:
            self._close()
            raise
        except Exception as error:
            _log.error("The job %s failed: %s: %s", job, type(error).__name__, str(error).partition("\n")[0])
        finally:
            with self._lock:
                self.busy -= 1

    async def _handle(self, handler: Handler, job: str) -> None:
        while True:
            try:
                return await handler(job)
            except DatabaseAway:
                await asyncio.sleep(beat_seconds() / 4)
            try:
                await self._database.outlast(partial(self._beat, urgent=False))
            except DatabaseAway:  # this process is leaving
                raise asyncio.CancelledError from None

    def _beat(self, urgent: bool = True) -> None:
        with self._database.write(urgent=urgent) as conn:
            workers.beat(conn, SCHEDULER.executor)

    def _retire(self) -> None:
        with contextlib.suppress(DatabaseAway), self._database.write(urgent=True) as conn:
            workers.retire(conn, SCHEDULER.executor)

    def _sweep(self, sweeps: Iterator[int]) -> None:
        """Put the jobs of workers that are gone back on their queues."""
        self._database.announce_wait()  # if it is the feeding of the queue that found no room
        holders = set()
        if next(sweeps) % _SWEEPS_BETWEEN_SEARCHES == 0:  # one that woke, took a job and died may be on no list
            pending = DBOS.list_workflows(status="PENDING", name="job", load_input=False, load_output=False)
            holders = {each.executor_id for each in pending if each.executor_id}
        with self._database.write() as conn:  # as a writer, for whom an outage is first made up for
            alive = workers.roll_call(conn)
        if gone := [each for each in holders | alive.keys() if not alive.get(each) and each != SCHEDULER.executor]:
            DBOS.recover_workflows(gone)
            with self._database.write() as conn:
                workers.forget(conn, gone)


@contextlib.contextmanager
def _repeating(work: Callable[[], None]) -> Iterator[None]:
    """On a thread of its own, since DBOS can wait a minute before it tries a database again."""
    done = threading.Event()

    def repeat() -> None:
        while not done.is_set():
            try:
                work()
            except (LakatosError, sa.exc.DBAPIError):
                pass  # the database is away, busy or full
            except Exception:
                if not done.is_set():
                    _log.exception("The upkeep of the queue failed, and is tried again.")
            done.wait(beat_seconds())

    thread = threading.Thread(target=repeat, name="lakatos-queue", daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join(beat_seconds())
