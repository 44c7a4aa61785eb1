"""An extraction's tasks, in place of its outputs."""

import contextlib

from pydantic import BaseModel

from lakatos.strategies.report_hooks import Part, StoredRun


class Unread(BaseModel):
    name: str
    reason: str

    def __str__(self) -> str:
        return self.reason if self.name in self.reason else f"{self.name}: {self.reason}"


def add(run: StoredRun, part: Part) -> None:
    if not run.is_side_job("extract.account"):
        return
    with contextlib.suppress(KeyError, TypeError, ValueError):  # it has not finished, or is a copy with other outputs
        tasks, excluded = part.outputs["tasks"], part.outputs.get("excluded", [])
        lines = [f"{run.folder / t['file']}\n  {t['title']} (literature: {t['literature']['status']})" for t in tasks]
        lines += [f"Not read: {Unread(**each)}" for each in part.outputs.get("unreadable", [])]
        total = f"Tasks: {len(tasks)}. Excluded candidates: {len(excluded)}, with their reasons in extraction.md."
        part.summary = "\n".join([*lines, total])
