"""What a command asks of a campaign: read, planned and forecast, and stored only once the user has agreed."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from pydantic import ValidationError

from lakatos.campaign import admission, forecast, intake, setup, status
from lakatos.campaign.forecast import CampaignForecast
from lakatos.campaign.intake import Entrant, Intake, ReadAs, Task
from lakatos.campaign.setup import Config, Setup
from lakatos.errors import LakatosError
from lakatos.events import Observer
from lakatos.papers.problem import Problem
from lakatos.papers.tasks import slug
from lakatos.runner.stored_work import in_named_workflows, require_trust_in_all, stored_stages, vouch_for_all
from lakatos.runs import data_files
from lakatos.runs.data_files import GivenData
from lakatos.runs.home import Home, Sources
from lakatos.runs.new_run import Start
from lakatos.runs.option_layers import Options
from lakatos.runs.sources import named_papers, names_of, with_context
from lakatos.runs.stored_setup import campaign_account
from lakatos.store import accounts, campaign_items
from lakatos.store.tables import items as table

_NAME = re.compile(r"\w[\w.-]{0,79}")
_USUAL_PAPER_BYTES = 80_000
_ENTERED_AT_ONCE = 200  # since every other process waits for the transaction
_OF_A_COLLECTION = ("stages", "problem_budget", "sample", "repeat")


@dataclass(frozen=True)
class CampaignProposal:
    forecast: CampaignForecast
    setups: dict[str, Setup]
    collection: str | None  # of the entrants
    entrants: list[Entrant]
    retry: bool
    has_new_limits: bool
    offline: bool
    data: GivenData

    def store(self, home: Home) -> None:
        name = self.forecast.campaign
        with home.reading() as conn:
            stored = setup.of_campaign(conn, name) if conn else {}
        new = [own for own in self.setups.values() if own not in stored.values()]
        vouch_for_all(home, (each for own in new for each in own.templates), ((name, own.config) for own in new))
        with home.database.write() as conn:
            admission.take_up(conn, name, retry=self.retry, has_new_limits=self.has_new_limits)
            accounts.set_limit(conn, campaign_account(name), self.forecast.budget_usd)
            self.data.keep(conn)
            for collection, own in self.setups.items():
                campaign_items.save_setup(conn, name, collection, own.model_dump_json())
        for start in range(0, len(self.entrants), _ENTERED_AT_ONCE):
            assert self.collection is not None
            some, config = self.entrants[start : start + _ENTERED_AT_ONCE], self.setups[self.collection].config
            with home.database.write() as conn:
                intake.enter(conn, name, self.collection, some, repeat=config.repeat, data=config.data_digest)


def propose(
    home: Home,
    sources: Sources,
    observer: Observer,
    name: str | None = None,
    collection: str | None = None,
    budget: float | None = None,
    retry: bool = False,
    column: str | dict[str, str] | None = None,
    read_as: ReadAs | None = None,
    since: date | None = None,
    limit: int | None = None,
    **options: Any,
) -> CampaignProposal:
    require_trust_in_all(home)
    named = names_of(sources)
    usual = _name_after(named[0]) if named else None
    with home.reading() as conn:
        known = list(campaign_items.names(conn)) if conn else []
    name = _require_name(name or usual, known)
    if not named and name not in known:
        raise LakatosError(f"There is no campaign {name!r} yet. Name the papers, tasks or list to start it from.")
    data = data_files.read(options.pop("data", None), home.environment(home.configured()))
    offline = _is_offline(home, name, options.get("offline"))
    papers = partial(named_papers, home, observer=observer, since=since, limit=limit, offline=offline)
    found = Intake(papers, home.environment(home.configured()), column, read_as).read(named)
    if not found.entrants and name not in known:
        raise LakatosError("\n".join(found.notes) or "There is nothing in these sources to work on.")
    said = {each: value for each in _OF_A_COLLECTION if (value := options.pop(each, None)) is not None}
    said |= {"data": data.files} if data.files else {}
    context = with_context(home, options.pop("context", ()), options | {"offline": offline}, observer)
    stated = Options.of(context | {"offline": options.get("offline")}).stated()
    if stated := {key: each for key, each in stated.items() if each != {}}:
        said["options"] = stated
    if (said and "strategy" not in stated) or offline:
        home.require(in_named_workflows(home, (each for each in stored_stages(home) if each[0] == name)))
    collection = " ".join(home.words(collection, "A collection's name").split()) if collection else usual
    budget = Options.of({"budget": budget}).budget
    with home.reading() as conn:
        setups = setup.of_campaign(conn, name) if conn else {}
        if not named and collection and collection not in setups:
            raise LakatosError(f"The campaign {name} has no collection {collection!r}.")
        for own in [collection] if collection else list(setups):
            if said or own not in setups:
                setups[own] = _planned(home, name, setups.get(own), _kept_offline(said, offline), found.entrants, data)
        for own in (each for each in setups if offline and not setups[each].is_offline):  # all of them are worked on
            setups[own] = _planned(home, name, setups[own], _kept_offline({}, offline), [], GivenData())
        to_do, duplicates = _left_to_do(conn, name, setups, retry) if conn else Counter(), 0
        if collection:
            config = setups[collection].config
            new = list(
                intake.sort_out(conn, name, collection, found.entrants, repeat=config.repeat, data=config.data_digest)
            )
            to_do.update((collection, each.kind) for each, same in new if not same)
            duplicates = sum(bool(same) for _, same in new)
        spent, before = status.money(conn, name) if conn else (0.0, None)
    made = forecast.make(name, setups, to_do, duplicates, (spent, before if budget is None else budget), found.notes)
    has_new_limits = "problem_budget" in said or "hours" in stated
    return CampaignProposal(made, setups, collection, found.entrants, retry, has_new_limits, offline, data)


def _is_offline(home: Home, campaign: str, said: bool | None) -> bool:
    """A campaign that has been offline stays so until it is told otherwise."""
    if said is not None:
        return Options.of({"offline": said}).offline
    with home.reading() as conn:
        setups = setup.of_campaign(conn, campaign) if conn else {}
    return home.configured().offline or any(each.is_offline for each in setups.values())


def _kept_offline(said: dict[str, Any], offline: bool) -> dict[str, Any]:
    return said | {"options": said.get("options", {}) | {"offline": True}} if offline else said


def _name_after(source: str) -> str:
    path = Path(source).expanduser()
    return slug(path.resolve().stem if path.exists() else source, 40) or "campaign"


def _require_name(name: str | None, known: list[str]) -> str:
    """With none, that of the only campaign."""
    if not name and len(known) != 1:
        raise LakatosError(
            f"Say which campaign with --name: {', '.join(known)}." if known else "Name the papers, tasks or list."
        )
    if not _NAME.fullmatch(name := name or known[0]):
        raise LakatosError(f"{name!r} cannot name a campaign: use at most 80 letters, digits, '.', '-' and '_'.")
    return name


def _config(old: Config | None, said: dict[str, Any]) -> Config:
    before = old.model_dump() if old else {}
    options = Options.of(before.get("options", {})).under(Options.of(said.get("options", {}))).stated()
    try:
        return Config.model_validate(before | said | {"options": options})
    except ValidationError as error:
        first = error.errors()[0]
        raise LakatosError(f"{first['loc'][0]}: {first['msg']}.") from None


def _planned(
    home: Home, campaign: str, old: Setup | None, said: dict[str, Any], entrants: list[Entrant], data: GivenData
) -> Setup:
    """`said` is what the user has said of the collection this time."""
    tasks = sorted((each.body.text for each in entrants if isinstance(each.body, Task)), key=len)
    papers = sorted(each.size for each in entrants if each.kind == "paper") or [_USUAL_PAPER_BYTES]
    paper = Start(Problem("", "", ""), {}, usual_size=papers[len(papers) // 2])
    config = _config(old.config if old else None, said)
    if old and old.config.data != config.data:
        raise LakatosError("A collection keeps the data that it began with. For other data, name another --collection.")
    problem = Problem(tasks[len(tasks) // 2] if tasks else "A problem.", "", "")
    usual = Start(problem, {}, data=GivenData(config.data, data.contents))
    if config.problem_budget is None and (cap := home.configured().budget):  # in lakatos.toml it is that of one run
        config = config.model_copy(update={"problem_budget": cap})
    new = setup.plan(home, campaign, config, usual, paper)
    if old and (was := old.stages[0].usual.workflow) != new.stages[0].usual.workflow:
        raise LakatosError(f"This collection runs {was}. For another strategy, name another --collection and --repeat.")
    return new


def _left_to_do(conn: sa.Connection, name: str, setups: dict[str, Setup], retry: bool) -> Counter[tuple[str, str]]:
    """The items from before, by collection and kind."""
    left = ("due", "waiting", *campaign_items.UNDER_WAY, *["failed"] * retry)
    query = sa.select(table.c.collection, table.c.kind).where(table.c.campaign == name, table.c.state.in_(left))
    hopeful = (item for own in setups for item in admission.hopeful(conn, name, own, setups[own]))
    return Counter((each.collection, each.kind) for each in (*conn.execute(query), *hopeful))
