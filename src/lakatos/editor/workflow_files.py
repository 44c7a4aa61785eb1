"""Workflows as files: listing, copying, checking and drawing them."""

import json
import shutil
from pathlib import Path

from lakatos import flow, strategies, textfiles
from lakatos.editor.yaml_edit import Sheet
from lakatos.errors import LakatosError, suggest
from lakatos.flow.census import take_census
from lakatos.strategies import Named
from lakatos.strategies.releases import COPY_HEAD, SCHEMA_FILE


def built_in_workflows() -> dict[str, str]:
    return {name: flow.load(strategies.source_of(name)).description for name in strategies.BUILT_IN}


def validate(workflow: Named) -> flow.Workflow:
    """Raises `WorkflowError` with every mistake that shows without a run. Its Python files are imported."""
    loaded = strategies.load(strategies.source_of(workflow))
    take_census(loaded, {})
    return loaded


def draw(workflow: Named) -> str:
    return flow.mermaid(strategies.load(strategies.source_of(workflow)))


workflow_schema = flow.json_schema


def named(text: str, name: str) -> str:
    """A workflow file under another name, and otherwise as it was typed."""
    return Sheet.of(text).put(["name"], name).text


def copy_workflow(name: str, folder: str | Path) -> Path:
    """A built-in workflow with its prompts, to change. It takes the folder's name. Returns the new workflow file."""
    if name not in strategies.BUILT_IN:
        raise LakatosError(f"There is no built-in workflow {name!r}; {suggest(name, strategies.BUILT_IN)}")
    target = Path(folder).expanduser()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise LakatosError(f"{target} exists. Name a new or empty folder.")
    try:
        code = shutil.ignore_patterns("*.py", "__pycache__")
        shutil.copytree(strategies.BUILT_IN[name].parent, target, ignore=code, dirs_exist_ok=True)
        for file in target.glob("*.yaml"):
            text = COPY_HEAD + textfiles.read(file)
            textfiles.write(file, named(text, target.resolve().name) if file.name == "workflow.yaml" else text)
        textfiles.write(target / SCHEMA_FILE, f"{json.dumps(flow.json_schema(), indent=1)}\n")
    except OSError as error:
        raise LakatosError(f"{target} cannot be written: {error}.") from None
    return target / "workflow.yaml"
