"""The only maker of labels. Pure functions, no I/O."""

from enum import StrEnum


class Label(StrEnum):
    CANDIDATE = "candidate"


MEANING = {Label.CANDIDATE: "written by models and not independently checked; read the proof before you rely on it"}


def label_of(*, has_claim: bool) -> Label | None:
    """A verdict given inside the search is not a check, so however sure it sounds, a claim is a candidate."""
    return Label.CANDIDATE if has_claim else None
