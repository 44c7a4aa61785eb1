"""What a study will cost, before anything is stored or spent."""

import math
from dataclasses import dataclass

import sqlalchemy as sa

from lakatos.events import dollars
from lakatos.runner.forecast import Estimate, Forecast
from lakatos.runner.templates import Template
from lakatos.runs.options import Options
from lakatos.studies import progress


@dataclass(frozen=True)
class StudyForecast(Forecast):
    name: str
    design: list[str]  # in words

    def __str__(self) -> str:
        cost = f"{dollars(self.low_usd)} to {dollars(self.high_usd)}" if self.high_usd else "no charge per call"
        return "\n".join(
            [
                f"{self.name}: " + "\n  ".join(self.design),
                f"To do: about {self.calls:,} calls, {cost}." if self.calls else "Nothing is left to do.",
                f"Budget: {dollars(self.budget_usd)} in all, of which {dollars(self.spent_usd)} is spent.",
                *self.warnings,
            ]
        )


def left_to_do(conn: sa.Connection | None, planned: dict[str, Template], retry: bool) -> Estimate:
    """`planned` is by run. One that has begun counts in full."""
    over, total = ("completed",) if retry else ("completed", "failed"), Estimate()
    for run, template in planned.items():
        if conn is None or progress.of_run(conn, run).stage not in over:
            total = total.plus(template.estimate)
    return total


def make(
    conn: sa.Connection | None,
    name: str,
    design: list[str],
    to_do: Estimate,
    templates: list[Template],
    budget: float | None,
    warnings: list[str],
) -> StudyForecast:
    """With no `budget` it keeps the one that it has, and a new study gets its high estimate."""
    spent, before = progress.money(conn, name) if conn else (0.0, None)
    dearest_call_usd = max(each.dearest_call_usd for each in templates)
    if (budget := Options.of({"budget": budget}).budget) is None:
        budget = math.ceil(to_do.high_usd + dearest_call_usd) if before is None else before
    if to_do.low_usd and spent + max(to_do.low_usd, dearest_call_usd) > budget:
        warnings = [*warnings, "The budget will not cover it all. What it stops is reported, and counted neither way."]
    unique = list(dict.fromkeys(warnings))
    return StudyForecast(round(to_do.calls), to_do.low_usd, to_do.high_usd, spent, float(budget), unique, name, design)
