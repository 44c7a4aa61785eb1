"""Starting runs, and going on with them."""

import contextlib
import unicodedata
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal

import sqlalchemy as sa

from lakatos import flow, strategies, textfiles
from lakatos.errors import LakatosError, RunBusy
from lakatos.events import Notice, Observer, ignore
from lakatos.models import ledger
from lakatos.runner import parked_runs
from lakatos.runner.driver import Interrupted
from lakatos.runs import continuation, forks, new_run, pages, plans, report, transcripts
from lakatos.runs.model_assignment import seated_models
from lakatos.runs.new_run import Start
from lakatos.runs.options import Options
from lakatos.runs.plans import Plan
from lakatos.runs.report import Report
from lakatos.runs.settings import Settings, campaign_account
from lakatos.store import accounts, calls, campaign_items, journal, questions, run_instructions, runs, texts
from lakatos.store.campaign_tables import items as item_table
from lakatos.strategies.transcribe.blocks import Transcription
from lakatos.workspace.base import Base, Sources

_LONGEST_TITLE = 200


def _workflow_of(conn: sa.Connection, run: runs.Run, changes: Options) -> flow.Workflow:
    """Once the literature has been asked for, its roles stay in the run."""
    literature = bool(changes.literature or "querier" in Settings.of(conn, run).seating.seats)
    return strategies.load(flow.Source.from_json(texts.get(conn, run.definition)), literature=literature)


class Running(Base):
    def plan(
        self,
        problem: str | Path | None = None,
        *,
        text: str | None = None,
        notes: str | Path | None = None,
        proofs: str | Path | None = None,
        context: Sources = (),
        premises: str | Sequence[str] = (),
        **options: Any,
    ) -> Plan:
        """The calls, cost range and budget of `solve` with the same arguments. It spends and stores nothing."""
        return self._plan(
            self._offering(Start.read(problem, text, {"notes.md": notes, "proofs.md": proofs}), premises),
            self._with_context(context, options, ignore),
        )

    def solve(
        self,
        problem: str | Path | None = None,
        *,
        text: str | None = None,
        notes: str | Path | None = None,
        proofs: str | Path | None = None,
        context: Sources = (),
        premises: str | Sequence[str] = (),
        source: Sources = (),
        on_event: Observer = ignore,
        **options: Any,
    ) -> Report:
        """Start a run, and return when it completes, parks, stops or fails. `options` are those of lakatos.toml.

        `source` names cited works, as for `add_sources`.
        `premises` are promoted claims that it may cite: each is RUN/CLAIM, or RUN for all of that run's.
        """
        start = self._offering(Start.read(problem, text, {"notes.md": notes, "proofs.md": proofs}), premises)
        options = self._with_context(context, options | {"source": source}, on_event)
        return self._past_transcription(partial(self._start, start, options, on_event), on_event)

    def _with_context(self, context: Sources, options: dict[str, Any], observer: Observer) -> dict[str, Any]:
        if not context:
            return options
        from lakatos.runs.paper_inputs import as_context

        reading = {"context": as_context(self._papers(context, observer))}
        return options | {"inputs": (options.get("inputs") or {}) | reading}

    def check(
        self,
        problem: str | Path,
        proof: str | Path,
        *,
        premises: str | Sequence[str] = (),
        source: Sources = (),
        on_event: Observer = ignore,
        **options: Any,
    ) -> Report:
        """Send a proof of one's own up the ladder."""
        start = self._offering(Start.with_proof(problem, proof), premises)
        options |= {"strategy": "verify", "source": source}
        return self._past_transcription(partial(self._start, start, options, on_event), on_event)

    def _past_transcription(self, advance: Callable[[], Report], on_event: Observer) -> Report:
        """A run parks once it has the text of its PDFs. It goes on from there, unless a person has to read it first."""
        try:
            so_far = advance()
        except Interrupted as interrupt:
            if interrupt.report.waiting_for == "person":
                self._take_transcriptions(interrupt.report.run, on_event)
            raise
        if so_far.waiting_for != "person":
            return so_far
        if self._take_transcriptions(so_far.run, on_event) == "go on" and not self._find(so_far.run).stop_requested:
            return self._go_on(so_far.run, Options(), (), (), on_event)
        return self.report(so_far.run)

    def _take_transcriptions(self, run: str, on_event: Observer) -> Literal["go on", "read it"] | None:
        """None if there was nothing to take."""
        from lakatos.runner.hosts import write_files

        def take() -> tuple[list[Transcription], Options]:
            with self._database.write() as conn:
                found = runs.get(conn, run)
                return transcripts.take_in(conn, found), Settings.of(conn, found).options

        new, options = self._database.persist(take)
        if not new:
            return None
        on_event(Notice("\n".join(map(transcripts.shown, new))))
        with contextlib.suppress(RunBusy, OSError):  # the next advance writes them
            write_files(self._database, run, self.path, self._environment(options))
        return "read it" if options.interactive or any(each.is_suspect for each in new) else "go on"

    def plan_check(
        self, problem: str | Path, proof: str | Path, *, premises: str | Sequence[str] = (), **options: Any
    ) -> Plan:
        return self._plan(self._offering(Start.with_proof(problem, proof), premises), options | {"strategy": "verify"})

    def resume(
        self,
        run: str,
        *,
        abandon: Sequence[int] = (),
        source: Sources = (),
        on_event: Observer = ignore,
        **changes: Any,
    ) -> Report:
        """Go on with the run's own settings. `rounds` adds that many; `budget` and `hours` are new totals.

        `abandon` names background jobs, or calls of a silent process, to give up. They count as possibly billed,
        and are bought again.
        """
        found = self._find_own(run)
        runs.require_idle(found)
        self._require_trust(found)
        asked = self._with_todays_facts(changes)
        if self._take_transcriptions(found.id, on_event) == "read it" and not changes:
            return self.report(found.id)
        return self._past_transcription(partial(self._go_on, found.id, asked, abandon, source, on_event), on_event)

    def _with_todays_facts(self, changes: dict[str, Any]) -> Options:
        """Of today's lakatos.toml only the facts about models count: a price or an address may have changed."""
        return Options.of({"models": self._configured().stated().get("models")}).under(Options.of(changes))

    def _go_on(self, run: str, asked: Options, abandon: Sequence[int], source: Sources, on_event: Observer) -> Report:
        found = self._find(run)
        with self._database.read() as conn:
            old = Settings.of(conn, found)
            workflow = _workflow_of(conn, found, asked)
            made = calls.of_run(conn, found.id)
            turns = sum(len(journal.records_of(conn, found.id, kind)) for kind in ("round", "wave"))
        with_jobs = {call.model for call in made if call.is_open_job and call.number not in abandon}
        environment = self._environment(old.options.under(asked))
        plan = continuation.replan(workflow, old, asked, environment, self._history, turns, found.state == "completed")
        seating = plan.settings.seating
        plans.require_prices(plan.settings.options, [seating.models[call.model] for call in made])
        if (plan.settings.inputs, seating.seats, plan.settings.budget_usd) != (
            old.inputs,
            old.seating.seats,
            old.budget_usd,
        ):
            on_event(Notice(f"The whole run, with what is already paid for, is now:\n{plan}"))
        self.add_sources(source, on_event=on_event)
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
            runs.save_definition(conn, found.id, workflow.source.to_json())
            for number in abandon:
                calls.abandon(conn, found.id, number)
            ledger.price_earlier_calls(conn, found.id, seating.models)

        return self._driver(found.id, plan, on_event).drive([seating.models[name] for name in sorted(needed)], save)

    def fork(self, run: str, *, after: int | None = None, on_event: Observer = ignore, **changes: Any) -> Report:
        """A new run that keeps the rounds up to `after` (by default all), and pays for the `rounds` that follow."""
        from lakatos.runner.hosts import write_files

        with contextlib.suppress(RunBusy):  # so that the fork starts from a person's latest edits
            write_files(self._database, self._find(run).id, self.path, self._environment(self._configured()))
        cut, plan = self._plan_fork(run, after, changes)
        on_event(Notice(f"Rounds kept from {cut.parent.id}: {cut.rounds}. For what follows:\n{plan}"))
        child = new_run.new_id(cut.parent.id.rpartition("-")[0])

        def create(conn: sa.Connection) -> None:
            forks.create(conn, child, cut, plan, changes.get("instructions"))
            forks.copy_compute_folder(self._folder(cut.parent.id), self._folder(child))

        return self._driver(child, plan, on_event).drive(seated_models(plan.settings.seating), create)

    def plan_fork(self, run: str, *, after: int | None = None, **changes: Any) -> Plan:
        return self._plan_fork(run, after, changes)[1]

    def _plan_fork(self, run: str, after: int | None, changes: dict[str, Any]) -> tuple[forks.Cut, Plan]:
        found = self._find_own(run)
        self._require_trust(found)
        asked = self._with_todays_facts(changes)
        with self._database.read() as conn:
            workflow = _workflow_of(conn, found, asked)
            cut = forks.find_cut(conn, found, workflow, after)
        environment = self._environment(cut.settings.options.under(asked))
        new_run.refuse_secrets(environment, str(asked.stated()))
        self._require_funds(asked)
        return cut, forks.plan(workflow, cut, asked, environment, self._history)

    def answer(self, run: str, text: str, *, question: int | None = None) -> None:
        """Answer what a human node has asked. The run takes it when it is next resumed."""
        found, text = self._find(run), self._words(text, "An answer")
        with self._database.write() as conn:
            questions.answer(conn, found.id, question, text)

    def wait(self, run: str, *, on_event: Observer = ignore) -> bool:
        """Block until a run that is parked on a relay, a usage limit or a silent process can go on, or never will."""
        found = self._find(run)
        return parked_runs.wait_until_ready(self._database, found.id, self._folder(found.id), on_event)

    def has_reply(self, run: str) -> bool:
        """Whether a relayed reply is saved that the run has not taken yet."""
        found = self._find(run)
        with self._database.read() as conn:
            slips = report.slips_of(calls.of_run(conn, found.id), self._folder(found.id))
        return parked_runs.any_reply(slips.values(), ignore)

    def reply(self, run: str, call: int, text: str) -> None:
        """Hand in the reply to a relayed prompt. The run takes it when it is next resumed."""
        found = self._find(run)
        with self._database.read() as conn:
            slips = report.slips_of(calls.of_run(conn, found.id), self._folder(found.id))
        if call not in slips:
            raise LakatosError(f"Call {call} of {found.id} waits for no reply. Waiting: {list(slips) or 'none'}.")
        self._database.require_writable()
        slips[call].save(textfiles.tidy(text))

    def steer(self, run: str, text: str, *, always: bool = False) -> None:
        """Instruct the next round that starts, or with `always` every later one."""
        found = self._find_own(run)
        text = self._words(text, "An instruction")
        with self._database.write() as conn:
            run_instructions.add(conn, found.id, text, standing=always)

    def clear_steering(self, run: str) -> None:
        found = self._find(run)
        with self._database.write() as conn:
            run_instructions.retire(conn, found.id, [each.number for each in run_instructions.active(conn, found.id)])

    def rename(self, run: str, title: str) -> Report:
        """Give a run another title. Its id and its folder stay, since other runs and people may refer to them."""
        found, title = self._find(run), " ".join(self._words(title, "A title").split())
        if len(title) > _LONGEST_TITLE or any(unicodedata.category(each) == "Cc" for each in title):
            raise LakatosError(f"A title has at most {_LONGEST_TITLE} characters, and no control characters.")
        with self._database.write() as conn:
            runs.rename(conn, found.id, title)
            journal.add_record(conn, found.id, journal.TITLE, {"text": title})
            for item in campaign_items.where(conn, item_table.c.run == found.id):
                campaign_items.update(conn, item.number, title=title)
        pages.refresh(self._database, found.id, self.path)
        return self.report(found.id)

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
