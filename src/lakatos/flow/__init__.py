"""Durable conditional DAGs from YAML. It knows no mathematics."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lakatos.flow.agent import AgentResult
    from lakatos.flow.context import Context, quick, sized
    from lakatos.flow.document import WorkflowError
    from lakatos.flow.flowchart import mermaid
    from lakatos.flow.graph import Workflow
    from lakatos.flow.loader import load
    from lakatos.flow.reply_repair import ModelResult
    from lakatos.flow.schema import json_schema
    from lakatos.flow.source import Source
    from lakatos.models.tags import Tagged

__all__ = [
    "AgentResult",
    "Context",
    "ModelResult",
    "Source",
    "Tagged",
    "Workflow",
    "WorkflowError",
    "json_schema",
    "load",
    "mermaid",
    "quick",
    "sized",
]
# Each name is taken from the first of these that has it. `Tagged` comes with `graph`.
_MODULES = ("source", "schema", "document", "graph", "context", "reply_repair", "agent", "loader", "flowchart")


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `lakatos --help` does not wait for Jinja and the database library.
    if name not in __all__:
        raise AttributeError(f"module 'lakatos.flow' has no attribute {name!r}")
    modules = (import_module(f"lakatos.flow.{each}") for each in _MODULES)
    return next(getattr(module, name) for module in modules if hasattr(module, name))
