"""What the screener, the appraiser, the editor and the inspector answer."""

from typing import Literal, Self

from pydantic import Field, model_validator

from lakatos.flow import Tagged
from lakatos.strategies.verify.externals import Citation
from lakatos.strategies.verify.replies import Audit
from lakatos.trust.facts import Side


class Screening(Tagged):
    claim: str = Field(min_length=1)
    query: list[str] = Field(default_factory=list)
    progress: Literal["0", "1", "2", "3", "4"]
    kind: Literal["none", "proof", "counterexample", "algorithm", "bound"]


class Appraisal(Tagged):
    comparison: str = Field(min_length=1)
    gaps: str
    overlap: str
    verdict: Literal["audit", "drop"]


class Note(Tagged):
    title: str = Field(min_length=1, max_length=200)
    question: str = Field(min_length=1)
    statement: str
    proof: str
    idea: list[str] = Field(default_factory=list)
    external: list[Citation] = Field(default_factory=list)
    aside: list[Citation] = Field(default_factory=list)

    @model_validator(mode="after")
    def _both_or_neither(self) -> Self:
        if bool(self.statement) != bool(self.proof):
            raise ValueError("<statement> and <proof> go together")
        return self


class Inspection(Audit):
    """The ladder's audit, and beside it the note's bearing on the source."""

    asked: str
    reading: str = Field(min_length=1)
    supported: Literal["yes", "no", "unclear"]
    completeness: Literal["full", "partial", "none"]
    side: Side
    limits: str
    severity: Literal["none", "minor", "major", "fatal"]
    fixable: Literal["yes", "no", "unclear"]
    priority: Literal["1", "2", "3", "4", "5"]
