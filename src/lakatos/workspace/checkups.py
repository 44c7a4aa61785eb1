"""What this machine has for Lakatos, and whether it works."""

from collections.abc import Sequence

from lakatos.doctor import live_calls, machine
from lakatos.doctor.live_calls import Checkup
from lakatos.doctor.machine import Diagnosis
from lakatos.events import Observer, ignore
from lakatos.models import catalog
from lakatos.runs.new_run import Start
from lakatos.workspace.base import Base


class Checkups(Base):
    def doctor(self) -> list[Diagnosis]:
        """Keys, models and optional programs. It calls nothing."""
        options = self._configured()
        return machine.examine(self.path, options, self._environment(options))

    def checkup_models(self, models: str | Sequence[str] = ()) -> list[str]:
        """The models that `checkup` calls: those given, or else one for each configured provider."""
        if models:
            return list(dict.fromkeys(map(catalog.full_name, models.split(",") if isinstance(models, str) else models)))
        options = self._configured()
        return live_calls.models_to_try(options, self._environment(options))

    def checkup(self, models: str | Sequence[str] = (), *, on_event: Observer = ignore) -> Checkup:
        """Make one cheap paid call to each model, as a run of its own, and search each literature service."""
        self._require_trust()
        options = self._configured()
        return live_calls.perform(
            self.path,
            self.checkup_models(models),
            options,
            self._environment(options),
            lambda source, given: self._start(Start.without_problem("Doctor"), given, on_event, source),
        )

    def last_checkup(self) -> Checkup | None:
        return live_calls.last(self.path)
