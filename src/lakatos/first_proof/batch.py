"""Planning a batch, and seeing it through."""

import contextlib
import math
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from lakatos import strategies
from lakatos.errors import LakatosError
from lakatos.events import Event, Notice, Observer, dollars, ignore
from lakatos.first_proof.jobs import BatchWorkspace, Contender, Deadline
from lakatos.first_proof.output_files import Entry, OutputFolder, short_hash, slug
from lakatos.papers import lists, problem
from lakatos.runner import signals
from lakatos.runs.home import Home
from lakatos.runs.new_run import Start
from lakatos.runs.options import Options
from lakatos.runs.plans import Plan
from lakatos.runs.preparation import plan_of
from lakatos.runs.settings import Settings
from lakatos.store import calls, runs

HOURS, PAGES, POINTS = 24.0, 12, 12  # First Proof's own limits
MOST_AT_ONCE = 32
_LONGEST_HOURS = 10_000
_TICK = 0.1
# Of the options, those that a run which has started may still take. To `resume`, `rounds` means more rounds.
_CHANGEABLE = {"model", "roles", "effort", "max_tokens", "budget", "models", "call_hours", "allow_unsandboxed"}


class BatchInterrupted(KeyboardInterrupt):
    """Ctrl-C, raised once every run has been put away and the outputs are written."""

    def __init__(self, summary: dict[str, Any]) -> None:
        super().__init__("the batch is stopped")
        self.summary = summary


@dataclass(frozen=True)
class BatchPlan:
    tasks: dict[str, tuple[Start, Plan]]  # by problem
    refused: dict[str, str]  # why a problem cannot be run
    parallel: int
    deadline: Deadline
    warnings: list[str]

    def as_json(self) -> dict[str, Any]:
        plans = [{"id": id_} | plan.as_json() for id_, (_, plan) in self.tasks.items()]
        figures = {name: [each[name] for each in plans] for name in ("calls", "low_usd", "high_usd", "budget_usd")}
        return {
            **{name: None if None in values else sum(values) for name, values in figures.items()},
            "parallel": self.parallel,
            "hours": self.deadline.hours,
            "margin_seconds": self.deadline.margin,
            "problems": plans,
            "refused": self.refused,
            "warnings": self.warnings,
        }

    def __str__(self) -> str:
        total, (first, (_, plan)) = self.as_json(), next(iter(self.tasks.items()))
        known = total["low_usd"] is not None
        estimate = f"{dollars(total['low_usd'])} to {dollars(total['high_usd'])}" if known else "unknown"
        budget = dollars(total["budget_usd"]) if known else "none for a model with no price"
        when = time.strftime("%a %d %b %H:%M:%S", time.localtime(self.deadline.at))
        lines = [
            f"For each problem, such as {first}:\n{plan}",
            f"In all: problems {len(self.tasks)}, {self.parallel} at a time. Calls: about {total['calls']}. "
            f"Estimate: {estimate}. Budget: {budget}.",
            f"Deadline: {when}, {self.deadline.hours:g} h from the first start. "
            f"Calls still open {self.deadline.margin:.0f} s before it are given up.",
        ]
        return "\n".join([*lines, *(f"{id_} is not run: {why}" for id_, why in self.refused.items()), *self.warnings])


def plan_first_proof(
    home: Home,
    problems: str | Path,
    output: str | Path,
    *,
    hours: float | None = None,
    parallel: int | None = None,
    **options: Any,
) -> BatchPlan:
    """The forecast of `first_proof` with the same arguments. It spends and stores nothing."""
    file = Path(problems).expanduser()
    listed = lists.read_list(file)
    return _plan_batch(home, file, listed, _folder_for(listed, output), hours, parallel, options)


def first_proof(
    home: Home,
    problems: str | Path,
    output: str | Path,
    *,
    hours: float | None = None,
    parallel: int | None = None,
    wait: bool = False,
    on_event: Observer = ignore,
    **options: Any,
) -> dict[str, Any]:
    """Run or resume the batch that writes to `output`, and return what its run_summary.json says.

    `options` are those of `solve`, for each problem. With `wait` it stays for relayed replies.
    """
    file, tell = Path(problems).expanduser(), partial(_tell, on_event)
    listed = lists.read_list(file)
    folder = _folder_for(listed, output)
    with folder.held():
        plan = _plan_batch(home, file, listed, folder, hours, parallel, options)
        tell(Notice(str(plan)))
        with signals.counted() as presses:
            workspace = BatchWorkspace(home.path, plan.deadline, presses, home.database_url)
            presses.on_second = workspace.database.stop_waiting
            if folder.record.started_at != plan.deadline.started_at:  # no run came of the last start
                folder.record.finished_at = None
            folder.record.started_at, folder.record.workspace = plan.deadline.started_at, str(home.path)
            _shelf(home, folder).mkdir(parents=True, exist_ok=True)
            changes, contenders = _changeable(options), []
            for each in listed.problems:
                entry = Entry(each.id, _run_id(folder, each), error=plan.refused.get(each.id))
                folder.record.runs[entry.run] = each.id
                task = plan.tasks.get(each.id)
                contenders.append(Contender(entry, workspace, task, changes, _shelf(home, folder), tell, wait))
            summary = _Batch(workspace, folder, contenders, plan.parallel, tell).run()
    if presses.count:
        raise BatchInterrupted(summary)
    if all(each.entry.error and not each.entry.report for each in contenders):  # such as a missing key
        raise LakatosError(contenders[0].entry.error)
    return summary


def _shelf(home: Home, folder: OutputFolder) -> Path:
    """The batch's own folder in the workspace. It also shows that this is the workspace that has its runs."""
    return home.path / ".lakatos" / "first-proof" / folder.record.batch


def _plan_batch(
    home: Home,
    file: Path,
    listed: lists.ProblemList,
    folder: OutputFolder,
    hours: float | None,
    parallel: int | None,
    options: dict[str, Any],
) -> BatchPlan:
    home.require_trust()
    hours = HOURS if hours is None else hours
    if not (math.isfinite(hours) and 0 < hours <= _LONGEST_HOURS):
        raise LakatosError(f"--hours must be above 0 and at most {_LONGEST_HOURS:,}, not {hours:g}.")
    if parallel is not None and not 1 <= parallel <= MOST_AT_ONCE:
        raise LakatosError(f"--parallel must be from 1 to {MOST_AT_ONCE}, not {parallel}.")
    started = _started_runs(home, folder)
    deadline = Deadline(folder.record.started_at if started else time.time(), hours)
    given = _council_options(home, options) | {"hours": hours}
    tasks, refused = {}, {}
    for each in listed.problems:
        try:
            start = Start(problem.from_text(each.statement), {}, source=f"{file.name}, problem {each.id}")
            tasks[each.id] = start, plan_of(home, start, given)
        except LakatosError as error:
            refused[each.id] = str(error)
    if not tasks:
        raise LakatosError(next(iter(refused.values())))
    warnings = [*listed.notes, *(f"Left out, at {place}: {why}." for place, why in listed.skipped)]
    ours = {each.id: _run_id(folder, each) for each in listed.problems if each.id in tasks}
    kept = [(started[run], tasks[id_][1].settings) for id_, run in ours.items() if run in started]
    if kept:
        warnings.append(f"Runs that exist already: {len(kept)}. The figures include what they have paid for.")
    if any(_fixed(old) != _fixed(new) for old, new in kept):
        warnings.append("A run that has started keeps its strategy, rounds, members, page limit and ladder.")
    if time.time() >= deadline.calls_end:
        warnings.append("The deadline is reached, so nothing is started. A higher --hours moves it.")
    return BatchPlan(tasks, refused, min(parallel or MOST_AT_ONCE, len(tasks)), deadline, warnings)


def _started_runs(home: Home, folder: OutputFolder) -> dict[str, Settings]:
    if not folder.record.runs:
        return {}
    if not (home.exists and _shelf(home, folder).is_dir()):
        raise LakatosError(
            f"{folder.path} was written from the workspace {folder.record.workspace}, and {home.path} does not "
            "have its runs. Name that workspace with --workspace, or another --output to start afresh."
        )
    with home.database.read() as conn:
        return {run: Settings.of(conn, runs.get(conn, run)) for run in folder.record.runs if runs.exists(conn, run)}


def _council_options(home: Home, options: dict[str, Any]) -> dict[str, Any]:
    configured = home.configured()
    usual = {
        "strategy": "council",
        "page_limit": configured.page_limit or PAGES,
        "inputs": {"font_size": configured.inputs.get("font_size", POINTS)},
    }
    asked = Options.of(usual).under(Options.of(options))
    if not {"page_limit", "font_size"} <= set(strategies.load(strategies.source_of(asked.strategy)).inputs):
        raise LakatosError(
            f"First Proof needs council or a copy of it, and {asked.strategy} takes no page_limit and font_size. "
            "To make a copy: lakatos workflow copy council FOLDER"
        )
    return asked.stated() | {"interactive": False}


def _folder_for(listed: lists.ProblemList, output: str | Path) -> OutputFolder:
    return OutputFolder(Path(output).expanduser().absolute(), [each.id for each in listed.problems])


def _run_id(folder: OutputFolder, listed: lists.Listed) -> str:
    """It follows from the batch and the problem, so there is no moment at which a run exists and cannot be found."""
    return f"{slug(listed.id)}-{short_hash(folder.record.batch, listed.id, listed.statement)}"


def _fixed(settings: Settings) -> tuple[object, ...]:
    return settings.workflow, settings.options.verify, settings.inputs


def _changeable(options: dict[str, Any]) -> dict[str, Any]:
    changes = {name: value for name, value in Options.of(options).stated().items() if name in _CHANGEABLE}
    for seat in changes.get("roles", {}).values():
        seat.pop("instructions", None)
    return changes


def _tell(observer: Observer, event: Event) -> None:
    # A closed terminal must not end the batch.
    with contextlib.suppress(Exception):
        observer(event)


class _Batch:
    def __init__(
        self, workspace: BatchWorkspace, folder: OutputFolder, contenders: list[Contender], slots: int, tell: Observer
    ) -> None:
        self._deadline, self._presses = workspace.deadline, workspace.presses
        self._folder, self._contenders, self._slots, self._tell = folder, contenders, slots, tell
        self._entries = [each.entry for each in contenders]
        superseded = folder.record.runs.keys() - {each.run for each in self._entries}
        with workspace.database.read() as conn:
            self._earlier = [call for run in superseded for call in calls.of_run(conn, run)]
        self._is_behind = False

    def run(self) -> dict[str, Any]:
        record, began = self._folder.record, time.time()
        # Past the deadline there is nothing to be in time for, and TeX may as well finish.
        leave_at = self._deadline.batch_ends if began < self._deadline.at else math.inf
        self._look(now=True)
        self._publish_or_fail()
        while self._has_work() and time.time() < leave_at:
            self._start_what_is_due()
            time.sleep(_TICK)
            if self._look() or self._is_behind:
                self._publish()
        self._look(now=True)
        record.finished_at = record.finished_at or time.time()
        self._publish_or_fail()
        return self._folder.summary(self._entries, self._earlier)

    @property
    def _may_start(self) -> bool:
        return not self._presses.count and time.time() < self._deadline.calls_end

    def _has_work(self) -> bool:
        return any(
            each.advancing
            or (each.typesetting and self._presses.count < 2)
            or (each.due is not None and self._may_start)
            for each in self._contenders
        )

    def _start_what_is_due(self) -> None:
        free = self._slots - sum(each.advancing is not None for each in self._contenders)
        for each in [each for each in self._contenders if self._may_start and each.is_due][:free]:
            self._folder.record.finished_at = None
            each.advance()

    def _look(self, *, now: bool = False) -> bool:
        changed = False
        for each in self._contenders:
            try:
                changed |= each.look(now=now)
            except Exception as error:  # one run that cannot be read must not cost the others their deadline
                changed |= each.entry.error is None
                each.entry.error, each.due = f"Its run cannot be read: {type(error).__name__}: {error}", None
                each.typesetting = None
                each.advancing = None if each.advancing and each.advancing.done() else each.advancing
        return changed

    def _publish(self) -> None:
        was_behind, self._is_behind = self._is_behind, False
        try:
            self._publish_or_fail()
        except LakatosError as error:
            self._is_behind = True
            if not was_behind:
                self._tell(Notice(str(error)))

    def _publish_or_fail(self) -> None:
        try:
            self._folder.publish(self._entries, self._earlier, self._tell)
        except OSError as error:
            raise LakatosError(
                f"{self._folder.path} cannot be written ({error}). Once it can be, give the same command again."
            ) from None
