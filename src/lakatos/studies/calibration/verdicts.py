"""What the ladder, each of its rungs and the single critic made of one proof."""

from dataclasses import dataclass, field

import sqlalchemy as sa

from lakatos.claims import error_rates
from lakatos.store import claim_records, journal
from lakatos.store.claim_records import Case
from lakatos.studies import progress
from lakatos.trust import quotations
from lakatos.trust.facts import Kind

RUNGS = ("fidelity", "rerun", "quotation", "audit", "reconstruction", "cross-audit")
ACCEPTED, CONDITIONAL, REJECTED = DECIDED = ("accepted", "conditional", "rejected")
_CHECKS: tuple[Kind, ...] = ("rerun", "audit", "reconstruction", "cross-audit")


@dataclass(frozen=True)
class Verdict:
    run: str
    verdict: str  # accepted, conditional, rejected, cut_off, altered, or the stage of a run that has not completed
    reason: str = ""
    rungs: dict[str, str] = field(default_factory=dict)  # of those that came to an end


def of_critic(conn: sa.Connection, run: str) -> Verdict:
    now = progress.of_run(conn, run)
    if now.stage != "completed":
        return Verdict(run, now.stage, now.reason)
    return Verdict(run, ACCEPTED if now.ending["outputs"]["verdict"] == "pass" else REJECTED)


def of_ladder(conn: sa.Connection, run: str, setup: error_rates.Setup | None) -> Verdict:
    """It accepts a proof that comes out as `proved` or `refuted`, which is what `check` calls solved."""
    now = progress.of_run(conn, run)
    if now.stage != "completed":
        return Verdict(run, now.stage, now.reason)
    case = claim_records.load(conn, run)
    own = _of_case(conn, run, case.before_rulings)  # retracting a false accept does not undo it
    was_cut_short = case.before_rulings is not case and own.verdict not in DECIDED
    if was_cut_short or not error_rates.is_within(error_rates.setup_behind(conn, run), setup):
        return Verdict(run, "altered", "Its checkers were changed by hand, or a person ruled before they had ended.")
    return own


def _of_case(conn: sa.Connection, run: str, case: Case) -> Verdict:
    if not (final := case.submission and case.submission.final):
        news = [each["text"] for each in journal.records_of(conn, run, "news")]
        return Verdict(run, "cut_off", " ".join(["It never reached the checkers.", *news[-1:]]))
    rungs: dict[str, str] = {kind: said for kind in _CHECKS if (said := _of_rung(case, case.under(final), kind))}
    fidelity = case.fidelity(final)
    rungs["fidelity"] = "cut_off" if fidelity is None else ACCEPTED if fidelity.extent == "full" else REJECTED
    assumed = case.conditions(final)
    if case.externals[final]:
        verdicts = {quotations.verdict(case.book, each) for each in assumed}
        rungs["quotation"] = REJECTED if "absent" in verdicts else CONDITIONAL if assumed else ACCEPTED
    if (settlement := case.settlement(final)) == "conditional":
        return Verdict(run, CONDITIONAL, f"It rests on: {'; '.join(each.source for each in assumed)}.", rungs)
    if settlement == "settled":
        return Verdict(run, ACCEPTED, "", rungs)
    if against := [rung for rung in RUNGS if rungs.get(rung) == REJECTED]:
        return Verdict(run, REJECTED, f"It did not pass: {', '.join(against)}.", rungs)
    lost = [rung for rung in RUNGS if rungs.get(rung) == "cut_off"]
    return Verdict(run, "cut_off", f"No usable verdict came from: {', '.join(lost) or 'the ladder'}.", rungs)


def _of_rung(case: Case, claims: list[str], kind: Kind) -> str | None:
    """None if it passed all that it saw, and the climb ended before it saw the rest."""
    from lakatos.strategies.verify.checks import was_unusable  # the ladder is slow to load

    said = set()
    for claim in claims:
        checks = [each for each in case.book.entries[claim].checks if each.kind == kind]
        results = {each.result for each in checks}
        if "fail" in results or "pass" in results:
            said.add(REJECTED if "fail" in results else ACCEPTED)
        elif checks:  # a checker that read it and was not convinced withholds the label, as a failure does
            said.add("cut_off" if kind == "rerun" or any(map(was_unusable, checks)) else REJECTED)
        elif kind != "rerun":  # which only some claims need
            said.add("")
    return next((each or None for each in (REJECTED, "cut_off", "", ACCEPTED) if each in said), None)
