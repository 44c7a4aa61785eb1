"""A run's own copy of how it is set up, and the budgets that follow from it."""

import json
from typing import Any, Literal

import sqlalchemy as sa
from pydantic import BaseModel, Field

from lakatos.flow.seats import Seating
from lakatos.models.ledger import Budget, Shortfall
from lakatos.runs.option_layers import Options
from lakatos.store import accounts, runs, texts
from lakatos.tools.data import DataFile


def campaign_account(name: str) -> str:
    return f"campaign/{name}"


def money(conn: sa.Connection | None, name: str) -> tuple[float, float | None]:
    """What a campaign or a study has spent or holds, and its budget."""
    found = accounts.get(conn, [campaign_account(name)]) if conn else []
    return (max(0.0, found[0].used_usd), found[0].limit_usd) if found else (0.0, None)


def lacks_shared_money(ending: dict[str, Any]) -> bool:
    """Whether a run is parked on the budget of its campaign or study, as opposed to one of its own."""
    shortfall = Shortfall.of(ending)
    return shortfall is not None and shortfall.account.startswith(campaign_account(""))


class Saving(BaseModel):
    """One thing that a run does with less, to fit its budget."""

    of: str  # a seat, or the input that counts seats
    setting: Literal["model", "seats", "effort", "max_tokens", "tool_uses"]
    usual: str | int
    now: str | int


class Settings(BaseModel):
    workflow: str
    options: Options
    inputs: dict[str, Any]
    seating: Seating
    budget_usd: float
    verifying_roles: list[str]
    amendments: int = 0
    inherited: dict[str, dict[str, Any]] = {}  # by path, the inputs that a fork's parent, or a smaller budget, had
    savings: list[Saving] = Field([], exclude_if=lambda value: not value)
    data: list[DataFile] = Field([], exclude_if=lambda value: not value)  # the user's files. It never changes

    @classmethod
    def of(cls, conn: sa.Connection, run: runs.Run) -> "Settings":
        return cls.model_validate(json.loads(texts.get(conn, run.settings)))

    @property
    def prefix(self) -> str:
        """Of every path in the journal."""
        return f"amendment[{self.amendments}]/" if self.amendments else ""

    @property
    def search_share(self) -> float:
        return 1 - self.options.verification_share if self.verifying_roles else 1.0

    def to_json(self) -> str:
        return texts.to_json(self.model_dump(mode="json") | {"options": self.options.stated()})

    def budgets(self, run: str) -> dict[str, list[Budget]]:
        """For each role, every account that its calls must fit into."""
        roles = {seat.role for seat in self.seating.seats.values()}
        return {role: [budget for budget, _ in self._budgets_of(run, role)] for role in roles}

    def open_accounts(self, conn: sa.Connection, run: str) -> None:
        roles = {seat.role for seat in self.seating.seats.values()}
        limits = {budget.account: limit for role in roles for budget, limit in self._budgets_of(run, role)}
        for account, limit in limits.items():
            if not account.startswith(campaign_account("")):
                accounts.set_limit(conn, account, limit)

    def _budgets_of(self, run: str, role: str) -> list[tuple[Budget, float | None]]:
        resume = f"lakatos resume {run} --budget"
        own = self.options.roles.get(role)
        budgets: list[tuple[Budget, float | None]] = [
            (Budget(f"run/{run}", "the run's budget", f"{resume} {{total}}"), self.budget_usd),
            (
                Budget(f"run/{run}/role/{role}", "its own budget", f"{resume} {role}={{total}}"),
                own.budget if own else None,
            ),
        ]
        if self.verifying_roles and role not in self.verifying_roles:
            share = self.search_share
            title = f"the search's {share:.0%} of the budget"
            budgets.append((Budget(f"run/{run}/search", title, f"{resume} {{total}}", share), self.budget_usd * share))
        if name := self.options.campaign:
            remedy = "fund it with ${total} in all, then resume."
            budgets.append((Budget(campaign_account(name), f"the campaign {name!r}", remedy), None))
        return budgets
