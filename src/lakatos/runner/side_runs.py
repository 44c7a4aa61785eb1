"""Small runs about the claims of another: a proof in Lean, and a new check of a bundle."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

import sqlalchemy as sa

from lakatos import strategies
from lakatos.errors import LakatosError
from lakatos.events import Observer, ignore
from lakatos.models import catalog
from lakatos.papers.problem import Problem
from lakatos.runner.single_run import start_run
from lakatos.runs import data_files, imported, transcripts
from lakatos.runs.data_files import GivenData
from lakatos.runs.home import Home
from lakatos.runs.lookup import submitted_text
from lakatos.runs.new_run import Start
from lakatos.runs.option_layers import Options
from lakatos.runs.plans import Plan
from lakatos.runs.preparation import plan_of
from lakatos.runs.report import Report
from lakatos.runs.stored_setup import Settings
from lakatos.settings.keywords import FormaliseKeywords, RecheckKeywords
from lakatos.store import claim_records, journal, runs
from lakatos.store.claim_records import Case, Filing, Item
from lakatos.tools.data import digest_of
from lakatos.tools.sandbox import Sandbox
from lakatos.trust.facts import handle


def formalise(
    home: Home,
    run: str,
    claim: str,
    *,
    project: str | Path | None = None,
    rounds: int | None = None,
    on_event: Observer = ignore,
    **options: Unpack[FormaliseKeywords],
) -> Report:
    """State a claim in Lean 4 and seek a proof in at most `rounds` tries, as a small run of its own."""
    from lakatos.strategies.verify.formalising import require_lean  # it brings in much of the ladder

    home.require_trust()
    lake = Path(project).expanduser().absolute() if project else None
    require_lean(Sandbox.find(home.configured().under(Options.of(options)).allow_unsandboxed), lake)
    given = {**options, "strategy": strategies.FORMALISE, "rounds": rounds, "inputs": {"project": str(lake or "")}}
    return start_run(home, *about_a_claim(home, run, claim, "in Lean", "lean", given), on_event)


def recheck(
    home: Home, run: str, claim: str | None = None, *, on_event: Observer = ignore, **options: Unpack[RecheckKeywords]
) -> Report:
    """Send a bundle's claims up the ladder here, as a run of its own. The labels count for both runs."""
    return start_run(home, *_recheck(home, run, claim, options), on_event)


def plan_recheck(home: Home, run: str, claim: str | None = None, **options: Unpack[RecheckKeywords]) -> Plan:
    return plan_of(home, *_recheck(home, run, claim, options))


def about_a_claim(
    home: Home, run: str, claim: str, title: str, name: str, given: dict[str, Any]
) -> tuple[Start, dict[str, Any]]:
    found = home.find(run)
    home.require_trust(found)
    with home.database.read() as conn:
        settings, claim = Settings.of(conn, found), claim_records.load(conn, found.id).find(claim)
    checker = settings.seating.seats.get("auditor")
    usual = inherited(settings, [checker.choices[0].model] if checker else [])
    asked = usual.under(Options.of(given)).under(Options.of({"inputs": {"claim": claim}}))
    about = Problem(settings.inputs["problem"], f"About {handle(claim)}: {title}", name)
    return Start(about, {}, found.book, data=GivenData(settings.data)), asked.stated()


def inherited(settings: Settings, model: list[str]) -> Options:
    """What a side run takes from the run that it is about, unless the user says otherwise."""
    facts, offline = settings.options.stated().get("models"), settings.options.offline or None
    return Options.of({"model": model or None, "models": facts, "offline": offline})


def checkers_of(settings: Settings) -> Options:
    """The models that check the run's own claims."""
    seats = settings.seating.seats
    usual = inherited(settings, [each.model for each in seats["auditor"].choices] if "auditor" in seats else [])
    referee = settings.options.roles.get("referee")
    return usual.under(
        Options.of({"roles": {"referee": {"model": referee.model}} if referee and referee.model else None})
    )


def own_model(settings: Settings) -> list[str]:
    """With its fallbacks. If every role had another, it is the first role's. A bundle's run has none."""
    seated = [[each.model for each in seat.choices] for seat in settings.seating.seats.values()]
    named = [catalog.full_name(each) for each in settings.options.model or ()]
    return named if named in seated else next(iter(seated), [])


def _recheck(home: Home, run: str, claim: str | None, options: Mapping[str, Any]) -> tuple[Start, dict[str, Any]]:
    found, result, rest = home.find(run), home.report(run).claim, {**options, "strategy": strategies.RECHECK}
    given = data_files.read(rest.pop("data", None), home.environment(home.configured()))
    with home.database.read() as conn:
        start = _put_forward_again(conn, found, result, claim)
        return replace(start, data=data_files.of_run(conn, found, given)), rest


def _put_forward_again(conn: sa.Connection, run: runs.Run, result: str | None, named: str | None) -> Start:
    """By default the result, and all else that the sender could cite. Premises are checked too, and opposite claims."""
    if not imported.is_imported(conn, run):
        raise LakatosError(f"{run.id} did not come in a bundle. `lakatos resume {run.id}` checks what is unchecked.")
    case = claim_records.load(conn, run.id)
    tops = [case.find(name) for name in [named or result] if name]
    tops += [claim for claim in (*case.filings, *case.lemmas) if not named and case.on_trust.standings[claim].citable]
    wanted = {each for claim in tops for each in case.under(claim)}
    against = (other for claim in wanted for other in case.as_sent.opponents.get(claim, ()))
    wanted |= {each for other in against if not case.standings[other].broken for each in case.under(other)}
    data = digest_of(Settings.of(conn, run).data)
    if others := sorted(each for each in wanted if not case.claim(each).holds_on(data)):
        raise LakatosError(f"{handle(others[0])} is about other data than {run.id}, so it cannot be checked with it.")
    if not wanted:
        raise LakatosError(f"{run.id} has no claim that its sender could cite. Name one, or use `lakatos check`.")
    filed: list[Item] = [case.filings.get(claim, Filing(claim)) for claim in case.book.entries if claim in wanted]
    filed += [sent] if (sent := case.submission) and wanted.issuperset(sent.claims) else []
    problem = Problem(Settings.of(conn, run).inputs["problem"], f"Recheck of {run.title}", "recheck")
    # A script has to print what it printed for the sender, unless a path was cut out of that.
    ran = journal.records_of(conn, run.id, "computation")
    computations = tuple(each for each in ran if imported.CUT_PATH not in each["ran"]["output"])
    first = Start(problem, {"proofs.md": _proofs(conn, case, wanted)}, run.book, f"The bundle {run.id}")
    first = replace(first, transcriptions=tuple(transcripts.of_run(conn, run.id)))
    return replace(first, target=run.target, filed=tuple(filed), computations=computations)


def _proofs(conn: sa.Connection, case: Case, wanted: set[str]) -> str:
    """proofs.md as the sender's ladder had it, or else the claims' own texts."""
    claims = (case.claim(claim) for claim in case.book.entries if claim in wanted)
    return submitted_text(conn, case) or "\n\n".join(f"{each.statement}\n\n{each.proof}" for each in claims)
