"""Durable conditional DAGs from YAML. It knows no mathematics."""

from lakatos.flow.agent import AgentResult
from lakatos.flow.asking import ModelResult
from lakatos.flow.context import Context, quick
from lakatos.flow.drawing import mermaid
from lakatos.flow.graph import Workflow
from lakatos.flow.loader import WorkflowError, load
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
]
