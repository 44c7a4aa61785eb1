"""Grading a proof, or planting an error in it, says nothing of the problem."""

from lakatos.strategies.report_hooks import Part, StoredRun


def add(run: StoredRun, part: Part) -> None:
    if run.is_side_job("measure.replies", "grader", "planter"):
        part.kind = "outputs"
