"""One job of a study: the runs about one proof or problem, as far as they go now."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import sqlalchemy as sa

from lakatos.errors import RunBusy, Stopped
from lakatos.events import Notice, Observer
from lakatos.models.orphaned_replies import is_wait_over
from lakatos.papers import titles
from lakatos.papers.problem import Problem
from lakatos.runner.hosts import Host
from lakatos.runner.templates import Template, TemplateRun
from lakatos.runs.new_run import Start
from lakatos.runs.stored_setup import lacks_shared_money, money
from lakatos.store import runs, studies
from lakatos.store.postgres import impatient
from lakatos.store.tables import Study
from lakatos.studies import progress
from lakatos.studies.progress import Progress

_LOOK_SECONDS = 1.0
_T = TypeVar("_T")


def start_of(statement: str, proof: str = "") -> Start:
    """The statement has been read already, and stays exactly as it is."""
    title = titles.of(statement)
    return Start(Problem(statement, title, title), {"proofs.md": f"{proof}\n"} if proof else {})


@dataclass(frozen=True)
class StudyJob:
    host: Host
    tell: Observer
    study: str
    turn: str
    retry: bool

    def read(self, query: Callable[[sa.Connection], _T]) -> _T:
        with impatient(), self.host.database.read() as conn:
            return query(conn)

    def require_wanted(self, conn: sa.Connection) -> Study:
        study = studies.get(conn, self.study)
        if self.host.cause or study.stop_requested or study.turn != self.turn:
            raise Stopped
        return study

    def close_study(self, why: str = "") -> None:
        """Its jobs that are under way go on, and no other starts."""
        with impatient(), self.host.database.write() as conn:
            if (study := studies.get(conn, self.study)).turn == self.turn:
                studies.update(conn, self.study, closed=study.closed or why)

    async def advance(
        self, run: str, start: Start, template: Template, inputs: dict[str, Any], cap: float | None = None
    ) -> Progress:
        """`cap` is the run's own budget, within the study's."""
        before = self.read(lambda conn: progress.of_run(conn, run))
        if before.stage == "completed" or (before.stage == "failed" and not self.retry):
            return before
        budget = self.read(lambda conn: money(conn, self.study)[1] or 0.0) if cap is None else cap
        fuse = self.host.fuses[self.study]
        fuse.running += 1
        try:
            await self._outwait_others(TemplateRun(run, replace(start, is_apart=True), template, inputs, budget))
        finally:
            fuse.running -= 1
        now = self.read(lambda conn: progress.of_run(conn, run))
        lacks_funds = now.stage == "budget" and (cap is None or lacks_shared_money(now.ending))
        if lacks_funds or now.ending.get("waiting_for") in ("key", "credit", "reset"):  # it would stop the others too
            self.close_study()
        is_known = now.stage == before.stage == "failed"  # a few that always fail must not keep the others out
        if not is_known and (blown := fuse.note(now.stage, now.reason)):
            self.close_study(blown)
        return now

    async def _outwait_others(self, order: TemplateRun) -> None:
        """Another process may hold the run, or be frozen with calls of it in flight."""

        def note(conn: sa.Connection, is_new: bool) -> None:
            self.require_wanted(conn)
            if is_new:
                studies.link(conn, self.study, order.run)

        while True:
            try:
                _, ending = await order.advance(self.host, note)
                if ending.get("waiting_for") != "worker":
                    return
                self.tell(Notice(ending["reason"]))
            except RunBusy as error:
                self.tell(Notice(str(error)))
            await asyncio.sleep(_LOOK_SECONDS)
            await self.host.wait_while(lambda: self._is_held(order.run), _LOOK_SECONDS)
            self.read(self.require_wanted)

    def _is_held(self, run: str) -> bool:
        with impatient(), self.host.database.write() as conn:
            self.require_wanted(conn)
            found = runs.get(conn, run)
            ending = found.ending or {}
            may_come = ending.get("waiting_for") == "worker" and time.time() < ending["until"]
            return found.is_live or (may_come and not is_wait_over(conn, ending))
