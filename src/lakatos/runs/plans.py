"""Everything that is settled before a run spends anything."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from functools import cache, partial
from typing import Any

from lakatos import strategies
from lakatos.errors import LakatosError
from lakatos.events import dollars
from lakatos.flow import Workflow
from lakatos.flow.census import Census, take_census
from lakatos.flow.seats import Seating
from lakatos.models import catalog
from lakatos.models.exchange import estimate_tokens
from lakatos.models.keys import Environment
from lakatos.models.spec import ModelSpec
from lakatos.plurals import counted
from lakatos.runs import forecast, reach, savings, tool_setup, workflow_inputs
from lakatos.runs.budgets import Budgeter
from lakatos.runs.estimates import Estimator, History, Line
from lakatos.runs.model_assignment import CHECKER, cast, seated_models, second_family, split_seat, with_cheaper_clerks
from lakatos.runs.option_layers import Options
from lakatos.runs.remainder import Progress
from lakatos.runs.stored_setup import Settings
from lakatos.settings.outlines import built_in_options
from lakatos.strategies.auto.course import Situation
from lakatos.strategies.origin import Origin
from lakatos.strategies.verify import provenance
from lakatos.tools.data import DataFile


@dataclass(frozen=True)
class Plan:
    workflow: Workflow
    settings: Settings
    lines: list[Line]  # of a run that goes on: what is left
    warnings: list[str]
    stages: dict[str, list[Line]] = field(default_factory=dict)  # one round of each that may follow
    to_finish_usd: float = 0.0  # the total that would probably see it through
    spent_usd: float | None = None  # by a run that goes on

    @property
    def calls(self) -> int:
        return sum(line.calls for line in self.lines)

    @property
    def cost_range_usd(self) -> tuple[float, float] | None:
        if any(line.low_usd is None for line in self.lines):
            return None
        return sum(line.low_usd or 0 for line in self.lines), sum(line.high_usd or 0 for line in self.lines)

    @property
    def subscription_calls(self) -> int:
        """With the turns that tools are likely to take, and with what a person carries to a chat window."""
        return sum(line.calls + line.tool_turns for line in self.lines if line.billing == "subscription")

    def as_json(self) -> dict[str, Any]:
        low, high = self.cost_range_usd or (None, None)
        return {
            "strategy": self.workflow.name,
            "calls": self.calls,
            "tool_turns": sum(line.tool_turns for line in self.lines),
            "subscription_calls": self.subscription_calls,
            "low_usd": low,
            "high_usd": high,
            "budget_usd": self.settings.budget_usd or self.settings.options.budget,
            "spent_usd": self.spent_usd or 0.0,
            "to_finish_usd": self.to_finish_usd,
            "savings": [each.model_dump() for each in self.settings.savings],
            "roles": [asdict(line) for line in self.lines],
            "later_stages": {name: [asdict(line) for line in lines] for name, lines in self.stages.items()},
            "warnings": self.warnings,
        }

    def __str__(self) -> str:
        scaled = (name for name, each in self.workflow.inputs.items() if each.toy is not None)
        sizes = [f"{name} {self.settings.inputs[name]}" for name in scaled]
        ladder = [line for line in self.lines if self.settings.seating.seats[line.role].purpose == "ladder"]
        checks, turns = sum(line.calls for line in ladder), sum(line.tool_turns for line in self.lines)
        counts = [str(self.calls - checks)] if self.calls > checks or not checks else []
        counts += [f"about {checks} to check what is claimed"] if checks else []
        strategy, which = ", ".join([self.workflow.name, *sizes]), "Calls" if self.spent_usd is None else "Calls left"
        more = f", and any repairs.{f' Using tools may take about {turns} more.' * bool(turns)}" if self.calls else "."
        shown = [f"Strategy: {strategy}. {which}: {', then '.join(counts)}{more}"]
        if self.workflow.open_ended and self.calls and not self.stages:
            part = "its start" if self.spent_usd is None else "its next waves"
            shown.append(
                f"It goes on until the problem is resolved or the budget is spent. These figures are for {part}."
            )
        shown += [f"  {line.calls:>3} x {_seated(line)}" for line in sorted(self.lines, key=ladder.__contains__)]
        hours = f" Time limit: {self.settings.options.hours:g} h." if self.settings.options.hours else ""
        return "\n".join([*shown, *self._later(), self._money() + hours, *self._savings(), *self.warnings])

    def _later(self) -> list[str]:
        if not self.stages or not self.calls:
            return []
        known = {line.model for line in self.lines[:1]}
        expected, later = {line.role for line in self.lines}, (each for its in self.stages.values() for each in its)
        others = dict.fromkeys(f"{e.role}: {e.model}" for e in later if e.model not in known and e.role not in expected)
        differing = f" ({'; '.join(others)})" * bool(others and known)
        stages = " and then ".join(self.stages)
        return [f"Only if the problem stays open and the budget allows, more stages follow: {stages}{differing}."]

    def _savings(self) -> list[str]:
        said = savings.in_words(self.settings.savings, {line.role for line in self.lines})
        return ["To fit the budget:", *(f"  {each}" for each in said)] * bool(said and self.calls)

    def _money(self) -> str:
        by_hand = sum(line.calls + line.tool_turns for line in self.lines if line.model.startswith("relay:"))
        counted_calls = [
            *[f"about {counted(self.subscription_calls - by_hand, 'call')} on your subscription"]
            * (self.subscription_calls > by_hand),
            *[f"about {counted(by_hand, 'prompt')} to carry to a chat window"] * bool(by_hand),
        ]
        if all(spec.billing in ("free", "subscription") for spec in seated_models(self.settings.seating)):
            return f"Estimate: {', and '.join([*counted_calls, 'no charge per call'])}."
        learnt = sum(line.learnt_from_calls for line in self.lines)
        basis = f"from {counted(learnt, 'earlier call')} here" if learnt else "a rough guess, with no history to go by"
        estimate = " to ".join(map(dollars, self.cost_range_usd)) + f" ({basis})" if self.cost_range_usd else "unknown"
        is_default = self.settings.options.budget is None
        budget = dollars(self.settings.budget_usd) if self.settings.budget_usd or not is_default else "none"
        if self.spent_usd is not None:
            budget += f" in all, of which {dollars(self.spent_usd)} is spent"
        elif is_default and self.settings.budget_usd:
            budget += " (the default; set your own with --budget)"
        estimate = f"Estimate: {', and '.join([estimate, *counted_calls])}. " * bool(self.calls)
        return f"{estimate}Budget: {budget}."


def _seated(line: Line) -> str:
    said = [f"{line.role}: {line.model}", *[f"effort {line.effort}"] * bool(line.effort)]
    said += ["pro mode"] * (line.mode == "pro") + [f"or else {', '.join(line.fallbacks)}"] * bool(line.fallbacks)
    return ", ".join(said) + f"; tools: {', '.join(line.tools)}" * bool(line.tools)


def relevant_to(
    workflow: Workflow, configured: Options, asked: Options, elsewhere: Iterable[str] = (), origin: str = ""
) -> Options:
    """lakatos.toml serves every strategy, so what it says of another one's options or roles is no mistake.

    `elsewhere` are the options of the user's other workflows.
    """
    workflow_inputs.refuse_unknown(configured, [*workflow.inputs, *elsewhere], origin)
    others = configured.by_name.keys() - workflow.inputs.keys()
    stated = {name: value for name, value in configured.stated().items() if name not in others}
    counts = workflow_inputs.seat_counts(built_in_options()) | workflow_inputs.seat_counts(workflow.inputs)

    def applies(name: str) -> bool:
        role, number = split_seat(name)
        if role == CHECKER:
            return "auditor" in workflow.roles
        if role not in workflow.roles:  # one that no strategy has is a slip, and is reported
            return not any(role in _roles_of(strategy) for strategy in (*strategies.BUILT_IN, *strategies.ASIDES))
        if not number or (count := counts.get(role)) is None:
            return True
        if count in asked.given:
            return bool(number <= (workflow_inputs.checked(workflow, {count: asked.given[count]})[count] or 0))
        return count in workflow.inputs

    stated["roles"] = {name: seat for name, seat in stated.get("roles", {}).items() if applies(name)}
    stated["inputs"] = {name: value for name, value in configured.inputs.items() if name in workflow.inputs}
    return Options.of(stated)


@cache
def _roles_of(strategy: str) -> tuple[str, ...]:
    return tuple(strategies.load(strategies.source_of(strategy), literature=True).roles)


def plan(
    workflow: Workflow,
    problem: str,
    options: Options,
    environment: Environment,
    history: History,
    *,
    known_models: dict[str, ModelSpec],
    start_bytes: int,
    other_authors: tuple[str | None, ...],
    paid_rounds: int = 0,
    before: Settings | None = None,
    progress: Progress | None = None,
    forked_at: Situation | None = None,
    in_bulk: bool = False,
    data: Sequence[DataFile] = (),
) -> Plan:
    """`before` is how a run that goes on was set, or a fork's parent. Only the first has `progress`.

    `paid_rounds` are those that a fork takes from its parent. A run `in_bulk` is of a campaign, a study or a batch.
    """
    may_choose = _may_choose_models(options, before)
    if options.model is None:
        options = Options.of({"model": catalog.default_model(environment)} | options.stated())
    if options.hours is None and workflow.hours is not None:
        options = Options.of({"hours": workflow.hours} | options.stated())

    def seated(options: Options, known: dict[str, ModelSpec]) -> Seating:
        return cast(workflow, options, environment, known, before).model_copy(update={"other_authors": other_authors})

    seating = seated(options, known_models)
    if not known_models and (refereed := second_family(workflow, seating, options, environment)):  # a new run
        options, seating = refereed, seated(refereed, seating.models)
    reach.require_limits(options, seating, before)
    inputs = workflow_inputs.settled(workflow, problem, options, seating, before.inputs if before else {})
    census = take_census(workflow, inputs)
    _check_seats(options, census)
    if workflow.confidential:
        reach.require_discretion(seating, census)
    needs_ladder = only_checks(workflow) or any(inputs[n] for n, each in workflow.inputs.items() if each.needs_ladder)
    if needs_ladder and not seating.checking:
        raise LakatosError(
            forecast.why_unchecked(seating) if options.verify else "That needs the ladder, so not --no-verify."
        )
    require_prices(options, seated_models(seating))
    _check_size(problem, seating)
    _check_context(str(inputs.get("context", "")), seating, census.read_by["context"])
    verifying = _verifying_roles(workflow, seating, census)
    usual = Settings(
        workflow=workflow.name,
        options=options,
        inputs=inputs,
        seating=seating,
        budget_usd=0,
        verifying_roles=verifying,
        data=list(before.data if before else data),
    )
    made = progress.made if progress else ()
    estimator = Estimator(seating, census.nodes, start_bytes, history, options.offline, made)
    budgeter = Budgeter(workflow, usual, census, estimator, paid_rounds, before, progress, forked_at)
    cheaper = partial(with_cheaper_clerks, workflow, options=options, environment=environment)
    settings = budgeter.in_bulk() if in_bulk else budgeter.alone(cheaper if may_choose else lambda same: same)
    lines = budgeter.lines(settings)
    total = savings.rounded_up(budgeter.purse(settings).totals(lines)[""])
    warnings = forecast.warnings_about(settings, environment)
    warnings += [] if in_bulk else budgeter.warnings(settings, total)
    warnings += [forecast.OWN_CHECKERS] * (seating.checking and provenance.has_own_checkers(workflow.source.files))
    warnings += tool_setup.warnings(workflow.tools, options, settings.seating)
    spent = progress.used.get("", 0.0) if progress else None
    return Plan(workflow, settings, lines, warnings, budgeter.stages(settings), total, spent)


def _verifying_roles(workflow: Workflow, seating: Seating, census: Census) -> list[str]:
    """No share of the budget is kept for them if none will be asked, as when the user's scorer is the judge."""
    found = [
        name
        for name, role in workflow.roles.items()
        if role.purpose in ("verification", "review") or (role.purpose == "ladder" and seating.checking)
    ]
    is_scored = Origin.of(workflow.source).is_construction
    return [] if is_scored and not any(role in found for role, _ in +census.planned) else found


def _may_choose_models(options: Options, before: Settings | None) -> bool:
    """Whether the user has left the model to Lakatos. A run stores the default as if it had been named."""
    if before and options.model == before.options.model and any(each.setting == "model" for each in before.savings):
        return True
    return not any(name.partition(":")[2] for name in options.model or ())


def only_checks(workflow: Workflow) -> bool:
    """It takes a given proof or given claims up the ladder, and no model of its own seeks one."""
    seeking = {name for name, role in workflow.roles.items() if role.purpose == "search"} - {"transcriber"}
    return Origin.of(workflow.source).is_check and not seeking


def _check_seats(options: Options, census: Census) -> None:
    open_ended = census.open_ended | {role for role, _ in census.as_needed}
    for name in options.roles:
        role, number = split_seat(name)
        if number and role not in open_ended and (role, number) not in census.planned:
            raise LakatosError(f"There are settings for {name}, but this run has no such seat.")


def require_prices(options: Options, models: list[ModelSpec]) -> None:
    has_budget = (
        options.budget is not None or options.campaign or any(r.budget is not None for r in options.roles.values())
    )
    for spec in models:
        if has_budget and spec.billing == "unknown":
            raise LakatosError(
                f"The price of {spec.name} is not known, so a budget cannot be kept. "
                f"Give it in dollars per million tokens: --price {spec.name}=INPUT,OUTPUT (0,0 if it is free), "
                "or as the model's `price` in lakatos.toml."
            )


def _check_size(problem: str, seating: Seating) -> None:
    for role in {seat.role for seat in seating.seats.values()}:
        if (needed := estimate_tokens(problem)) > (room := seating.prompt_room(role)):
            raise LakatosError(
                f"The problem is too large for the model: about {needed:,} tokens, with room for {room:,}. "
                "Shorten it, or choose a --model that reads more."
            )


def _check_context(context: str, seating: Seating, readers: set[str]) -> None:
    for role in {seat.role for seat in seating.seats.values()} & readers:
        if (needed := estimate_tokens(context)) > (room := seating.prompt_room(role) // 3):
            raise LakatosError(
                f"The --context papers are about {needed:,} tokens, and may take {room:,}: a third of what the "
                f"{role} can read. Give fewer, or choose a --model that reads more."
            )
