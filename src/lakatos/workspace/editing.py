"""Workflows that are changed in the editor, and kept in the workspace."""

from pathlib import Path

from lakatos import strategies
from lakatos.errors import LakatosError, suggest
from lakatos.workspace.base import Base

ENTRY = "workflow.yaml"


class Editing(Base):
    def saved_workflows(self) -> list[str]:
        """The folders in `workflows` that have a workflow.yaml. A built-in name always means the built-in one."""
        names = (file.parent.name for file in self._shelf.glob(f"*/{ENTRY}"))
        return sorted(name for name in names if name not in strategies.BUILT_IN and not name.startswith("."))

    def workflow_file(self, name: str) -> str:
        """What to give as `strategy` for a built-in or a saved workflow."""
        if name in strategies.BUILT_IN:
            return name
        if name not in (saved := self.saved_workflows()):
            raise LakatosError(f"There is no workflow {name!r}; {suggest(name, [*strategies.BUILT_IN, *saved])}")
        return str(self._shelf / name / ENTRY)

    @property
    def _shelf(self) -> Path:
        return self.path / "workflows"
