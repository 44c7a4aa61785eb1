"""A run that came in a bundle: what its sender had, beside what holds here."""

from collections.abc import Callable
from dataclasses import dataclass

import sqlalchemy as sa

from lakatos.events import dollars
from lakatos.runs.outcome import Outcome, RunStanding
from lakatos.store import claim_records, journal, runs
from lakatos.store.claim_records import Case

RECORD = "bundle"
CUT_PATH = "[path]"  # stands in a bundle for a folder of the sender's


@dataclass(frozen=True)
class Imported:
    """All of it but the digest is the sender's word."""

    in_words: str
    recording: bool
    models: list[str]
    outcome: Outcome
    label: str | None
    run: str  # the sender's name for it
    finished: bool
    cost_usd: float | None
    digest: str  # of the bundle's contents


def describe(
    conn: sa.Connection, run: runs.Run, case: Case, here: RunStanding, judge: Callable[[Case], RunStanding]
) -> Imported | None:
    """The sender's outcome and label are computed again, from the sender's checks."""
    if not is_imported(conn, run):
        return None
    data = journal.records_of(conn, run.id, RECORD)[0]
    sent = here if here.outcome in ("answer", "outputs", "demonstration") else judge(case.as_sent)
    what = "A RECORDING of a run" if data["recording"] else "From a bundle: a run"
    cost = "an unknown cost" if data["cost_usd"] is None else dollars(data["cost_usd"])
    said = f"{what} made elsewhere, with {', '.join(data['models']) or 'no model'}."
    said += f" It came to {cost}, none of it spent here." * (data["cost_usd"] != 0)
    said += " It had not finished." * (not data["finished"])
    said += f"\nThe sender's word (outcome: {sent.outcome.replace('_', ' ')}): “{sent.in_words}”"
    return Imported(in_words=said, outcome=sent.outcome, label=sent.label and sent.label.value, **data)


def is_imported(conn: sa.Connection, run: runs.Run) -> bool:
    """Other runs in a bundle's book are this workspace's own: rechecks and questions."""
    return run.book.startswith(claim_records.IMPORTED) and bool(journal.records_of(conn, run.id, RECORD))
