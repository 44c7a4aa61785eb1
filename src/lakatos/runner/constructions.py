"""`construct`: a run of that strategy."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Unpack

from lakatos.events import Observer, ignore
from lakatos.runner.single_run import solve
from lakatos.runs.home import Home
from lakatos.runs.plans import Plan
from lakatos.runs.preparation import plan_solve
from lakatos.runs.report import Report
from lakatos.settings.declarations import CONSTRUCT
from lakatos.settings.keywords import ConstructKeywords


def construct(
    home: Home,
    problem: str | Path | None = None,
    *,
    text: str | None = None,
    notes: str | Path | None = None,
    on_event: Observer = ignore,
    **options: Unpack[ConstructKeywords],
) -> Report:
    """Search for an object. `scorer` and `start` name files, and the result is in the report's `best`."""
    return solve(home, problem, text=text, notes=notes, on_event=on_event, **_for_solve(options))


def plan_construct(
    home: Home,
    problem: str | Path | None = None,
    *,
    text: str | None = None,
    notes: str | Path | None = None,
    **options: Unpack[ConstructKeywords],
) -> Plan:
    return plan_solve(home, problem, text=text, notes=notes, **_for_solve(options))


def _for_solve(options: Mapping[str, Any]) -> dict[str, Any]:
    files = {name: Path(file) for name in ("scorer", "start") if isinstance(file := options.get(name), str)}
    return {**options, **files, "strategy": CONSTRUCT}
