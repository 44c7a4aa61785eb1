"""Waiting, off the clock and with no lease, for what a parked run needs: a reply from elsewhere, or a limit's reset."""

import time
from functools import cache, partial
from typing import Any

from lakatos.events import Observer, ignore
from lakatos.models.orphaned_replies import is_wait_over
from lakatos.runs.controls import any_reply
from lakatos.runs.home import Home
from lakatos.runs.report import slips_of, state_of
from lakatos.store import calls, runs
from lakatos.store.database import Database

WORTH_WAITING_FOR = ("relay", "reset", "worker")
_LOOK_EVERY = 0.25


def wait(home: Home, run: str, *, on_event: Observer = ignore) -> bool:
    """Block until a run that is parked on a relay, a usage limit or a silent process can go on, or never will.

    False if there is nothing left to wait for: another process has finished the run, or it was asked to stop.
    """
    run_id, database, say_once = home.find(run).id, home.database, cache(on_event)
    folder = home.folder(run_id)
    while True:
        with database.read() as conn:
            found = runs.get(conn, run_id)
            slips = slips_of(calls.of_run(conn, run_id), folder)
        state, ending = state_of(found)
        if state != "running":
            if found.stop_requested or ending.get("waiting_for") not in WORTH_WAITING_FOR:
                return False
            if ending.get("until") is not None and ending["until"] <= time.time():
                return True
            if ending["waiting_for"] == "worker" and database.persist(partial(_has_come, database, ending)):
                return True
            if any_reply(slips.values(), say_once):
                return True
        time.sleep(_LOOK_EVERY)


def _has_come(database: Database, ending: dict[str, Any]) -> bool:
    with database.write() as conn:
        return is_wait_over(conn, ending)
