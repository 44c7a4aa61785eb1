"""A run's settings when it goes on: its own, with only what the user changes."""

from lakatos.errors import LakatosError
from lakatos.flow import Workflow
from lakatos.flow.inputs import InputSpec
from lakatos.models import catalog
from lakatos.models.keys import Environment
from lakatos.models.spec import ModelSpec
from lakatos.runs import forecast, workflow_inputs
from lakatos.runs.option_layers import Options
from lakatos.runs.plans import Plan, plan
from lakatos.runs.stored_setup import Settings
from lakatos.settings.declarations import taken_by


def replan(
    workflow: Workflow,
    old: Settings,
    changes: Options,
    environment: Environment,
    history: forecast.History,
    turns: int,
    completed: bool,
) -> Plan:
    """`turns` is how many rounds or waves the run has made."""
    fixed = sorted(changes.model_fields_set & (Options.model_fields.keys() - taken_by("resume")))
    own = workflow_inputs.checked(workflow, {name: each for name, each in changes.by_name.items() if name != "rounds"})
    if fixed := fixed or [name for name in own if not workflow.inputs[name].resumable]:
        raise LakatosError(f"A run's {fixed[0]} cannot be changed once it has started. Use `lakatos fork`.")
    if any(role.instructions is not None for role in changes.roles.values()):
        raise LakatosError("A seat's instructions cannot be changed once the run has started. Use `lakatos steer`.")
    # Other models or seats would give these other defaults.
    kept = {name: old.inputs[name] for name, each in workflow.inputs.items() if each.seats or each.toy is not None}
    if "rounds" in changes.by_name:
        if "rounds" not in old.inputs:
            raise LakatosError(f"The strategy {workflow.name} has no rounds to add to.")
        ended_by_itself = completed and "at_least" in old.inputs
        own["rounds"] = more_rounds(changes) + (turns if ended_by_itself else max(old.inputs["rounds"], turns))
        own |= {"at_least": own["rounds"]} if ended_by_itself else {}
    options = old.options.under(changes).under(Options.of({"inputs": kept | own}))
    return plan_from(workflow, old, options, environment, history, least_budget=old.budget_usd)


def more_rounds(changes: Options) -> int:
    return int(InputSpec(minimum=1).checked("rounds", changes.by_name["rounds"]))


def plan_from(
    workflow: Workflow,
    old: Settings,
    options: Options,
    environment: Environment,
    history: forecast.History,
    least_budget: float,
    paid_rounds: int = 0,
) -> Plan:
    restated = {
        catalog.full_name(name) for name, facts in options.models.items() if facts != old.options.models.get(name)
    }
    todays = at_todays_addresses(old, environment)
    known = {name: spec for name, spec in todays.items() if name not in restated}
    new = plan(
        workflow,
        old.inputs["problem"],
        options,
        environment,
        history,
        known_models=known,
        start_bytes=len(f"{old.inputs['problem']}{old.inputs.get('context', '')}".encode()),
        other_authors=old.seating.other_authors,
        least_budget=least_budget,
        paid_rounds=paid_rounds,
        before=old,
    )
    # The ledger still names models that have left their seats.
    new.settings.seating.models.update(todays | new.settings.seating.models)
    new.settings.amendments, new.settings.inherited = old.amendments, old.inherited
    return new


def at_todays_addresses(old: Settings, environment: Environment) -> dict[str, ModelSpec]:
    """A server may have moved since. With the variable unset, or an address stated, a model keeps the one it had."""
    stated = {catalog.full_name(name) for name, facts in old.options.models.items() if facts.base_url}
    models = dict(old.seating.models)
    for name, spec in models.items():
        if spec.base_url and name not in stated and (today := environment.base_url(spec.provider)):
            models[name] = spec.model_copy(update={"base_url": catalog.checked_url(today)})
    return models
