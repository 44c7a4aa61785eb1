"""Examining this machine, and trying its providers."""

from collections.abc import Sequence

from lakatos.doctor import live_calls, machine
from lakatos.doctor.live_calls import Checkup
from lakatos.doctor.machine import Diagnosis
from lakatos.events import Observer, ignore
from lakatos.models import catalog
from lakatos.runner.single_run import start_run
from lakatos.runs.home import Home
from lakatos.runs.new_run import Start


def examine(home: Home) -> list[Diagnosis]:
    """Keys, models and optional programs. It calls nothing."""
    options = home.configured()
    return machine.examine(home.path, options, home.environment(options))


def choices(home: Home) -> machine.Choices:
    options = home.configured()
    return machine.choices(options, home.environment(options))


def checkup_models(home: Home, models: str | Sequence[str] = ()) -> list[str]:
    """The models that `checkup` calls: those given, or else one for each configured provider."""
    if models:
        return list(dict.fromkeys(map(catalog.full_name, models.split(",") if isinstance(models, str) else models)))
    options = home.configured()
    return live_calls.models_to_try(options, home.environment(options))


def checkup(home: Home, models: str | Sequence[str] = (), *, on_event: Observer = ignore) -> Checkup:
    """Make one cheap paid call to each model, as a run of its own, and search each literature service."""
    home.require_trust()
    options = home.configured()
    return live_calls.perform(
        home.path,
        checkup_models(home, models),
        options,
        home.environment(options),
        lambda source, given: start_run(home, Start.without_problem("Doctor"), given, on_event, source),
    )


def last_checkup(home: Home) -> Checkup | None:
    return live_calls.last(home.path)
