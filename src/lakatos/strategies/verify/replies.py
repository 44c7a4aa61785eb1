"""What the checkers answer."""

from typing import Literal

from pydantic import BaseModel, Field

from lakatos.flow import Tagged
from lakatos.trust.facts import Extent, Side


class Judgement(Tagged):
    comparison: str = Field(min_length=1)
    closed: str = ""
    side: Side
    extent: Extent


class Flaw(Tagged):
    quote: str = Field(min_length=1)
    reason: str = Field(min_length=1)


class Risk(Flaw):
    level: Literal["high", "medium", "low"] = "medium"


class Closing(BaseModel):
    finding: str
    text: str = Field(min_length=1)


class Audit(Tagged):
    report: str = Field(min_length=1)
    finding: list[Flaw] = Field(default_factory=list)
    closed: list[Closing] = Field(default_factory=list)
    risk: list[Risk] = Field(default_factory=list)
    verdict: Literal["pass", "fail", "inconclusive"]


class Comparison(Tagged):
    report: str = Field(min_length=1)
    verdict: Literal["valid", "weaker", "contradicts", "none"]
