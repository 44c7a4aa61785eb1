"""What the runs of one process share, and setting up an advance with it."""

import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import sqlalchemy as sa

from lakatos.events import Observer, RunStarted
from lakatos.flow import Workflow
from lakatos.flow.advance import Advance
from lakatos.flow.context import Surroundings
from lakatos.flow.heartbeat import Heartbeat
from lakatos.models import backends
from lakatos.models.attempt import Limits
from lakatos.models.caller import Caller
from lakatos.models.exchange import Backend
from lakatos.models.faults import RetryPolicy
from lakatos.models.keys import Environment
from lakatos.models.ledger import Ledger
from lakatos.models.spec import ModelSpec, ceilings
from lakatos.models.stop_signal import Brake
from lakatos.models.throttle import Throttle
from lakatos.models.waiting_calls import Lines
from lakatos.runner.deadline import GRACE
from lakatos.runs import data_files, report, tool_setup
from lakatos.runs.new_run import refuse_secrets
from lakatos.runs.stored_setup import Settings
from lakatos.store import calls, runs
from lakatos.store.database import Database
from lakatos.store.folder import RunFolder

Prepare = Callable[[sa.Connection], None]


@dataclass
class Taking:
    """Taking a run's lease. It can be tried again if the database went away before it confirmed the commit."""

    run: str
    settings: Settings
    prepare: Prepare
    owner: str = field(default_factory=lambda: uuid.uuid4().hex)
    before: runs.Run = field(init=False)
    spent_usd: float = field(init=False)
    _was_tried: bool = False

    def __call__(self, database: Database) -> None:
        with database.write() as conn:
            if self._was_tried and runs.exists(conn, self.run) and runs.get(conn, self.run).lease_owner == self.owner:
                return
            self._was_tried = True
            self.prepare(conn)
            self.before = runs.get(conn, self.run)
            runs.acquire(conn, self.run, self.owner)
            calls.disown(conn, self.run)
            self.settings.open_accounts(conn, self.run)
            self.spent_usd = calls.spent(conn, self.run)


class Equipment:
    def __init__(self, database: Database, environment: Environment) -> None:
        self.database = database
        self.http = backends.http_client()
        self._environment = environment
        self._connected: dict[ModelSpec, Backend] = {}
        self._throttles: dict[str, Throttle] = defaultdict(Throttle)
        self._lines = Lines()
        self._heartbeat = Heartbeat(database)

    def connect(self, models: Iterable[ModelSpec], folder: Path, tell: Observer) -> dict[str, Backend]:
        connected = {}
        for spec in models:
            connected[spec.name] = self._connected.get(spec) or backends.connect(
                spec, self._environment, self.http, folder / report.RELAY_FOLDER, tell
            )
            if spec.provider != "relay":  # its slips are in the run's folder
                self._connected[spec] = connected[spec.name]
        return connected

    def set_up(
        self,
        taken: Taking,
        workflow: Workflow,
        connected: Mapping[str, Backend],
        path: Path,
        folder_kind: type[RunFolder],
        refresh_views: Callable[[], None],
        tell: Observer,
    ) -> Advance:
        settings, options, lease = taken.settings, taken.settings.options, runs.Lease(taken.run, taken.owner)
        database, environment, seating = self.database, self._environment, taken.settings.seating
        tell(RunStarted(taken.run, str(path), taken.spent_usd, settings.budget_usd, workflow.open_ended))
        seconds_left = deadline = None
        if options.hours is not None:
            seconds_left = options.hours * 3600 - taken.before.active_seconds
            deadline = time.monotonic() + max(seconds_left, 0) + options.hours * 3600 * GRACE
        limits = Limits(options.call_hours * 3600, deadline)
        budgets, most_calls = settings.budgets(taken.run), ceilings(seating.models.values())
        ledger = Ledger(database, lease, budgets, Brake(), environment, tell, self._lines, most_calls)
        policy = RetryPolicy(first_wait=options.retry_wait, retries=options.retries)
        caller = Caller(ledger, seating.models, connected, policy, limits, self._throttles)
        folder = folder_kind(database, lease, path, tell, partial(refuse_secrets, environment))
        workbench = tool_setup.workbench(options, path, data_files.stored(database, settings.data))
        run = Surroundings(database, lease, folder, seating, tell, refresh_views, workbench, environment, ledger.brake)
        run.interactive, run.was_asked = options.interactive, (taken.before.ending or {}).get("reason")
        run.offline = options.offline
        return Advance(
            workflow,
            settings.inputs,
            run,
            caller,
            self._heartbeat,
            seconds_left,
            taken.before.active_seconds,
            settings.prefix,
            settings.inherited,
        )
