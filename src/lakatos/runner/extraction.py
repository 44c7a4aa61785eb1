"""From papers and problem lists to tasks. The paper readers are slow to load, so they are imported when needed."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from lakatos import flow, strategies
from lakatos.events import Notice, Observer, ignore
from lakatos.papers.lists import is_list
from lakatos.runner.single_run import start_run
from lakatos.runs.home import Home, Sources
from lakatos.runs.new_run import Start
from lakatos.runs.plans import Plan
from lakatos.runs.preparation import plan_of
from lakatos.runs.report import Report
from lakatos.runs.sources import named_papers
from lakatos.runs.task_import import Imported, folder_names, write_tasks
from lakatos.settings.keywords import ExtractKeywords

if TYPE_CHECKING:
    from lakatos.papers.paper_files import Unreadable
    from lakatos.papers.scan import Candidate


@dataclass(frozen=True)
class Scan:
    papers: list[str]
    candidates: list["Candidate"]
    unreadable: list["Unreadable"]
    warnings: list[str]


def scan_papers(
    home: Home, sources: Sources, *, since: date | None = None, limit: int | None = None, on_event: Observer = ignore
) -> Scan:
    """The passages that may state an open problem. It needs no model, and starts no run."""
    from lakatos.papers.paper_files import Unreadable
    from lakatos.papers.scan import scan

    found = Scan([], [], [], [])
    for paper in named_papers(home, sources, on_event, since, limit):
        if isinstance(paper, Unreadable):
            found.unreadable.append(paper)
        else:
            found.papers.append(paper.name)
            found.candidates.extend(scan(paper))
            found.warnings.extend(f"{paper.name}: {warning}" for warning in paper.warnings)
    return found


def extract(home: Home, sources: Sources, *, on_event: Observer = ignore, **options: Unpack[ExtractKeywords]) -> Report:
    """A run that writes a task for each open problem. `since` and `limit` are for an arXiv category."""
    start, given, source = _extraction(home, sources, on_event, **options)
    return start_run(home, start, given, on_event, source)


def plan_extract(
    home: Home, sources: Sources, *, on_event: Observer = ignore, **options: Unpack[ExtractKeywords]
) -> Plan:
    return plan_of(home, *_extraction(home, sources, on_event, **options))


def import_list(home: Home, path: str | Path, *, column: str | None = None, to: str | Path | None = None) -> Imported:
    """A task file for each problem of a CSV, JSON, JSON Lines or YAML file."""
    file = Path(path).expanduser()
    return write_tasks(file, column, Path(to).expanduser() if to else home.path / "tasks" / file.stem)


def import_lists(
    home: Home, paths: Sequence[str | Path], *, column: str | None = None, to: str | Path | None = None
) -> list[Imported]:
    """Each of several lists gets a folder of its own."""
    if len(paths) == 1:
        return [import_list(home, paths[0], column=column, to=to)]
    top, names = Path(to) if to else home.path / "tasks", folder_names([Path(each).expanduser() for each in paths])
    return [import_list(home, path, column=column, to=top / name) for path, name in zip(paths, names, strict=True)]


def lists_among(sources: Sequence[str]) -> list[str]:
    return [each for each in sources if is_list(Path(each)) or each.lower().endswith((".xlsx", ".xls", ".ods"))]


def _extraction(
    home: Home,
    sources: Sources,
    on_event: Observer,
    since: date | None = None,
    limit: int | None = None,
    strategy: str | None = None,
    **options: Any,
) -> tuple[Start, dict[str, Any], flow.Source]:
    from lakatos.runs import paper_inputs

    source = strategies.source_of(strategy or "extract")
    found = named_papers(home, sources, on_event, since, limit)
    start, inputs = paper_inputs.for_extraction(found, home.environment(home.configured()))
    for each in inputs["unreadable"]:
        on_event(Notice(f"Not read: {each['reason']}"))
    return start, options | {"inputs": (options.get("inputs") or {}) | inputs}, source
