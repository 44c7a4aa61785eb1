"""Counting a workflow's model calls without running it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from lakatos.errors import LakatosError
from lakatos.flow.graph import Group, Map, ModelCall, Node, Repeat, Workflow
from lakatos.flow.walker import loop_count, loop_items

SeatKey = tuple[str, int | None]  # a role, and the seat's number in a map


@dataclass
class Census:
    """As if every condition held. A loop whose length depends on a result is counted once, under `as_needed`."""

    planned: Counter[SeatKey] = field(default_factory=Counter)
    as_needed: Counter[SeatKey] = field(default_factory=Counter)
    repairable: set[str] = field(default_factory=set)  # roles whose replies have a format that they can miss


def take_census(workflow: Workflow, inputs: Mapping[str, Any]) -> Census:
    census = Census()
    try:
        _count_group(workflow.body, {**workflow.defaults, **inputs}, 1, True, census)
    except ValueError as error:
        raise LakatosError(str(error)) from None
    return census


def _count_group(group: Group, known: Mapping[str, Any], times: int, certain: bool, census: Census) -> None:
    for node in group.nodes:
        _count_node(node, known, times, certain, census)


def _count_node(node: Node, known: Mapping[str, Any], times: int, certain: bool, census: Census) -> None:
    length = 1
    if isinstance(node.loop, Repeat) and node.loop.times.names <= known.keys():
        length = loop_count(node.loop, known)
    elif isinstance(node.loop, Map) and node.loop.over.names <= known.keys():
        length = len(loop_items(node.loop, known))
    elif node.loop is not None:
        certain = False
    action = node.action
    if isinstance(action, ModelCall):
        tally = census.planned if certain else census.as_needed
        for number in range(1, length + 1):
            tally[action.role, number if isinstance(node.loop, Map) else None] += times
        if action.form:
            census.repairable.add(action.role)
    elif isinstance(action, Group):
        _count_group(action, known, times * length, certain, census)
    elif isinstance(action, Workflow):
        passed = {name: each(known) for name, each in node.arguments.items() if each.names <= known.keys()}
        defaults = {name: value for name, value in action.defaults.items() if name not in node.arguments}
        _count_group(action.body, defaults | passed, times * length, certain, census)
