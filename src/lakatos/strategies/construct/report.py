"""The best object in a run's report."""

from pydantic import BaseModel

from lakatos.strategies.construct import views
from lakatos.strategies.construct.records import KINDS, Population
from lakatos.strategies.report_hooks import Part, StoredRun


def records() -> dict[str, type[BaseModel]]:
    return dict(KINDS)


def add(run: StoredRun, part: Part) -> None:
    if run.origin and not run.origin.is_construction:
        return
    if (now := Population.of(run.records, "")) or run.origin:
        part.kind = "construction"
        part.best = views.best_of(now, run.case, run.problem, run.text_now("best.json")) if now else None
        shown = ("best.json", "best.svg", "progress.svg", "scorer.py", "verify.py")
        part.files = ["status.md", *(name for name in shown if name in run.latest)]
