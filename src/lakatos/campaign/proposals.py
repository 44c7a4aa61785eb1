"""What a command asks of a campaign: read, planned and forecast, and stored only once the user has agreed."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from pydantic import ValidationError

from lakatos.campaign import admission, forecast, intake, setup, status
from lakatos.campaign.forecast import CampaignForecast
from lakatos.campaign.intake import Intake, Task
from lakatos.campaign.setup import Config, Setup
from lakatos.errors import LakatosError
from lakatos.papers.problem import Problem
from lakatos.runner.templates import Planner
from lakatos.runs.new_run import Start
from lakatos.runs.options import Options
from lakatos.runs.settings import campaign_account
from lakatos.store import accounts, campaign_items
from lakatos.store.tables import items as table

_NAME = re.compile(r"\w[\w.-]{0,79}")
_USUAL_PAPER_BYTES = 80_000


@dataclass(frozen=True)
class Request:
    campaign: str
    collection: str | None  # none for every collection that there is
    found: Intake
    config: dict[str, Any]  # what the user has said this time
    budget: float | None
    retry: bool


@dataclass(frozen=True)
class Proposal:
    request: Request
    setups: dict[str, Setup]
    forecast: CampaignForecast


def require_name(name: str) -> str:
    if not _NAME.fullmatch(name):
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


def _planned(request: Request, old: Setup | None, planner: Planner, configured: Options) -> Setup:
    if old and not request.config:
        return old
    tasks = sorted((each.body.text for each in request.found.entrants if isinstance(each.body, Task)), key=len)
    papers = sorted(each.size for each in request.found.entrants if each.kind == "paper") or [_USUAL_PAPER_BYTES]
    usual = Start(Problem(tasks[len(tasks) // 2] if tasks else "A problem.", "", ""), {})
    paper = Start(Problem("", "", ""), {}, usual_size=papers[len(papers) // 2])
    config = _config(old.config if old else None, request.config)
    if config.problem_budget is None and configured.budget:  # in lakatos.toml it is the budget of one run
        config = config.model_copy(update={"problem_budget": configured.budget})
    new = setup.plan(planner, request.campaign, config, configured, usual, paper)
    if old and (was := old.stages[0].usual.workflow) != new.stages[0].usual.workflow:
        raise LakatosError(f"This collection runs {was}. For another strategy, name another --collection and --repeat.")
    return new


def propose(conn: sa.Connection | None, request: Request, planner: Planner, configured: Options) -> Proposal:
    """`conn` is none where there is no workspace yet."""
    name = request.campaign
    setups = {own: setup.load(conn, key) for own, key in campaign_items.setups(conn, name).items()} if conn else {}
    for own in [request.collection] if request.collection else list(setups):
        setups[own] = _planned(request, setups.get(own), planner, configured)
    to_do: Counter[tuple[str, str]] = Counter()
    new = list({each.key: each for each in request.found.entrants}.values())
    duplicates, money = 0, status.money(conn, name) if conn else (0.0, None)
    if conn and request.collection:
        repeat = setups[request.collection].config.repeat
        known = list(intake.sort_out(conn, name, request.collection, request.found.entrants, repeat=repeat))
        new, duplicates = [each for each, same in known if not same], sum(bool(same) for _, same in known)
    to_do.update((request.collection or "", entrant.kind) for entrant in new)
    if conn:
        left = ("due", "waiting", *campaign_items.UNDER_WAY, *["failed"] * request.retry)
        query = sa.select(table.c.collection, table.c.kind).where(table.c.campaign == name, table.c.state.in_(left))
        to_do.update((row.collection, row.kind) for row in conn.execute(query))
        to_do.update(
            (item.collection, item.kind) for own in setups for item in admission.hopeful(conn, name, own, setups[own])
        )
    budget = money[1] if request.budget is None else request.budget
    return Proposal(
        request, setups, forecast.make(name, setups, to_do, duplicates, (money[0], budget), request.found.notes)
    )


def accept(conn: sa.Connection, proposal: Proposal) -> None:
    request = proposal.request
    has_new_limits = "problem_budget" in request.config or "hours" in request.config.get("options", {})
    admission.take_up(conn, request.campaign, retry=request.retry, has_new_limits=has_new_limits)
    accounts.set_limit(conn, campaign_account(request.campaign), proposal.forecast.budget_usd)
    for name, each in proposal.setups.items():
        campaign_items.save_setup(conn, request.campaign, name, each.model_dump_json())


def enter(conn: sa.Connection, proposal: Proposal, start: int, count: int) -> None:
    """A few at a time, since every other process waits for the transaction."""
    request = proposal.request
    assert request.collection is not None
    entrants, repeat = request.found.entrants[start : start + count], proposal.setups[request.collection].config.repeat
    intake.enter(conn, request.campaign, request.collection, entrants, repeat=repeat)
