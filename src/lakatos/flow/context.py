"""What a block may read and write outside its arguments."""

import asyncio
import inspect
from collections.abc import Callable, Coroutine, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

import sqlalchemy as sa
from pydantic_core import to_jsonable_python

from lakatos.errors import Parked, WaitingFor
from lakatos.events import Event, Notice, Observer, Recorded
from lakatos.flow import sections
from lakatos.flow.graph import Block
from lakatos.flow.overflows import Windows
from lakatos.flow.schema import NodeSpec
from lakatos.flow.seats import Seating
from lakatos.flow.source import Source
from lakatos.flow.toolkits import Kit, kit_of
from lakatos.flow.views import Views
from lakatos.models.keys import Environment
from lakatos.models.spec import Seat, ToolName
from lakatos.models.stop_signal import Brake
from lakatos.store import check_locks, documents, journal, run_instructions, runs, texts
from lakatos.store.database import Database
from lakatos.store.folder import RunFolder
from lakatos.tools.computations import Computation, Workbench
from lakatos.tools.scripts import SUFFIXES

_T = TypeVar("_T")
_Function = TypeVar("_Function", bound=Callable[..., Any])
_LOOK_AGAIN_SECONDS = 0.25


def quick(block: _Function) -> _Function:
    """Marks a block that takes a moment, and touches nothing but its arguments and its context.

    It gets no thread of its own. If it writes nothing, a crash before the run's next call or write runs it again.
    """
    block.is_quick = True  # type: ignore[attr-defined]
    return block


def sized(*roles: str, keeps: tuple[str, ...] = ()) -> Callable[[_Function], _Function]:
    """Marks a block that fits its result to the `prompt_room` of these roles, and may be run more than once.

    If such a role's prompt overflows later in the block's group of nodes, the block runs again with less room.
    It does not once one of them has given a usable reply there, but for the roles whose replies the workflow `keeps`.
    """

    def mark(block: _Function) -> _Function:
        block.sized_for = roles, keeps  # type: ignore[attr-defined]
        return block

    return mark


@dataclass
class Surroundings:
    """What one advance of a run works with."""

    database: Database
    lease: runs.Lease
    folder: RunFolder
    seating: Seating
    observer: Observer
    refresh_views: Callable[[], None]
    workbench: Workbench
    environment: Environment
    brake: Brake
    shared: dict[str, Any] = field(default_factory=dict)
    interactive: bool = False
    offline: bool = False
    was_asked: str | None = None  # why the run was last parked
    has_new_replies: bool = False
    windows: Windows = field(default_factory=Windows)

    @cached_property
    def views(self) -> Views:
        return Views(self.refresh_views)

    def kit(self, seat: Seat, node: NodeSpec | None = None) -> Kit:
        return kit_of(seat, self.seating.models, node, offline=self.offline, sandbox=self.workbench.sandbox)

    def prompt_room(self, role: str) -> int:
        return self.windows.at_most(self.seating.prompt_room(role), self.seating, role)


@dataclass
class Context:
    """A block's result is journalled, so what it read is never read again. Its writes commit with that result."""

    _run: Surroundings
    path: str
    file: str = ""  # the workflow file that names the block
    earlier: Any = None  # its last result at this path, if it runs again
    writes: list[Callable[[sa.Connection], None]] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    written: list[str] = field(default_factory=list)

    @property
    def seating(self) -> Seating:
        return self._run.seating

    @property
    def interactive(self) -> bool:
        return self._run.interactive

    @property
    def offline(self) -> bool:
        """Nothing may be sent to anyone but the models."""
        return self._run.offline

    def tools_of(self, role: str) -> tuple[ToolName, ...]:
        """What every seat of the role really has, with its model and on this machine."""
        kits = [self._run.kit(seat).tools for seat in self.seating.of_role(role)]
        return tuple(each for each in kits[0] if all(each in kit for kit in kits)) if kits else ()

    @property
    def workbench(self) -> Workbench:
        return self._run.workbench

    @property
    def folder(self) -> Path:
        """For files that can be made again. What must last is a document."""
        return self._run.folder.path

    @property
    def cache(self) -> Path:
        """A folder that the workspace's runs share."""
        return self._run.database.path.parent / "cache"

    @property
    def sitting(self) -> str:
        """It changes with each resume."""
        return self._run.lease.owner

    def variable(self, name: str) -> str | None:
        """From the environment, or a .env file."""
        return self._run.environment.get(name)

    def shared(self, name: str, make: Callable[[], _T]) -> _T:
        """One object, such as a client, for all the blocks of this sitting."""
        if name not in self._run.shared:
            self._run.shared.setdefault(name, make())
        return cast(_T, self._run.shared[name])

    def read(self, query: Callable[[sa.Connection, str], _T]) -> _T:
        """`query` gets a connection and the run's id."""
        with self._run.database.read() as conn:
            return query(conn, self._run.lease.run)

    def commit(self, write: Callable[[sa.Connection, str], None]) -> None:
        self.writes.append(lambda conn: write(conn, self._run.lease.run))

    def write_now(self, work: Callable[[sa.Connection, str], _T]) -> _T:
        """For a write that the block has to see, and that can be repeated for nothing."""
        with self._run.database.write(at_once=False) as conn:
            return work(conn, runs.held(conn, self._run.lease).id)

    async def errands(self, due: Callable[[sa.Connection, str], Mapping[str, _T]]) -> list[_T]:
        """What is due and in no other run's hands, by names that all runs use. It waits while others have it all.

        The run keeps these errands until it asks again or leaves off.
        """

        def take(conn: sa.Connection, run: str) -> list[_T] | None:
            wanted = due(conn, run)
            taken = [wanted[name] for name in check_locks.take(conn, run, wanted)]
            return taken if taken or not wanted else None

        if not self.read(lambda conn, run: check_locks.has_any(conn, run) or bool(due(conn, run))):
            return []
        has_waited = False
        while (taken := self.write_now(take)) is None:
            if not has_waited:
                self._run.observer(Notice("Another run is checking the same text. This one waits for its results."))
            has_waited = True
            await self._run.brake.sleep(_LOOK_AGAIN_SECONDS)
        return taken

    async def sleep(self, seconds: float) -> None:
        """It raises once the run is to stop."""
        await self._run.brake.sleep(seconds)

    async def unless_stopped(self, work: Coroutine[Any, Any, _T]) -> _T:
        """For long work that costs no money. A stop ends it at once, and the block runs again on resume."""
        task, woken = asyncio.ensure_future(work), asyncio.Event()
        task.add_done_callback(lambda _: woken.set())
        try:
            with self._run.brake.waking(woken):
                await woken.wait()
            if not task.done():
                self._run.brake.check()
            return task.result()
        finally:
            task.cancel()
            await asyncio.wait([task])

    def files(self) -> dict[str, str]:
        """The run's own copy of its workflow and prompts."""

        def stored(conn: sa.Connection, run: str) -> dict[str, str]:
            return Source.from_json(texts.get(conn, runs.get(conn, run).definition)).files

        return self.shared("files", lambda: self.read(stored))

    def records(self, kind: str) -> list[dict[str, Any]]:
        return self.read(lambda conn, run: journal.records_of(conn, run, kind))

    def documents(self, *names: str) -> dict[str, str]:
        """The newest text of each, with a person's edits read in first."""
        self._run.folder.sync(names)
        with self._run.database.read() as conn:
            latest = documents.latest(conn, self._run.lease.run, names)
            return {name: texts.get(conn, latest[name].text) if name in latest else "" for name in names}

    def write(self, name: str, text: str, *, editable: bool = True) -> None:
        self.commit(lambda conn, run: documents.write(conn, run, name, text, self.path, editable=editable))
        self.written.append(name)

    def keep_computation(self, computation: Computation, *, folder: str = "", is_a_check: bool = False) -> None:
        """Scripts with the same `folder` ran in the same one. A checker's is kept apart, and no proof can cite it."""
        name = f"computations/{'checks/' * is_a_check}{computation.id}"
        where = {key: value for key, value in {"folder": folder, "is_a_check": is_a_check}.items() if value}
        self.record("computation", **computation.model_dump(mode="json"), **where)
        self.write(f"{name}{SUFFIXES[computation.language]}", f"{computation.code}\n", editable=False)
        self.write(f"{name}.out", f"{computation.output_in_words()}\n", editable=False)

    def computations(self) -> dict[str, Computation]:
        """By handle, each as it last ran."""
        citable = (each for each in self.records("computation") if not each.get("is_a_check"))
        return {each.id: each for each in map(Computation.model_validate, citable)}

    def keep_copy(self, name: str, why: str) -> None:
        self._run.folder.keep_copy(name, why)

    def steering(self) -> list[str]:
        """The researcher's instructions in force. Those given for one time are used up."""
        active = self.read(run_instructions.active)
        if used := [each.number for each in active if not each.standing]:
            self.commit(lambda conn, run: run_instructions.retire(conn, run, used))
        return [each.text for each in active]

    def has_new_steering(self) -> bool:
        return self.read(run_instructions.has_new)

    def record(self, kind: str, /, **data: Any) -> None:
        self.commit(lambda conn, run: journal.add_record(conn, run, kind, data))
        self.events.append(Recorded(kind, data))

    def record_turn(self, kind: str, /, **data: Any) -> None:
        """For a round that failed and is played again: this replaces the last record, if that has its `number`."""
        self.commit(lambda conn, run: journal.retract(conn, run, kind, data["number"]))
        self.record(kind, **data)

    def section(self, title: str, text: str) -> None:
        """For the run's report. It replaces an earlier one of this title, and with no text it removes that."""
        self.record(sections.RECORD, **sections.as_record(title, text))

    def notice(self, text: str) -> None:
        self.events.append(Notice(text))

    def pause(self, reason: str) -> None:
        """In an interactive run, park here if there is anything new to look at. Resuming then passes."""
        if self._run.interactive and self._run.has_new_replies:
            raise Parked("person", reason)

    def confirm(self, question: str, waiting_for: WaitingFor = "person") -> None:
        """Park until a person has been shown this and has resumed the run."""
        if self._run.was_asked != question:
            raise Parked(waiting_for, question)

    def prompt_room(self, role: str) -> int:
        """Less than the models' windows allow, once a prompt has overflowed."""
        return self._run.prompt_room(role)

    def context_size(self, role: str) -> int:
        return self._run.windows.at_most(self.seating.context_size(role), self.seating, role)


async def call_block(block: Block, arguments: dict[str, Any], context: Context) -> Any:
    # Through JSON, so that a block cannot change what other nodes see.
    given = to_jsonable_python(arguments) | ({"ctx": context} if block.takes_context else {})
    if inspect.iscoroutinefunction(block.function):
        return await block.function(**given)
    return block.function(**given) if block.is_quick else await asyncio.to_thread(block.function, **given)
