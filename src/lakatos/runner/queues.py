"""A queue of named jobs that outlives its workers, on DBOS. A job is delivered at least once.

DBOS keeps one limit for all the workers of a queue. So jobs wait in a queue that nobody listens to, and a worker
moves as many as it has room for to a queue of its own. Those of a worker that is gone are moved back.
"""

import asyncio
import contextlib
import logging
import threading
import time
from collections import deque
from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from functools import partial
from typing import Any

import sqlalchemy as sa
from dbos import DBOS, EnqueueOptions

from lakatos.errors import DatabaseAway, LakatosError
from lakatos.runner import scheduler
from lakatos.runner.scheduler import SCHEDULER
from lakatos.store import disk_space, postgres, workers
from lakatos.store.clock import beat_seconds
from lakatos.store.database import Database

Handler = Callable[[str], Awaitable[str | None]]  # what it returns is the job's outcome

WAITING = "jobs"
_BATCH = 200
_POLL_SECONDS = 0.2
_OUTCOME_SECONDS = 10.0
_UNFINISHED = ["ENQUEUED", "PENDING"]
_TAKE_TURN = sa.text("SELECT pg_try_advisory_xact_lock(hashtext('lakatos jobs'))")
_log = logging.getLogger(__name__)
_served: list[Handler] = []


@DBOS.workflow(name="job", max_recovery_attempts=None)
async def _job(job: str) -> str | None:
    if not _served:
        raise asyncio.CancelledError  # it stays pending, under a worker that is about to retire
    return await _served[0](job)


class Queue:
    def __init__(self, database: Database, prefix: str = "") -> None:
        """It takes only the jobs whose names start with `prefix`."""
        self.busy = 0
        self._database = database
        self._prefix = prefix
        self._is_open = False
        self._done: deque[tuple[str, str | None]] = deque()  # lately, here. DBOS notes an outcome a moment later
        self._lock = threading.Lock()

    @contextlib.contextmanager
    def serving(self, handler: Handler, parallel: int) -> Iterator[None]:
        """Work on at most `parallel` jobs at once. Leaving takes no new ones, and waits for those that run.

        A job whose handler is cancelled goes to the next worker, and this one takes no more. One whose handler
        raises is logged and done with, unless it was only the database that went away.
        """
        url = scheduler.url_of(self._database.path.parent, self._database.url)
        with contextlib.ExitStack() as stack:
            stack.enter_context(self._database.in_use())
            stack.enter_context(SCHEDULER.running(self._database, for_jobs=True))
            if SCHEDULER.url != url or (parallel and _served):
                raise LakatosError("This process is at work on another queue or database. Start one for each.")
            self._engine = _server_engine(url) if self._database.is_shared else scheduler.file_engine(url)
            self._client = stack.enter_context(scheduler.connected(self._engine))
            stack.enter_context(_repeating(self._sweep, beat_seconds()))
            if parallel:
                self._database.persist(self._beat)
                stack.enter_context(_repeating(self._beat, beat_seconds()))
                _served.append(partial(self._work, handler))
                stack.callback(_served.clear)
                self._is_open, self._done = True, deque(maxlen=parallel)
                stack.callback(self._retire)
                stack.enter_context(_repeating(partial(self._take, parallel), _POLL_SECONDS))
            yield

    def enqueue(self, jobs: Sequence[str]) -> None:
        """A name that has been enqueued before is passed over."""
        for start in range(0, len(jobs), _BATCH):
            self._database.persist(partial(self._enqueue, jobs[start : start + _BATCH]))

    def outcomes(self, jobs: Collection[str]) -> dict[str, str | None]:
        """Of those that have ended, on any worker."""
        with self._lock:
            here = {job: outcome for job, outcome in self._done if job in jobs}
        if not (others := [job for job in jobs if job not in here]):
            return here
        ended = self._client.list_workflows(workflow_ids=others, status=["SUCCESS", "ERROR"], load_input=False)
        return here | {each.workflow_id: str(each.error) if each.error else each.output for each in ended}

    def withdraw(self, *, taken_too: bool = False) -> list[str]:
        """Cancel its jobs that wait, and name them. One that a worker has begun goes on, but never comes again."""
        queue, status = (None, _UNFINISHED) if taken_too else (WAITING, "ENQUEUED")
        if jobs := self._names(queue, self._prefix, status=status):
            with self._database.watching_room():
                self._client.cancel_workflows(jobs)
        return jobs

    def close(self) -> None:
        """Take no more jobs."""
        with self._lock:
            self._is_open = False

    def _enqueue(self, jobs: Sequence[str]) -> None:
        options: EnqueueOptions = {"queue_name": WAITING, "workflow_name": "job", "app_version": scheduler.VERSION}
        with self._database.watching_room(), self._engine.begin() as conn:
            for job in jobs:
                self._client.enqueue_in_transaction(conn, {**options, "workflow_id": job}, job)

    def _names(self, queue: str | None, prefix: str = "", **filters: Any) -> list[str]:
        found = self._client.list_workflows(
            queue_name=queue, workflow_id_prefix=prefix or None, load_input=False, load_output=False, **filters
        )
        return [each.workflow_id for each in found if each.workflow_id.startswith(prefix)]  # SQLite ignores case

    def _take(self, parallel: int) -> None:
        if not self._is_open or self.busy >= parallel:
            return
        own, most = SCHEDULER.executor, min(parallel - self.busy, _BATCH)
        with self._engine.begin() as conn:
            if self._database.is_shared and not conn.scalar(_TAKE_TURN):  # or two would take the same jobs
                return
            if not (jobs := self._names(WAITING, self._prefix, status="ENQUEUED", limit=most)):
                return
            room = parallel - len(self._names(own, status="ENQUEUED")) - self.busy
            if room > 0:  # its queue is registered each time, since one who took it for dead has deleted that
                self._client.register_queue(own, worker_concurrency=parallel)
                self._client.resume_workflows(jobs[:room], queue_name=own)
        DBOS.wake_queue(own)

    async def _work(self, handler: Handler, job: str) -> str | None:
        with self._lock:
            if not self._is_open:
                raise asyncio.CancelledError
            self.busy += 1
        try:
            outcome = await self._handle(handler, job)
            with self._lock:
                self._done.append((job, outcome))
            return outcome
        except asyncio.CancelledError:
            self.close()
            raise
        finally:
            with self._lock:
                self.busy -= 1

    async def _handle(self, handler: Handler, job: str) -> str | None:
        while True:
            try:
                return await handler(job)
            except DatabaseAway:
                await asyncio.sleep(beat_seconds() / 4)
            except Exception as error:
                cause = f"{type(error).__name__}: {error}".partition("\n")[0]
                _log.error("The job %s failed: %s", job, cause)
                return cause
            try:
                await self._database.outlast(partial(self._beat, urgent=False))
            except DatabaseAway:  # this process is leaving
                raise asyncio.CancelledError from None

    def _beat(self, urgent: bool = True) -> None:
        with self._database.write(urgent=urgent) as conn:
            workers.beat(conn, SCHEDULER.executor)

    def _retire(self) -> None:
        self.close()
        while self.busy:
            time.sleep(0.02)
        own, done, until = SCHEDULER.executor, set(dict(self._done)), time.monotonic() + _OUTCOME_SECONDS
        with contextlib.suppress(DatabaseAway, sa.exc.DBAPIError):  # another's sweep does it, then
            while done.intersection(self._names(own, status="PENDING")) and time.monotonic() < until:
                time.sleep(0.02)
            self._dismiss(own)
            with self._database.write(urgent=True) as conn:
                workers.retire(conn, own)

    def _sweep(self) -> None:
        self._database.announce_wait()  # if it is the feeding of the queue that found no room
        queues = {each.name for each in self._client.list_queues() if each.name.startswith(scheduler.WORKER)}
        with self._database.write() as conn:  # as a writer, for whom an outage is first made up for
            alive = workers.living(conn)
        for gone in queues - alive - {SCHEDULER.executor}:
            self._dismiss(gone)

    def _dismiss(self, worker: str) -> None:
        if jobs := self._names(worker, status=_UNFINISHED):
            self._client.resume_workflows(jobs, queue_name=WAITING)
        self._client.delete_queue(worker)


def _server_engine(url: sa.URL) -> sa.Engine:
    """In an outage it raises `DatabaseAway`. DBOS would wait out its own errors, deaf to Ctrl-C."""

    def translate(context: sa.engine.ExceptionContext) -> None:
        error = context.sqlalchemy_exception
        is_outage = context.is_disconnect or isinstance(error, sa.exc.OperationalError)
        if is_outage and not context.is_pre_ping and not (error and disk_space.lack_behind(error)):
            raise DatabaseAway(f"The database {postgres.shown(url)} is away.")

    engine = sa.create_engine(postgres.with_time_limits(url), pool_pre_ping=True)
    sa.event.listen(engine, "begin", lambda conn: conn.exec_driver_sql(postgres.limit_silence()))
    sa.event.listen(engine, "handle_error", translate)
    return engine


@contextlib.contextmanager
def _repeating(work: Callable[[], None], seconds: float) -> Iterator[None]:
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
            done.wait(seconds)

    thread = threading.Thread(target=repeat, name="lakatos-queue", daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join(beat_seconds())
