"""What the models of a calibration or a comparison answer."""

from typing import Literal

from pydantic import Field

from lakatos.flow import Tagged
from lakatos.models.checker_replies import Ruling


class Grade(Ruling):
    GRADES, TAKEN_BACK = ("pass", "fail"), "fail"

    report: str = Field(min_length=1)
    verdict: Literal["pass", "fail"]


class Planting(Tagged):
    fault: str = Field(min_length=1)
    line: int = Field(ge=1)
    replacement: str = Field(min_length=1)
