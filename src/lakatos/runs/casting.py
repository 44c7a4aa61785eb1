"""From the user's options to a model, an effort and an output cap for every seat."""

import re
from dataclasses import dataclass
from typing import Any

from lakatos.errors import LakatosError, suggest
from lakatos.flow import Workflow
from lakatos.flow.seating import Seating
from lakatos.models import catalog, checkers, efforts
from lakatos.models.families import family_of
from lakatos.models.keys import Environment
from lakatos.models.spec import Choice, ModelFacts, ModelSpec, Seat
from lakatos.runs.options import Options, SeatOptions
from lakatos.strategies.verify.roles import is_checker, is_second_opinion, writes

CHECKER = "checker"  # stands for the ladder's roles that give verdicts
_NOBODY = ("none",)  # as the referee


def split_seat(name: str) -> tuple[str, int | None]:
    role, number = re.findall(r"^(.*?)([1-9]\d*)?$", name, re.S)[0]
    return role, int(number) if number else None


def cast(workflow: Workflow, options: Options, environment: Environment, known: dict[str, ModelSpec]) -> Seating:
    """`known` holds the models that the run has already; they are not looked up again."""
    vacant = {"referee"} if "referee" in options.roles and options.roles["referee"].model == _NOBODY else set()
    options = options.model_copy(update={"roles": {n: each for n, each in options.roles.items() if n not in vacant}})
    casting = _Casting(workflow, options, environment, dict(known))
    names = [*workflow.roles, *(name for name in options.roles if name != CHECKER or "auditor" not in workflow.roles)]
    seating = Seating(
        seats={name: casting.seat(name) for name in names if name not in vacant},
        models=casting.models,
        listed=tuple(catalog.full_name(name) for name, facts in options.models.items() if facts.capable),
    )
    checking = options.verify and "auditor" in workflow.roles and not incapable_checkers(seating)
    return seating.model_copy(update={"checking": checking})


def incapable_checkers(seating: Seating) -> list[str]:
    firsts = (seat.choices[0] for seat in seating.seats.values() if is_checker(seat.role, seat.purpose))
    return list(
        dict.fromkeys(
            each.model for each in firsts if not checkers.is_capable_at(seating.models[each.model], each.effort)
        )
    )


def _adds_a_family(seating: Seating, family: str | None) -> bool:
    writing = [seat for seat in seating.seats.values() if writes(seat.role, seat.purpose)]
    writers = (*(seating.models[seat.choices[0].model].family for seat in writing), *seating.other_authors)
    return is_second_opinion(family, seating.first_choice("auditor").family, writers)


def has_referee(seating: Seating) -> bool:
    """Whether the referee will be asked."""
    referee = seating.first_choice("referee") if {"referee", "auditor"} <= seating.seats.keys() else None
    return bool(referee and referee.capable and _adds_a_family(seating, referee.family))


def second_family(workflow: Workflow, seating: Seating, options: Options, environment: Environment) -> Options | None:
    """The options with a referee, if the checker is paid by a key and there is also a key of another family."""
    wish = options.roles.get("referee") or SeatOptions()
    if not seating.checking or "referee" not in seating.seats or has_referee(seating):
        return None
    auditor = seating.first_choice("auditor")
    has_key = auditor.billing == "metered" and environment.key(auditor.provider, auditor.key_variable)
    if wish.model or workflow.roles["referee"].model or not has_key:
        return None
    for provider, model in catalog.DEFAULTS.items():
        if (
            environment.key(provider)
            and family_of(model) != auditor.family
            and _adds_a_family(seating, family_of(model))
        ):
            # An effort that was chosen for the user's own model need not be one that this model has.
            lacks_it = options.effort not in (None, "default", "max", *(efforts.known_efforts(model) or ()))
            seat = {"model": f"{provider}:{model}"} | ({"effort": "high"} if lacks_it and not wish.effort else {})
            return options.under(Options.of({"roles": {"referee": seat}}))
    return None


@dataclass
class _Casting:
    workflow: Workflow
    options: Options
    environment: Environment
    models: dict[str, ModelSpec]

    def spec_of(self, name: str) -> ModelSpec:
        name = catalog.full_name(name)
        if name not in self.models:
            stated = {catalog.full_name(each): facts for each, facts in self.options.models.items()}
            self.models[name] = catalog.describe(name, stated.get(name, ModelFacts()), self.environment)
        return self.models[name]

    def seat(self, name: str) -> Seat:
        role, number = split_seat(name)
        roles, options = self.workflow.roles, self.options
        if role not in roles:
            known = [*roles, *[CHECKER] * ("auditor" in roles)]
            raise LakatosError(f"The strategy {self.workflow.name} has no role {name!r}; {suggest(role, known)}")
        usual = roles[role]
        group = role if number else CHECKER if is_checker(role, usual.purpose) else ""
        own = [layer for layer in (options.roles.get(name), options.roles.get(group)) if layer is not None]
        not_roles = [options.roles[each] for each in (name if number else "", CHECKER) if each in options.roles]
        if _nearest(not_roles, "budget") is not None:
            raise LakatosError(f"A budget is set for one whole role, such as {role}.")
        wishes = [*own, options]
        effort, max_tokens = _nearest(wishes, "effort"), _nearest(wishes, "max_tokens") or usual.max_tokens
        choices = tuple(
            Choice(
                model=spec.name,
                effort=efforts.resolve(spec, None if effort == "default" else effort, usual.effort),
                max_tokens=min(spec.max_output, max_tokens or spec.max_output),
            )
            for spec in map(self.spec_of, _nearest(own, "model") or self._usual_models(role))
        )
        # The run's own instructions are steering, which the researcher can withdraw.
        instructions = "\n\n".join(layer.instructions for layer in reversed(own) if layer.instructions)
        return Seat(name=name, role=role, choices=choices, purpose=usual.purpose, instructions=instructions)

    def _usual_models(self, role: str) -> tuple[str, ...]:
        """The ladder takes what it needs from the models that the user has named, and from no others."""
        if own := self.workflow.roles[role].model:
            return (own,)
        usual = self.options.model or ()
        if self.workflow.roles[role].purpose != "ladder" or not self.options.verify:
            return usual
        seats = [self.options.roles.get(CHECKER), self.options, *self.options.roles.values()]
        capable = [name for seat in seats for name in (seat and seat.model) or () if self.spec_of(name).capable]
        if role == "referee":
            writing = [name for name in (*self.workflow.roles, *self.options.roles) if self._writes(name)]
            writers = {self.spec_of(self.seat(name).choices[0].model).family for name in writing}
            if others := [name for name in capable if self.spec_of(name).family not in {*writers, None}]:
                return (others[0],)
        return usual if self.spec_of(usual[0]).capable or not capable else (capable[0],)

    def _writes(self, seat: str) -> bool:
        role, _ = split_seat(seat)
        return role in self.workflow.roles and writes(role, self.workflow.roles[role].purpose)


def _nearest(wishes: list[SeatOptions], setting: str) -> Any:
    return next((value for layer in wishes if (value := getattr(layer, setting)) is not None), None)


def seated_models(seating: Seating) -> list[ModelSpec]:
    names = dict.fromkeys(choice.model for seat in seating.seats.values() for choice in seat.choices)
    return [seating.models[name] for name in names]
