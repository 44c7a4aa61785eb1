"""One queue for every kind of job, and which budget a run is parked on."""

import re

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

_RUNS = sa.table("runs", sa.column("id", sa.Text), sa.column("state", sa.Text), sa.column("ending", sa.JSON))
_REASON = re.compile(r"The next (.+?) call could cost \$([\d,.]+), and (.+) has \$([\d,.]+) left\.")


def upgrade() -> None:
    op.add_column("studies", sa.Column("turn", sa.Text))
    op.add_column("studies", sa.Column("closed", sa.Text))
    op.execute("DELETE FROM workers")
    # Their jobs are on queues that nobody takes from any more.
    op.execute("UPDATE items SET state = 'due', turn = turn + 1 WHERE state IN ('queued', 'running')")
    conn = op.get_bind()
    for run, _, ending in conn.execute(_RUNS.select().where(_RUNS.c.state == "parked")).all():
        if ending and ending.get("waiting_for") == "budget" and (said := _REASON.search(ending["reason"])):
            role, cost, title, left = said.groups()
            amounts = {"call_usd": float(cost.replace(",", "")), "left_usd": float(left.replace(",", ""))}
            shortfall = {"account": _account(run, role, title), "title": title, "role": role} | amounts
            conn.execute(_RUNS.update().where(_RUNS.c.id == run).values(ending=ending | {"shortfall": shortfall}))


def _account(run: str, role: str, title: str) -> str:
    if title.startswith("the campaign "):
        return f"campaign/{title.removeprefix('the campaign ')[1:-1]}"
    if title.startswith("the search's"):
        return f"run/{run}/search"
    return f"run/{run}/role/{role}" if title == "its own budget" else f"run/{run}"
