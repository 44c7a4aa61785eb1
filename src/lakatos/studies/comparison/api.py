"""Holding strategies against repeated sampling."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from lakatos.errors import LakatosError
from lakatos.events import Observer, ignore
from lakatos.runs.home import Home, Sources
from lakatos.runs.options import Options
from lakatos.runs.preparation import plan_of
from lakatos.settings.keywords import CompareKeywords
from lakatos.studies.api import Confirm, Proposal, StudyInterrupted, carry_out, find_study, name_for, propose

if TYPE_CHECKING:
    from lakatos.studies.comparison.design import Design
    from lakatos.studies.comparison.figures import Comparison
    from lakatos.studies.forecast import StudyForecast


def _no_papers(sources: Sequence[str]) -> list[Any]:
    raise LakatosError(f"{sources[0]}: no such problem file, folder of them, or list.")


def compare(
    home: Home,
    sources: Sources = (),
    *,
    parallel: int = 16,
    confirm: Confirm | None = None,
    on_event: Observer = ignore,
    **options: Unpack[CompareKeywords],
) -> "Comparison | None":
    """Run each strategy and its baseline on each problem, as far as they go now. The same call again goes on.

    It is none if `confirm` declines the forecast. `options` are those of `plan_comparison`.
    On a shared database, `parallel=0` leaves the work to the workers.
    """
    proposal = _propose_comparison(home, sources, **options)
    if (was_interrupted := carry_out(home, proposal, parallel, confirm, on_event)) is None:
        return None
    if was_interrupted:
        raise StudyInterrupted(proposal.forecast.name)
    return comparison(home, proposal.forecast.name)


def plan_comparison(home: Home, sources: Sources = (), **options: Unpack[CompareKeywords]) -> "StudyForecast":
    """It spends and stores nothing. `options` are `strategies`, `name`, `sample`, `seed`, `column`,
    `problem_budget`, `budget` (the total), `retry`, and those of `solve`. With no sources, `name` goes on."""
    return _propose_comparison(home, sources, **options).forecast


def comparison(home: Home, name: str | None = None) -> "Comparison":
    from lakatos.studies.comparison import figures

    study = find_study(home, name, "comparison")
    with home.database.read() as conn:
        return figures.of(conn, study, home.path)


def _propose_comparison(home: Home, sources: Sources, **options: Any) -> Proposal:
    named = [str(sources)] if isinstance(sources, str | Path) else list(map(str, sources))
    return propose(home, "comparison", partial(_design_comparison, home, named) if named else None, **options)


def _design_comparison(
    home: Home,
    named: list[str],
    name: str | None,
    strategies: str | Sequence[str] = (),
    sample: int | None = None,
    seed: int = 1,
    column: str | None = None,
    problem_budget: float | None = None,
    **options: Any,
) -> tuple[str, "Design", list[str]]:
    from lakatos.campaign.intake import Reader
    from lakatos.studies import seats
    from lakatos.studies.comparison import rival_plans
    from lakatos.studies.comparison.design import Design

    configured = home.configured()
    found = Reader(_no_papers, home.environment(configured), column, "problems").read(named)
    rivals = [strategies] if isinstance(strategies, str) else strategies or [configured.strategy]
    problems = rival_plans.draw(found, sample, seed)
    plans = rival_plans.plan(partial(plan_of, home), problems, rivals, problem_budget, Options.of(options).stated())
    name, earlier = name_for(home, name, "comparison", key := plans.key)
    design = plans.design(name, Path(named[0]).name + f" and {len(named) - 1} more" * (len(named) > 1))
    warnings = [*found.notes, *plans.warnings(design)]
    if earlier:
        old = Design.model_validate_json(earlier)
        warnings += seats.keep_prompts(design.templates, old.templates)
        design.unit = old.unit
        for arm, before in zip(design.arms, old.arms, strict=True):
            arm.cap_usd = before.cap_usd  # a default one moves with the forecast
    return key, design, warnings
