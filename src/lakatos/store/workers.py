"""The processes that take jobs from a queue, and when each was last heard of."""

import sqlalchemy as sa

from lakatos.store import processes
from lakatos.store.clock import IS_SHARED, NOW, beat_seconds, lease_seconds, seconds_left
from lakatos.store.tables import workers


def beat(conn: sa.Connection, worker: str) -> None:
    # A little longer than its runs' leases, so that they are free by the time that its jobs go to another.
    values = {"process": processes.own(), "expires": NOW + lease_seconds() + 1.5 * beat_seconds()}
    if not conn.execute(workers.update().where(workers.c.id == worker).values(values)).rowcount:
        conn.execute(workers.insert().values(id=worker, **values))


def retire(conn: sa.Connection, worker: str) -> None:
    conn.execute(workers.delete().where(workers.c.id == worker))


def living(conn: sa.Connection) -> set[str]:
    """The others are struck off. One that wakes puts itself back with its next beat."""
    query = sa.select(workers.c.id, workers.c.process, seconds_left(workers.c.expires), IS_SHARED)
    alive = set()
    for worker, process, left, is_shared in conn.execute(query).all():
        if processes.is_live(process, left, is_shared=is_shared):
            alive.add(worker)
        else:
            retire(conn, worker)
    return alive
