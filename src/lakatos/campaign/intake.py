"""From what a user names to a campaign's items, leaving out what it has already."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, Self

import sqlalchemy as sa
from pydantic import BaseModel

from lakatos import textfiles
from lakatos.campaign import duplicates
from lakatos.errors import LakatosError
from lakatos.models.keys import Environment
from lakatos.papers import lists, problem, tasks, titles
from lakatos.papers.paper import Paper
from lakatos.papers.paper_files import Unreadable
from lakatos.runs import paper_inputs
from lakatos.store import campaign_items, texts
from lakatos.store.tables import ItemKind
from lakatos.store.tables import items as item_table
from lakatos.strategies.assess.reading import TaskSource
from lakatos.strategies.extract.parts import Stored
from lakatos.tex.inputs import surveyed
from lakatos.trust.facts import fingerprint

ReadAs = Literal["problems", "papers"]
_LONGEST_BARE_PROBLEM = 4_000
_TEXT_FILES = (".md", ".markdown", ".txt", ".tex")


class Task(BaseModel):
    title: str
    name: str
    text: str
    origin: TaskSource


@dataclass(frozen=True)
class Entrant:
    kind: ItemKind
    key: str
    body: Task | Stored
    size: int
    blobs: tuple[bytes, ...] = ()

    @classmethod
    def of(cls, task: Task) -> "Entrant":
        return cls("problem", fingerprint(task.text), task, len(task.text.encode()))


def task_of(read: problem.Problem, head: dict[str, str], file_name: str, paper: Stored | None = None) -> Task:
    about = {"title": head.get("paper", ""), "authors": head.get("authors", ""), "quote": head.get("quote", "")}
    origin = TaskSource(words=read.source or file_name, paper=paper, **about)
    return Task(title=read.title, name=read.name, text=read.text, origin=origin)


def _head(file: Path) -> dict[str, str]:
    try:
        return tasks.split(textfiles.read(file))[0] if file.suffix.lower() in _TEXT_FILES else {}
    except LakatosError:
        return {}


def _without_parts(files: list[Path]) -> list[Path]:
    """What one of them reads in is no problem of its own."""
    trees = (surveyed(each, each.parent) for each in files if each.suffix.lower() == ".tex")
    parts = {part for tree in trees for part in tree.pasted}
    return [each for each in files if each.resolve() not in parts] or files


def _problem_files(path: Path, read_as: ReadAs | None) -> list[Path]:
    """A task file is known by its head. A text file that is too short to be a paper is a problem too."""
    if read_as == "papers" or not path.exists():
        return []
    inside = sorted(each for each in path.rglob("[!.]*") if each.is_file()) if path.is_dir() else [path]
    written = [each for each in inside if each.suffix.lower() in _TEXT_FILES]
    if read_as == "problems":
        return _without_parts(written) if path.is_dir() else inside
    if len(written) == len(inside) and all(each.stat().st_size <= _LONGEST_BARE_PROBLEM for each in written):
        return _without_parts(written)
    # An extraction keeps the tasks that failed its check beside the others.
    return [each for each in written if _head(each) and "doubtful" not in each.relative_to(path).parts]


@dataclass
class Intake:
    """What has been read, and `notes` on what could not be."""

    papers: Callable[[Sequence[str]], Iterable[Paper | Unreadable]]
    environment: Environment
    column: str | dict[str, str] | None = None  # of every list, or by source
    read_as: ReadAs | None = None
    entrants: list[Entrant] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def read(self, sources: Sequence[str]) -> Self:
        others = []
        for source in sources:
            path = Path(source).expanduser()
            if lists.is_list(path) or path.suffix.lower() in (".xlsx", ".xls", ".ods"):
                column = self.column.get(source) if isinstance(self.column, dict) else self.column
                self._take(self._from_list(path, column))
            elif files := _problem_files(path, self.read_as):
                self._take(self._from_files(files))
            else:
                others.append(source)
        for paper in self.papers(others) if others else ():
            try:
                start, inputs = paper_inputs.for_extraction([paper], self.environment)
            except LakatosError as error:
                self.notes.append(f"Not read: {error}")
                continue
            assert isinstance(paper, Paper)
            stored = Stored.model_validate(inputs["papers"][0])
            self.entrants.append(Entrant("paper", fingerprint(paper.text), stored, start.size, start.blobs))
        return self

    def _take(self, found: Iterable[Task]) -> None:
        for task in found:
            if variable := self.environment.secret_in(task.text):
                self.notes.append(f"Not read: {task.origin.words} contains the value of {variable}.")
            else:
                self.entrants.append(Entrant.of(task))

    def _from_list(self, path: Path, column: str | None) -> Iterator[Task]:
        found = lists.read_list(path, column)
        self.notes += [*found.notes, *(f"Skipped {place} of {path.name}: {why}" for place, why in found.skipped)]
        for each in found.problems:
            origin = TaskSource(words=", ".join(filter(None, [path.name, each.id, each.source])))
            yield Task(title=titles.shortened(each.title), name=each.id, text=each.text, origin=origin)

    def _from_files(self, files: list[Path]) -> Iterator[Task]:
        for file in files:
            try:
                yield task_of(problem.read(file).as_text(), _head(file), file.name)
            except LakatosError as error:
                self.notes.append(f"Not read: {error}")


def sort_out(
    conn: sa.Connection | None, campaign: str, collection: str, entrants: Iterable[Entrant], *, repeat: bool, data: str
) -> Iterator[tuple[Entrant, int | None]]:
    """Those that are new to the collection, each with the item that it repeats, if any. With no `conn`, all are."""
    seen: set[str] = set()
    for given in entrants:
        entrant = replace(given, key=fingerprint(given.key, data)) if data else given  # other data, another problem
        known = conn.execute(_WITH_KEY, {"key": entrant.key}).all() if conn else []
        ours = [row for row in known if (row.campaign, row.collection) == (campaign, collection)]
        if entrant.key in seen or any(row.state != "duplicate" or not repeat for row in ours):
            continue
        seen.add(entrant.key)
        # One that another campaign has not seen through may never be.
        worked_on = (
            row.number
            for row in known
            if row.state in ("done", *campaign_items.UNDER_WAY)
            or (row.campaign == campaign and row.state in ("due", "waiting"))
        )
        yield entrant, None if repeat else next(worked_on, None)


def enter(
    conn: sa.Connection, campaign: str, collection: str, entrants: Iterable[Entrant], *, repeat: bool, data: str
) -> None:
    for entrant, same_as in sort_out(conn, campaign, collection, entrants, repeat=repeat, data=data):
        place = {"campaign": campaign, "collection": collection, "key": entrant.key}
        if repeat and (earlier := conn.scalar(_PASSED_OVER, place)):
            campaign_items.update(conn, earlier, state="due", same_as=None)
            continue
        for blob in entrant.blobs:
            texts.put(conn, blob)
        sketch = duplicates.Sketch.of("problem", entrant.body.text) if isinstance(entrant.body, Task) else None
        number = campaign_items.add(
            conn,
            **place,
            kind=entrant.kind,
            title=entrant.body.title,
            body=texts.put(conn, entrant.body.model_dump_json()),
            state="duplicate" if same_as else "due",
            rank=int(entrant.kind == "paper"),  # a paper's problems go before the next paper
            same_as=same_as,
            near=duplicates.nearest(conn, sketch) if sketch and not same_as else None,
        )
        if sketch and not same_as:
            duplicates.enter(conn, sketch, number)


_COLUMNS = item_table.c
_WITH_KEY = (
    sa.select(_COLUMNS.number, _COLUMNS.campaign, _COLUMNS.collection, _COLUMNS.state)
    .where(_COLUMNS.key == sa.bindparam("key"))
    .order_by(_COLUMNS.number)
)
_PASSED_OVER = sa.select(_COLUMNS.number).where(
    *(_COLUMNS[name] == sa.bindparam(name) for name in ("campaign", "collection", "key"))
)
