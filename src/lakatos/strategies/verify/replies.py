"""What the checkers answer."""

from typing import Literal

from pydantic import BaseModel, Field

from lakatos.models.checker_replies import Ruling
from lakatos.trust.facts import Extent, Side


class Grant(BaseModel):
    theorem: str = ""
    text: str = Field(min_length=1)


class Judgement(Ruling):
    DECIDES, GRADES, TAKEN_BACK, EXPLAINS = "extent", ("full", "partial", "different"), "partial", "comparison"

    comparison: str = Field(min_length=1)
    closed: str = ""
    granted: list[Grant] = Field(default_factory=list)
    side: Side
    extent: Extent


class Flaw(BaseModel):
    quote: str = ""
    reason: str = Field(min_length=1)


class RiskyStep(Flaw):
    level: Literal["high", "medium", "low"] = "medium"


class Closing(BaseModel):
    finding: str = ""
    text: str = Field(min_length=1)


class Audit(Ruling):
    GRADES, TAKEN_BACK, FAULTS = ("pass", "inconclusive", "fail"), "fail", "finding"

    report: str = Field(min_length=1)
    finding: list[Flaw] = Field(default_factory=list)
    closed: list[Closing] = Field(default_factory=list)
    risk: list[RiskyStep] = Field(default_factory=list)
    verdict: Literal["pass", "fail", "inconclusive"]


class Comparison(Ruling):
    GRADES, TAKEN_BACK = ("valid", "none", "weaker", "contradicts"), "none"

    report: str = Field(min_length=1)
    verdict: Literal["valid", "weaker", "contradicts", "none"]


class Compatibility(Ruling):
    GRADES, TAKEN_BACK = ("compatible", "conflict"), "conflict"

    report: str = Field(min_length=1)
    verdict: Literal["compatible", "conflict"]
