"""From the user's options to a model, an effort and an output cap for every seat."""

import re
from typing import Any

from lakatos.errors import LakatosError, suggest
from lakatos.flow import Workflow
from lakatos.flow.seating import Seating
from lakatos.models import catalog, efforts
from lakatos.models.keys import Environment
from lakatos.models.spec import Choice, ModelFacts, ModelSpec, Seat
from lakatos.runs.options import Options, SeatOptions


def split_seat(name: str) -> tuple[str, int | None]:
    role, number = re.findall(r"^(.*?)([1-9]\d*)?$", name, re.S)[0]
    return role, int(number) if number else None


def cast(workflow: Workflow, options: Options, environment: Environment, known: dict[str, ModelSpec]) -> Seating:
    """`known` holds the models that the run has already; they are not looked up again."""
    models = dict(known)
    stated = {catalog.full_name(name): facts for name, facts in options.models.items()}

    def spec_of(name: str) -> ModelSpec:
        name = catalog.full_name(name)
        if name not in models:
            models[name] = catalog.describe(name, stated.get(name, ModelFacts()), environment)
        return models[name]

    seats = {}
    for name in [*workflow.roles, *options.roles]:
        role, number = split_seat(name)
        if role not in workflow.roles:
            raise LakatosError(f"The strategy {workflow.name} has no role {name!r}; {suggest(role, workflow.roles)}")
        if number and options.roles[name].budget is not None:
            raise LakatosError(f"A budget is set for a whole role: write {role}, not {name}.")
        layers = [options.roles.get(name), options.roles.get(role) if number else None, options]
        wishes = [layer for layer in layers if layer is not None]
        usual, effort = workflow.roles[role], _nearest(wishes, "effort")
        choices = tuple(
            Choice(
                model=spec.name,
                effort=efforts.resolve(spec, None if effort == "default" else effort, usual.effort),
                max_tokens=min(spec.max_output, _nearest(wishes, "max_tokens") or usual.max_tokens or spec.max_output),
            )
            for spec in map(spec_of, _nearest(wishes, "model"))
        )
        # The run's own instructions are steering, which the researcher can withdraw.
        own = "\n\n".join(layer.instructions for layer in reversed(wishes[:-1]) if layer.instructions)
        seats[name] = Seat(name=name, role=role, choices=choices, instructions=own)
    return Seating(seats=seats, models=models)


def _nearest(wishes: list[SeatOptions], setting: str) -> Any:
    return next((value for layer in wishes if (value := getattr(layer, setting)) is not None), None)


def seated_models(seating: Seating) -> list[ModelSpec]:
    names = dict.fromkeys(choice.model for seat in seating.seats.values() for choice in seat.choices)
    return [seating.models[name] for name in names]
