"""What a study will cost, before anything is stored or spent."""

import math
from dataclasses import dataclass

import sqlalchemy as sa

from lakatos.events import dollars
from lakatos.runner.forecast import Estimate, Forecast
from lakatos.runs.option_layers import Options
from lakatos.runs.stored_setup import money
from lakatos.studies.designs import AnyDesign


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


def make(
    conn: sa.Connection | None, design: AnyDesign, to_do: Estimate, budget: float | None, warnings: list[str]
) -> StudyForecast:
    """With no `budget` it keeps the one that it has, and a new study gets its high estimate."""
    spent, before = money(conn, design.name)
    dearest_call_usd = max(each.dearest_call_usd for each in design.templates)
    if (budget := Options.of({"budget": budget}).budget) is None:
        budget = math.ceil(to_do.high_usd + dearest_call_usd) if before is None else before
    if to_do.low_usd and spent + max(to_do.low_usd, dearest_call_usd) > budget:
        warnings = [*warnings, "The budget will not cover it all. What it stops is reported, and counted neither way."]
    calls, unique = round(to_do.calls), list(dict.fromkeys(warnings))
    return StudyForecast(
        calls, to_do.low_usd, to_do.high_usd, spent, float(budget), unique, design.name, design.in_words
    )
