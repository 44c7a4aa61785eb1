"""The Python API. The terminal uses nothing else."""

import os
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from lakatos import flow, strategies, textfiles
from lakatos.errors import LakatosError, RunBusy, suggest
from lakatos.events import Notice, Observer, ignore
from lakatos.models import ledger
from lakatos.models.keys import Environment
from lakatos.papers.problem import Problem
from lakatos.runs import claims, doctor, pages, planning, report, resuming, reviewing, starting, waiting
from lakatos.runs.casting import seated_models
from lakatos.runs.claims import ClaimInFull, FindingView
from lakatos.runs.doctor import Finding
from lakatos.runs.driver import Driver, Interrupted
from lakatos.runs.options import Options
from lakatos.runs.planning import Plan
from lakatos.runs.report import Exchange, Report, RoundView, verdict_in_words
from lakatos.runs.reviewing import Change
from lakatos.runs.settings import Settings, campaign_account
from lakatos.runs.starting import Start
from lakatos.store import accounts, calls, cases, documents, journal, runs, steering, texts
from lakatos.store.cases import Case, Item
from lakatos.store.database import Database
from lakatos.store.folder import RunFolder
from lakatos.store.runs import Run
from lakatos.trust.facts import Checker, Retraction, handle

__all__ = [
    "Change",
    "ClaimInFull",
    "Exchange",
    "Finding",
    "FindingView",
    "Interrupted",
    "Plan",
    "Report",
    "RoundView",
    "Workspace",
    "verdict_in_words",
]

_HISTORY_CALLS = 200
_LONGEST_REMARK = 20_000


class Workspace:
    """A folder with the database, an optional lakatos.toml, and a folder of plain files for each run."""

    def __init__(self, path: str | Path | None = None) -> None:
        self.path = Path(path or os.environ.get("LAKATOS_WORKSPACE") or "research").expanduser().absolute()

    def plan(
        self,
        problem: str | Path | None = None,
        *,
        text: str | None = None,
        notes: str | Path | None = None,
        proofs: str | Path | None = None,
        **options: Any,
    ) -> Plan:
        """The calls, cost range and budget of `solve` with the same arguments. It spends and stores nothing."""
        return self._plan(Start.read(problem, text, {"notes.md": notes, "proofs.md": proofs}), options)

    def solve(
        self,
        problem: str | Path | None = None,
        *,
        text: str | None = None,
        notes: str | Path | None = None,
        proofs: str | Path | None = None,
        on_event: Observer = ignore,
        **options: Any,
    ) -> Report:
        """Start a run, and return when it completes, parks, stops or fails. `options` are those of lakatos.toml."""
        start = Start.read(problem, text, {"notes.md": notes, "proofs.md": proofs})
        return self._start(start, options, on_event)

    def check(self, problem: str | Path, proof: str | Path, *, on_event: Observer = ignore, **options: Any) -> Report:
        """Send a proof of one's own up the ladder."""
        return self._start(Start.with_proof(problem, proof), options | {"strategy": "verify"}, on_event)

    def plan_check(self, problem: str | Path, proof: str | Path, **options: Any) -> Plan:
        return self._plan(Start.with_proof(problem, proof), options | {"strategy": "verify"})

    def ask(self, run: str, claim: str, question: str, *, on_event: Observer = ignore, **options: Any) -> Report:
        """One call about one claim, kept as a small run of its own. The answer is in `outputs`."""
        found, question = self._find(run), self._words(question, "A question")
        with self._database.read() as conn:
            settings, claim = Settings.of(conn, found), cases.load(conn, found.id).find(claim)
        checker = settings.seating.seats.get("auditor")
        usual = {"model": checker and checker.choices[0].model, "models": settings.options.stated().get("models")}
        asked = Options.of(usual).under(Options.of(options)).stated()
        about = Problem(
            settings.inputs["problem"], f"About {handle(claim)}: {' '.join(question.split())[:50]}", "question"
        )
        inputs = {"claim": claim, "question": question}
        return self._start(
            Start(about, {}, found.book), asked | {"strategy": strategies.ASK, "inputs": inputs}, on_event
        )

    def claim(self, run: str, claim: str) -> ClaimInFull:
        found = self._find(run)
        with self._database.read() as conn:
            case = cases.load(conn, found.id)
        return claims.in_full(case, case.find(claim))

    def endorse(self, run: str, claim: str, by: str, *, note: str = "", overrule: bool = False) -> list[Change]:
        """`by` has checked this claim's proof, or has compared this published theorem with its source."""
        person, note = self._person(by), note and self._words(note, "A note")
        if claim.upper().startswith("E-"):
            return self._review(run, lambda case: reviewing.source_check(case, claim, person))
        return self._review(run, lambda case: reviewing.endorsement(case, case.find(claim), person, note, overrule))

    def object_to(self, run: str, claim: str, text: str, by: str, *, quote: str = "") -> list[Change]:
        person, text = self._person(by), self._words(text, "An objection")
        return self._review(run, lambda case: reviewing.objection(case, case.find(claim), person, text, quote))

    def withdraw_objection(self, run: str, claim: str, by: str) -> list[Change]:
        return self._review(run, lambda case: reviewing.withdrawal(case, case.find(claim), self._person(by)))

    def retract(self, run: str, claim: str, reason: str, by: str) -> list[Change]:
        person, reason = self._person(by), self._words(reason, "A reason")
        return self._review(run, lambda case: [Retraction(case.find(claim), f"Retracted: {reason}", person)])

    def amend(self, run: str, problem: str | Path | None = None, *, text: str | None = None) -> Report:
        """Change the statement. All evidence that the problem was resolved is void; `resume` searches afresh."""
        found, new = self._find(run), Start.read(problem, text, {}).problem
        screen = partial(starting.refuse_secrets, self._environment(self._configured()))
        screen(new.text)
        with self._database.write() as conn:
            reviewing.amend(conn, runs.get(conn, found.id), new)
            ending, lease = runs.get(conn, found.id).ending, runs.acquire(conn, found.id)
        try:
            RunFolder(self._database, lease, self._folder(found.id), ignore, screen).sync()
        finally:
            with self._database.write() as conn:
                runs.release(conn, lease, "stopped", ending or {})
        pages.refresh(self._database, found.id, self.path)
        return self.report(found.id)

    def resume(self, run: str, *, abandon: Sequence[int] = (), on_event: Observer = ignore, **changes: Any) -> Report:
        """Go on with the run's own settings. `rounds` adds that many; `budget` and `hours` are new totals.

        `abandon` names background jobs to give up: they count as possibly billed, and are bought again.
        """
        found = self._find(run)
        runs.require_idle(found)
        with self._database.read() as conn:
            old = Settings.of(conn, found)
            workflow = strategies.load(flow.Source.from_json(texts.get(conn, found.definition)))
            made = calls.of_run(conn, found.id)
            turns = sum(len(journal.records_of(conn, found.id, kind)) for kind in ("round", "wave"))
        with_jobs = {call.model for call in made if call.is_open_job and call.number not in abandon}
        # Of today's lakatos.toml only the facts about models count: a price or an address may have changed.
        asked = Options.of({"models": self._configured().stated().get("models")}).under(Options.of(changes))
        environment = self._environment(old.options.under(asked))
        plan = resuming.replan(workflow, old, asked, environment, self._history, turns, found.state == "completed")
        seating = plan.settings.seating
        planning.require_prices(plan.settings.options, [seating.models[call.model] for call in made])
        if (plan.settings.inputs, seating.seats, plan.settings.budget_usd) != (
            old.inputs,
            old.seating.seats,
            old.budget_usd,
        ):
            on_event(Notice(f"The whole run is now:\n{plan}"))
        needed = {spec.name for spec in seated_models(seating)} | with_jobs
        if found.state == "completed" and plan.settings.inputs == old.inputs:
            needed = {
                name for name in needed if not name.startswith("embedded:") or workflow.open_ended
            }  # slow to load

        def save(conn: sa.Connection) -> None:
            if runs.get(conn, found.id).settings != found.settings:
                raise RunBusy(f"Another process has just changed run {found.id}. Try again.")
            runs.require_idle(runs.get(conn, found.id))
            runs.save_settings(conn, found.id, plan.settings.to_json())
            for number in abandon:
                calls.abandon(conn, found.id, number)
            ledger.price_earlier_calls(conn, found.id, seating.models)

        return self._driver(found.id, plan, on_event).drive([seating.models[name] for name in sorted(needed)], save)

    def wait(self, run: str, *, on_event: Observer = ignore) -> bool:
        """Block until a run that is parked on a relayed reply or a usage limit can be resumed, or never will be."""
        found = self._find(run)
        return waiting.wait_until_ready(self._database, found.id, self._folder(found.id), on_event)

    def reply(self, run: str, call: int, text: str) -> None:
        """Hand in the reply to a relayed prompt. The run takes it when it is next resumed."""
        found = self._find(run)
        with self._database.read() as conn:
            slips = report.slips_of(calls.of_run(conn, found.id), self._folder(found.id))
        if call not in slips:
            raise LakatosError(f"Call {call} of {found.id} waits for no reply. Waiting: {list(slips) or 'none'}.")
        slips[call].save(textfiles.tidy(text))

    def steer(self, run: str, text: str, *, always: bool = False) -> None:
        """Instruct the next round that starts, or with `always` every later one."""
        found = self._find(run)
        text = self._words(text, "An instruction")
        with self._database.write() as conn:
            steering.add(conn, found.id, text, standing=always)

    def clear_steering(self, run: str) -> None:
        found = self._find(run)
        with self._database.write() as conn:
            steering.retire(conn, found.id, [each.number for each in steering.active(conn, found.id)])

    def stop(self, run: str) -> None:
        """Ask whichever process holds the run to start nothing new."""
        found = self._find(run)
        with self._database.write() as conn:
            runs.request_stop(conn, found.id)

    def fund(self, campaign: str, budget: float) -> None:
        """Set the total that all runs started with this `campaign` share, in any number of processes."""
        checked = Options.of({"budget": budget}).budget
        with self._database.write() as conn:
            accounts.set_limit(conn, campaign_account(campaign), checked)

    def runs(self) -> list[Report]:
        """Oldest first."""
        if not self._exists:
            return []
        with self._database.read() as conn:
            return [report.build(conn, run, self._folder(run.id)) for run in runs.oldest_first(conn)]

    def report(self, run: str) -> Report:
        found = self._find(run)
        with self._database.read() as conn:
            return report.build(conn, runs.get(conn, found.id), self._folder(found.id))

    def call(self, run: str, number: int) -> Exchange:
        found = self._find(run)
        with self._database.read() as conn:
            call = calls.get(conn, found.id, number) if 0 < number < 2**31 else None
            if call is None:
                raise LakatosError(f"Run {found.id} has no call {number}. `lakatos show {found.id}` lists its calls.")
            return report.exchange_of(conn, call, found.is_live)

    def document(self, run: str, name: str, version: int | None = None) -> str:
        found = self._find(run)
        with self._database.read() as conn:
            versions = documents.history(conn, found.id, name)
            if not versions:
                views = pages.render(conn, found, self._folder(found.id))
                if name in views and version is None:
                    return views[name]
                known = [*documents.latest(conn, found.id), *(views if version is None else ())]
                raise LakatosError(
                    f"Run {found.id} has no {'versions of ' * bool(version)}{name!r}; {suggest(name, known)}"
                )
            if version is not None and not 1 <= version <= len(versions):
                raise LakatosError(f"{name} has versions 1 to {len(versions)}.")
            return texts.get(conn, versions[version - 1 if version else -1].text)

    def doctor(self) -> list[Finding]:
        options = self._configured()
        return doctor.examine(self.path, options, self._environment(options))

    @property
    def _exists(self) -> bool:
        return (self.path / ".lakatos" / "lakatos.db").exists()

    @cached_property
    def _database(self) -> Database:
        return Database(self.path / ".lakatos" / "lakatos.db")

    def _folder(self, run: str) -> Path:
        return self.path / run

    def _find(self, run: str) -> Run:
        if not self._exists:
            raise LakatosError(f"There are no runs in {self.path}. Name the workspace with --workspace.")
        with self._database.read() as conn:
            return runs.find(conn, run)

    def _configured(self) -> Options:
        return Options.from_file(self.path / "lakatos.toml")

    def _environment(self, options: Options) -> Environment:
        named = [facts.key_variable for facts in options.models.values() if facts.key_variable]
        return Environment.load([Path.cwd(), self.path], named)

    def _history(self, model: str, role: str) -> list[dict[str, Any]]:
        if not self._exists:
            return []
        with self._database.read() as conn:
            return calls.recent_usage(conn, model, role, _HISTORY_CALLS)

    def _words(self, text: str, what: str) -> str:
        text = textfiles.tidy(text).encode(errors="replace").decode().strip()
        if not 0 < len(text) <= _LONGEST_REMARK:
            raise LakatosError(f"{what} has 1 to {_LONGEST_REMARK:,} characters.")
        starting.refuse_secrets(self._environment(self._configured()), text)
        return text

    def _person(self, name: str) -> Checker:
        return Checker.person(" ".join(self._words(name, "A name").split()))

    def _review(self, run: str, facts: Callable[[Case], list[Item]]) -> list[Change]:
        found = self._find(run)
        with self._database.write() as conn:
            before = cases.load(conn, found.id)
            cases.append(conn, found.id, "", facts(before))
        pages.refresh(self._database, found.id, self.path)
        with self._database.read() as conn:
            return reviewing.changes(before, cases.load(conn, found.id))

    def _start(self, start: Start, options: dict[str, Any], on_event: Observer) -> Report:
        plan = self._plan(start, options)
        on_event(Notice(str(plan)))
        run = starting.new_id(start)
        driver = self._driver(run, plan, on_event)
        return driver.drive(seated_models(plan.settings.seating), lambda conn: starting.create(conn, run, start, plan))

    def _plan(self, start: Start, given: dict[str, Any]) -> Plan:
        configured, asked = self._configured(), Options.of(given)
        workflow = strategies.load(strategies.source_of(configured.under(asked).strategy))
        options = planning.relevant_to(workflow, configured, asked).under(asked)
        environment = self._environment(options)
        starting.refuse_secrets(environment, start.problem.text, *start.documents.values(), str(options.stated()))
        if options.campaign is not None:
            with self._database.read() as conn:
                if not accounts.get(conn, [campaign_account(options.campaign)]):
                    raise LakatosError(f"The campaign {options.campaign!r} has no budget. Give it one with `fund`.")
        return planning.plan(
            workflow,
            start.problem.text,
            options,
            environment,
            self._history,
            known_models={},
            start_bytes=start.size,
            other_authors=starting.other_authors(start, options.author),
        )

    def _driver(self, run: str, plan: Plan, observer: Observer) -> Driver:
        environment = self._environment(plan.settings.options)
        return Driver(self._database, run, self._folder(run), plan.workflow, plan.settings, environment, observer)
