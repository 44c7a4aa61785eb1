"""What every part of the workspace needs: its database, its settings, and starting a run."""

import contextlib
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lakatos import flow, strategies, textfiles
from lakatos.claims import premises
from lakatos.errors import LakatosError
from lakatos.events import Notice, Observer, ignore
from lakatos.models.keys import Environment
from lakatos.runner.driver import Driver
from lakatos.runs import imported, new_run, plans, report, sensitive_settings, transcripts
from lakatos.runs.configuration import DATABASE, Configuration
from lakatos.runs.model_assignment import seated_models
from lakatos.runs.new_run import Start
from lakatos.runs.options import Options
from lakatos.runs.plans import Plan
from lakatos.runs.report import Report
from lakatos.runs.settings import Settings, campaign_account
from lakatos.store import accounts, approvals, calls, git, runs, texts
from lakatos.store.approvals import Concern, Untrusted
from lakatos.store.database import Database
from lakatos.store.runs import Run
from lakatos.strategies.verify.scripts import relies_on_scripts

if TYPE_CHECKING:
    from lakatos.papers.paper import Paper
    from lakatos.papers.paper_files import Unreadable

Sources = str | Path | Sequence[str | Path]  # files, folders, arXiv ids and arXiv categories

_HISTORY_CALLS = 200
_LONGEST_REMARK = 20_000


class Base:
    def __init__(
        self,
        path: str | Path | None = None,
        database: str | None = None,
        *,
        ask_trust: Callable[[list[Concern]], bool] | None = None,
    ) -> None:
        """`database` is the URL of a PostgreSQL database that several machines share.

        `ask_trust` says whether the user approves what a folder holds. Without it, that takes `trust` beforehand.
        """
        self.path = Path(path or os.environ.get("LAKATOS_WORKSPACE") or "research").expanduser().absolute()
        self._given_database = database
        self._configuration = Configuration(self.path)
        self._ask_trust = ask_trust

    def report(self, run: str) -> Report:
        found = self._find(run)
        with self._database.read() as conn:
            return report.build(conn, runs.get(conn, found.id), self._folder(found.id))

    @property
    def is_short_of_room(self) -> bool:
        """Whether a run here waits for room on the disk."""
        return self._exists and self._database.is_short_of_room

    @property
    def _exists(self) -> bool:
        file = self.path / ".lakatos" / "lakatos.db"
        return self._database_url is not None or file.exists() or git.spare_of(file).exists()

    @cached_property
    def _database_url(self) -> str | None:
        if given := self._given_database or os.environ.get(DATABASE, "").strip():
            return given
        self._require(self._configuration.pending_database())
        return self._configuration.environment().get(DATABASE)

    @property
    def _is_a_folder_with_work(self) -> bool:
        """What a shared database holds needs no approval: the user has named it, or approved the line that does."""
        return self._database_url is None and self._exists

    @cached_property
    def _database(self) -> Database:
        database = Database(self.path / ".lakatos" / "lakatos.db", self._database_url)
        git.ignore_in_workspace(self.path)
        if database.has_upgrades:
            from lakatos import upgrade

            database.persist(partial(upgrade.finish, database, self.path))
        return database

    def _folder(self, run: str) -> Path:
        if Path(run).name != run or run.startswith("."):  # a database from elsewhere may hold any id
            raise LakatosError(f"{run!r} cannot be the id of a run.")
        return self.path / run

    def _find(self, run: str) -> Run:
        if not self._exists:
            raise LakatosError(f"There are no runs in {self.path}. Name the workspace with --workspace.")
        with self._database.read() as conn:
            return runs.find(conn, run)

    def _find_own(self, run: str) -> Run:
        """One that can go on here, as a run from a bundle cannot."""
        found = self._find(run)
        with self._database.read() as conn:
            imported.refuse(conn, found)
        return found

    def _offering(self, start: Start, named: str | Sequence[str]) -> Start:
        if not (names := [named] if isinstance(named, str) else named):
            return start
        self._find(names[0].partition("/")[0].strip())  # says so if there is no workspace
        with self._database.read() as conn:
            return replace(start, premises=premises.choose(conn, names))

    def _configured(self) -> Options:
        return self._configuration.options()

    def _environment(self, options: Options) -> Environment:
        named = [facts.key_variable for facts in options.models.values() if facts.key_variable]
        return self._configuration.environment(named)

    def _require_trust(self, stored: Run | None = None) -> None:
        """Before anything is planned, sent or run. Until then, what is not approved is left out of the settings."""
        self._require(self._configuration.pending())
        if stored and self._is_a_folder_with_work:
            with self._database.read() as conn:
                work = texts.get(conn, stored.definition), Settings.of(conn, stored)
            origin, environment = self._configuration.origin, self._configuration.environment()
            self._require(sensitive_settings.in_work(origin, f"run {stored.id}", *work, environment))

    def _require(self, found: Iterable[Concern]) -> None:
        if pending := approvals.pending(found):
            if not (self._ask_trust and self._ask_trust(pending)):
                raise Untrusted(pending)
            approvals.approve(pending)

    def _vouch_for(self, definition: str, settings: Settings) -> None:
        """What is stored from here is the user's own, and goes on here with no question."""
        origin, environment = self._configuration.origin, self._configuration.environment()
        with contextlib.suppress(LakatosError):  # it is asked about later, then
            approvals.approve(sensitive_settings.of_own_work(origin, definition, settings, environment))

    def _history(self, model: str, role: str) -> list[dict[str, Any]]:
        if not self._exists:
            return []
        with self._database.read() as conn:
            return calls.recent_usage(conn, model, role, _HISTORY_CALLS)

    def _words(self, text: str, what: str) -> str:
        text = textfiles.tidy(text).encode(errors="replace").decode().strip()
        if not 0 < len(text) <= _LONGEST_REMARK:
            raise LakatosError(f"{what} has 1 to {_LONGEST_REMARK:,} characters.")
        new_run.refuse_secrets(self._environment(self._configured()), text)
        return text

    def _start(
        self, start: Start, options: dict[str, Any], on_event: Observer, source: flow.Source | None = None
    ) -> Report:
        start = self._with_transcriptions(start, options)
        plan = self._plan(start, options | {"source": ()}, source)
        self.add_sources(options.get("source") or (), on_event=on_event)
        on_event(Notice("\n".join([str(plan), *map(transcripts.shown, start.transcriptions)])))
        run = new_run.new_id(start.problem.name)
        driver = self._driver(run, plan, on_event)
        return driver.drive(seated_models(plan.settings.seating), lambda conn: new_run.create(conn, run, start, plan))

    def _with_transcriptions(self, start: Start, given: dict[str, Any]) -> Start:
        if not (start.pdfs and self._exists) or start.transcriptions:
            return start
        options = self._configured().under(Options.of({"roles": given.get("roles")}))
        with self._database.read() as conn:
            return transcripts.from_before(conn, start, options)

    def _plan(self, start: Start, given: dict[str, Any], source: flow.Source | None = None) -> Plan:
        self._require_trust()
        self._cited_works(given.get("source") or ())  # so that a forecast refuses what a run would
        start = self._with_transcriptions(start, given)
        configured, asked = self._configured(), Options.of(given | {"source": None})
        both = configured.under(asked)
        workflow = strategies.load(
            source or strategies.source_of(both.strategy),
            literature=bool(both.literature),
            transcribes=bool(start.pdfs or start.transcriptions),
        )
        options = plans.relevant_to(workflow, configured, asked).under(asked)
        environment = self._environment(options)
        new_run.refuse_secrets(environment, start.problem.text, *start.documents.values(), str(options.stated()))
        new_run.refuse_secrets(environment, *(pdf.rough_text for pdf in start.pdfs.values()))
        self._require_funds(options)
        if start.problem.text == "" and "problem" in workflow.inputs:
            raise LakatosError(f"The workflow {workflow.name} needs a problem: lakatos solve PROBLEM --strategy ...")
        if both.strategy == "verify" and not source and "proofs.md" not in start.documents:
            raise LakatosError("`verify` checks a proof, and seeks none: lakatos check PROBLEM PROOF")
        if relies_on_scripts(start.documents.get("proofs.md", "")):
            workflow = replace(workflow, tools=workflow.tools | {"code"})
        if workflow.name in ("verify", "recheck") and "claims" in workflow.inputs:
            options = Options.of({"inputs": start.to_check}).under(options)
        if start.pdfs:
            options = options.under(Options.of({"inputs": {strategies.PDFS: transcripts.to_transcribe(start)}}))
        planned = partial(
            plans.plan,
            workflow,
            start.problem.text,
            environment=environment,
            history=self._history,
            known_models={},
            start_bytes=start.size + len(str(options.inputs.get("context", "")).encode()),
            other_authors=new_run.other_authors(start, options.author),
        )
        plan = planned(options)
        if start.pdfs and (with_reader := transcripts.reader_among(plan.settings.seating, options, start)):
            plan = planned(with_reader)
        return replace(plan, warnings=[*plan.warnings, *start.warnings, *premises.in_words(start.premises)])

    def _papers(
        self, sources: Sources, observer: Observer, since: date | None = None, limit: int | None = None
    ) -> Iterator["Paper | Unreadable"]:
        from lakatos.papers.literature import Library
        from lakatos.papers.named_papers import Gatherer

        self._require_trust()
        library = Library(self.path / ".lakatos" / "cache", self._environment(self._configured()).get)
        with tempfile.TemporaryDirectory(prefix="lakatos-") as scratch:
            gatherer = Gatherer(library, Path(scratch), observer, since, limit)
            yield from gatherer.papers([sources] if isinstance(sources, str | Path) else sources)

    def add_sources(self, source: Sources, *, on_event: Observer = ignore) -> list[str]:
        """Keep cited works, as files, folders or arXiv ids, for every run of the workspace. Returns their titles."""
        papers = self._cited_works(source, on_event)
        if papers:
            from lakatos.runs import paper_inputs

            with self._database.write() as conn:
                paper_inputs.keep_sources(conn, papers)
        return [paper.title for paper in papers]

    def _cited_works(self, source: Sources, observer: Observer = ignore) -> list["Paper"]:
        if not source:
            return []
        from lakatos.runs import paper_inputs

        environment, named = (
            self._environment(self._configured()),
            [source] if isinstance(source, str | Path) else source,
        )
        return [
            paper
            for each in named
            for paper in paper_inputs.as_sources(self._papers(each, observer), environment, observer)
        ]

    def _require_funds(self, options: Options) -> None:
        if options.campaign is not None:
            with self._database.read() as conn:
                if not accounts.get(conn, [campaign_account(options.campaign)]):
                    raise LakatosError(f"The campaign {options.campaign!r} has no budget. Give it one with `fund`.")

    def _driver(self, run: str, plan: Plan, observer: Observer) -> Driver:
        environment = self._environment(plan.settings.options)
        self._vouch_for(plan.workflow.source.to_json(), plan.settings)
        return Driver(self._database, run, self._folder(run), plan.workflow, plan.settings, environment, observer)
