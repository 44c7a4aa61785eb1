"""Which roles count as authors of a claim, and which give the verdicts on it."""

from lakatos.flow.seats import Seating
from lakatos.models.spec import Purpose
from lakatos.trust.labels import Authors, is_second_opinion


def writes(role: str, purpose: Purpose) -> bool:
    """The splitter words the statements, so it has a part in them."""
    return purpose in ("search", "verification") or (purpose, role) == ("ladder", "splitter")


def is_checker(role: str, purpose: Purpose) -> bool:
    """The ladder cannot run without these. It can without a referee."""
    return purpose == "ladder" and role not in ("splitter", "referee")


def writers(seating: Seating) -> Authors:
    """The families that will have a part in the run's claims, unless a fallback answers."""
    seats = (seat for seat in seating.seats.values() if writes(seat.role, seat.purpose))
    return (*(seating.models[seat.choices[0].model].family for seat in seats), *seating.other_authors)


def adds_an_opinion(seating: Seating, family: str | None, authors: Authors) -> bool:
    return is_second_opinion(family, seating.first_choice("auditor").family, authors)


def asks_the_referee(seating: Seating, authors: Authors) -> bool:
    """About a claim by these authors. The forecast and the ladder both go by this."""
    referee = seating.first_choice("referee") if {"referee", "auditor"} <= seating.seats.keys() else None
    return bool(referee and referee.capable and adds_an_opinion(seating, referee.family, authors))
