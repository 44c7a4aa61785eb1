"""A process that does the jobs of every campaign, study and batch in a shared database."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from lakatos.errors import LakatosError
from lakatos.events import Notice, Observer, ignore
from lakatos.first_proof import jobs as batch
from lakatos.runner.loop import Runner, Work, require_parallel
from lakatos.runs.home import Home
from lakatos.studies import schedule as study


def work(home: Home, *, parallel: int = 16, on_event: Observer = ignore) -> None:
    """Serve every campaign, study and batch of a shared database, until Ctrl-C."""
    require_parallel(parallel, has_workers=False)
    home.require_trust()
    if not home.database_url:  # what a folder holds would need approval first
        raise LakatosError("A worker needs a shared database: --database postgresql://USER@HOST/NAME.")
    on_event(Notice(f"Working for {home.database.name}, on up to {parallel} problems at once."))
    runner = Runner(home, [home.configured()], on_event, "none")
    runner.run_many(_AllWork(runner), parallel)


class _AllWork(Work):
    def __init__(self, runner: Runner) -> None:
        from lakatos.campaign.schedule import Schedule  # the readers of papers are slow to load

        self._host, self._campaigns = runner.host, Schedule(runner, None)
        self._kinds: dict[str, Callable[[str], Awaitable[str | None]]] = {
            "campaign": self._campaigns.do,
            "study": partial(study.do_job, runner),
            "batch": partial(batch.do_stored_job, runner.host),
        }

    async def do(self, job: str) -> str | None:
        outcome = await self._kinds[job.partition("/")[0]](job)
        if self._host.cause:  # it may have been cut short, so the next worker gets it
            raise asyncio.CancelledError
        return outcome

    def feed(self) -> bool:
        return self._campaigns.feed()
