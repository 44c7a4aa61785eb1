"""The doctor's calls are on record as runs, which nobody means to resume."""

from lakatos.strategies.report_hooks import Part, StoredRun


def add(run: StoredRun, part: Part) -> None:
    if run.origin and run.origin.entry == "@doctor/call.yaml":
        part.kind = "checkup"
