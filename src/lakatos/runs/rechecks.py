"""A run of this workspace that puts a bundle's claims forward again, so that the ladder checks them here."""

from dataclasses import replace

import sqlalchemy as sa

from lakatos.errors import LakatosError
from lakatos.papers.problem import Problem
from lakatos.runs import imported, transcripts
from lakatos.runs.new_run import Start
from lakatos.runs.stored_setup import Settings
from lakatos.store import claim_records, documents, journal, runs, texts
from lakatos.store.claim_records import Case, Filing, Item
from lakatos.trust.facts import fingerprint


def start(conn: sa.Connection, run: runs.Run, result: str | None, named: str | None) -> Start:
    """By default the result, and all else that the sender could cite. Premises are checked too, and opposite claims."""
    if not imported.is_imported(conn, run):
        raise LakatosError(f"{run.id} did not come in a bundle. `lakatos resume {run.id}` checks what is unchecked.")
    case = claim_records.load(conn, run.id)
    tops = [case.find(name) for name in [named or result] if name]
    tops += [claim for claim in case.filings if not named and case.on_trust.standings[claim].citable]
    wanted = {each for claim in tops for each in case.under(claim)}
    against = (other for claim in wanted for other in case.as_sent.opponents.get(claim, ()))
    wanted |= {each for other in against if not case.standings[other].broken for each in case.under(other)}
    if not wanted:
        raise LakatosError(f"{run.id} has no claim that its sender could cite. Name one, or use `lakatos check`.")
    filed: list[Item] = [case.filings.get(claim, Filing(claim)) for claim in case.book.entries if claim in wanted]
    filed += [sent] if (sent := case.submission) and wanted.issuperset(sent.claims) else []
    problem = Problem(Settings.of(conn, run).inputs["problem"], f"Recheck of {run.title}", "recheck")
    # A script has to print what it printed for the sender, unless a path was cut out of that.
    ran = journal.records_of(conn, run.id, "computation")
    computations = tuple(each for each in ran if imported.CUT_PATH not in each["ran"]["output"])
    first = Start(problem, {"proofs.md": _text(conn, case, wanted)}, run.book, f"The bundle {run.id}")
    first = replace(first, transcriptions=tuple(transcripts.of_run(conn, run.id)))
    return replace(first, target=run.target, filed=tuple(filed), computations=computations)


def _text(conn: sa.Connection, case: Case, wanted: set[str]) -> str:
    """proofs.md as the sender's ladder had it, or else the claims' own texts."""
    claims = (case.claim(claim) for claim in case.book.entries if claim in wanted)
    return submitted_text(conn, case) or "\n\n".join(f"{each.statement}\n\n{each.proof}" for each in claims)


def submitted_text(conn: sa.Connection, case: Case) -> str:
    """proofs.md as it went up the ladder. A later version may define its macros otherwise."""
    versions = (texts.get(conn, each.text) for each in reversed(documents.history(conn, case.run, "proofs.md")))
    sent = case.submission
    return next((text for text in versions if fingerprint(text) == sent.text), "") if sent else ""
