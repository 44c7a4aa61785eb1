"""From what a user asks for to the design of a comparison."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lakatos import strategies
from lakatos.campaign.intake import Intake, Task
from lakatos.errors import LakatosError, suggest
from lakatos.events import dollars
from lakatos.models import prices
from lakatos.models.spec import ModelSpec
from lakatos.runner.templates import Planner, template_of
from lakatos.runs.model_assignment import seated_models
from lakatos.runs.options import Options
from lakatos.runs.plans import Plan, only_checks, relevant_to
from lakatos.settings.outlines import SUPPLIED
from lakatos.store import texts
from lakatos.studies import seats
from lakatos.studies.comparison.design import Arm, Design, Question
from lakatos.studies.jobs import start_of

BASELINE = "direct"
_FEWEST_TO_TELL = 6  # pairs that all go one way: 2 / 2**6 is the first value below 5%
_NOT_HERE = ("strategy", "campaign", "interactive", "author", "literature")


def draw(found: Intake, size: int | None, seed: int) -> list[Question]:
    tasks = {each.key: each.body for each in reversed(found.entrants) if isinstance(each.body, Task)}
    problems = [Question(title=task.title, text=task.text) for task in reversed(tasks.values())]
    if not problems:
        raise LakatosError("\n".join(found.notes) or "There is no problem in these sources.")
    if size is not None and not 1 <= size <= len(problems):
        raise LakatosError(f"A sample of {size} cannot be drawn from {len(problems)} problems.")
    return problems if size is None else random.Random(seed).sample(problems, size)


def _has_a_price(spec: ModelSpec) -> bool:
    """A stated price of 0,0 is metered too."""
    return spec.billing == "metered" and prices.worst_case(spec, 1_000, 1_000) > 0


@dataclass(frozen=True)
class Plans:
    problems: list[Question]
    arms: dict[str, Plan]
    baseline: Plan
    judge: Plan
    problem_budget: float | None

    @property
    def key(self) -> str:
        """A built-in strategy is known by its name, so that a comparison can go on after an upgrade."""

        def identity(plan: Plan) -> list[Any]:
            own = {name: text for name, text in plan.workflow.source.files.items() if not name.startswith("@")}
            settings = plan.settings
            sizes = [settings.inputs | {"problem": ""}, settings.options.hours, settings.options.instructions]
            return [plan.workflow.name, own, sizes, settings.seating.checking, seats.identity(plan)]

        plans = map(identity, (*self.arms.values(), self.baseline, self.judge))
        return texts.digest(texts.to_json([[each.text for each in self.problems], self.problem_budget, *plans]))

    def design(self, name: str, source: str) -> Design:
        searching = (
            spec for plan in (*self.arms.values(), self.baseline) for spec in seated_models(plan.settings.seating)
        )
        return Design(
            name=name,
            source=source,
            problems=self.problems,
            arms=[
                Arm(strategy=label, template=template_of(plan, name), cap_usd=plan.settings.budget_usd)
                for label, plan in self.arms.items()
            ],
            problem_budget=self.problem_budget,
            baseline=template_of(self.baseline, name),
            judge=template_of(self.judge, name),
            unit="dollars" if all(map(_has_a_price, searching)) else "calls",
        )

    def warnings(self, design: Design) -> list[str]:
        said = [warning for plan in (*self.arms.values(), self.baseline, self.judge) for warning in plan.warnings]
        if len(self.problems) < _FEWEST_TO_TELL:
            said.append(f"With fewer than {_FEWEST_TO_TELL} problems no result can tell strategies apart.")
        if not design.has_ladder:
            said.append("With no ladder the baseline can choose only by its samples' own verdicts, so it is weak.")
        if not (judge := self.judge.settings.seating.first_choice("grader")).capable:
            said.append(f"The judge, {judge.name}, is not a capable checker. Name one with --role grader=MODEL.")
        dearest = max(arm.template.dearest_call_usd for arm in design.arms)
        if self.problem_budget and self.problem_budget < 2 * dearest:
            said.append(
                f"One call holds up to {dollars(dearest)} until it ends, so {dollars(self.problem_budget)} a problem "
                "may pay for none. Raise --problem-budget, or lower --max-tokens."
            )
        return said


def plan(
    planner: Planner, problems: list[Question], named: Sequence[str], cap: float | None, options: dict[str, Any]
) -> Plans:
    if wrong := [name for name in _NOT_HERE if name in options]:
        raise LakatosError(f"A comparison takes no {wrong[0]!r}.")
    seats.refuse_role_budgets(Options.of(options).stated())
    if cap is not None and not 0 < cap < float("inf"):
        raise LakatosError("--problem-budget must be more than 0.")
    if not (named := [each for each in dict.fromkeys(named) if each != BASELINE]):
        raise LakatosError(f"Name a strategy to hold against `{BASELINE}`, which is always the baseline.")
    start = start_of(sorted((each.text for each in problems), key=len)[len(problems) // 2])
    searching = Options.of(seats.without(options, "grader"))
    workflows = {each: strategies.load(strategies.source_of(each)) for each in (*named, BASELINE)}
    for strategy, workflow in workflows.items():
        if "problem" not in workflow.inputs or only_checks(workflow) or workflow.source.entry in strategies.ASIDES:
            raise LakatosError(f"{strategy} does not solve problems, so it cannot be compared.")
    taken = {name for workflow in workflows.values() for name in workflow.inputs}
    for name in sorted(searching.inputs.keys() - taken):
        raise LakatosError(f"None of these strategies takes {name!r}; {suggest(name, taken - {*SUPPLIED})}")

    def plan_of(strategy: str, **own: Any) -> Plan:
        relevant = relevant_to(workflows[strategy], searching, Options(), taken).stated()
        return planner(start, relevant | seats.UNATTENDED | {"strategy": strategy} | own, None)

    labels = [Path(each).name for each in named]
    labels = labels if len(set(labels)) == len(labels) else named
    arms = {label: plan_of(each, budget=cap) for label, each in zip(labels, named, strict=True)}
    baseline = plan_of(BASELINE, revisions=0)
    like_the_auditor = seats.seated_like(baseline.settings.seating.seats["auditor"], "grader", options)
    judge = planner(start, like_the_auditor | {"inputs": {"proof": ""}}, strategies.source_of(strategies.GRADE))
    return Plans(problems, arms, baseline, judge, cap)
