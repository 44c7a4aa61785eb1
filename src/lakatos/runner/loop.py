"""The one loop that sees work through: a run, a campaign, a study or a batch. It owns Ctrl-C, deadline and progress."""

import concurrent.futures
import contextlib
import math
import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING

from lakatos.errors import DatabaseAway, LakatosError, RunBusy, Stopped, cause_of
from lakatos.events import CampaignProgress, Notice, Observer, dollars, shielded
from lakatos.runner import signals
from lakatos.runner.hosts import Folders, Host, noting_write_errors
from lakatos.runs.folders import write_files
from lakatos.runs.home import Home
from lakatos.runs.option_layers import Options
from lakatos.store.tables import Call

if TYPE_CHECKING:
    from lakatos.runner.queues import Queue

MOST_PARALLEL = 2_000
_TICK_SECONDS = 0.2
_GLANCE_SECONDS = 0.05
_PROGRESS_SECONDS = 2.0


def require_parallel(parallel: int, *, has_workers: bool) -> None:
    """With workers, 0 leaves everything to them."""
    if not (least := int(not has_workers)) <= parallel <= MOST_PARALLEL:
        raise LakatosError(f"--parallel is from {least} to {MOST_PARALLEL:,}.")


class Work:
    """Many runs. A kind of work says which jobs there are, does one, and reports on them."""

    prefix = ""  # of the names of its jobs, as KIND/NAME/
    ends_at = math.inf

    async def do(self, job: str) -> str | None:
        """A job may come twice, so every step can be repeated for nothing. An error becomes its outcome."""
        raise NotImplementedError

    def feed(self) -> bool:
        """Enqueue what is due. Returns whether the work has gone as far as it can."""
        raise NotImplementedError

    def follow(self) -> bool:
        """Bring its files up to date, also once nothing is fed. Returns whether more of that is left."""
        return False

    def call_off(self) -> None:
        """After Ctrl-C, keep the workers of a shared database from going on with it."""

    def progress(self) -> CampaignProgress | None:
        return None


class Runner:
    queue: "Queue"  # while it runs many

    def __init__(self, home: Home, options: Iterable[Options], observer: Observer, folders: Folders) -> None:
        """`options` may name the variables that hold keys."""
        self.tell = shielded(observer)
        self.host = Host(home.database, home.path, home.environment(*options), folders)
        self._presses = signals.Interrupts(home.database.stop_waiting)
        self._began: tuple[float, int] | None = None
        self._reported = -math.inf

    @property
    def was_interrupted(self) -> bool:
        return self._presses.count > 0

    @property
    def has_left_at_once(self) -> bool:
        return self._presses.count > 1

    def run_one(self, advance: Callable[[], Awaitable[object]]) -> None:
        from lakatos.runner.scheduler import SCHEDULER  # DBOS is slow to load, and `show` needs none of it

        database = self.host.database
        with database.in_use(), SCHEDULER.running(database), signals.counted(database.stop_waiting) as self._presses:
            future = SCHEDULER.submit(advance)
            self._see_through(
                lambda: bool(concurrent.futures.wait([future], _GLANCE_SECONDS).done), lambda: not future.done()
            )
        if not self.has_left_at_once:
            with contextlib.suppress(concurrent.futures.CancelledError):  # stopped before it was taken
                future.result()

    def run_many(self, work: Work, parallel: int) -> None:
        """At most `parallel` of its jobs run here. On a shared database, workers take the others."""
        from lakatos.runner.queues import Queue

        def tick() -> bool:
            is_over = False
            with contextlib.suppress(DatabaseAway):
                work.follow()
                is_over = work.feed()
                if is_over or time.monotonic() - self._reported >= _PROGRESS_SECONDS:
                    self._report(work.progress())
            time.sleep(0 if is_over else _TICK_SECONDS)
            return is_over

        def has_more() -> bool:
            queue.close()
            try:
                if self.was_interrupted and self.host.database.is_shared:
                    call_off()
                return bool(queue.busy) | work.follow()
            except Exception as error:
                if queue.busy or isinstance(error, DatabaseAway):  # the calls in flight go first
                    return True
                raise

        call_off = cache(work.call_off)  # until it has succeeded once
        self.queue = queue = Queue(self.host.database, work.prefix)
        with (
            signals.counted(self.host.database.stop_waiting) as self._presses,
            queue.serving(partial(self._do, work), parallel),
        ):
            self._see_through(tick, has_more, work.ends_at)

    def write_files(self, run: str) -> None:
        """Of a run that has come to rest. If another process has taken it since, that one writes them."""
        with contextlib.suppress(RunBusy), noting_write_errors(self.tell):
            write_files(self.host.database, run, self.host.workspace, self.host.environment)

    def _see_through(self, tick: Callable[[], bool], has_more: Callable[[], bool], ends_at: float = math.inf) -> None:
        host, is_finished = self.host, False
        try:
            while not self.was_interrupted and time.time() < ends_at and not tick():
                pass
        finally:  # after an error too, since the calls in flight are paid for
            host.stop(Stopped("Stopped by Ctrl-C." if self.was_interrupted else "Its process is leaving."))
            try:
                if self.was_interrupted and host.is_busy:
                    self._warn(_stopping(host.in_flight()))
                while not self.has_left_at_once and time.time() < ends_at and not (is_finished := not has_more()):
                    time.sleep(_GLANCE_SECONDS)
            finally:
                if self.has_left_at_once:
                    self._warn(_leaving(host.in_flight()))
                if not is_finished and (self.has_left_at_once or time.time() >= ends_at):
                    host.abandon()
                host.close()

    async def _do(self, work: Work, job: str) -> str | None:
        try:
            return await work.do(job)
        except DatabaseAway:  # the queue brings the job again
            raise
        except Exception as error:
            cause = self.host.environment.redact(cause_of(error))
            if not work.prefix:  # a worker, whose log is all that its machine shows
                self.tell(Notice(f"The job {job} failed: {cause}"))
            return cause

    def _report(self, now: CampaignProgress | None) -> None:
        self._reported = time.monotonic()
        if now is not None:
            since, before = self._began = self._began or (self._reported, now.finished)
            pace = (self._reported - since) / (now.finished - before) if now.finished > before else None
            self.tell(replace(now, seconds_left=pace and pace * (now.left + now.under_way / 2)))

    def _warn(self, text: str) -> None:
        self.tell(Notice(f"{text} {self.host.database.hold.in_words()}".strip()))


def _stopping(in_flight: list[Call]) -> str:
    return (
        f"Stopping: nothing new starts, and the calls in flight ({len(in_flight)}) may finish. "
        "Press Ctrl-C again to leave at once."
    )


def _leaving(in_flight: list[Call]) -> str:
    lost = [call for call in in_flight if call.job is None]
    said = "Leaving at once."
    if lost:
        most = sum(call.held_usd for call in lost) if all(call.priced for call in lost) else None
        cost = f"up to {dollars(most)}" if most is not None else "an unknown amount"
        said += f" The calls in flight ({len(lost)}) are lost: they may be billed {cost}, and resume makes them again."
    if jobs := len(in_flight) - len(lost):
        said += f" Background jobs ({jobs}) go on and are billed; resume picks them up."
    return said
