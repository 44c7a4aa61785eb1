"""One job of a batch: advancing one problem's run under the deadline, in any process."""

import time

from pydantic import BaseModel

from lakatos.errors import RunBusy
from lakatos.events import Observer, ignore
from lakatos.papers import problem
from lakatos.runner.deadline import Deadline
from lakatos.runner.hosts import Host
from lakatos.runner.templates import Template, TemplateRun
from lakatos.runs.new_run import Start
from lakatos.store import texts
from lakatos.store.postgres import impatient

BUSY = "busy"  # the outcome of a job whose run another process holds


class BatchJob(BaseModel):
    """All that a worker needs."""

    run: str
    statement: str
    source: str
    template: Template
    deadline: Deadline
    is_new: bool

    async def do(self, host: Host, observer: Observer = ignore) -> str | None:
        """A run that exists and comes up too late makes no call, and parks for lack of time."""
        if host.cause is None and not (self.is_new and time.time() >= self.deadline.calls_end):
            start = Start(problem.from_text(self.statement), {}, source=self.source)
            try:
                await TemplateRun(self.run, start, self.template, deadline=self.deadline).advance(host, None, observer)
            except RunBusy:
                return BUSY
        return None


async def do_stored_job(host: Host, job: str) -> str | None:
    """Only for a shared database, since what a folder holds would need approval."""
    with impatient(), host.database.read() as conn:
        task = BatchJob.model_validate_json(texts.get(conn, job.rpartition("/")[2]))
    return await task.do(host)
