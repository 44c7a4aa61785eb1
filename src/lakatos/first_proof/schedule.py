"""Which jobs a batch has, and keeping its output folder up to date."""

import time
import uuid
from typing import Any

from lakatos.errors import DatabaseAway, LakatosError, cause_of
from lakatos.events import Notice
from lakatos.first_proof import jobs
from lakatos.first_proof.batch_plans import BatchPlan
from lakatos.first_proof.contenders import Contender
from lakatos.first_proof.output_files import OutputFolder
from lakatos.runner.loop import Runner, Work
from lakatos.store import calls, runs, texts


class BatchSchedule(Work):
    def __init__(self, runner: Runner, plan: BatchPlan, folder: OutputFolder, contenders: list[Contender]) -> None:
        self.prefix = f"batch/{folder.record.batch}/"
        if time.time() < plan.deadline.at:  # past it there is nothing to be in time for, and TeX may as well finish
            self.ends_at = plan.deadline.work_ends
        self._runner, self._database, self._deadline = runner, runner.host.database, plan.deadline
        self._folder, self._contenders = folder, contenders
        self._slots = len(contenders) if self._database.is_shared else plan.parallel
        self._entries = [each.entry for each in contenders]
        self._enqueued: dict[str, tuple[Contender, jobs.BatchJob]] = {}
        self._is_behind = self._was_fed = False
        superseded = folder.record.runs.keys() - {each.run for each in self._entries}
        with self._database.read() as conn:
            self._earlier = [call for run in superseded for call in calls.of_run(conn, run)]
        self._look(now=True)

    async def do(self, job: str) -> str | None:
        if job not in self._enqueued:  # an earlier command's, or one that came with the folder
            return None
        contender, task = self._enqueued[job]
        return await task.do(self._runner.host, contender.hear)

    def feed(self) -> bool:
        if not self._was_fed:
            self._runner.queue.withdraw(taken_too=True)  # an earlier command's, with its budget and deadline
            self._was_fed = True
        if time.time() >= self._deadline.calls_end:
            return not self._enqueued
        for contender in [each for each in self._contenders if each.is_due][: self._slots - len(self._enqueued)]:
            if task := contender.next_task():
                self._folder.record.finished_at = None
                job = f"{self.prefix}{uuid.uuid4().hex}/{self._stored(task)}"
                self._enqueued[job], contender.is_enqueued = (contender, task), True
                self._runner.queue.enqueue([job])
        return not self._enqueued and all(each.due is None for each in self._contenders)

    def follow(self) -> bool:
        ended = self._runner.queue.outcomes(self._enqueued)
        changed = self._look(now=bool(ended))
        for job, outcome in ended.items():
            contender, _ = self._enqueued.pop(job)
            contender.take_outcome(outcome)
            if self._database.is_shared and contender.entry.report:  # a worker writes no files
                self._runner.write_files(contender.entry.run)
        if changed or ended or self._is_behind:
            was_behind, self._is_behind = self._is_behind, False
            try:
                self.publish()
            except LakatosError as error:
                self._is_behind = True
                if not was_behind:
                    self._runner.tell(Notice(str(error)))
        return any(each.drafts.typesetting for each in self._contenders)

    def call_off(self) -> None:
        self._runner.queue.withdraw(taken_too=True)
        with self._database.write() as conn:
            for _, task in self._enqueued.values():
                if runs.exists(conn, task.run):
                    runs.request_stop(conn, task.run)

    def finish(self) -> dict[str, Any]:
        self._look(now=True)
        self._folder.record.finished_at = self._folder.record.finished_at or time.time()
        self.publish()
        return self._folder.summary(self._entries, self._earlier)

    def publish(self) -> None:
        try:
            self._folder.publish(self._entries, self._earlier, self._runner.tell)
        except OSError as error:
            raise LakatosError(
                f"{self._folder.path} cannot be written ({error}). Once it can be, give the same command again."
            ) from None

    def _stored(self, task: jobs.BatchJob) -> str:
        """The key under which a worker finds it."""
        if not self._database.is_shared:
            return ""
        with self._database.write() as conn:
            return texts.put(conn, task.model_dump_json())

    def _look(self, *, now: bool) -> bool:
        changed = False
        for each in self._contenders:
            try:
                changed |= each.look(now=now)
            except DatabaseAway:
                break
            except Exception as error:  # one run that cannot be read must not cost the others their deadline
                changed |= each.entry.error is None
                each.entry.error, each.due = f"Its run cannot be read: {cause_of(error)}", None
                each.drafts.typesetting = None
        return changed
