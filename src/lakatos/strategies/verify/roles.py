"""Which roles count as authors of a claim, and which give the verdicts on it."""

import sqlalchemy as sa

from lakatos.flow.seats import Seating
from lakatos.models.spec import Purpose
from lakatos.store import calls, documents
from lakatos.trust.facts import UNSTATED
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


def families_behind(conn: sa.Connection, run: str, seating: Seating) -> tuple[str | None, ...]:
    """Every family that has written anything in this run, and the one that worded the claims."""
    found = {family for role, family in calls.families_by_role(conn, run) if writes(role, seating.seats[role].purpose)}
    versions = [each for name in ("proofs.md", "answer.tex") for each in documents.history(conn, run, name)]
    edits = [each for each in versions if each.author == documents.RESEARCHER]
    # The user may have said who wrote the text that the run started from. A later edit can come from anywhere.
    pasted = any(each.version > 1 or not seating.other_authors for each in edits)
    return tuple(sorted(found.union(seating.other_authors, [UNSTATED] * pasted), key=str))


def adds_an_opinion(seating: Seating, family: str | None, authors: Authors) -> bool:
    return is_second_opinion(family, seating.first_choice("auditor").family, authors)


def asks_the_referee(seating: Seating, authors: Authors) -> bool:
    """About a claim by these authors. The forecast and the ladder both go by this."""
    referee = seating.first_choice("referee") if {"referee", "auditor"} <= seating.seats.keys() else None
    return bool(referee and referee.capable and adds_an_opinion(seating, referee.family, authors))
