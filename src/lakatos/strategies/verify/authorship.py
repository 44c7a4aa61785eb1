"""Which families have had a part in a run's text."""

import sqlalchemy as sa

from lakatos.flow.seats import Seating
from lakatos.store import calls, documents
from lakatos.strategies.verify.roles import writes
from lakatos.trust.facts import UNSTATED


def families_behind(conn: sa.Connection, run: str, seating: Seating) -> tuple[str | None, ...]:
    """Every family that has written anything in this run, and the one that worded the claims."""
    found = {family for role, family in calls.families_by_role(conn, run) if writes(role, seating.seats[role].purpose)}
    versions = [each for name in ("proofs.md", "answer.tex") for each in documents.history(conn, run, name)]
    edits = [each for each in versions if each.author == documents.RESEARCHER]
    # The user may have said who wrote the text that the run started from. A later edit can come from anywhere.
    pasted = any(each.version > 1 or not seating.other_authors for each in edits)
    return tuple(sorted(found.union(seating.other_authors, [UNSTATED] * pasted), key=str))
