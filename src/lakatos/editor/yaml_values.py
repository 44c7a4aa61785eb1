"""Values as YAML, in the manner of the built-in workflows."""

import contextlib
import json
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from lakatos.flow.mentions import Where

WIDTH = 120


def lists_nodes(at: Where) -> bool:
    return len(at) % 2 == 1 and set(at[::2]) == {"nodes"}


def is_node(at: Where) -> bool:
    return lists_nodes(at[:-1])


def scalar(value: Any, *, in_flow: bool) -> str:
    """Without quotes, if it reads the same."""
    if isinstance(value, str) and value.isprintable() and not (in_flow and set(value) & set(":?")):
        with contextlib.suppress(YAMLError, ValueError, TypeError, RecursionError):
            if YAML(typ="safe", pure=True).load(f"{{k: {value}}}" if in_flow else f"k: {value}") == {"k": value}:
                return value
    written = json.dumps(value, ensure_ascii=False)
    return "".join(each if each.isprintable() else f"\\U{ord(each):08x}" for each in written)


def inline(value: Any, *, in_flow: bool = False) -> str:
    if isinstance(value, dict):
        pairs = (f"{scalar(key, in_flow=True)}: {inline(each, in_flow=True)}" for key, each in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list):
        return f"[{', '.join(inline(each, in_flow=True) for each in value)}]"
    return scalar(value, in_flow=in_flow)


def entry(at: Where, value: Any, indent: int) -> list[str]:
    """The lines of the key that ends `at`."""
    key = f"{' ' * indent}{scalar(at[-1], in_flow=False)}:"
    if not (value and isinstance(value, dict)):
        return [f"{key} {inline(value)}"]
    if not (len(at) == 1 or lists_nodes(at) or is_node(at)) and len(line := f"{key} {inline(value)}") <= WIDTH:
        return [line]
    lines = [key]
    for name, each in value.items():
        lines += [""] * (lists_nodes(at) and len(lines) > 1) + entry([*at, name], each, indent + 2)
    return lines
