"""How far a run has got at each node, from its journal and its calls."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Literal

import sqlalchemy as sa

from lakatos import flow, strategies
from lakatos.editor import draft
from lakatos.editor.draft import Box, Files, Graph, Picture
from lakatos.errors import LakatosError
from lakatos.runs import imported, report
from lakatos.runs.call_views import spend_of
from lakatos.runs.stored_setup import Settings
from lakatos.store import calls, journal, questions, runs, texts
from lakatos.store.tables import Call

State = Literal["failed", "waiting", "running", "begun", "done", "earlier"]
_URGENT: tuple[State, ...] = ("failed", "waiting", "running")
_STEP = re.compile(r"([^/\[#]+)(?:\[(\d+)\])?")
_LISTED_CALLS = 20


@dataclass(frozen=True)
class NodeProgress:
    state: State  # "earlier": it ran, but not yet in the turn that the run is in
    times: int = 0
    turn: int | None = None  # of a repeat, the latest
    calls: int = 0
    cost_usd: float | None = 0.0
    last_calls: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Progress:
    state: runs.State
    reason: str | None
    calls: int
    cost_usd: float | None
    steps: dict[str, NodeProgress]  # by path without numbers, as round/ladder/split. A node that has not run has none.


@dataclass
class _Trace:
    """What happened at one path and under it."""

    under: dict[str, dict[int, "_Trace"]] = field(default_factory=lambda: defaultdict(dict))
    states: set[State] = field(default_factory=set)
    calls: list[Call] = field(default_factory=list)
    has_result: bool = False

    def along(self, path: str) -> list["_Trace"]:
        traces = [self]
        for found in filter(None, map(_STEP.match, path.split("/"))):
            traces.append(traces[-1].under[found[1]].setdefault(int(found[2] or 0), _Trace()))
        return traces


def pictured(conn: sa.Connection, run: runs.Run) -> tuple[Picture, Files]:
    """From the run's own copy of its files, with what was added at its end. None of its Python is loaded."""
    if imported.is_imported(conn, run):
        raise LakatosError(f"{run.id} came in a bundle, and a bundle holds no workflow to picture.")
    source = flow.Source.from_json(texts.get(conn, run.definition))
    files = {name: text for name, text in source.files.items() if not name.endswith(".py")}
    graphs = draft.drawn(files, source.entry).graphs
    added = {name: file for name, file in strategies.ADDED.items() if file in files and file not in graphs}
    picture = draft.drawn(files, source.entry, *added.values())
    if top := picture.graphs.get(source.entry):
        boxes = list(top.boxes)
        for name, file in added.items():
            before = [box.id for box in boxes if "/" not in box.id]
            boxes.append(Box(name, "workflow", {"workflow": file}, (1, 1), [], before, file))
        picture.graphs[source.entry] = replace(top, boxes=boxes)
    return picture, {name: text for name, text in files.items() if name not in picture.library}


def of_run(conn: sa.Connection, run: runs.Run) -> Progress:
    picture, (state, ending) = pictured(conn, run)[0], report.state_of(run)
    root = _traced(conn, run, ending.get("reason") or "")
    tally = _Tally(picture.graphs, state == "completed")
    if picture.entry in picture.graphs:
        tally.group(picture.graphs[picture.entry], "", "", [root], [root], is_over=tally.is_complete)
    return Progress(state, ending.get("reason"), len(root.calls), spend_of(root.calls, False).cost_usd, tally.steps)


def _traced(conn: sa.Connection, run: runs.Run, reason: str) -> _Trace:
    root, prefix, is_live = _Trace(), Settings.of(conn, run).prefix, run.is_live

    def along(path: str) -> list[_Trace]:
        return root.along(path.removeprefix(prefix)) if path.startswith(prefix) else [root]

    def mark(path: str, state: State) -> None:
        for trace in along(path):
            trace.states.add(state)

    entries = journal.entries(conn, run.id)
    for path in entries:
        along(path)[-1].has_result |= "#" not in path or path.endswith("#rejected")
    for call in calls.of_run(conn, run.id):
        for trace in along(call.path):
            trace.calls.append(call)
        if call.status == "waiting" or (call.status == "sent" and (is_live or call.job)):
            mark(call.path, "running" if is_live and call.status == "sent" else "waiting")
        elif call.status == "answered" and is_live and "#" not in call.path and f"{call.path}#tools" not in entries:
            along(call.path)[-1].has_result = True  # its entry may be held back until the next write
    for question in questions.unanswered(conn, run.id):
        mark(question.path, "waiting")
    if run.state == "failed":
        mark(reason.partition(" (")[0], "failed")
    return root


@dataclass
class _Tally:
    graphs: dict[str, Graph]
    is_complete: bool
    steps: dict[str, NodeProgress] = field(default_factory=dict)

    def group(
        self, graph: Graph, zone: str, prefix: str, ever: list[_Trace], now: list[_Trace], *, is_over: bool
    ) -> None:
        """`now` holds those of `ever` that belong to the latest turn of every repeat around."""
        boxes = {box.id.rpartition("/")[2]: box for box in graph.boxes if box.id.rpartition("/")[0] == zone}
        for name, box in boxes.items():
            followers = [each for each in boxes if name in boxes[each].needs]
            if box.kind == "gate":
                self._gate(prefix + box.id, followers, ever, now)
                continue
            every = [trace for holder in ever for trace in holder.under[name].values()]
            if not every:
                continue
            repeats, is_leaf = "repeat" in box.settings, box.kind not in ("nodes", "workflow")
            turns = [found for holder in now if (found := holder.under[name])]
            latest = [found[number] for found in turns for number in ([max(found)] if repeats else found)]
            has_ended = is_over or _have_run(followers, now) or (is_leaf and all(trace.has_result for trace in latest))
            state: State = "done" if self.is_complete or (latest and has_ended) else "begun" if latest else "earlier"
            made = sorted((call for trace in every for call in trace.calls), key=lambda call: call.number)
            self.steps[prefix + box.id] = NodeProgress(
                next((each for each in _URGENT if any(each in trace.states for trace in every)), state),
                sum(trace.has_result for trace in every) if is_leaf else len(every),
                max(map(max, turns), default=None) if repeats else None,
                len(made),
                spend_of(made, live=False).cost_usd,
                [call.number for call in made[-_LISTED_CALLS:]],
            )
            if box.kind == "nodes":
                self.group(graph, box.id, prefix, every, latest, is_over=has_ended)
            elif box.kind == "workflow" and box.file in self.graphs:
                self.group(self.graphs[box.file], "", f"{prefix}{box.id}/", every, latest, is_over=has_ended)

    def _gate(self, path: str, followers: list[str], ever: list[_Trace], now: list[_Trace]) -> None:
        """A gate leaves no entry, so it shows only by the nodes that wait for it."""
        if _have_run(followers, ever):
            self.steps[path] = NodeProgress("done" if self.is_complete or _have_run(followers, now) else "earlier")


def _have_run(names: list[str], holders: list[_Trace]) -> bool:
    return any(holder.under[name] for holder in holders for name in names)
