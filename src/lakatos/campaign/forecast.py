"""What a campaign will cost, before anything is stored or spent."""

import math
from collections import Counter
from dataclasses import dataclass

from lakatos.campaign.setup import AUDITED_SHARE, Setup
from lakatos.events import dollars
from lakatos.plurals import counted
from lakatos.runner.forecast import Estimate, Forecast

PROBLEMS_A_PAPER = 3
ESCALATED_SHARE = 0.25


@dataclass(frozen=True)
class CampaignForecast(Forecast):
    campaign: str
    problems: int  # new, or left from before
    papers: int
    duplicates: int
    problem_budget_usd: float | None
    setups: dict[str, list[str]]

    def __str__(self) -> str:
        guesses = [f"{AUDITED_SHARE:.0%} of the results are flagged"]
        guesses += [f"a paper has {PROBLEMS_A_PAPER} problems"] * bool(self.papers)
        guesses += [f"{ESCALATED_SHARE:.0%} go on to each stage"] * any(len(each) > 2 for each in self.setups.values())
        each = f", and {dollars(self.problem_budget_usd)} a problem" if self.problem_budget_usd else ""
        return "\n".join(
            [
                f"Campaign {self.campaign}. To do: {counted(self.problems, 'problem')}, "
                f"{counted(self.papers, 'paper')}. Duplicates left out: {self.duplicates:,}.",
                *(f"  {name}: {line}" for name, lines in self.setups.items() for line in lines),
                f"About {self.calls:,} calls and {dollars(self.low_usd)} to {dollars(self.high_usd)}, "
                f"if {' and '.join(guesses)}.",
                f"Budget: {dollars(self.budget_usd)} in all, of which {dollars(self.spent_usd)} is spent{each}.",
                *self.warnings,
            ]
        )


def _of_a_problem(setup: Setup) -> Estimate:
    total, before = Estimate(), Estimate()
    for number, stage in enumerate(setup.stages):
        added = stage.estimate.plus(before, -1).plus(setup.assessment.estimate)
        total, before = total.plus(added, ESCALATED_SHARE**number), stage.estimate
    return total.capped(setup.config.problem_budget or math.inf)


def make(
    campaign: str,
    setups: dict[str, Setup],
    to_do: Counter[tuple[str, str]],
    duplicates: int,
    money: tuple[float, float | None],
    notes: list[str],
) -> CampaignForecast:
    """`to_do` counts items by collection and kind. `money` is what is spent, and the budget if there is one."""
    total, room = Estimate(), 0.0
    for (collection, kind), count in to_do.items():
        setup, is_paper = setups[collection], kind == "paper"
        total = total.plus(_of_a_problem(setup), count * (PROBLEMS_A_PAPER if is_paper else 1))
        total = total.plus(setup.extraction.estimate, count * is_paper)
        room = max(room, setup.to_finish_usd(0, is_paper))
    spent, budget = money
    budget = math.ceil(spent + total.high_usd + room) if budget is None else budget
    warnings = [*notes, *dict.fromkeys(warning for setup in setups.values() for warning in setup.warnings)]
    if spent + total.low_usd > budget:
        warnings.append("The budget will not cover them all. They are taken in order, and each is seen through.")
    caps = {setup.config.problem_budget for setup in setups.values()}
    papers = sum(count for (_, kind), count in to_do.items() if kind == "paper")
    return CampaignForecast(
        calls=round(total.calls),
        low_usd=total.low_usd,
        high_usd=total.high_usd,
        spent_usd=spent,
        budget_usd=float(budget),
        warnings=warnings,
        campaign=campaign,
        problems=to_do.total() - papers,
        papers=papers,
        duplicates=duplicates,
        problem_budget_usd=caps.pop() if len(caps) == 1 else None,
        setups={name: setup.summary for name, setup in setups.items()},
    )
