"""One problem of a First Proof batch: advancing its run under the batch's deadline, and following its best draft."""

import asyncio
import concurrent.futures
import contextlib
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sa

from lakatos import textfiles
from lakatos.errors import LakatosError, RunBusy
from lakatos.events import CallEnded, Event, Notice, Observer, Recorded, RunStarted
from lakatos.first_proof import submission_tex
from lakatos.first_proof.output_files import Entry, short_hash
from lakatos.first_proof.submission_tex import Document
from lakatos.flow.advance import Advance
from lakatos.models.faults import TRANSIENT
from lakatos.runner.driver import GRACE, Driver
from lakatos.runner.signals import Interrupts
from lakatos.runner.single_run import driver_of, resume
from lakatos.runs import new_run, report
from lakatos.runs.home import Home
from lakatos.runs.model_assignment import seated_models
from lakatos.runs.new_run import Start
from lakatos.runs.options import Options
from lakatos.runs.plans import Plan
from lakatos.store import calls, documents, runs, texts
from lakatos.strategies.council.state import ANSWER, REFERENCES
from lakatos.tools import tex
from lakatos.tools.sandbox import Sandbox

T = TypeVar("T")

_LOOK_EVERY = 1.0  # seconds, when the run says nothing
_FIRST_PAUSE = 30  # times retry_wait: the call's own retries have failed already
_LONGEST_PAUSE = 900.0
_OUT_OF_TIME = {"reason": "The deadline of the batch is reached.", "waiting_for": "time"}


@dataclass(frozen=True)
class Deadline:
    started_at: float
    hours: float

    @property
    def at(self) -> float:
        return self.started_at + self.hours * 3600

    @property
    def margin(self) -> float:
        seconds = self.hours * 3600
        return min(max(seconds / 20, 6), 300, seconds / 2)

    @property
    def calls_end(self) -> float:
        return self.at - self.margin

    @property
    def runs_end(self) -> float:
        """For what a call's time limit does not end, such as a script."""
        return self.at - self.margin * 2 / 3

    @property
    def batch_ends(self) -> float:
        return self.at - self.margin / 3

    def hours_for(self, active_seconds: float) -> float:
        """The time limit under which a run's grace for its last calls ends at `calls_end`."""
        return (active_seconds + max(self.calls_end - time.time(), 0.001)) / (1 + GRACE) / 3600


@dataclass
class _BatchDriver(Driver):
    """Signals reach only the main thread, so a run in another takes the batch's count of them."""

    deadline: Deadline
    presses: Interrupts

    def _wait(
        self, future: Future[str], advance: Advance, loop: asyncio.AbstractEventLoop, presses: Interrupts
    ) -> None:
        while not (self.presses.count or concurrent.futures.wait([future], timeout=0.05).done):
            if time.time() >= self.deadline.runs_end:
                future.cancel()
                advance.release(("parked", _OUT_OF_TIME))
                return
        super()._wait(future, advance, loop, self.presses)


class BatchWorkspace(Home):
    """The workspace as the runs of one batch use it."""

    def __init__(self, path: Path, deadline: Deadline, presses: Interrupts, database: str | None = None) -> None:
        super().__init__(path, database)
        self.deadline, self.presses = deadline, presses

    def begin(self, run: str, start: Start, plan: Plan, observer: Observer) -> None:
        options = plan.settings.options.under(Options.of({"hours": self.deadline.hours_for(0)}))
        plan = replace(plan, settings=plan.settings.model_copy(update={"options": options}))
        create = partial(new_run.create, run=run, start=start, plan=plan)
        driver_of(self, run, plan, observer).drive(seated_models(plan.settings.seating), create)

    def adapt(self, driver: Driver) -> Driver:
        return _BatchDriver(**vars(driver), deadline=self.deadline, presses=self.presses)


def _in_background(work: Callable[[], T]) -> Future[T]:
    """An executor's threads are joined at exit, and one that hangs would hold the process past the deadline."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


@dataclass
class Contender:
    """Only the batch's own thread calls its public methods."""

    entry: Entry
    workspace: BatchWorkspace
    task: tuple[Start, Plan] | None  # None if the problem could not be planned
    changes: dict[str, Any]  # for a run that exists already
    shelf: Path  # of drafts that TeX has seen
    observer: Observer
    waits_for_relay: bool
    due: float | None = 0.0  # when to advance it next; None for never
    advancing: Future[Any] | None = None
    typesetting: tuple[tuple[str, str], Future[Document]] | None = None
    _run: runs.Run | None = None
    _draft: tuple[str, str] = ("", "")
    _seen: object = None
    _next_look: float = 0.0
    _calls_before: int | None = None  # the last advance; None until there is one
    _pauses: int = 0
    _has_news: threading.Event = field(default_factory=threading.Event)

    def look(self, *, now: bool = False) -> bool:
        """Bring the entry up to date. True if it has changed."""
        ended = self.advancing if self.advancing and self.advancing.done() else None
        changed = False
        if now or ended or self._has_news.is_set() or time.monotonic() >= self._next_look:
            self._has_news.clear()
            self._next_look = time.monotonic() + _LOOK_EVERY
            with self.workspace.database.read() as conn:
                changed = runs.exists(conn, self.entry.run) and self._read(conn)
        if ended:
            self.advancing, self.due = None, self._next_due(ended.exception())
        state = self.entry.report and self.entry.report.state
        was_stopped = self._calls_before is not None and self._run is not None and self._run.stop_requested
        if self.task is None or state == "completed" or was_stopped:
            self.due = None
        return self._typeset() | changed | bool(ended)

    @property
    def is_due(self) -> bool:
        found = self.entry.report
        if self.advancing or self.due is None or time.time() < self.due:
            return False
        if found and found.waiting_for == "relay" and self._calls_before is not None:
            return self._has_reply()
        return not (found and found.state == "running")  # in another process, such as `lakatos reply`

    def advance(self) -> None:
        assert self.task is not None
        run, self._calls_before = self.entry.run, len(self.entry.calls)
        if self._run is None:
            self.advancing = _in_background(partial(self.workspace.begin, run, *self.task, self._hear))
        else:
            changes = {**self.changes}
            changes["hours"] = self.workspace.deadline.hours_for(self._run.active_seconds)
            self.advancing = _in_background(partial(resume, self.workspace, run, on_event=self._hear, **changes))

    def _read(self, conn: sa.Connection) -> bool:
        entry = self.entry
        self._run, entry.calls = runs.get(conn, entry.run), calls.of_run(conn, entry.run)
        latest = documents.latest(conn, entry.run)
        seen = (report.state_of(self._run), entry.calls, latest)
        if seen == self._seen:
            return False
        self._seen, entry.report = seen, report.build(conn, self._run, self.workspace.path / entry.run)
        answer, references = (texts.get(conn, latest[n].text) if n in latest else "" for n in (ANSWER, REFERENCES))
        if answer.strip():
            drafts = {each.text for name, each in latest.items() if name.startswith("drafts/")}
            entry.is_edited = latest[ANSWER].author == documents.RESEARCHER and latest[ANSWER].text not in drafts
            if (answer, references) != self._draft:
                self._draft = answer, references
                entry.document = self._from_shelf() or submission_tex.at_once(answer, references)
        return True

    def _shelved(self, draft: tuple[str, str]) -> Path:
        return self.shelf / f"{short_hash(*draft)}.json"

    def _from_shelf(self) -> Document | None:
        with contextlib.suppress(OSError, ValueError):
            return Document.model_validate_json(self._shelved(self._draft).read_bytes())
        return None

    def _typeset(self) -> bool:
        """In the background, since TeX may take minutes. Until then the draft is in place with plain references."""
        if self.typesetting:
            draft, future = self.typesetting
            if not future.done():
                return False
            self.typesetting = None
            if draft == self._draft:
                self.entry.document = future.result()
                return True
        if self.task and self.entry.document.problems is None:
            settings = self.task[1].settings
            sandbox = Sandbox.find(settings.options.allow_unsandboxed)
            if sandbox.can_run and tex.is_installed():
                work = partial(self._compile, sandbox, self._draft, settings.inputs["page_limit"])
                self.typesetting = self._draft, _in_background(work)
        return False

    def _compile(self, sandbox: Sandbox, draft: tuple[str, str], page_limit: int | None) -> Document:
        try:
            document = submission_tex.typeset(sandbox, *draft, page_limit)
        except Exception as error:
            return Document(latex=submission_tex.at_once(*draft).latex, problems=[f"TeX could not be run: {error}"])
        with contextlib.suppress(OSError):
            textfiles.write(self._shelved(draft), document.model_dump_json())
        return document

    def _next_due(self, error: BaseException | None) -> float | None:
        found = self.entry.report
        if isinstance(error, RunBusy):
            return time.time() + _LOOK_EVERY
        if error is not None or found is None:
            self.entry.error = str(error) if isinstance(error, LakatosError) else f"{type(error).__name__}: {error}"
            self._say(f"failed: {self.entry.error}")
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
        assert self.task is not None
        self._pauses = 0 if has_progressed else min(self._pauses + 1, 30)
        pause = min(self.task[1].settings.options.retry_wait * _FIRST_PAUSE * 2.0**self._pauses, _LONGEST_PAUSE)
        due = max(time.time() + pause, not_before)
        if due >= self.workspace.deadline.calls_end:
            self._say("There is no time left to try again.")
            return None
        self._say(f"It is resumed in {due - time.time():,.0f} s.")
        return due

    def _has_reply(self) -> bool:
        for slip in report.slips_of(self.entry.calls, self.workspace.path / self.entry.run).values():
            with contextlib.suppress(LakatosError):  # half saved
                if slip.read() is not None:
                    return True
        return False

    def _hear(self, event: Event) -> None:
        self._has_news.set()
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
