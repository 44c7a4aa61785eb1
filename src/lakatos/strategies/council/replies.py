"""What the author and the critics answer."""

import re
from typing import Literal, Self

from pydantic import BaseModel, Field

from lakatos.flow import Tagged
from lakatos.models.checker_replies import Ruling
from lakatos.models.tags import InvalidReply, Slot


def _require_last(reply: str, tag: str) -> None:
    """A reply that goes on after the deciding tag has only quoted it."""
    if not re.search(rf"</{tag}>\s*(```|~~~)?\Z", reply.rstrip()[-100:]):
        raise InvalidReply(f"the <{tag}> block must be the last thing in the reply")


class Revision(Tagged):
    """A file that is left out stays as it is."""

    plan: str = ""
    answer: str = ""
    references: str | None = None
    notes: str = ""
    council: str = ""
    compute: str = ""
    message: str = ""
    ready: Literal["yes", "no"]

    @classmethod
    def parse(cls, reply: str, /, **given: str) -> Self:
        parsed = super().parse(reply, **given)
        if parsed.ready == "yes":
            _require_last(reply, "ready")
        return parsed

    @classmethod
    def slots(cls) -> list[Slot]:
        return [Slot("answer"), *(each for each in super().slots() if each.tag != "answer")]


class Replan(Revision):
    plan: str = Field(min_length=1)
    answer: str = Field(min_length=1)


class Exposition(Revision):
    answer: str = Field(min_length=1)


class NamedGap(BaseModel):
    id: str = ""  # of the earlier gap that it repeats
    text: str = Field(min_length=1)


class Review(Ruling):
    GRADES, TAKEN_BACK, FAULTS = ("accept", "partial", "reject"), "reject", "gap"

    report: str = Field(min_length=1)
    gap: list[NamedGap] = Field(default_factory=list)
    score: Literal["0", "1", "2", "3", "4", "5", "6", "7"]
    verdict: Literal["accept", "partial", "reject"]
