"""Renewing all of a process's leases at once, from a thread that a busy event loop does not hold up."""

import contextlib
import threading
import time
from collections.abc import Callable

import sqlalchemy.exc

from lakatos.errors import DatabaseAway, Halt, LeaseLost, Stopped
from lakatos.models.ledger import STOPPED_ON_REQUEST
from lakatos.store import runs
from lakatos.store.clock import beat_seconds
from lakatos.store.database import Database
from lakatos.store.processes import Presence


class Heartbeat:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._held: dict[str, Callable[[Halt], None]] = {}
        self._is_beating = False

    def keep(self, lease: runs.Lease, halt: Callable[[Halt], None]) -> None:
        """`halt` is called, from another thread, if the run is taken over or asked to stop."""
        with self._lock:
            self._held[lease.owner] = halt
            if not self._is_beating:
                self._is_beating = True
                presence = Presence(self._database)
                presence.show()  # before any call is sent
                threading.Thread(target=self._beat, args=(presence,), name="lakatos-leases", daemon=True).start()

    def drop(self, lease: runs.Lease) -> None:
        with self._lock:
            self._held.pop(lease.owner, None)

    def _beat(self, presence: Presence) -> None:
        last = time.monotonic()
        while True:
            time.sleep(beat_seconds())
            with self._lock:
                held = dict(self._held)
                if not held:
                    self._is_beating = False
                    presence.withdraw()
                    return
            presence.show()
            with contextlib.suppress(DatabaseAway, sqlalchemy.exc.DBAPIError):
                with self._database.write(urgent=True) as conn:
                    now = time.monotonic()
                    asked_to_stop = runs.renew_all(conn, list(held), now - last)
                last = now
                for owner, halt in held.items():
                    if owner not in asked_to_stop:
                        halt(LeaseLost(runs.TAKEN_OVER))
                    elif asked_to_stop[owner]:
                        halt(Stopped(STOPPED_ON_REQUEST))
