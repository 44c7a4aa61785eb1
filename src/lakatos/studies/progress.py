"""How far a study's runs have got, and what they have cost."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

import sqlalchemy as sa

from lakatos.events import dollars
from lakatos.models.ledger import Shortfall
from lakatos.runs import report
from lakatos.runs.stored_setup import lacks_shared_money, money
from lakatos.store import calls, runs, studies, tables

Stage = Literal["completed", "failed", "budget", "waiting", "stopped", "running", "not_started"]

_FAULTS = ("provider", "context", "reply", "time")


@dataclass(frozen=True)
class Progress:
    stage: Stage
    reason: str
    ending: dict[str, Any]

    @property
    def has_run_out(self) -> bool:
        """Of its own money or time, as opposed to the study's."""
        is_own = self.stage == "budget" and not lacks_shared_money(self.ending)
        return is_own or self.ending.get("waiting_for") == "time"


@dataclass(frozen=True)
class Waiting:
    """A relayed prompt."""

    run: str
    call: int
    model: str
    prompt_file: str
    reply_file: str


@dataclass(frozen=True)
class Spend:
    calls: int
    cost_usd: float
    possibly_billed_usd: float


@dataclass(frozen=True)
class StudyStanding:
    """What every study reports."""

    name: str
    kind: tables.StudyKind
    folder: str
    created_at: float
    design: list[str]  # in words
    state: runs.State
    reason: str | None
    calls: int
    cost_usd: float
    possibly_billed_usd: float
    budget_usd: float
    relay: list[Waiting]

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


def of_run(conn: sa.Connection, run: str) -> Progress:
    if not runs.exists(conn, run):
        return Progress("not_started", "", {})
    state, ending = report.state_of(runs.get(conn, run))
    reason, waiting_for = ending.get("reason", ""), ending.get("waiting_for")
    if state != "parked":
        return Progress(state, reason, ending)
    if short := Shortfall.of(ending):
        said = f"The next {short.role} call could cost {dollars(short.call_usd)}, which is more than is left."
        return Progress("budget", said, ending)
    return Progress("failed" if waiting_for in _FAULTS else "waiting", reason, ending)


def spend(conn: sa.Connection, of_runs: Iterable[str]) -> Spend:
    made = [call for run in of_runs for call in calls.of_run(conn, run) if call.status not in ("waiting", "withdrawn")]
    return Spend(len(made), round(sum(c.cost_usd or 0.0 for c in made), 9), round(sum(c.held_usd for c in made), 9))


def confirmed(conn: sa.Connection, study: str) -> float:
    its = sa.select(tables.study_runs.c.run).where(tables.study_runs.c.study == study)
    return float(conn.scalar(sa.select(sa.func.sum(tables.calls.c.cost_usd)).where(tables.calls.c.run.in_(its))) or 0)


def _relayed(conn: sa.Connection, study: str, workspace: Path) -> list[Waiting]:
    found = []
    for run in studies.runs_of(conn, study):
        made = calls.of_run(conn, run)
        for number, slip in report.slips_of(made, workspace / run).items():
            found.append(Waiting(run, number, made[number - 1].model, str(slip.prompt_file), str(slip.reply_file)))
    return found


def _overall(stages: Iterable[str]) -> tuple[runs.State, str | None]:
    """The state of a study whose runs are at these stages, and what to do about it."""
    counts = Counter(stages)
    if counts["running"]:
        return "running", None
    if counts["budget"]:
        return "parked", "The budget does not cover the next call. Raise --budget."
    if counts["waiting"]:
        return "parked", "It waits for replies, or for a provider."
    if counts["stopped"] or counts["not_started"]:
        return "stopped", "It was stopped before its end."
    if counts["failed"]:
        return "failed", "Some of its runs failed. --retry takes them up again."
    return "completed", None


def standing(
    conn: sa.Connection, study: tables.Study, design: list[str], stages: Iterable[str], workspace: Path
) -> StudyStanding:
    state, reason = _overall(stages)
    return StudyStanding(
        name=study.name,
        kind=study.kind,
        folder=str(workspace / study.name),
        created_at=study.created_at,
        design=design,
        state=state,
        reason=reason,
        **vars(spend(conn, studies.runs_of(conn, study.name))),
        budget_usd=money(conn, study.name)[1] or 0.0,
        relay=_relayed(conn, study.name, workspace),
    )
