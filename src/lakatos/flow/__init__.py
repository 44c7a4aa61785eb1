"""Durable conditional DAGs from YAML. It knows no mathematics."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lakatos.flow.agent import AgentResult
    from lakatos.flow.context import Context, quick, sized
    from lakatos.flow.flowchart import mermaid
    from lakatos.flow.graph import Workflow
    from lakatos.flow.loader import WorkflowError, load
    from lakatos.flow.reply_repair import ModelResult
    from lakatos.flow.schema import json_schema
    from lakatos.flow.source import Source
    from lakatos.models.tags import Tagged

_HOMES = {
    "AgentResult": "flow.agent",
    "Context": "flow.context",
    "ModelResult": "flow.reply_repair",
    "Source": "flow.source",
    "Tagged": "models.tags",
    "Workflow": "flow.graph",
    "WorkflowError": "flow.loader",
    "json_schema": "flow.schema",
    "load": "flow.loader",
    "mermaid": "flow.flowchart",
    "quick": "flow.context",
    "sized": "flow.context",
}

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


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that showing a run does not wait for Jinja and the YAML parser.
    if name not in _HOMES:
        raise AttributeError(f"module 'lakatos.flow' has no attribute {name!r}")
    return getattr(import_module(f"lakatos.{_HOMES[name]}"), name)
