"""Whether a run's result is known. A search for an earlier result says nothing of today's."""

from pydantic import BaseModel

from lakatos.flow.sections import Section
from lakatos.store.claim_records import Case
from lakatos.strategies.literature.novelty import Novelty
from lakatos.strategies.report_hooks import Part, StoredRun
from lakatos.trust.facts import fingerprint


class Search(BaseModel):
    question: str  # its fingerprint
    finding: Novelty


def records() -> dict[str, type[BaseModel]]:
    return {"novelty": Search}


def question_of(case: Case, problem: str) -> str:
    """The run's result if it has one, and otherwise its problem."""
    claim = case.resolution or (case.submission and case.submission.final)
    return f"Is this result known?\n\n{case.claim(claim).statement}" if claim else problem


def add(run: StoredRun, part: Part) -> None:
    findings = {each.question: each.finding for each in run.records("novelty", Search)}
    if findings and (found := findings.get(fingerprint(question_of(run.case, run.problem)))):
        part.literature = found.model_dump() | {"in_words": found.in_words}
        part.sections.append(Section("Is it known?", found.in_words))
