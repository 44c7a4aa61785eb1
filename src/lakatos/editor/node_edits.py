"""Edits to the nodes that a workflow has: their settings, names, edges and zones. A node's id is like round/prover."""

import itertools
import json
import re
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import Field, JsonValue

from lakatos.editor.draft import Files
from lakatos.editor.yaml_edit import Sheet
from lakatos.errors import LakatosError
from lakatos.flow.document import DEEPEST
from lakatos.flow.mentions import Where, edges_of, expressions, mapping, mentioned, names_in, nodes_in, renamed
from lakatos.flow.schema import Code, Name

Ids = Annotated[list[str], Field(min_length=1, max_length=100)]
Keys = Annotated[list[str], Field(min_length=1, max_length=DEEPEST // 2)]
_RESERVED = {"none", "true", "false", "not", "and", "or", "if", "else", "in", "is", "range", "cache_point", "self"}
_NO_USE_EMPTY = {"with", "outputs", "carry", "roles", "inputs"}


def _where(node: str) -> Where:
    return [key for name in filter(None, node.split("/")) for key in ("nodes", name)]


def id_of(at: Where) -> str:
    return "/".join(at[1::2])


def fresh(name: str, taken: Container[str]) -> str:
    stem = re.sub(r"_\d+$", "", name)
    numbered = (f"{stem}_{number}" for number in itertools.count(2))
    return next(each for each in itertools.chain([name], numbered) if each not in taken)


def _bound_by(node: dict[str, Any]) -> set[str]:
    """The names that its loop gives to its insides."""
    repeat, names = mapping(node.get("repeat")), list[Any]()
    if "map" in node:
        names = [mapping(node["map"]).get("as", "item")]
    if repeat:
        names += [repeat.get("as", "iteration"), mapping(repeat.get("while")).get("as"), *mapping(repeat.get("carry"))]
    return {each for each in names if isinstance(each, str)}


def outermost(sheet: Sheet, nodes: Iterable[str]) -> list[Where]:
    """In the file's order, without those that are inside another."""
    ids, known = set(nodes), {id_of(at): at for at, _ in nodes_in(sheet.data)}
    if unknown := ids - known.keys():
        raise LakatosError(f"There is no node {min(unknown)!r}.")
    return [at for name, at in known.items() if name in ids and not any(name.startswith(f"{each}/") for each in ids)]


def with_edges(sheet: Sheet, at: Where, edges: list[dict[str, Any]]) -> Sheet:
    if edges == edges_of(sheet.get(at)):
        return sheet
    short = [each["node"] if each.keys() == {"node"} else each for each in edges]
    written = short[0] if len(short) == 1 else short
    return sheet.put([*at, "after"], written) if edges else sheet.remove([*at, "after"])


def with_new_names(sheet: Sheet, group: Where, names: dict[str, str]) -> Sheet:
    """Every mention, in a group and its insides, of its nodes that are renamed."""
    holder = sheet.get(group)
    for at, node in [(group, holder), *nodes_in(holder, group)]:
        for keys, code in expressions(node):
            if at != group or keys[0] == "outputs":
                sheet = sheet.put([*at, *keys], renamed(code, names))
        if at != group:
            edges = [{key: renamed(value, names) for key, value in edge.items()} for edge in edges_of(node)]
            sheet = with_edges(sheet, at, edges)
    return sheet


@dataclass
class NodeEditor:
    """Each `on_` method is an edit that the page can ask for, and its parameters are that edit's keys."""

    files: Files
    file: str
    sheet: Sheet
    made: list[str] = field(default_factory=list)  # the nodes or the edge to select: "a", or "a>b"

    def _node(self, node: str) -> Where:
        return outermost(self.sheet, [node])[0]

    def _zone(self, zone: str) -> Where:
        if zone and "nodes" not in mapping(self.sheet.get(self._node(zone))):
            raise LakatosError(f"{zone} is not a zone.")
        return _where(zone)

    def _visible(self, group: Where) -> set[str]:
        """The names that a node in this group can use."""
        holders = [mapping(self.sheet.get(group[:depth])) for depth in range(0, len(group) + 1, 2)]
        names = {name for each in holders for name in (*mapping(each.get("nodes")), *_bound_by(each))}
        return (names - set(group[1::2])) | mapping(self.sheet.data.get("inputs")).keys()

    def _taken(self, group: Where) -> set[str]:
        inside = {name for at, node in nodes_in(self.sheet.get(group)) for name in (at[-1], *_bound_by(node))}
        return self._visible(group) | inside | set(group[1::2]) | _RESERVED

    def _drop(self, at: Where) -> None:
        self.sheet = self.sheet.remove(at)
        if len(at) > 1 and at[-2] in _NO_USE_EMPTY and self.sheet.get(at[:-1]) == {}:
            self.sheet = self.sheet.remove(at[:-1])

    def on_set(self, keys: Keys, value: JsonValue, node: str = "") -> None:
        """Of a node, or with no node of the workflow. A value of null removes the key."""
        if len(json.dumps(value)) > 20_000:
            raise LakatosError("A value has at most 20,000 characters.")
        at = [*(self._node(node) if node else ()), *keys]
        if value is None:
            self._drop(at)
        else:
            self.sheet = self.sheet.put(at, value)

    def on_rename(self, node: str, name: Name) -> None:
        at = self._node(node)
        if name != at[-1] and name in self._taken(at[:-2]):
            raise LakatosError(f"The name {name!r} is taken.")
        self.sheet = with_new_names(self.sheet, at[:-2], {at[-1]: name}).rename(at, name)
        self.made = [id_of([*at[:-1], name])]

    def on_delete(self, nodes: Ids) -> None:
        """An expression that uses a deleted node stays, and shows as a mistake."""
        for at in outermost(self.sheet, nodes):
            self.sheet = self.sheet.remove(at)
            for name, node in mapping(self.sheet.get(at[:-1])).items():
                kept = [edge for edge in edges_of(node) if edge["node"] != at[-1]]
                self.sheet = with_edges(self.sheet, [*at[:-1], name], kept)

    def _ends(self, source: str, target: str) -> tuple[Where, Where]:
        """An edge joins nodes that stand side by side, so one that crosses a zone's border ends at that zone."""
        first, second = self._node(source), self._node(target)
        for depth in range(2, min(len(first), len(second)) + 1, 2):
            if first[:depth] != second[:depth]:
                return first[:depth], second[:depth]
        raise LakatosError("A node cannot wait for itself, or for a zone that it is in.")

    def on_wire(self, source: str, target: str, when: Code | None = None) -> None:
        """It makes the edge, or changes its condition."""
        first, second = self._ends(source, target)
        siblings, before = self.sheet.get(first[:-1]), [first[-1]]
        for name in before:
            before += (mentioned(siblings[name]) & siblings.keys()) - set(before)
        if second[-1] in before:
            raise LakatosError(f"{first[-1]} already waits for {second[-1]}. To go round again, use a repeat zone.")
        edge = {"node": first[-1]} | ({} if when in (None, "") else {"when": when})
        edges = {each["node"]: each for each in [*edges_of(self.sheet.get(second)), edge]}
        self.sheet = with_edges(self.sheet, second, list(edges.values()))
        self.made = [f"{id_of(first)}>{id_of(second)}"]

    def on_unwire(self, source: str, target: str) -> None:
        first, second = self._ends(source, target)
        node, name = self.sheet.get(second), first[-1]
        if (kept := [edge for edge in edges_of(node) if edge["node"] != name]) != edges_of(node):
            self.sheet = with_edges(self.sheet, second, kept)
            return
        for keys, code in expressions(node):
            if keys[0] == "with" and name in names_in(code):
                self._drop([*second, *keys])
        if name in mentioned(self.sheet.get(second)):
            raise LakatosError(f"{second[-1]} uses {name} in a condition, in its loop or inside it. Change it there.")

    def on_move(self, nodes: Ids, zone: str = "") -> None:
        """An edge that would cross the zone's border goes to the zone."""
        group, places = self._zone(zone), outermost(self.sheet, nodes)
        if any(list(group[: len(at)]) == list(at) for at in places):
            raise LakatosError("A zone cannot go inside itself.")
        places = [at for at in places if list(at[:-2]) != group]
        new = {id_of(at): id_of([*group, "nodes", at[-1]]) for at in places}
        crossing = []
        for at, node in nodes_in(self.sheet.data):
            for edge in edges_of(node):
                source, target = id_of([*at[:-1], edge["node"]]), id_of(at)
                if (source in new) != (target in new) and self.sheet.get(_where(source)) is not None:
                    self.on_unwire(source, target)
                    crossing.append((new.get(source, source), new.get(target, target), edge.get("when")))
        for at in places:
            if at[-1] in mapping(self.sheet.get([*group, "nodes"])):
                raise LakatosError(f"There is a node {at[-1]!r} there already.")
            self.sheet = self.sheet.remove(at).graft(group, self.sheet.excerpt(at))
        for source, target, when in crossing:
            if not f"{source}/".startswith(f"{target}/") and not target.startswith(f"{source}/"):
                self.on_wire(source, target, when)
        self.made = list(new.values())
