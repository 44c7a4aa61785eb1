"""Waiting, off the clock and with no lease, for what a parked run needs: a relayed reply or a limit's reset."""

import time
from pathlib import Path

from lakatos.errors import LakatosError
from lakatos.events import Notice, Observer
from lakatos.runs.report import slips_of, state_of
from lakatos.store import calls, runs
from lakatos.store.database import Database

WORTH_WAITING_FOR = ("relay", "reset")
_LOOK_EVERY = 0.25


def wait_until_ready(database: Database, run_id: str, folder: Path, observer: Observer) -> bool:
    """False if there is nothing left to wait for: another process has finished the run, or it was asked to stop."""
    said: set[str] = set()
    while True:
        with database.read() as conn:
            run = runs.get(conn, run_id)
            slips = slips_of(calls.of_run(conn, run_id), folder)
        state, ending = state_of(run)
        if state != "running":
            if run.stop_requested or ending.get("waiting_for") not in WORTH_WAITING_FOR:
                return False
            if ending.get("until") is not None and ending["until"] <= time.time():
                return True
            for slip in slips.values():
                try:
                    if slip.read() is not None:
                        return True
                except LakatosError as error:
                    if str(error) not in said:
                        said.add(str(error))
                        observer(Notice(str(error)))
        time.sleep(_LOOK_EVERY)
