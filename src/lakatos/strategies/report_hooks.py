"""How a built-in strategy adds to reports. Its folder has a report.py, with any of these:

    add(run: StoredRun, part: Part)   It is called for every run, and fills in `part` where it knows its own work.
    PAGES                             The names that it may put in `part.pages`.
    records()                         By kind, the model of each record that `add` reads. Bundles carry these.

Every report imports all of these files, so they import what is slow only for a run that needs it.
A user's strategy calls `ctx.section` instead, since showing a run must not run its Python.
"""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, TypeVar

import sqlalchemy as sa
from pydantic import BaseModel, ValidationError

from lakatos import textfiles
from lakatos.errors import LakatosError
from lakatos.flow.sections import Section
from lakatos.flow.source import LIBRARY
from lakatos.store import journal, texts
from lakatos.store.claim_records import Case
from lakatos.store.tables import Call, Version
from lakatos.strategies.common import RoundRecord, RouteView
from lakatos.strategies.construct.views import Best
from lakatos.strategies.origin import Origin
from lakatos.strategies.referee.views import Review

Kind = Literal["search", "check", "construction", "paper", "answer", "outputs", "checkup"]
_Record = TypeVar("_Record", bound=BaseModel)


@dataclass
class StoredRun:
    conn: sa.Connection
    case: Case
    folder: Path
    problem: str
    origin: Origin | None  # a bundle brings no workflow
    calls: list[Call]
    latest: dict[str, Version]

    def records(self, kind: str, model: type[_Record]) -> Iterator[_Record]:
        """Those that fit the model: a user's own workflow may put anything on record."""
        for data in journal.records_of(self.conn, self.case.run, kind):
            with contextlib.suppress(ValidationError):
                yield model.model_validate(data)

    @cached_property
    def rounds(self) -> list[RoundRecord]:
        return list(self.records("round", RoundRecord))

    def text_now(self, name: str) -> str:
        """Of a document, with an edit that no run has read in yet."""
        if name not in self.latest:
            return ""
        file, stored = self.folder / name, texts.get_bytes(self.conn, self.latest[name].text)
        with contextlib.suppress(LakatosError, OSError):
            if self.latest[name].mirrored and (file.stat().st_size != len(stored) or file.read_bytes() != stored):
                return textfiles.read(file)
        return stored.decode()

    def is_side_job(self, module: str, *roles: str) -> bool:
        """Whether it claims nothing, and is built on this module. A bundle shows that by its first call's role."""
        if self.rounds or self.case.filings:
            return False
        return module in self.origin.modules if self.origin else any(call.role in roles for call in self.calls[:1])


@dataclass
class Part:
    """The strategies' share of a report. It has no field for the run's label."""

    kind: Kind
    outputs: dict[str, Any]
    summary: str | None = None  # the outputs in words
    doubts: list[str] = field(default_factory=list)  # against its own result, where the kernel cannot know of them
    sections: list[Section] = field(default_factory=list)
    pages: dict[str, str] = field(default_factory=dict)  # for the run's folder, by file name
    files: list[str] = field(default_factory=list)  # to open first
    routes: list[RouteView] = field(default_factory=list)
    literature: dict[str, Any] | None = None
    review: Review | None = None  # of a paper
    best: Best | None = None  # of a construction


@cache
def registered(hook: str) -> list[Any]:
    names = (f"{__package__}.{file.parent.name}.report" for file in sorted(LIBRARY.glob("*/report.py")))
    return [getattr(module, hook) for module in map(import_module, names) if hasattr(module, hook)]


def part_of(run: StoredRun, outputs: dict[str, Any]) -> Part:
    part = Part("search" if run.problem else "outputs", outputs)
    for add in registered("add"):
        add(run, part)
    return part
