"""A workflow file's text, changed in place: the lines that a change is not about stay as they were typed."""

import math
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import chain
from operator import getitem
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import CollectionNode, MappingNode, Node, ScalarNode

from lakatos.editor import yaml_values
from lakatos.editor.yaml_values import is_node, lists_nodes
from lakatos.errors import LakatosError
from lakatos.flow.mentions import Where, mapping

_BY_HAND = "That change cannot be made to this file as it is written. Make it in the YAML."
_OTHERS = "*"
_ORDER_IN_FILE = ("name", "description", _OTHERS, "inputs", "roles", "nodes", "outputs")
_ORDER_IN_NODE = ("description", "after", "join", "when", "map", "repeat", "model", "agent", _OTHERS, "with", "nodes")
_GONE = object()


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_plain(each) for each in value]
    is_json = isinstance(value, str | int | None) or (isinstance(value, float) and math.isfinite(value))
    return value if is_json else str(value)


def _changed(data: Any, at: Where, value: Any) -> Any:
    if not at:
        return value
    result = dict(mapping(data))
    result[at[0]] = _changed(result.get(at[0]), at[1:], value)
    return {key: each for key, each in result.items() if each is not _GONE}


def _is_block(node: Node) -> bool:
    return isinstance(node, MappingNode) and not node.flow_style


def _scalars(node: Node) -> Iterator[ScalarNode]:
    if isinstance(node, ScalarNode):
        yield node
    else:
        for part in chain.from_iterable(node.value) if isinstance(node, MappingNode) else node.value:
            yield from _scalars(part)


@dataclass(frozen=True)
class Sheet:
    """Of text that `Document.parse` has accepted, and so has no aliases and no deep nesting."""

    text: str
    root: Node
    data: Any

    @staticmethod
    @lru_cache(64)
    def of(text: str) -> "Sheet":
        text = text if text.endswith("\n") else f"{text}\n"
        yaml = YAML(typ="safe", pure=True)
        try:
            root = yaml.compose(text)
            data = _plain(yaml.constructor.construct_document(root)) if root else None
        except (YAMLError, ValueError, TypeError):
            data = None
        if not isinstance(data, dict):
            raise LakatosError(_BY_HAND)
        return Sheet(text, root, data)

    def get(self, at: Where) -> Any:
        value = self.data
        for key in at:
            value = mapping(value).get(key)
        return value

    def lines(self, at: Where) -> tuple[int, int]:
        """The first and the last of an entry, from 1."""
        key, value = self._pairs(at)[-1]
        return key.start_mark.line + 1, self.text.count("\n", 0, self._end(key, value)) + 1

    def put(self, at: Where, value: Any) -> "Sheet":
        wanted, pairs = _changed(self.data, at, value), self._pairs(at)
        if wanted == self.data:
            return self
        if len(pairs) == len(at) and not isinstance(value, dict | list):
            old = pairs[-1][1]
            if isinstance(old, ScalarNode) and old.value and old.start_mark.line == old.end_mark.line:
                written = yaml_values.scalar(value, in_flow=self._blocks(at) < len(at))
                return self._spliced(old.start_mark.index, old.end_mark.index, written, wanted)
        return self._rewritten(at, wanted)

    def remove(self, at: Where) -> "Sheet":
        """A node takes its comments along, and those right above it. Any other key leaves them."""
        if len(pairs := self._pairs(at)) < len(at):
            return self
        wanted = _changed(self.data, at, _GONE)
        if self._blocks(at) < len(at):
            return self._rewritten(at[:-1], wanted)
        start, end = self._span(*pairs[-1], with_comments=is_node(at))
        siblings, indent = list(self.get(at[:-1])), " " * pairs[-1][0].start_mark.column
        left = "" if is_node(at) else "".join(f"{indent}{each}\n" for each in self._comments(start, end))
        if len(siblings) == 1 and len(at) > 1:
            emptied = Sheet.of(self.text[:start] + left + self.text[end:])
            return emptied._rewritten(at[:-1], wanted)
        if self.text.endswith("\n\n", 0, start) and (siblings[-1] == at[-1] or self.text.startswith("\n", end)):
            start -= 1
        elif siblings[0] == at[-1] and self.text.startswith("\n", end):
            end += 1
        return self._spliced(start, end, left, wanted)

    def rename(self, at: Where, name: str) -> "Sheet":
        key = self._pairs(at)[-1][0]
        renamed = {name if each == at[-1] else each: value for each, value in self.get(at[:-1]).items()}
        written = yaml_values.scalar(name, in_flow=True)
        return self._spliced(key.start_mark.index, key.end_mark.index, written, _changed(self.data, at[:-1], renamed))

    def excerpt(self, at: Where) -> "Sheet":
        """A workflow of this node alone, with its comments."""
        if self._blocks(at) < len(at):
            return Sheet.of("\n".join(yaml_values.entry(["nodes"], {at[-1]: self.get(at)}, 0)))
        return Sheet.of(f"nodes:\n{self._indented(at, 2)}")

    def graft(self, group: Where, excerpt: "Sheet") -> "Sheet":
        ((name, node),) = excerpt.data["nodes"].items()
        at = [*group, "nodes", name]
        made = self.put(at, node)
        key, value = made._pairs(at)[-1]
        return made._spliced(*made._span(key, value), excerpt._indented(at[-2:], key.start_mark.column), made.data)

    def _indented(self, at: Where, indent: int) -> str:
        key, value = self._pairs(at)[-1]
        lines = self.text[slice(*self._span(key, value, with_comments=True))]
        return textwrap.indent(re.sub(rf"(?m)^ {{0,{key.start_mark.column}}}", "", lines), " " * indent)

    def _pairs(self, at: Where) -> list[tuple[Node, Node]]:
        """The key and the value of each step of `at` that the file has."""
        pairs, node = [], self.root
        for name in at:
            found = [pair for pair in node.value if pair[0].value == name] if isinstance(node, MappingNode) else []
            if not found:
                break
            pairs.append(found[0])
            node = found[0][1]
        return pairs

    def _blocks(self, at: Where) -> int:
        """How many keys of `at` stand, or would stand, on lines of their own."""
        holders = [self.root, *(value for _, value in self._pairs(at))][: len(at)]
        return sum(map(_is_block, holders))

    def _end(self, key: Node, value: Node) -> int:
        while isinstance(value, CollectionNode) and not value.flow_style:
            key, value = value.value[-1] if isinstance(value, MappingNode) else (key, value.value[-1])
        if value.start_mark.index == value.end_mark.index:
            return int(key.end_mark.index)
        return len(self.text[: value.end_mark.index].rstrip())

    def _span(self, key: Node, value: Node, *, with_comments: bool = False) -> tuple[int, int]:
        """Of an entry's whole lines."""
        start = self.text.rfind("\n", 0, key.start_mark.index) + 1
        while with_comments and start:
            above = self.text.rfind("\n", 0, start - 1) + 1
            if not self.text.startswith(f"{' ' * key.start_mark.column}#", above):
                break
            start = above
        return start, self.text.index("\n", self._end(key, value)) + 1

    def _comments(self, start: int, end: int) -> list[str]:
        between = []
        for each in _scalars(self.root):
            if start <= each.start_mark.index < end:
                between.append(self.text[start : each.start_mark.index])
                if each.style in ("|", ">"):
                    between.append(self.text[each.start_mark.index :].partition("\n")[0])
                start = each.end_mark.index
        return re.findall(r"#.*", "\n".join([*between, self.text[start:end]]))

    def _rewritten(self, at: Where, wanted: Any) -> "Sheet":
        """With the smallest entry around `at` that has lines of its own written anew."""
        at = at[: self._blocks(at)]
        if not at:
            lines = [line for key, value in wanted.items() for line in yaml_values.entry([key], value, 0)]
            return self._spliced(0, len(self.text), "\n".join([*self._comments(0, len(self.text)), *lines]), wanted)
        value, pairs = reduce(getitem, at, wanted), self._pairs(at)
        if len(pairs) < len(at):
            return self._inserted(at, value, pairs[-1][1] if pairs else self.root, wanted)
        (start, end), indent = self._span(*pairs[-1]), pairs[-1][0].start_mark.column
        lines, comments = yaml_values.entry(at, value, indent), self._comments(start, end)
        if comments and self.text.count("\n", start, end) == 1:
            lines[0] += f"  {comments.pop()}"
        lines[:0] = [" " * indent + comment for comment in comments]
        return self._spliced(start, end, "\n".join(lines) + "\n", wanted)

    def _inserted(self, at: Where, value: Any, holder: Node, wanted: Any) -> "Sheet":
        written = "\n".join(yaml_values.entry(at, value, holder.value[0][0].start_mark.column)) + "\n"
        gap = "\n" * (lists_nodes(at[:-1]) or (len(at) == 1 and isinstance(value, dict)))
        order = _ORDER_IN_FILE if len(at) == 1 else _ORDER_IN_NODE if is_node(at[:-1]) else (_OTHERS,)
        *ranks, own = (
            order.index(key if key in order else _OTHERS) for key in [*(key.value for key, _ in holder.value), at[-1]]
        )
        number = next((number for number, rank in enumerate(ranks) if rank > own), len(ranks))
        if number == 0:
            start = self._span(*holder.value[0], with_comments=len(at) > 1)[0]
            return self._spliced(start, start, written + gap, wanted)
        end = self._span(*holder.value[number - 1])[1]
        return self._spliced(end, end, gap + written, wanted)

    def _spliced(self, start: int, end: int, written: str, wanted: Any) -> "Sheet":
        made = Sheet.of(self.text[:start] + written + self.text[end:])
        if made.data != wanted:
            raise LakatosError(_BY_HAND)
        return made
