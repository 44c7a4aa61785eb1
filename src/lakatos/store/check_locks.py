"""Which run is buying a piece of work that several need, so that the others wait and do not pay again."""

from collections.abc import Collection

import sqlalchemy as sa

from lakatos.store import runs
from lakatos.store.statements import Statement
from lakatos.store.tables import errands

_OURS = errands.c.run == sa.bindparam("of_run")
_ANY = Statement(sa.select(errands.c.errand).where(_OURS).limit(1))
_DROP = Statement(errands.delete().where(_OURS))
_HOLDERS = Statement(sa.select(errands.c.run).where(errands.c.errand == sa.bindparam("errand")))
_INSERT = Statement(errands.insert())


def has_any(conn: sa.Connection, run: str) -> bool:
    return _ANY.first(conn, of_run=run) is not None


def take(conn: sa.Connection, run: str, wanted: Collection[str]) -> list[str]:
    """Those that no other live run has. The run gives up what it had, and keeps these until it asks again."""
    _DROP.run(conn, of_run=run)
    free = [
        errand
        for errand in wanted
        if not any(runs.get(conn, holder).is_live for (holder,) in _HOLDERS.rows(conn, errand=errand))
    ]
    for errand in free:
        _INSERT.run(conn, run=run, errand=errand)
    return free
