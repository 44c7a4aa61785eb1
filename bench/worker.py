"""A worker with no campaign around it: each job is a run of one small problem."""

import asyncio
import contextlib
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from lakatos import Workspace
from lakatos.errors import RunBusy
from lakatos.runner import signals
from lakatos.runner.hosts import Host
from lakatos.runner.queues import Queue
from lakatos.runs import new_run
from lakatos.runs.new_run import Start
from lakatos.runs.preparation import plan_of
from lakatos.store import runs


class Worker:
    def __init__(self, path: Path, url: str | None = None, keeps_files: bool = False, **options: Any) -> None:
        self.workspace = Workspace(path, url)
        self.database = self.workspace.database
        self.plan = plan_of(self.workspace, _start("any"), options)
        self.environment = self.workspace.environment(self.plan.settings.options)
        self.host = Host(self.database, path, self.environment, "quiet" if keeps_files else "none")
        self.queue = Queue(self.database)
        self.endings: dict[str, Any] = {}

    async def advance(self, job: str) -> None:
        start = _start(job)
        settings = self.plan.settings
        settings = settings.model_copy(update={"inputs": settings.inputs | {"problem": start.problem.text}})
        prepare = partial(_create, run=job, start=start, plan=replace(self.plan, settings=settings))
        self.endings[job] = await self.host.advance(job, self.plan.workflow, settings, prepare)

    async def handle(self, job: str) -> None:
        while True:
            with contextlib.suppress(RunBusy):
                await self.advance(job)
                if self.endings[job][1].get("waiting_for") != "worker":
                    return
            await asyncio.sleep(0.2)


def serve(path: Path, jobs: list[str], parallel: int, options: dict[str, Any]) -> None:
    """For `harness.launch`. On SIGTERM it lets the running jobs finish."""
    worker = Worker(path, **options)
    with signals.counted(worker.database.stop_waiting) as presses, worker.queue.serving(worker.handle, parallel):
        worker.queue.enqueue(jobs)
        while not presses.count:
            time.sleep(0.05)


def _start(job: str) -> Start:
    return Start.read(None, f"# {job}\n\nProve that the tree {job} has two leaves.\n", {})


def _create(conn: Any, run: str, start: Start, plan: Any) -> None:
    if not runs.exists(conn, run):
        new_run.create(conn, run, start, plan)
