"""One problem of a batch: how its run stands, and when that is advanced next."""

import time
from dataclasses import dataclass

import sqlalchemy as sa

from lakatos.errors import DatabaseAway, LakatosError
from lakatos.events import CallEnded, Event, Notice, Observer, Recorded, RunStarted, ignore
from lakatos.first_proof.batch_plans import BatchPlan
from lakatos.first_proof.drafts import Drafts
from lakatos.first_proof.jobs import BUSY, BatchJob
from lakatos.first_proof.output_files import ProblemOutput
from lakatos.models.faults import TRANSIENT
from lakatos.runner.single_run import replan, with_todays_facts
from lakatos.runner.templates import Template
from lakatos.runs import report
from lakatos.runs.controls import any_reply
from lakatos.runs.home import Home
from lakatos.store import calls, documents, runs, texts
from lakatos.store.postgres import impatient
from lakatos.strategies.council.state import ANSWER, REFERENCES

_LOOK_EVERY = 1.0  # seconds, when the run says nothing
_FIRST_PAUSE = 30  # times retry_wait: the call's own retries have failed already
_LONGEST_PAUSE = 900.0


@dataclass
class Contender:
    home: Home
    batch: BatchPlan
    entry: ProblemOutput
    drafts: Drafts
    observer: Observer
    waits_for_relay: bool
    due: float | None = 0.0  # when to advance it next; None for never
    is_enqueued: bool = False
    _run: runs.Run | None = None
    _seen: object = None
    _next_look: float = 0.0
    _calls_before: int | None = None  # the last advance; None until there is one
    _pauses: int = 0

    def look(self, *, now: bool = False) -> bool:
        """Bring the entry up to date. True if it has changed."""
        changed = False
        if now or time.monotonic() >= self._next_look:
            self._next_look = time.monotonic() + _LOOK_EVERY
            with impatient(), self.home.database.read() as conn:
                changed = runs.exists(conn, self.entry.run) and self._read(conn)
        state = self.entry.report and self.entry.report.state
        was_stopped = self._calls_before is not None and self._run is not None and self._run.stop_requested
        if self.entry.id not in self.batch.tasks or state == "completed" or was_stopped:
            self.due = None
        return self.drafts.typeset() | changed

    @property
    def is_due(self) -> bool:
        found = self.entry.report
        if self.is_enqueued or self.due is None or time.time() < self.due:
            return False
        if found and found.waiting_for == "relay" and self._calls_before is not None:
            return any_reply(report.slips_of(self.entry.calls, self.home.path / self.entry.run).values(), ignore)
        return not (found and found.state == "running")  # in another process, such as `lakatos reply`

    def next_task(self) -> BatchJob | None:
        """None if it cannot go on."""
        planned, self._calls_before = self.batch.tasks[self.entry.id], len(self.entry.calls)
        plan = planned.plan
        if self._run is not None:
            try:
                plan = replan(self.home, self._run, with_todays_facts(self.home, self.batch.changes), self.hear)
            except DatabaseAway:
                raise
            except LakatosError as error:
                self.take_outcome(str(error))
                return None
        template = Template(definition=plan.workflow.source.to_json(), settings=plan.settings.to_json())
        self.home.vouch_for(template.definition, plan.settings)
        return BatchJob(
            run=self.entry.run,
            statement=planned.statement,
            source=planned.source,
            template=template,
            deadline=self.batch.deadline,
            is_new=self._run is None,
        )

    def take_outcome(self, outcome: str | None) -> None:
        self.is_enqueued, self.due = False, self._next_due(outcome)

    def _read(self, conn: sa.Connection) -> bool:
        entry = self.entry
        self._run, entry.calls = runs.get(conn, entry.run), calls.of_run(conn, entry.run)
        latest = documents.latest(conn, entry.run)
        seen = (report.state_of(self._run), entry.calls, latest)
        if seen == self._seen:
            return False
        self._seen, entry.report = seen, report.build(conn, self._run, self.home.path / entry.run)
        answer, references = (texts.get(conn, latest[n].text) if n in latest else "" for n in (ANSWER, REFERENCES))
        if answer.strip():
            drafts = {each.text for name, each in latest.items() if name.startswith("drafts/")}
            entry.is_edited = latest[ANSWER].author == documents.RESEARCHER and latest[ANSWER].text not in drafts
            self.drafts.take((answer, references))
        return True

    def _next_due(self, error: str | None) -> float | None:
        found = self.entry.report
        if error == BUSY:
            return time.time() + _LOOK_EVERY
        if error is not None:
            self.entry.error = error
            self._say(f"failed: {error}")
        if error is not None or found is None:
            return None
        self._say(f"{found.state}. {found.reason or ''}")
        for each in found.relay:
            self._say(f"copy {each.prompt_file}, and save the reply as {each.reply_file}")
        if found.waiting_for == "relay":
            return time.time() + _LOOK_EVERY if self.waits_for_relay else None
        if found.waiting_for == "worker":
            return time.time() + _FIRST_PAUSE
        made = self.entry.calls[self._calls_before :]
        # A request that the provider rejects parks the run in the same way, and would only be rejected again.
        may_pass = any(call.fault in (*TRANSIENT, "timeout") for call in made)
        may_pass |= any(call.is_open_job for call in self.entry.calls)
        if found.waiting_for == "reset" or (found.waiting_for == "provider" and may_pass):
            return self._after_a_pause(found.until or 0, any(call.status == "answered" for call in made))
        return None

    def _after_a_pause(self, not_before: float, has_progressed: bool) -> float | None:
        self._pauses = 0 if has_progressed else min(self._pauses + 1, 30)
        retry_wait = self.batch.tasks[self.entry.id].plan.settings.options.retry_wait
        pause = min(retry_wait * _FIRST_PAUSE * 2.0**self._pauses, _LONGEST_PAUSE)
        due = max(time.time() + pause, not_before)
        if due >= self.batch.deadline.calls_end:
            self._say("There is no time left to try again.")
            return None
        self._say(f"It is resumed in {due - time.time():,.0f} s.")
        return due

    def hear(self, event: Event) -> None:
        """From the thread that advances its run, if that is done here."""
        self._next_look = 0.0
        match event:
            case Notice(text):
                self._say(text)
            case RunStarted():
                self._say(f"run {event.run}, in {event.folder}")
            case CallEnded(problem=str(problem)):
                self._say(f"{event.seat}: {problem}")
            case Recorded("round", data):
                said = report.verdict_in_words(data.get("verdict"), data.get("weightless", False), data.get("problem"))
                self._say(f"round {data.get('number')}: {said}")

    def _say(self, text: str) -> None:
        self.observer(Notice(f"[{self.entry.id}] {text}".strip()))
