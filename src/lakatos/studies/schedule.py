"""Which jobs a study has, and how far it has got. The command that starts it feeds the queue."""

from collections import deque

import sqlalchemy as sa

from lakatos.errors import DatabaseAway, LakatosError, Stopped
from lakatos.events import CampaignProgress, Notice
from lakatos.runner.loop import Runner, Work
from lakatos.runs.stored_setup import money
from lakatos.store import runs, studies
from lakatos.store.tables import Study
from lakatos.studies import progress
from lakatos.studies.designs import design_of
from lakatos.studies.jobs import StudyJob

_AHEAD = 200  # on the queue and not started


async def do_job(runner: Runner, name: str) -> None:
    _, study, turn, retry, number = name.split("/")
    job = StudyJob(runner.host, runner.tell, study, turn, retry == "retry")
    await runner.host.wait_while(lambda: runner.host.fuses[study].is_hot)
    try:
        if (found := job.read(job.require_wanted)).closed is None:
            await job.read(lambda conn: design_of(conn, found)).work_on(int(number), job)
    except Stopped:
        pass
    except DatabaseAway:
        raise
    except Exception:  # such as a missing key
        job.close_study()
        raise


def stop(conn: sa.Connection, name: str) -> None:
    if not studies.update(conn, name, stop_requested=True):
        raise LakatosError(f"There is no calibration or comparison {name!r}.")
    for run in studies.runs_of(conn, name):
        if runs.get(conn, run).is_live:
            runs.request_stop(conn, run)


class StudySchedule(Work):
    def __init__(self, runner: Runner, study: Study, retry: bool) -> None:
        self.prefix = f"study/{study.name}/"
        self._runner, self._database, self._study = runner, runner.host.database, study
        with self._database.read() as conn:
            self._design = design_of(conn, study)
        common = f"{self.prefix}{study.turn}/{'retry' if retry else 'once'}"
        self._left = deque(f"{common}/{number}" for number in range(1, self._design.size + 1))
        self._enqueued: set[str] = set()
        self._failure: str | None = None

    async def do(self, job: str) -> None:
        await do_job(self._runner, job)

    def feed(self) -> bool:
        for job, failure in self._runner.queue.outcomes(self._enqueued).items():
            self._enqueued.remove(job)
            self._failure = self._failure or failure
        with self._database.read() as conn:
            now, (used, budget) = studies.get(conn, self._study.name), money(conn, self._study.name)
            room = studies.count_running(conn, self._study.name) + _AHEAD if self._left else 0
        if now.turn != self._study.turn:
            self._runner.tell(Notice(f"Another command has taken {now.name} over."))
            return True
        is_open = now.closed is None and not now.stop_requested
        if not is_open or len(self._left) == self._design.size:  # at the start, those of an earlier command
            self._enqueued.difference_update(self._runner.queue.withdraw())
        due = []
        # A tight budget should see a few jobs through, and not leave many half done.
        while is_open and self._left and len(self._enqueued) < room:
            usual = self._design.job_usd
            if self._enqueued and usual and used + (len(self._enqueued) + 1) * usual > (budget or 0):
                break
            due.append(self._left.popleft())
            self._enqueued.add(due[-1])
        self._runner.queue.enqueue(due)
        if self._enqueued:
            return False
        if self._failure:
            raise LakatosError(self._failure)
        if now.closed:
            self._runner.tell(Notice(now.closed))
        return True

    def call_off(self) -> None:
        with self._database.write() as conn:
            if studies.get(conn, self._study.name).turn == self._study.turn:
                stop(conn, self._study.name)

    def progress(self) -> CampaignProgress:
        name, left = self._study.name, len(self._left) + len(self._enqueued)
        with self._database.read() as conn:
            spent, budget = progress.confirmed(conn, name), money(conn, name)[1]
            running = min(left, studies.count_running(conn, name))
        return CampaignProgress(name, self._design.size - left, running, left - running, 0, spent, budget or 0.0)
