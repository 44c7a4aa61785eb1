"""Budgets. A call is charged to several accounts at once, which is how campaign, run and role nest."""

import sqlalchemy as sa

from lakatos.store.statements import Statement
from lakatos.store.tables import Account, accounts

_NAMED = accounts.c.name == sa.bindparam("account")
_AMONG = accounts.c.name.in_(sa.bindparam("names"))
_GET = Statement(accounts.select().where(_AMONG))
_INSERT = Statement(accounts.insert())
_UPDATE = Statement(accounts.update().where(_NAMED))
_CHARGE = Statement(accounts.update().where(_AMONG).values(used_usd=accounts.c.used_usd + sa.bindparam("amount")))


def get(conn: sa.Connection, names: list[str]) -> list[Account]:
    return [Account(*row) for row in _GET.rows(conn, names=names)]


def set_limit(conn: sa.Connection, name: str, limit_usd: float | None) -> None:
    if not _UPDATE.run(conn, account=name, limit_usd=limit_usd):
        _INSERT.run(conn, name=name, limit_usd=limit_usd, used_usd=0.0)


def charge(conn: sa.Connection, names: list[str], amount: float) -> None:
    if amount:
        _CHARGE.run(conn, names=names, amount=amount)
