"""Holding strategies against repeated sampling."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lakatos.errors import LakatosError
from lakatos.events import Observer, ignore
from lakatos.runner.stored_work import require_trust_in_all
from lakatos.runs.home import Home, Sources
from lakatos.runs.options import Options
from lakatos.runs.preparation import plan_of
from lakatos.studies.api import (
    Confirm,
    Proposal,
    StudyInterrupted,
    as_it_is,
    carry_out,
    design_of,
    find_study,
    name_for,
)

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
    **options: Any,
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


def plan_comparison(home: Home, sources: Sources = (), **options: Any) -> "StudyForecast":
    """It spends and stores nothing. `options` are `strategies`, `name`, `sample`, `seed`, `column`,
    `problem_budget`, `budget` (the total), `retry`, and those of `solve`. With no sources, `name` goes on."""
    return _propose_comparison(home, sources, **options).forecast


def comparison(home: Home, name: str | None = None) -> "Comparison":
    from lakatos.studies.comparison import figures

    study = find_study(home, name, "comparison")
    with home.database.read() as conn:
        return figures.of(conn, study, home.path)


def _propose_comparison(
    home: Home,
    sources: Sources,
    name: str | None = None,
    budget: float | None = None,
    retry: bool = False,
    **asked: Any,
) -> Proposal:
    from lakatos.runner.forecast import Estimate
    from lakatos.studies import forecast
    from lakatos.studies.comparison import figures
    from lakatos.studies.comparison.design import Design

    require_trust_in_all(home)
    named = [str(sources)] if isinstance(sources, str | Path) else list(map(str, sources))
    if named:
        key, design, warnings = _design_comparison(home, named, name, **asked)
    else:
        study = as_it_is(home, name, "comparison", asked)
        key, design, warnings = study.key, Design.model_validate_json(design_of(home, study)), []
    with home.reading() as conn:
        left = len(design.problems)
        for number in range(1, left + 1) if conn else ():
            holdups = (pair.holdup for pair in figures.pairs_of(conn, design, number, home.path))
            left -= not any(each and (retry or each.verdict != "failed") for each in holdups)
        to_do = Estimate().plus(design.of_a_problem, left)
        said = forecast.make(conn, design.name, design.in_words, to_do, design.templates, budget, warnings)
    return Proposal("comparison", key, design, said, retry)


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
        old = Design.model_validate_json(design_of(home, earlier))
        warnings += seats.keep_prompts(design.templates, old.templates)
        design.unit = old.unit
        for arm, before in zip(design.arms, old.arms, strict=True):
            arm.cap_usd = before.cap_usd  # a default one moves with the forecast
    return key, design, warnings
