"""Workflows as things of their own: listing, copying, checking, drawing and running them."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lakatos import flow, strategies, textfiles
from lakatos.errors import LakatosError, suggest
from lakatos.events import Observer, ignore
from lakatos.flow.census import take_census
from lakatos.runs.new_run import Start
from lakatos.runs.plans import Plan
from lakatos.runs.report import Report
from lakatos.strategies.releases import COPY_HEAD, SCHEMA_FILE
from lakatos.workspace.base import Base

Named = flow.Workflow | str | Path


def _source(workflow: Named) -> flow.Source:
    if isinstance(workflow, flow.Workflow):
        return workflow.source
    inside = Path(workflow).expanduser() / "workflow.yaml"
    return strategies.source_of(str(inside if workflow not in strategies.BUILT_IN and inside.is_file() else workflow))


class Workflows(Base):
    def run(
        self, workflow: Named, inputs: Mapping[str, Any] | None = None, *, on_event: Observer = ignore, **options: Any
    ) -> Report:
        """Run a workflow that takes no problem. Its results are in `outputs`."""
        source = _source(workflow)
        start = Start.without_problem(flow.load(source).name)
        return self._start(start, options | {"inputs": inputs}, on_event, source)

    def plan_run(self, workflow: Named, inputs: Mapping[str, Any] | None = None, **options: Any) -> Plan:
        source = _source(workflow)
        return self._plan(Start.without_problem(flow.load(source).name), options | {"inputs": inputs}, source)

    @staticmethod
    def built_in_workflows() -> dict[str, str]:
        return {name: flow.load(strategies.source_of(name)).description for name in strategies.BUILT_IN}

    @staticmethod
    def validate(workflow: Named) -> flow.Workflow:
        """Raises `WorkflowError` with every mistake that shows without a run. Its Python files are imported."""
        loaded = strategies.load(_source(workflow))
        take_census(loaded, {})
        return loaded

    @staticmethod
    def draw(workflow: Named) -> str:
        return flow.mermaid(strategies.load(_source(workflow)))

    @staticmethod
    def workflow_schema() -> dict[str, Any]:
        return flow.json_schema()

    @staticmethod
    def copy_workflow(name: str, folder: str | Path) -> Path:
        """A built-in workflow with its prompts, to change. Returns the new workflow file."""
        if name not in strategies.BUILT_IN:
            raise LakatosError(f"There is no built-in workflow {name!r}; {suggest(name, strategies.BUILT_IN)}")
        target = Path(folder).expanduser()
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise LakatosError(f"{target} exists. Name a new or empty folder.")
        try:
            code = shutil.ignore_patterns("*.py", "__pycache__")
            shutil.copytree(strategies.BUILT_IN[name].parent, target, ignore=code, dirs_exist_ok=True)
            for file in target.glob("*.yaml"):
                textfiles.write(file, COPY_HEAD + textfiles.read(file))
            textfiles.write(target / SCHEMA_FILE, f"{json.dumps(flow.json_schema(), indent=1)}\n")
        except OSError as error:
            raise LakatosError(f"{target} cannot be written: {error}.") from None
        return target / "workflow.yaml"
