"""Measuring how often the ladder is wrong."""

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lakatos.events import Observer, ignore
from lakatos.runs import starting
from lakatos.runs.options import Options
from lakatos.store import texts
from lakatos.workspace.studies import Confirm, Proposal, Studies, StudyInterrupted

if TYPE_CHECKING:
    from lakatos.evidence.calibration.figures import Calibration
    from lakatos.evidence.studies.forecast import Forecast


class Calibrating(Studies):
    def calibrate(
        self,
        file: str | Path,
        *,
        parallel: int = 16,
        confirm: Confirm | None = None,
        on_event: Observer = ignore,
        **options: Any,
    ) -> "Calibration | None":
        """Send graded proofs up the ladder, as far as they go now. The same call again goes on.

        It is none if `confirm` declines the forecast. `options` are those of `plan_calibration`.
        """
        proposal = self._propose_calibration(file, **options)
        if (was_interrupted := self._carry_out(proposal, parallel, confirm, on_event)) is None:
            return None
        if was_interrupted:
            raise StudyInterrupted(proposal.forecast.name)
        return self.calibration(proposal.forecast.name)

    def plan_calibration(self, file: str | Path, **options: Any) -> "Forecast":
        """It spends and stores nothing. `options` are `name`, `sample`, `seed`, `exclude` (rows), `budget` (the
        total), `retry`, and those of `check`."""
        return self._propose_calibration(file, **options).forecast

    def calibration(self, name: str | None = None) -> "Calibration":
        from lakatos.evidence.calibration import figures

        study = self._study(name, "calibration")
        with self._database.read() as conn:
            return figures.of(conn, study, self.path)

    def _propose_calibration(
        self,
        file: str | Path,
        name: str | None = None,
        sample: int | None = None,
        seed: int = 1,
        exclude: Collection[int] = (),
        budget: float | None = None,
        retry: bool = False,
        **options: Any,
    ) -> Proposal:
        from lakatos.evidence.calibration import corpus, design
        from lakatos.evidence.studies import forecast

        budget, options = Options.of({"budget": budget}).budget, Options.of(options).stated()
        graded = corpus.read(path := Path(file).expanduser())
        proofs = corpus.draw(graded, sample, seed, exclude)
        plans = design.plans(self._plan, proofs, options)
        used = plans[0].settings.options
        starting.refuse_secrets(self._environment(used), *(text for p in proofs for text in (p.problem, p.proof)))
        name, earlier = self._name_for(name, "calibration", key := design.key_of(proofs, *plans))
        made = design.make(name, path.name, seed, sorted(set(exclude)), proofs, plans)
        warnings = [*graded.notes, *(warning for plan in plans for warning in plan.warnings)]
        with self._reading() as conn:
            if earlier:
                old = design.Design.model_validate_json(texts.get(conn, earlier.design))
                made.ladder.definition, made.critic.definition = old.ladder.definition, old.critic.definition
            to_do = forecast.left_to_do(conn, made.planned, retry)
            said = forecast.make(conn, name, made.in_words, to_do, made.ladder.dearest_call_usd, budget, warnings)
        return Proposal("calibration", key, made.model_dump_json(), said, made.jobs, used, retry)
