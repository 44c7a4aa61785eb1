"""Starting one run, and going on with it."""

import contextlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal, Unpack

import sqlalchemy as sa

from lakatos import flow, strategies
from lakatos.errors import LakatosError, RunBusy
from lakatos.events import Notice, Observer, ignore
from lakatos.flow import paper_tools
from lakatos.models import ledger
from lakatos.models.spec import ModelSpec
from lakatos.runner.equipment import Prepare
from lakatos.runner.hosts import TakenOver
from lakatos.runner.loop import Runner
from lakatos.runs import continuation, forks, new_run, overtaken_runs, plans, strategy_forks, transcripts
from lakatos.runs.folders import write_files
from lakatos.runs.home import Home, Sources
from lakatos.runs.model_assignment import seated_models
from lakatos.runs.new_run import Start
from lakatos.runs.option_layers import Options
from lakatos.runs.plans import Plan
from lakatos.runs.preparation import plan_of, require_funds, with_data, with_materials, with_transcriptions
from lakatos.runs.remainder import Progress
from lakatos.runs.report import Report
from lakatos.runs.sources import add_sources
from lakatos.runs.stored_setup import Settings
from lakatos.settings.keywords import CheckKeywords, ForkKeywords, ResumeKeywords, RunKeywords, SolveKeywords
from lakatos.store import calls, journal, runs, texts
from lakatos.strategies import Named
from lakatos.strategies.transcribe.blocks import Transcription


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, raised once the run has been put away."""

    def __init__(self, report: Report) -> None:
        super().__init__(f"run {report.run} is {report.state}")
        self.report = report


def _workflow_of(conn: sa.Connection, run: runs.Run, changes: Options) -> flow.Workflow:
    """Once the literature has been asked for, its roles stay in the run."""
    literature = bool(changes.literature or "querier" in Settings.of(conn, run).seating.seats)
    return strategies.load(flow.Source.from_json(texts.get(conn, run.definition)), literature=literature)


def solve(
    home: Home,
    problem: str | Path | None = None,
    *,
    text: str | None = None,
    notes: str | Path | None = None,
    proofs: str | Path | None = None,
    on_event: Observer = ignore,
    **options: Unpack[SolveKeywords],
) -> Report:
    """Start a run, and return when it completes, parks, stops or fails. `options` are those of lakatos.toml.

    `source` names cited works, as for `add_sources`.
    `premises` are promoted claims that it may cite: each is RUN/CLAIM, or RUN for all of that run's.
    `data` names files of your own, which its scripts can read.
    """
    start = Start.read(problem, text, {"notes.md": notes, "proofs.md": proofs})
    return _start_with_materials(home, start, options, on_event)


def check(
    home: Home, problem: str | Path, proof: str | Path, *, on_event: Observer = ignore, **options: Unpack[CheckKeywords]
) -> Report:
    """Send a proof of one's own up the ladder."""
    return _start_with_materials(home, Start.with_proof(problem, proof), {**options, "strategy": "verify"}, on_event)


def run_workflow(
    home: Home,
    workflow: Named,
    inputs: Mapping[str, Any] | None = None,
    *,
    on_event: Observer = ignore,
    **options: Unpack[RunKeywords],
) -> Report:
    """Run a workflow that takes no problem. Its results are in `outputs`."""
    source = strategies.source_of(workflow)
    start, given = with_data(home, Start.without_problem(flow.load(source).name), {**options, "inputs": inputs})
    return start_run(home, start, given, on_event, source)


def plan_run(
    home: Home, workflow: Named, inputs: Mapping[str, Any] | None = None, **options: Unpack[RunKeywords]
) -> Plan:
    source = strategies.source_of(workflow)
    start, given = with_data(home, Start.without_problem(flow.load(source).name), {**options, "inputs": inputs})
    return plan_of(home, start, given, source)


def resume(
    home: Home, run: str, *, abandon: Sequence[int] = (), on_event: Observer = ignore, **changes: Unpack[ResumeKeywords]
) -> Report:
    """Go on with the run's own settings. `rounds` adds that many; `budget` and `hours` are new totals.

    `abandon` names background jobs, or calls of a silent process, to give up. They count as possibly billed,
    and are bought again.
    """
    found = home.find_own(run)
    runs.require_idle(found)
    home.require_trust(found)
    with home.database.read() as conn:
        overtaken_runs.refuse(conn, found, home.folder(found.id))
    source = changes.pop("source", ())
    asked = with_todays_facts(home, changes)
    if _take_transcriptions(home, found.id, on_event) == "read it" and not changes:
        return home.report(found.id)
    return _past_transcription(home, partial(_go_on, home, found.id, asked, abandon, source, on_event), on_event)


def plan_resume(home: Home, run: str, *, abandon: Sequence[int] = (), **changes: Unpack[ResumeKeywords]) -> Plan:
    """What is left of a run, and what `resume` with the same arguments would pay for it. It changes nothing."""
    found = home.find_own(run)
    home.require_trust(found)
    changes.pop("source", None)
    return replan(home, found, with_todays_facts(home, changes), ignore)


def fork(
    home: Home, run: str, *, after: int | None = None, on_event: Observer = ignore, **changes: Unpack[ForkKeywords]
) -> Report:
    """A new run that keeps the rounds up to `after` (by default all), and pays for the `rounds` that follow.

    With another `strategy` it starts from the documents, notes and promoted claims as they were after that round.
    """
    with contextlib.suppress(RunBusy):  # so that the fork starts from a person's latest edits
        write_files(home.database, home.find(run).id, home.path, home.environment(home.configured()))
    cut, plan, start = _plan_fork(home, run, after, changes)
    used = "to build on" if start else "kept"
    on_event(Notice(f"Rounds {used} from {cut.parent.id}: {cut.rounds}. For what follows:\n{plan}"))
    child = new_run.new_id(cut.parent.id.rpartition("-")[0])

    def create(conn: sa.Connection) -> None:
        if start:
            strategy_forks.create(conn, child, cut, start, plan)
        else:
            forks.create(conn, child, cut, plan, changes.get("instructions"))
        forks.copy_compute_folder(home.folder(cut.parent.id), home.folder(child))

    return _advance(home, child, plan, seated_models(plan.settings.seating), create, on_event)


def plan_fork(home: Home, run: str, *, after: int | None = None, **changes: Unpack[ForkKeywords]) -> Plan:
    return _plan_fork(home, run, after, changes)[1]


def start_run(
    home: Home, start: Start, options: dict[str, Any], on_event: Observer, source: flow.Source | None = None
) -> Report:
    start = with_transcriptions(home, start, options)
    plan = plan_of(home, start, options | {"source": ()}, source)
    titles = add_sources(home, options.get("source") or (), offline=plan.settings.options.offline, on_event=on_event)
    on_event(Notice("\n".join([str(plan), *map(transcripts.shown, start.transcriptions)])))
    run = new_run.new_id(start.problem.name)

    def create(conn: sa.Connection) -> None:
        new_run.create(conn, run, start, plan)
        _note_sources(conn, run, titles)

    return _advance(home, run, plan, seated_models(plan.settings.seating), create, on_event)


def _note_sources(conn: sa.Connection, run: str, titles: list[str]) -> None:
    """Its models may read only the works that were given to this run."""
    if titles:
        journal.add_record(conn, run, paper_tools.GIVEN, {"titles": titles})


def _start_with_materials(home: Home, start: Start, options: Mapping[str, Any], on_event: Observer) -> Report:
    start, given = with_materials(home, start, options, on_event)
    return _past_transcription(home, partial(start_run, home, start, given, on_event), on_event)


def _advance(home: Home, run: str, plan: Plan, models: Iterable[ModelSpec], prepare: Prepare, tell: Observer) -> Report:
    home.vouch_for(plan.workflow.source.to_json(), plan.settings)
    runner = Runner(home, [plan.settings.options], tell, "live")
    connected = runner.host.connect(run, models, tell)  # here, where Ctrl-C still ends a download at once
    advance = partial(runner.host.advance, run, plan.workflow, plan.settings, prepare)
    try:
        runner.run_one(partial(advance, observer=tell, connected=connected))
    except TakenOver:
        runner.tell(Notice("Another process has taken this run over. The replies that came here are recorded."))
    if not runner.was_interrupted:
        return home.database.persist(partial(home.report, run))
    with contextlib.suppress(LakatosError):  # with no room or no database, it may be neither stored nor put away
        if (report := home.report(run)).state != "running":
            raise Interrupted(report)
    raise KeyboardInterrupt


def _past_transcription(home: Home, advance: Callable[[], Report], on_event: Observer) -> Report:
    """A run parks once it has the text of its PDFs. It goes on from there, unless a person has to read it first."""
    try:
        so_far = advance()
    except Interrupted as interrupt:
        if interrupt.report.waiting_for == "person":
            _take_transcriptions(home, interrupt.report.run, on_event)
        raise
    if so_far.waiting_for != "person":
        return so_far
    if _take_transcriptions(home, so_far.run, on_event) == "go on" and not home.find(so_far.run).stop_requested:
        return _go_on(home, so_far.run, Options(), (), (), on_event)
    return home.report(so_far.run)


def _take_transcriptions(home: Home, run: str, on_event: Observer) -> Literal["go on", "read it"] | None:
    """None if there was nothing to take."""

    def take() -> tuple[list[Transcription], Options]:
        with home.database.write() as conn:
            found = runs.get(conn, run)
            return transcripts.take_in(conn, found), Settings.of(conn, found).options

    new, options = home.database.persist(take)
    if not new:
        return None
    on_event(Notice("\n".join(map(transcripts.shown, new))))
    with contextlib.suppress(RunBusy, OSError):  # the next advance writes them
        write_files(home.database, run, home.path, home.environment(options))
    return "read it" if options.interactive or any(each.is_suspect for each in new) else "go on"


def with_todays_facts(home: Home, changes: Mapping[str, Any]) -> Options:
    """Of today's lakatos.toml only the facts about models count, such as a price, and a wish to be offline."""
    today = home.configured()
    return Options.of({"models": today.stated().get("models"), "offline": today.offline or None}).under(
        Options.of(changes)
    )


def replan(home: Home, found: runs.Run, asked: Options, on_event: Observer) -> Plan:
    """How a stored run would go on."""
    with home.database.read() as conn:
        old, progress, made = Settings.of(conn, found), Progress.of(conn, found), calls.of_run(conn, found.id)
        workflow = _workflow_of(conn, found, asked)
        begun = [*journal.entries(conn, found.id), *(call.path for call in made)] if old.savings else []
    environment = home.environment(old.options.under(asked))
    plan = continuation.replan(workflow, old, asked, environment, home.history, progress, begun)
    new = plan.settings
    plans.require_prices(new.options, [new.seating.models[name] for name in sorted({call.model for call in made})])
    before, now = ((each.inputs, each.seating.seats, each.seating.checking, each.budget_usd) for each in (old, new))
    if before != now:
        on_event(Notice(str(plan)))
    return plan


def _go_on(home: Home, run: str, asked: Options, abandon: Sequence[int], source: Sources, on_event: Observer) -> Report:
    found = home.find(run)
    plan = replan(home, found, asked, on_event)
    workflow, seating = plan.workflow, plan.settings.seating
    with home.database.read() as conn:
        old, made = Settings.of(conn, found), calls.of_run(conn, found.id)
    with_jobs = {call.model for call in made if call.is_open_job and call.number not in abandon}
    titles = add_sources(home, source, offline=plan.settings.options.offline, on_event=on_event)
    needed = {spec.name for spec in seated_models(seating)} | with_jobs
    if found.state == "completed" and plan.settings.inputs == old.inputs:
        needed = {name for name in needed if not name.startswith("embedded:") or workflow.open_ended}  # slow to load

    def save(conn: sa.Connection) -> None:
        if (now := runs.get(conn, found.id)).settings != found.settings:
            raise RunBusy(f"Another process has just changed run {found.id}. Try again.")
        runs.require_idle(now)
        runs.save_settings(conn, found.id, plan.settings.to_json())
        runs.save_definition(conn, found.id, workflow.source.to_json())
        _note_sources(conn, found.id, titles)
        for number in abandon:
            calls.abandon(conn, found.id, number)
        ledger.price_earlier_calls(conn, found.id, seating.models)

    return _advance(home, found.id, plan, [seating.models[name] for name in sorted(needed)], save, on_event)


def _plan_fork(
    home: Home, run: str, after: int | None, changes: Mapping[str, Any]
) -> tuple[forks.Cut, Plan, Start | None]:
    """It has a start of its own only if its strategy is another."""
    found = home.find_changeable(run)
    home.require_trust(found)
    asked = with_todays_facts(home, changes)
    forks.require_changeable(asked)
    source = strategies.source_of(asked.strategy) if changes.get("strategy") else None
    with home.database.read() as conn:
        workflow = _workflow_of(conn, found, asked)
        cut = forks.find_cut(conn, found, workflow, after)
        is_other = source and not (asked.strategy in strategies.BUILT_IN and source.entry == workflow.source.entry)
        start = strategy_forks.start_from(conn, cut) if is_other else None
    if source and start:
        other = strategies.load(source, literature=bool(cut.settings.options.under(asked).literature))
        if "problem" not in other.inputs or plans.only_checks(other) or source.entry in strategies.ASIDES:
            raise LakatosError(f"{other.name} seeks no proof, so a fork cannot go on with it.")
        return cut, plan_of(home, start, strategy_forks.options_for(other, workflow, cut, asked), source), start
    environment = home.environment(cut.settings.options.under(asked))
    new_run.refuse_secrets(environment, str(asked.stated()))
    require_funds(home, asked)
    return cut, forks.plan(workflow, cut, asked, environment, home.history), None
