"""Budgets. A call is charged to several accounts at once, which is how campaign, run and role nest."""

from dataclasses import dataclass

import sqlalchemy as sa

from lakatos.store.tables import accounts

ROUNDING = 1e-9


@dataclass(frozen=True)
class Account:
    name: str
    limit_usd: float | None
    used_usd: float

    def shortfall(self, amount: float) -> float:
        """How far `amount` would take the account past its limit. A free call always fits."""
        if self.limit_usd is None or amount == 0:
            return 0.0
        over = self.used_usd + amount - self.limit_usd
        return over if over > ROUNDING else 0.0


def get(conn: sa.Connection, names: list[str]) -> list[Account]:
    return [Account(**row._asdict()) for row in conn.execute(accounts.select().where(accounts.c.name.in_(names)))]


def set_limit(conn: sa.Connection, name: str, limit_usd: float | None) -> None:
    if not conn.execute(accounts.update().where(accounts.c.name == name).values(limit_usd=limit_usd)).rowcount:
        conn.execute(accounts.insert().values(name=name, limit_usd=limit_usd, used_usd=0.0))


def charge(conn: sa.Connection, names: list[str], amount: float) -> None:
    if amount:
        conn.execute(accounts.update().where(accounts.c.name.in_(names)).values(used_usd=accounts.c.used_usd + amount))
