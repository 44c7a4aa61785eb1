"""Offering a new run the claims that other runs have established."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from lakatos.errors import LakatosError
from lakatos.store import books, claim_records, runs
from lakatos.store.claim_records import Case
from lakatos.trust.facts import handle

MOST_PREMISES = 30
MOST_BYTES = 30_000  # of their statements, which go into every prover's prompt
LIMIT = f"A run takes at most {MOST_PREMISES} premises, whose statements have {MOST_BYTES // 1000} kB in all."


@dataclass(frozen=True)
class Offer:
    run: str
    statement: str


def choose(conn: sa.Connection, names: Sequence[str], data: str) -> dict[str, Offer]:
    """Each name is RUN/CLAIM, or RUN for all its claims that may be cited. `data` is the new run's, as a digest."""
    chosen: dict[str, Offer] = {}
    for name in names:
        run, slash, claim = name.partition("/")
        case = claim_records.load(conn, runs.find(conn, run.strip()).id)
        citable = [each for each in (*case.filings, *case.lemmas) if case.standings[each].citable]
        claims = [case.find(claim.strip())] if slash else citable
        if not claims:
            raise LakatosError(f"{case.run} has no promoted claim to offer. `lakatos show {case.run}` has its labels.")
        for each in claims:
            require_citable(case, each, f"in {case.run}")
            if not case.claim(each).holds_on(data):
                raise LakatosError(
                    f"{handle(each)} was checked on the data of {case.run}, so it is a premise only for a run with "
                    f"the same files. `lakatos show {case.run}` names them."
                )
            chosen.setdefault(each, Offer(case.run, case.claim(each).statement))
    if not can_all_be_offered([each.statement for each in chosen.values()]):
        raise LakatosError(f"{LIMIT} Name those that it needs, as RUN/CLAIM.")
    return chosen


def can_all_be_offered(statements: Sequence[str]) -> bool:
    return len(statements) <= MOST_PREMISES and sum(len(each.encode()) for each in statements) <= MOST_BYTES


def in_words(offers: Mapping[str, Offer]) -> list[str]:
    return [f"Premises: {', '.join(f'{each.run}/{handle(claim)}' for claim, each in offers.items())}."] * bool(offers)


def accept(conn: sa.Connection, run: str, offers: Mapping[str, Offer]) -> None:
    for lender in dict.fromkeys(each.run for each in offers.values()):
        books.lend(conn, lender, run, [claim for claim, each in offers.items() if each.run == lender])
    for claim in offers:  # it may have fallen since, or an earlier run on this problem may hold something against it
        require_citable(claim_records.load(conn, run), claim, "by all that is on record about this problem")


def require_citable(case: Case, claim: str, where: str) -> None:
    if not (standing := case.standings[claim]).citable:
        raise LakatosError(f"{handle(claim)} is {standing.label} {where}. Only a promoted claim can be a premise.")
