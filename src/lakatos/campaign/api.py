"""Starting, following and stopping campaigns."""

from collections.abc import Callable, Sequence
from datetime import date
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Unpack

from lakatos.campaign import status
from lakatos.campaign.review import write_report
from lakatos.campaign.status import Status
from lakatos.errors import LakatosError
from lakatos.events import Observer, ignore
from lakatos.papers import tasks
from lakatos.runner.loop import Runner, require_parallel
from lakatos.runner.stored_work import in_named_workflows, require_trust_in_all, stored_stages, vouch_for_all
from lakatos.runs.home import Home, Sources
from lakatos.runs.preparation import plan_of
from lakatos.runs.sources import add_sources, named_papers, read_sources, with_context
from lakatos.settings.keywords import CampaignKeywords
from lakatos.store import campaign_items
from lakatos.store.tables import items as item_table

if TYPE_CHECKING:
    from lakatos.campaign.forecast import CampaignForecast
    from lakatos.campaign.proposals import Proposal

_ENTERED_AT_ONCE = 200
_OF_A_COLLECTION = ("stages", "problem_budget", "sample", "repeat")


class CampaignInterrupted(KeyboardInterrupt):
    """Ctrl-C, raised once the runs have been put away."""

    def __init__(self, status: Status) -> None:
        super().__init__(f"campaign {status.campaign} is {status.state}")
        self.status = status


def _name_after(source: str) -> str:
    path = Path(source).expanduser()
    return tasks.slug(path.resolve().stem if path.exists() else source, 40) or "campaign"


def run_campaign(
    home: Home,
    sources: Sources = (),
    *,
    parallel: int = 16,
    confirm: Callable[["CampaignForecast"], bool] | None = None,
    on_event: Observer = ignore,
    **options: Unpack[CampaignKeywords],
) -> Status | None:
    """Add what is new, and work until nothing more can be done. It is none if `confirm` declines the forecast.

    `options` are those of `plan_campaign`, and `source` names cited works. On a shared database, `parallel=0`
    leaves the work to the workers.
    """
    from lakatos.campaign import proposals, setup
    from lakatos.campaign.schedule import Schedule

    require_parallel(parallel, has_workers=bool(home.database_url))
    source = options.pop("source", ())
    proposal = _propose(home, sources, on_event, **options)
    add_sources(home, source, on_event=on_event)
    if not proposal.forecast.is_accepted(confirm, on_event):
        return None
    name = proposal.request.campaign
    with home.reading() as conn:
        stored = [setup.load(conn, key) for key in campaign_items.setups(conn, name).values()] if conn else []
    new = [own for own in proposal.setups.values() if own not in stored]
    vouch_for_all(home, (each for own in new for each in own.templates), ((name, own.config) for own in new))
    with home.database.write() as conn:
        proposals.accept(conn, proposal)
    for start in range(0, len(proposal.request.found.entrants), _ENTERED_AT_ONCE):
        with home.database.write() as conn:
            proposals.enter(conn, proposal, start, _ENTERED_AT_ONCE)
    runner = Runner(home, [each.stages[-1].usual.options for each in proposal.setups.values()], on_event, "quiet")
    del proposal  # it holds every paper
    runner.run_many(Schedule(runner, name), parallel)
    write_report(home, name)
    if runner.was_interrupted:
        raise CampaignInterrupted(campaign_status(home, name))
    return campaign_status(home, name)


def plan_campaign(
    home: Home, sources: Sources = (), *, on_event: Observer = ignore, **options: Unpack[CampaignKeywords]
) -> "CampaignForecast":
    """It spends and stores nothing. `options` are `name`, `collection`, `budget` (the total), `retry`, `column`,
    `read_as`, `since`, `limit`, `problem_budget`, `stages`, `sample`, `repeat`, and those of `solve`."""
    read_sources(home, options.pop("source", ()))
    return _propose(home, sources, on_event, **options).forecast


def campaign_names(home: Home) -> list[str]:
    """Oldest first."""
    with home.reading() as conn:
        return list(campaign_items.names(conn)) if conn else []


def campaign_status(home: Home, name: str) -> Status:
    with home.database.read() as conn:
        return status.of(conn, name, home.path)


def list_items(home: Home, name: str) -> list[dict[str, Any]]:
    """Each paper and problem, with its state and its runs."""
    shown = ("number", "collection", "kind", "title", "state", "reason", "stage", "run", "assessment", "same_as")
    names = (*shown, "near", "progress", "calls", "cost_usd")
    columns = (item_table.c[each] for each in names)
    query = item_table.select().with_only_columns(*columns).where(item_table.c.campaign == name)
    with home.database.read() as conn:
        return [dict(zip(names, row, strict=True)) for row in conn.execute(query.order_by(item_table.c.number))]


def campaign_of(home: Home, run: str) -> str | None:
    found = home.find(run)
    with home.database.read() as conn:
        return campaign_items.campaign_of(conn, found.id)


def stop_campaign(home: Home, name: str) -> None:
    from lakatos.campaign import admission

    with home.database.write() as conn:
        campaign_items.require(conn, name)
        admission.stop(conn, name)


def _propose(
    home: Home,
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

    require_trust_in_all(home)
    named: Sequence[str] = [str(sources)] if isinstance(sources, str | Path) else list(map(str, sources))
    usual = _name_after(named[0]) if named else None
    name = proposals.require_name(name or usual or _only_campaign(home))
    if not named and name not in campaign_names(home):
        raise LakatosError(f"There is no campaign {name!r} yet. Name the papers, tasks or list to start it from.")
    papers = partial(named_papers, home, observer=observer, since=since, limit=limit)
    found = intake.Reader(papers, home.environment(home.configured()), column, read_as).read(named)
    if named and not found.entrants and name not in campaign_names(home):
        raise LakatosError("\n".join(found.notes) or "There is nothing in these sources to work on.")
    config = {each: value for each in _OF_A_COLLECTION if (value := options.pop(each, None)) is not None}
    stated = Options.of(with_context(home, options.pop("context", ()), options, observer)).stated()
    if stated := {key: each for key, each in stated.items() if each != {}}:
        config["options"] = stated
    if config and "strategy" not in stated:
        home.require(in_named_workflows(home, (each for each in stored_stages(home) if each[0] == name)))
    collection = collection and " ".join(home.words(collection, "A collection's name").split())
    request = proposals.Request(
        name, collection or usual or None, found, config, Options.of({"budget": budget}).budget, retry
    )
    with home.reading() as conn:
        if conn and not named and collection and collection not in campaign_items.setups(conn, name):
            raise LakatosError(f"The campaign {name} has no collection {collection!r}.")
        return proposals.propose(conn, request, partial(plan_of, home), home.configured())


def _only_campaign(home: Home) -> str:
    if len(known := campaign_names(home)) != 1:
        raise LakatosError(
            f"Say which campaign with --name: {', '.join(known)}." if known else "Name the papers, tasks or list."
        )
    return known[0]
