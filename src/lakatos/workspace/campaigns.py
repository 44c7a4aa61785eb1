"""Campaigns, their workers, and the review of their results."""

import contextlib
from collections.abc import Callable, Sequence
from datetime import date
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from lakatos.campaign import review_queue, status, yield_table
from lakatos.campaign.review_queue import Result
from lakatos.campaign.status import Status
from lakatos.errors import LakatosError
from lakatos.events import Notice, Observer, ignore
from lakatos.papers import tasks
from lakatos.runs import pages
from lakatos.store import campaign_items, folder
from lakatos.store.campaign_tables import items as item_table
from lakatos.workspace.approvals import Approvals
from lakatos.workspace.base import Sources
from lakatos.workspace.claims import Claims
from lakatos.workspace.running import Running

if TYPE_CHECKING:
    from lakatos.campaign.forecast import Forecast
    from lakatos.campaign.proposals import Proposal

MOST_PARALLEL = 2_000
_ENTERED_AT_ONCE = 200
_OF_A_COLLECTION = ("stages", "problem_budget", "sample", "repeat")


class CampaignInterrupted(KeyboardInterrupt):
    """Ctrl-C, raised once the runs have been put away."""

    def __init__(self, status: Status) -> None:
        super().__init__(f"campaign {status.campaign} is {status.state}")
        self.status = status


def require_parallel(parallel: int, least: int) -> None:
    if not least <= parallel <= MOST_PARALLEL:
        raise LakatosError(f"--parallel is from {least} to {MOST_PARALLEL:,}.")


def _name_after(source: str) -> str:
    path = Path(source).expanduser()
    return tasks.slug(path.resolve().stem if path.exists() else source, 40) or "campaign"


class Campaigns(Approvals, Claims, Running):
    def campaign(
        self,
        sources: Sources = (),
        *,
        parallel: int = 16,
        source: Sources = (),
        confirm: Callable[["Forecast"], bool] | None = None,
        on_event: Observer = ignore,
        **options: Any,
    ) -> Status | None:
        """Add what is new, and work until nothing more can be done. It is none if `confirm` declines the forecast.

        `options` are those of `plan_campaign`, and `source` names cited works. On a shared database, `parallel=0`
        leaves the work to the workers.
        """
        from lakatos.campaign import proposals
        from lakatos.campaign.schedule import Sitting

        require_parallel(parallel, 0 if self._database_url else 1)
        proposal = self._propose(sources, on_event, **options)
        self.add_sources(source, on_event=on_event)
        on_event(Notice(str(proposal.forecast)))
        if confirm and proposal.forecast.calls and not confirm(proposal.forecast):
            return None
        stored = [own for _, own in self._setups()]
        setups = [(proposal.request.campaign, own) for own in proposal.setups.values() if own not in stored]
        self._vouch_for_all((each for _, own in setups for each in own.templates), setups)
        with self._database.write() as conn:
            proposals.accept(conn, proposal)
        for start in range(0, len(proposal.request.found.entrants), _ENTERED_AT_ONCE):
            with self._database.write() as conn:
                proposals.enter(conn, proposal, start, _ENTERED_AT_ONCE)
        name = proposal.request.campaign
        named = (each.stages[-1].usual.options for each in proposal.setups.values())
        environment = self._environment(max(named, key=lambda each: len(each.models)))
        del proposal  # it holds every paper
        was_interrupted = Sitting(self._database, self.path, environment, on_event, name).hold(parallel)
        self._write_report(name)
        if was_interrupted:
            raise CampaignInterrupted(self.campaign_status(name))
        return self.campaign_status(name)

    def plan_campaign(self, sources: Sources = (), *, on_event: Observer = ignore, **options: Any) -> "Forecast":
        """It spends and stores nothing. `options` are `name`, `collection`, `budget` (the total), `retry`, `column`,
        `read_as`, `since`, `limit`, `problem_budget`, `stages`, `sample`, `repeat`, and those of `solve`."""
        self._cited_works(options.pop("source", ()))
        return self._propose(sources, on_event, **options).forecast

    def work(self, *, parallel: int = 16, on_event: Observer = ignore) -> None:
        """Serve every campaign of a shared database, until Ctrl-C."""
        from lakatos.campaign.schedule import Sitting

        require_parallel(parallel, 1)
        self._require_trust()
        if not self._database_url:
            raise LakatosError("A worker needs a shared database: --database postgresql://USER@HOST/NAME.")
        on_event(Notice(f"Working for {self._database.name}, on up to {parallel} problems at once."))
        Sitting(self._database, self.path, self._environment(self._configured()), on_event, None).hold(parallel)

    def campaigns(self) -> list[str]:
        """Oldest first."""
        if not self._exists:
            return []
        with self._database.read() as conn:
            return list(campaign_items.names(conn))

    def campaign_status(self, name: str) -> Status:
        with self._database.read() as conn:
            return status.of(conn, name, self.path)

    def campaign_items(self, name: str) -> list[dict[str, Any]]:
        """Each paper and problem, with its state and its runs."""
        shown = ("number", "collection", "kind", "title", "state", "reason", "stage", "run", "assessment", "same_as")
        names = (*shown, "near", "progress", "calls", "cost_usd")
        columns = (item_table.c[each] for each in names)
        query = item_table.select().with_only_columns(*columns).where(item_table.c.campaign == name)
        with self._database.read() as conn:
            return [dict(zip(names, row, strict=True)) for row in conn.execute(query.order_by(item_table.c.number))]

    def campaign_of(self, run: str) -> str | None:
        found = self._find(run)
        with self._database.read() as conn:
            return campaign_items.campaign_of(conn, found.id)

    def stop_campaign(self, name: str) -> None:
        from lakatos.campaign import admission

        with self._database.write() as conn:
            campaign_items.require(conn, name)
            admission.stop(conn, name)

    def review_queue(
        self, campaign: str | None = None, *, limit: int | None = 20, everything: bool = False
    ) -> list[Result]:
        """The results that wait for a person, the most deserving first."""
        if not self._exists:
            return []
        with self._database.read() as conn:
            if campaign:
                campaign_items.require(conn, campaign)
            return review_queue.queue(conn, campaign, limit, everything=everything)

    def review_page(
        self, campaign: str | None = None, *, skip: int = 0, limit: int = 20, everything: bool = False
    ) -> tuple[list[Result], int]:
        """A stretch of the queue, and its whole length."""
        if not self._exists:
            return [], 0
        with self._database.read() as conn:
            if campaign:
                campaign_items.require(conn, campaign)
            ranked = review_queue.ranked(conn, campaign, everything=everything)
            return [review_queue.one(conn, each.number) for each in ranked[skip : skip + limit]], len(ranked)

    def review_neighbours(self, number: int) -> tuple[int | None, int | None]:
        """The waiting results before and after this one in its campaign, whether or not it still waits."""
        with self._database.read() as conn:
            ranked = review_queue.ranked(conn, review_queue.one(conn, number).campaign, everything=True)
        waiting = [each.number for each in ranked if each.number == number or review_queue.is_queued(each)]
        place = waiting.index(number)
        return waiting[place - 1] if place else None, next(iter(waiting[place + 1 :]), None)

    def result(self, number: int) -> Result:
        if not self._exists:
            raise LakatosError(f"There is no campaign in {self.path}. Name the workspace with --workspace.")
        with self._database.read() as conn:
            return review_queue.one(conn, number)

    def rule(self, number: int, by: str, *, note: str = "", overrule: bool = False, **answers: str | None) -> Result:
        """`answers` are `correctness`, `fidelity`, `novelty` and `authors`. "incorrect" retracts the note for good."""
        result, given = self.result(number), {name: each for name, each in answers.items() if each is not None}
        review_queue.require_answers(given)
        if result.claim is None:
            raise LakatosError(f"Result {number} has no note to rule on. `lakatos show {result.run}` has its run.")
        person, note = self._person(by), note and self._words(note, "A note")
        if given.get("correctness") == "correct":
            self.endorse(result.assessment, result.claim, person.name, note=note, overrule=overrule)
        elif given.get("correctness") == "incorrect":
            why = note or "Ruled incorrect in review."
            self.retract(result.assessment, result.claim, why, person.name)
            if result.original:
                said = f"The note made from this result was ruled incorrect: {why}"
                self.object_to(result.run, result.original, said, person.name)
        with self._database.write() as conn:
            review_queue.record(conn, result, given, person, note)
        pages.refresh(self._database, result.assessment, self.path)
        self._write_report(result.campaign)
        return self.result(number)

    def yield_table(self, campaign: str | None = None) -> list[yield_table.Row]:
        if not self._exists:
            return []
        with self._database.read() as conn:
            if campaign:
                campaign_items.require(conn, campaign)
            return yield_table.rows_of(conn, campaign, review_queue.results(conn, campaign))

    def yield_report(self, campaign: str | None = None, form: Literal["md", "csv"] = "md") -> str:
        return (yield_table.as_csv if form == "csv" else yield_table.as_markdown)(self.yield_table(campaign))

    def _write_report(self, name: str) -> None:
        rows, place = self.yield_table(name), status.folder_of(self.path, name)
        with contextlib.suppress(OSError):  # `review --report` prints the same
            folder.write_view(place / "report.md", yield_table.as_markdown(rows))

    def _propose(
        self,
        sources: Sources,
        observer: Observer,
        name: str | None = None,
        collection: str | None = None,
        budget: float | None = None,
        retry: bool = False,
        column: str | dict[str, str] | None = None,
        read_as: Literal["problems", "papers"] | None = None,
        since: date | None = None,
        limit: int | None = None,
        **options: Any,
    ) -> "Proposal":
        from lakatos.campaign import intake, proposals
        from lakatos.runs.options import Options

        self._require_trust_in_all()
        named: Sequence[str] = [str(sources)] if isinstance(sources, str | Path) else list(map(str, sources))
        usual = _name_after(named[0]) if named else None
        name = proposals.require_name(name or usual or self._only_campaign())
        if not named and name not in self.campaigns():
            raise LakatosError(f"There is no campaign {name!r} yet. Name the papers, tasks or list to start it from.")
        papers = partial(self._papers, observer=observer, since=since, limit=limit)
        found = intake.Reader(papers, self._environment(self._configured()), column, read_as).read(named)
        if named and not found.entrants and name not in self.campaigns():
            raise LakatosError("\n".join(found.notes) or "There is nothing in these sources to work on.")
        config = {each: value for each in _OF_A_COLLECTION if (value := options.pop(each, None)) is not None}
        stated = Options.of(self._with_context(options.pop("context", ()), options, observer)).stated()
        if stated := {key: each for key, each in stated.items() if each != {}}:
            config["options"] = stated
        if config and "strategy" not in stated:
            self._require(self._in_named_workflows(each for each in self._setups() if each[0] == name))
        collection = collection and " ".join(self._words(collection, "A collection's name").split())
        request = proposals.Request(
            name, collection or usual or None, found, config, Options.of({"budget": budget}).budget, retry
        )
        with self._database.read() if self._exists else contextlib.nullcontext() as conn:
            if conn and not named and collection and collection not in campaign_items.setups(conn, name):
                raise LakatosError(f"The campaign {name} has no collection {collection!r}.")
            return proposals.propose(conn, request, self._plan, self._configured())

    def _only_campaign(self) -> str:
        if len(known := self.campaigns()) != 1:
            raise LakatosError(
                f"Say which campaign with --name: {', '.join(known)}." if known else "Name the papers, tasks or list."
            )
        return known[0]
