"""Durable conditional DAGs from YAML. It knows no mathematics."""

from lakatos.flow.context import Context
from lakatos.flow.graph import Workflow
from lakatos.flow.loader import WorkflowError, load
from lakatos.flow.source import Source
from lakatos.flow.steps import ModelResult
from lakatos.models.tags import Tagged

__all__ = ["Context", "ModelResult", "Source", "Tagged", "Workflow", "WorkflowError", "load"]
