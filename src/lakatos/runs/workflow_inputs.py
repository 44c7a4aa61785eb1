"""From the options that a user gives to the inputs that a workflow runs with."""

from collections.abc import Iterable, Mapping
from typing import Any

from lakatos.errors import LakatosError, suggest
from lakatos.flow import Workflow
from lakatos.flow.inputs import InputSpec
from lakatos.flow.seats import Seating
from lakatos.runs.model_assignment import seated_models, split_seat
from lakatos.runs.option_layers import Options
from lakatos.settings.outlines import SUPPLIED, built_in_options


def seat_counts(inputs: Mapping[str, InputSpec]) -> dict[str, str]:
    """By role, the input that counts its seats."""
    return {each.seats: name for name, each in inputs.items() if each.seats}


def refuse_unknown(options: Options, known: Iterable[str], origin: str) -> None:
    names = {*Options.model_fields, *built_in_options(), *known} - {*SUPPLIED}
    for name in sorted(options.by_name.keys() - names):
        if name == "data":
            raise LakatosError(f"{origin}data: a file of settings cannot hand your files to models. Give --data FILE.")
        raise LakatosError(
            f"{origin}{name}: there is no such setting; {suggest(name, names)} "
            "(An option of a workflow that is not in use goes under `inputs`.)"
        )


def checked(workflow: Workflow, given: Mapping[str, Any], before: Mapping[str, Any] = {}) -> dict[str, Any]:
    """What a run had `before` stays as it is, whatever its type: the journal holds its hash."""
    for name in sorted(given.keys() - (workflow.inputs.keys() - {"problem"})):
        if name in built_in_options():
            raise LakatosError(f"The strategy {workflow.name} takes no {name!r}: that is for another --strategy.")
        if name == "data":
            raise LakatosError("Data is given only when a run starts, to `solve`, `check`, `campaign` or a workflow.")
        if name in Options.model_fields:
            raise LakatosError(f"The strategy {workflow.name} takes no {name!r}: that is a setting, not an input.")
        known = {*workflow.inputs, *Options.model_fields} - {*SUPPLIED}
        raise LakatosError(f"The strategy {workflow.name} takes no {name!r}; {suggest(name, known)}")
    kept = {name: value for name, value in before.items() if name in given and repr(given[name]) == repr(value)}
    return {name: workflow.inputs[name].checked(name, given[name]) for name in given if name not in kept} | kept


def settled(
    workflow: Workflow, problem: str, options: Options, seating: Seating, before: Mapping[str, Any]
) -> dict[str, Any]:
    given = options.given
    if "literature" in workflow.inputs and options.literature is not None:
        given["literature"] = options.literature
    inputs, counts = dict(workflow.defaults), seat_counts(workflow.inputs)
    if seating.seats and all(spec.toy for spec in seated_models(seating)):
        inputs |= {name: each.toy for name, each in workflow.inputs.items() if each.toy is not None}
    for role, number in map(split_seat, options.roles):
        if number and role in counts:
            inputs[counts[role]] = max(inputs[counts[role]], number)
    inputs |= checked(workflow, given, before) | {"problem": problem}
    if missing := [name for name in workflow.inputs if name not in inputs]:
        raise LakatosError(f"The strategy {workflow.name} needs {missing[0]!r}. Give it with --set {missing[0]}=VALUE.")
    return inputs
