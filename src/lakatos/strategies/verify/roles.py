"""Which roles count as authors of a claim, and which give the verdicts on it."""

from lakatos.models.spec import Purpose
from lakatos.trust.facts import Claim
from lakatos.trust.labels import is_independent


def writes(role: str, purpose: Purpose) -> bool:
    """The splitter words the statements, so it has a part in them."""
    return purpose in ("search", "verification") or (purpose, role) == ("ladder", "splitter")


def is_checker(role: str, purpose: Purpose) -> bool:
    """The ladder cannot run without these. It can without a referee."""
    return purpose == "ladder" and role not in ("splitter", "referee")


def is_second_opinion(referee: str | None, auditor: str | None, authors: tuple[str | None, ...]) -> bool:
    """Of families. Where an author is not known, a new family raises no label, but may still find a fault."""
    return is_independent(referee, Claim("", "", authors=authors)) or referee not in (None, auditor, *authors)
