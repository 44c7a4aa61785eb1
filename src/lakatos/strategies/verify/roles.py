"""Which roles count as authors of a claim, and which give the verdicts on it."""

from lakatos.models.spec import Purpose


def writes(role: str, purpose: Purpose) -> bool:
    """The splitter words the statements, so it has a part in them."""
    return purpose in ("search", "verification") or (purpose, role) == ("ladder", "splitter")


def is_checker(role: str, purpose: Purpose) -> bool:
    """The ladder cannot run without these. It can without a referee."""
    return purpose == "ladder" and role not in ("splitter", "referee")
