"""Carrying a study as far as it goes now. Every step can be repeated for nothing."""

import asyncio
import concurrent.futures
import contextlib
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sa

from lakatos.campaign.setup import Template
from lakatos.errors import RunBusy, Stopped
from lakatos.events import CampaignProgress, Notice, Observer, ignore
from lakatos.models.keys import Environment
from lakatos.papers import titles
from lakatos.papers.problem import Problem
from lakatos.runner import signals
from lakatos.runner.fuse import Fuse
from lakatos.runner.hosts import Host
from lakatos.runs import continuation, new_run
from lakatos.runs.new_run import Start
from lakatos.runs.options import Options
from lakatos.runs.plans import Plan
from lakatos.store import runs, studies
from lakatos.store.database import Database
from lakatos.studies import progress
from lakatos.studies.progress import Progress

_LOOK_SECONDS = 0.5
_T = TypeVar("_T")


def start_of(statement: str, proof: str = "") -> Start:
    """The statement has been read already, and stays exactly as it is."""
    title = titles.of(statement)
    return Start(Problem(statement, title, title), {"proofs.md": f"{proof}\n"} if proof else {})


@dataclass(frozen=True)
class Job:
    """The runs about one proof or problem."""

    work: Callable[["Sitting"], Awaitable[object]]
    usual_usd: float  # what should be free before it starts beside others


class Sitting:
    def __init__(
        self, database: Database, workspace: Path, environment: Environment, observer: Observer, study: str, retry: bool
    ) -> None:
        self.database, self.workspace = database, workspace
        self._environment, self._observer, self._study, self._retry = environment, observer, study, retry
        self._host = Host(database, workspace, environment, ignore, keeps_files=True)
        self._is_closed = False  # to new jobs
        self._fuse = Fuse()
        self._counts = [0, 0, 0]  # jobs that are over, under way and left

    def hold(self, jobs: Sequence[Job], parallel: int) -> bool:
        """Returns whether it was interrupted."""
        with (
            self.database.in_use(),
            signals.counted(self.database.stop_waiting) as presses,
            concurrent.futures.ThreadPoolExecutor(1) as thread,  # the caller may have an event loop of its own
        ):
            future, heeded, looked = thread.submit(asyncio.run, self._work(jobs, parallel)), 0, time.monotonic()
            while not concurrent.futures.wait([future], timeout=0.05).done:
                if presses.count > heeded:
                    self._heed(heeded := presses.count)
                elif not presses.count and time.monotonic() - looked > _LOOK_SECONDS:
                    looked = time.monotonic()
                    self._look()
            future.result()
        return bool(presses.count)

    def read(self, query: Callable[[sa.Connection], _T]) -> _T:
        with self.database.read() as conn:
            return query(conn)

    async def advance(
        self, run: str, start: Start, template: Template, inputs: dict[str, Any], cap: float | None = None
    ) -> Progress:
        """Make the run if it is new, and take it on. `cap` is its own budget, within the study's."""
        with self.database.read() as conn:
            before, total = progress.of_run(conn, run), progress.money(conn, self._study)[1] or 0.0
        if before.stage == "completed" or (before.stage == "failed" and not self._retry):
            return before
        usual, workflow = template.usual, template.workflow
        models = continuation.at_todays_addresses(usual, self._environment)
        changed: dict[str, Any] = {"inputs": usual.inputs | inputs | {"problem": start.problem.text}}
        changed |= {"seating": usual.seating.model_copy(update={"models": models})}
        changed |= {"options": usual.options.under(Options(inputs=inputs))}  # `resume` and `reply` plan from these
        settings = usual.model_copy(update=changed | {"budget_usd": total if cap is None else cap})

        def prepare(conn: sa.Connection) -> None:
            if runs.exists(conn, run):
                runs.require_idle(runs.get(conn, run))
                runs.save_settings(conn, run, settings.to_json())
            else:
                new_run.create(conn, run, replace(start, is_apart=True), Plan(workflow, settings, [], []))
                studies.link(conn, self._study, run)

        self._fuse.running += 1
        with contextlib.suppress(RunBusy):  # another process has it in hand
            await self._host.advance(run, workflow, settings, prepare)
        self._fuse.running -= 1
        with self.database.read() as conn:
            now = progress.of_run(conn, run)
        lacks_funds = now.stage == "budget" and (cap is None or not now.has_run_out)
        if lacks_funds or now.ending.get("waiting_for") in ("key", "credit", "reset"):  # it would stop the others too
            self._is_closed = True
        is_known = now.stage == before.stage == "failed"  # a few that always fail must not keep the others out
        if not is_known and (blown := self._fuse.note(now.stage, now.reason)):
            self._is_closed = True
            self._observer(Notice(blown))
        return now

    async def _work(self, jobs: Sequence[Job], parallel: int) -> None:
        left, under_way = list(reversed(jobs)), dict[asyncio.Future[object], Job]()
        failure: BaseException | None = None
        while under_way or (left and not self._is_closed):
            has_room = not self._fuse.is_hot or not under_way
            while (
                has_room and left and len(under_way) < parallel and self._may_start(left[-1], list(under_way.values()))
            ):
                job = left.pop()
                under_way[asyncio.ensure_future(job.work(self))] = job
            self._counts = [len(jobs) - len(under_way) - len(left), len(under_way), len(left)]
            if under_way:
                for ended in (await asyncio.wait(under_way, return_when=asyncio.FIRST_COMPLETED))[0]:
                    del under_way[ended]
                    if not ended.cancelled() and ended.exception():  # the calls in flight beside it are paid for
                        failure, self._is_closed = failure or ended.exception(), True
        await self._host.hang_up()
        if failure:
            raise failure

    def _may_start(self, job: Job, beside: list[Job]) -> bool:
        """A tight budget should see a few jobs through, and not leave many half done."""
        if self._is_closed or not (beside and job.usual_usd):
            return not self._is_closed
        with self.database.read() as conn:
            used, budget = progress.money(conn, self._study)
        return used + sum(each.usual_usd for each in (job, *beside)) <= (budget or 0)

    def _look(self) -> None:
        with contextlib.suppress(Exception):  # neither a closed terminal nor an outage may stop the work
            with self.database.read() as conn:
                study, (used, budget) = studies.get(conn, self._study), progress.money(conn, self._study)
                if study and study.stop_requested:
                    self._stop("Stopped on request.")
                spent = progress.confirmed(conn, self._study) if used else 0.0
            over, under_way, left = self._counts
            self._observer(CampaignProgress(self._study, over, under_way, left, 0, spent, budget or 0.0, None))

    def _stop(self, why: str) -> None:
        self._is_closed = True
        self._host.stop(Stopped(why))

    def _heed(self, presses: int) -> None:
        self._stop("Stopped by Ctrl-C.")
        said = (
            f"Stopping: the calls in flight ({self._host.in_flight}) may finish. Press Ctrl-C again to leave at once."
        )
        if presses > 1:
            said = f"Leaving at once. The calls in flight ({self._host.in_flight}) may be billed."
            self._host.abandon()
        with contextlib.suppress(Exception):
            self._observer(Notice(said))
