"""A collection's configuration, planned once. Every run of the collection is a copy of one of its templates."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel, Field

from lakatos import flow, strategies
from lakatos.errors import LakatosError
from lakatos.models.spec import Strict
from lakatos.runner.stored_work import Stages
from lakatos.runner.templates import Template, template_of, warnings_about_cap
from lakatos.runs.data_files import GivenData
from lakatos.runs.home import Home
from lakatos.runs.model_assignment import CHECKER, split_seat
from lakatos.runs.new_run import Start
from lakatos.runs.option_layers import Options
from lakatos.runs.plans import Plan
from lakatos.runs.preparation import plan_of
from lakatos.store import campaign_items, texts
from lakatos.strategies.origin import Origin
from lakatos.tools.data import DataFile, digest_of

AUDITED_SHARE = 0.13  # for the forecast: Bolzano flagged 485 of 3,800
_NOT_HERE = ("budget", "campaign", "interactive", "author")
_SHARED = ("model", "effort", "max_tokens", "models", "call_hours", "retries", "retry_wait", "verify", "literature")
_LIMITS = ("sandbox", "allow_unsandboxed", "offline")


class Config(Stages, Strict):
    """What a user says of a collection."""

    problem_budget: float | None = Field(None, gt=0)
    sample: float = Field(0.05, ge=0, le=1)
    repeat: bool = False  # attack problems that another collection has attacked
    data: list[DataFile] = Field([], exclude_if=lambda value: not value)

    @property
    def data_digest(self) -> str:
        return digest_of(self.data)


class Setup(BaseModel):
    config: Config
    stages: list[Template]
    assessment: Template
    extraction: Template
    summary: list[str]
    warnings: list[str]
    is_scored: bool = Field(False, exclude_if=lambda value: not value)  # by a program, so that nothing is assessed

    @property
    def templates(self) -> list[Template]:
        return [*self.stages, self.assessment, self.extraction]

    @property
    def is_offline(self) -> bool:
        return all(each.usual.options.offline for each in self.templates)

    def to_finish_usd(self, stage: int, is_paper: bool) -> float:
        """What has to be free in the budget for one more item to start and be seen through."""
        templates = [self.extraction] if is_paper else [self.stages[min(stage, len(self.stages) - 1)], self.assessment]
        return sum(each.estimate.high_usd for each in templates) + max(each.dearest_call_usd for each in templates)


_loaded: dict[str, Setup] = {}


def load(conn: sa.Connection, key: str) -> Setup:
    if key not in _loaded:
        _loaded[key] = Setup.model_validate_json(texts.get(conn, key))
    return _loaded[key]


def of_campaign(conn: sa.Connection, campaign: str) -> dict[str, Setup]:
    """By collection."""
    return {name: load(conn, key) for name, key in campaign_items.setups(conn, campaign).items()}


def _roles_in(options: dict[str, Any], wanted: Callable[[str], bool]) -> dict[str, Any]:
    return options | {"roles": {name: seat for name, seat in options.get("roles", {}).items() if wanted(name)}}


def _for_a_helper(options: dict[str, Any], workflow: flow.Workflow) -> dict[str, Any]:
    """The models and the manners of the search, without its sizes and instructions."""
    shared = {name: options[name] for name in (*_SHARED, "roles", *_LIMITS) if name in options}
    shared = _roles_in(
        shared, lambda n: split_seat(n)[0] in workflow.roles or (n == CHECKER and "auditor" in workflow.roles)
    )
    if "inspector" in workflow.roles and CHECKER in shared["roles"]:
        shared["roles"].setdefault("inspector", shared["roles"][CHECKER])
    return shared


def _search(home: Home, start: Start, options: dict[str, Any], helpers: set[str]) -> Plan:
    both = home.configured().under(Options.of(options))
    own = strategies.load(strategies.source_of(both.strategy), literature=bool(both.literature))
    options = _roles_in(options, lambda name: split_seat(name)[0] in own.roles or split_seat(name)[0] not in helpers)
    if "prover" not in own.roles or "provers" not in own.inputs:
        return plan_of(home, start, options, in_bulk=True)
    # The paper's: one prover, at the most effort that its model has.
    has_seats = any(split_seat(name)[1] for name in both.roles)
    options = ({} if "provers" in both.given or has_seats else {"provers": 1}) | options
    plan, prover = plan_of(home, start, options, in_bulk=True), both.roles.get("prover")
    seats = plan.settings.seating.of_role("prover")
    has_levels = all(plan.settings.seating.models[choice.model].efforts for seat in seats for choice in seat.choices)
    if both.effort or (prover and prover.effort) or not has_levels:
        return plan
    hardest = Options.of({"roles": {"prover": {"effort": "max"}}})
    return plan_of(home, start, Options.of(options).under(hardest).stated(), in_bulk=True)


def _stages_of(config: Config) -> list[dict[str, Any]]:
    rounds = [stage.get("rounds") for stage in config.stages]
    if not all(isinstance(each, int) for each in rounds) or rounds != sorted(set(rounds)):  # type: ignore[type-var]
        raise LakatosError("Each stage names its rounds, counted from the start and rising, such as --escalate 1,4,8.")
    if fixed := {name for stage in config.stages for name in stage} & {"strategy", "provers", "inputs", "members"}:
        raise LakatosError(f"A stage carries on the run of the one before, so it cannot change its {fixed.pop()}.")
    return [each.stated() for each in config.by_stage()]


def plan(home: Home, campaign: str, config: Config, usual: Start, paper: Start) -> Setup:
    """`usual` and `paper` stand for a problem and a paper of the collection."""
    if wrong := [name for name in _NOT_HERE if name in config.options]:
        raise LakatosError(f"A collection takes no {wrong[0]!r}.")
    stages = [options | {"interactive": False} for options in _stages_of(config)]
    sources = [strategies.source_of(strategies.ASSESS), strategies.source_of("extract")]
    assess, extract = map(flow.load, sources)
    searches = [_search(home, usual, options, {*assess.roles, *extract.roles}) for options in stages]
    result = replace(usual, data=GivenData(config.data))  # so that the forecast speaks of the data only once
    assessing = plan_of(home, result, _for_a_helper(stages[-1], assess), sources[0], in_bulk=True)
    extracting = plan_of(
        home, paper, _for_a_helper(stages[-1], extract) | {"inputs": {"papers": [{}]}}, sources[1], in_bulk=True
    )
    is_scored = Origin.of(searches[0].workflow.source).is_construction
    audited = min(1.0, AUDITED_SHARE + config.sample)

    def share_in_a_search(role: str) -> float:
        return AUDITED_SHARE if searches[0].settings.seating.seats[role].purpose == "ladder" and not is_scored else 1.0

    inspector = assessing.settings.seating.first_choice("inspector")
    warnings = [warning for each in (*searches, assessing) for warning in each.warnings]
    if not (inspector.capable or is_scored):
        warnings.append(f"{inspector.name} is not a capable checker, so no audit can pass. Set --role inspector=MODEL.")
    templates = [template_of(each, campaign, share_in_a_search) for each in searches]
    warnings += warnings_about_cap(config.problem_budget, templates)
    assessed = f"screening and audit: {_models(assessing, ('screener', 'inspector'))}"
    return Setup(
        is_scored=is_scored,
        config=config,
        stages=templates,
        assessment=template_of(
            assessing, campaign, lambda role: 0.0 if is_scored else 1.0 if role == "screener" else audited
        ),
        extraction=template_of(extracting, campaign),
        summary=[*map(_in_words, searches), "each object is scored, and not screened" if is_scored else assessed],
        warnings=list(dict.fromkeys(warnings)),
    )


def _models(plan: Plan, roles: tuple[str, ...]) -> str:
    lines = (line for line in plan.lines if line.role in roles)
    return "; ".join(f"{line.role} {line.model}{f' ({line.effort})' if line.effort else ''}" for line in lines)


def _in_words(plan: Plan) -> str:
    sizes = [f"{name} {plan.settings.inputs[name]}" for name in ("rounds", "provers") if name in plan.settings.inputs]
    own = tuple(name for name, role in plan.workflow.roles.items() if role.purpose != "ladder")
    ladder = "with the ladder" if plan.settings.seating.checking else "no ladder"
    return f"{', '.join([plan.workflow.name, *sizes, ladder])}: {_models(plan, own)}"
