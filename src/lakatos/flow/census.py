"""Counting a workflow's model calls without running it."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from lakatos.errors import LakatosError
from lakatos.flow.graph import Group, Map, ModelCall, Node, Repeat, Workflow
from lakatos.flow.walker import loop_count, loop_items

SeatKey = tuple[str, int | None]  # a role, and the seat's number in a map


@dataclass
class Census:
    """As if every condition held, unless a node says what to `expect`.

    A loop whose length depends on a result is counted once, under `as_needed`.
    """

    planned: Counter[SeatKey] = field(default_factory=Counter)
    as_needed: Counter[SeatKey] = field(default_factory=Counter)
    open_ended: set[str] = field(default_factory=set)  # roles with any number of seats
    repairable: set[str] = field(default_factory=set)  # roles whose replies have a format that they can miss
    read_by: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # the roles that get each value


@dataclass(frozen=True)
class _Place:
    known: Mapping[str, Any]
    of_workflow: int  # how often the workflow that it is in runs
    times: int
    certain: bool = True


def take_census(workflow: Workflow, inputs: Mapping[str, Any]) -> Census:
    census = Census()
    try:
        _count_group(workflow.body, _Place({**workflow.defaults, **inputs}, 1, 1), census)
    except ValueError as error:
        raise LakatosError(str(error)) from None
    return census


def _count_group(group: Group, place: _Place, census: Census) -> None:
    for node in group.nodes:
        _count_node(node, place, census)


def _count_node(node: Node, place: _Place, census: Census) -> None:
    known, length = place.known, 1
    if isinstance(node.loop, Repeat) and node.loop.times.names <= known.keys():
        length = loop_count(node.loop, known)
    elif isinstance(node.loop, Map) and node.loop.over.names <= known.keys():
        length = len(loop_items(node.loop, known))
    elif node.loop is not None:
        place = replace(place, certain=False)
    if node.expect is not None:
        place, length = replace(place, times=place.of_workflow * int(node.expect(known)), certain=True), 1
    action, times = node.action, place.times * length
    if isinstance(action, ModelCall):
        tally = census.planned if place.certain else census.as_needed
        calls = 1 if node.expect else action.turns + 1
        for number in range(1, length + 1):
            tally[action.role, number if isinstance(node.loop, Map) else None] += place.times * calls
        if isinstance(node.loop, Map) and not node.loop.over.names <= known.keys():
            census.open_ended.add(action.role)
        for name in (name for each in node.arguments.values() for name in each.names):
            census.read_by[name].add(action.role)
        if action.form:
            census.repairable.add(action.role)
    elif isinstance(action, Group):
        _count_group(action, replace(place, times=times), census)
    elif isinstance(action, Workflow):
        passed = {name: each(known) for name, each in node.arguments.items() if each.names <= known.keys()}
        defaults = {name: value for name, value in action.defaults.items() if name not in node.arguments}
        _count_group(action.body, _Place(defaults | passed, times, times, place.certain), census)
