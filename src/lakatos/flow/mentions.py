"""Where a node's text refers to other nodes. The node may be half written, so nothing is taken for granted."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import jinja2

from lakatos.flow.expressions import Expression

Where = Sequence[str]  # keys, from the top of the file

# A quoted string, a field, a filter, a test or a keyword argument is no mention.
_WORD = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|(?:[.|]|\bis\s+not\b|\bis\b)\s*\w+|\w+\s*=(?!=)|\w+""")


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def edges_of(node: Any) -> list[dict[str, Any]]:
    after = mapping(node).get("after")
    edges = ({"node": each} if isinstance(each, str) else each for each in (after if type(after) is list else [after]))
    return [each for each in map(mapping, edges) if isinstance(each.get("node"), str)]


def expressions(node: Any) -> Iterator[tuple[Where, str]]:
    """A node's own, but for those on its edges."""
    node = mapping(node)
    repeat = mapping(node.get("repeat"))
    places: list[tuple[Where, Any, Any]] = [
        ((), node, ("gate", "when", "continues", "attach", "expect")),
        (("with",), node.get("with"), None),
        (("outputs",), node.get("outputs"), None),
        (("map",), node.get("map"), ("over",)),
        (("repeat",), repeat, ("times", "until")),
        (("repeat", "while", "with"), mapping(repeat.get("while")).get("with"), None),
        *((("repeat", "carry", name), each, None) for name, each in mapping(repeat.get("carry")).items()),
    ]
    for at, holder, keys in places:
        for key, code in mapping(holder).items():
            if isinstance(code, str) and (keys is None or key in keys):
                yield (*at, key), code


def names_in(code: Any) -> frozenset[str]:
    try:
        return Expression(code, "").names if isinstance(code, str) else frozenset()
    except (jinja2.TemplateSyntaxError, RecursionError, SyntaxError, ValueError):
        return frozenset()


def mentioned(node: Any) -> set[str]:
    """By it and by its insides."""
    inside = mapping(mapping(node).get("nodes"))
    own = (names_in(code) for _, code in expressions(node))
    on_edges = ({edge["node"], *names_in(edge.get("when"))} for edge in edges_of(node))
    return set().union(*own, *on_edges, *map(mentioned, inside.values())) - inside.keys()


def renamed(code: Any, names: dict[str, str]) -> Any:
    if names_in(code).isdisjoint(names):
        return code
    return _WORD.sub(lambda found: names.get(found[0], found[0]), code)


def nodes_in(holder: Any, at: Where = ()) -> Iterator[tuple[Where, dict[str, Any]]]:
    """Each before its insides."""
    for name, node in mapping(mapping(holder).get("nodes")).items():
        yield (here := (*at, "nodes", name)), mapping(node)
        yield from nodes_in(node, here)
