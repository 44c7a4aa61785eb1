"""A comparison as it stands. Only a problem on which both sides have a verdict counts for either."""

from collections import Counter
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import sqlalchemy as sa

from lakatos.store import studies, texts
from lakatos.store.tables import Study
from lakatos.studies import progress, statistics
from lakatos.studies.calibration.verdicts import ACCEPTED, DECIDED, of_critic
from lakatos.studies.comparison.attempts import HandedIn
from lakatos.studies.comparison.design import Design, chosen
from lakatos.studies.statistics import Difference, Rate

_NO_CLAIM = "no_claim"
_SETTLED = (*DECIDED, _NO_CLAIM)


@dataclass(frozen=True)
class SideOnProblem:
    run: str  # whose text was handed in
    verdict: str  # accepted, rejected, no_claim, or the stage of a run that has not completed
    reason: str
    judge_run: str | None
    samples: int
    calls: int
    cost_usd: float


@dataclass(frozen=True)
class Pair:
    problem: str
    strategy: SideOnProblem
    baseline: SideOnProblem | None  # none until the strategy's cost is known

    @property
    def holdup(self) -> SideOnProblem | None:
        return next((each for each in (self.strategy, self.baseline) if each and each.verdict not in _SETTLED), None)


@dataclass(frozen=True)
class Side:
    accepted: int
    accepted_rate: Rate
    claimed: int
    samples: int
    calls: int
    cost_usd: float
    cost_per_result_usd: float | None  # none with no accepted result


@dataclass(frozen=True)
class Contest:
    strategy: str
    own: Side
    baseline: Side
    difference: Difference  # the strategy's share of accepted results, minus the baseline's
    in_words: str
    undecided: dict[str, int]  # problems, by cause
    problems: list[Pair]


@dataclass(frozen=True)
class Rivalry:
    first: str
    second: str
    difference: Difference
    in_words: str


@dataclass(frozen=True)
class Comparison(progress.StudyStanding):
    problems: int
    equal_in: str  # dollars or calls
    strategies: list[Contest]
    between: list[Rivalry]  # only where they had one budget for a problem
    judge: progress.Spend


def _entry(conn: sa.Connection, design: Design, number: int, made: list[HandedIn]) -> SideOnProblem:
    own, judge = chosen(made), None
    verdict, reason = _NO_CLAIM if own.is_over else own.stage, own.reason
    if own.is_over and own.rank:
        said = of_critic(conn, judge := design.judge_run(number, own.text))
        verdict, reason = said.verdict, said.reason and f"The judge ({judge}): {said.reason}"
    cost = round(sum(each.spend.cost_usd for each in made), 9)
    return SideOnProblem(own.run, verdict, reason, judge, len(made), sum(each.spend.calls for each in made), cost)


def pairs_of(conn: sa.Connection, design: Design, number: int, workspace: Path) -> list[Pair]:
    """On one problem, for each strategy."""
    found = []
    for arm in design.arms:
        own = design.attempt(conn, number, arm, workspace)
        baseline = _entry(conn, design, number, design.samples(conn, number, own, workspace)) if own.is_over else None
        found.append(Pair(design.problems[number - 1].title, _entry(conn, design, number, [own]), baseline))
    return found


def _side(entries: list[SideOnProblem]) -> Side:
    accepted, cost = sum(each.verdict == ACCEPTED for each in entries), round(sum(each.cost_usd for each in entries), 9)
    return Side(
        accepted,
        statistics.rate(accepted, len(entries)),
        sum(each.verdict in DECIDED for each in entries),
        sum(each.samples for each in entries),
        sum(each.calls for each in entries),
        cost,
        cost / accepted if accepted else None,
    )


def _difference(entries: list[tuple[SideOnProblem, SideOnProblem]], tests: int) -> Difference:
    both = ((a.verdict, b.verdict) for a, b in entries if a.verdict in _SETTLED and b.verdict in _SETTLED)
    return statistics.paired(((a == ACCEPTED, b == ACCEPTED) for a, b in both), tests)


def _in_words(first: str, second: str, found: Difference) -> str:
    if not found.is_clear:
        return f"This sample cannot tell {first} and {second} apart: {found}."
    return f"{first} has {'more' if found.low > 0 else 'fewer'} accepted results than {second}: {found}."


def _contest(strategy: str, pairs: list[Pair], tests: int) -> Contest:
    whole = [(each.strategy, each.baseline) for each in pairs if each.baseline and not each.holdup]
    difference = _difference(whole, tests)
    return Contest(
        strategy,
        _side([own for own, _ in whole]),
        _side([baseline for _, baseline in whole]),
        difference,
        _in_words(strategy, "the baseline", difference),
        dict(Counter(each.holdup.verdict for each in pairs if each.holdup)),
        pairs,
    )


def of(conn: sa.Connection, study: Study, workspace: Path) -> Comparison:
    design = Design.model_validate_json(texts.get(conn, study.design))
    by_problem = [pairs_of(conn, design, number, workspace) for number in range(1, len(design.problems) + 1)]
    pairs = {arm.strategy: [each[index] for each in by_problem] for index, arm in enumerate(design.arms)}
    rivals = list(combinations(pairs, 2)) if design.problem_budget else []
    tests, between = len(pairs) + len(rivals), []
    for first, second in rivals:
        both = [(a.strategy, b.strategy) for a, b in zip(pairs[first], pairs[second], strict=True)]
        between.append(Rivalry(first, second, found := _difference(both, tests), _in_words(first, second, found)))
    entries = [entry for its in by_problem for pair in its for entry in (pair.strategy, pair.baseline) if entry]
    judged = {each.judge_run for each in entries}
    return Comparison(
        **vars(progress.standing(conn, study, design.in_words, [each.verdict for each in entries], workspace)),
        problems=len(design.problems),
        equal_in=design.unit,
        strategies=[_contest(strategy, its, tests) for strategy, its in pairs.items()],
        between=between,
        judge=progress.spend(conn, (run for run in studies.runs_of(conn, study.name) if run in judged)),
    )
