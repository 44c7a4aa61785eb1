"""The lemmas that people have added to a run, and what a new one may cite."""

from dataclasses import dataclass

from lakatos.claims import claim_views, premises
from lakatos.claims.claim_views import ClaimView
from lakatos.claims.premises import Offer
from lakatos.errors import LakatosError
from lakatos.papers.lemma import Lemma
from lakatos.runs.home import Home
from lakatos.store import claim_records
from lakatos.store.claim_records import Case
from lakatos.strategies.lemma import offers
from lakatos.trust import Rejected
from lakatos.trust.facts import Claim, handle


@dataclass(frozen=True)
class LemmaView:
    standing: ClaimView  # it is offered to the provers while it is `citable`
    author: str
    run: str  # the one that checked it, and paid for that


def lemmas_of(home: Home, run: str) -> list[LemmaView]:
    """The lemmas that people have added to a run, the oldest first, with those that failed."""
    found = home.find(run)
    with home.database.read() as conn:
        case = claim_records.load(conn, found.id)
    return [LemmaView(claim_views.view_of(case, c), each.author, each.source) for c, each in case.lemmas.items()]


def way_on(home: Home, run: str) -> dict[str, int] | None:
    """The keywords with which `resume` makes a completed run use a new lemma. None if there is no such way."""
    found = home.find(run)
    with home.database.read() as conn:
        return offers.way_on(conn, found)


def cited_by(case: Case, lemma: Lemma, data: str) -> dict[str, Offer]:
    """The run's claims that it names, by their handles or their titles."""
    from lakatos.strategies.lemma.blocks import cited_by_title  # it brings in much of the ladder

    try:
        cited = case.book.with_citations(Claim("", lemma.text, data=data)).premises
    except Rejected as error:
        raise LakatosError(f"{error} `lakatos show {case.run}` lists the run's claims.") from None
    citable = [claim for claim in dict.fromkeys(case.concerns) if case.standings[claim].citable]
    by_title: dict[str, list[str]] = {}
    for claim in cited_by_title(case, citable, lemma.text, lemma.title):
        by_title.setdefault(case.claim(claim).title, []).append(claim)
    for title, fitting in by_title.items():
        if len(fitting) > 1 and set(fitting).isdisjoint(cited):
            raise LakatosError(f"{title!r} fits several claims: {', '.join(map(handle, fitting[:5]))}. Cite a handle.")
    for claim in cited:
        premises.require_citable(case, claim, f"in {case.run}")
    named = (*cited, *(fitting[0] for fitting in by_title.values() if len(fitting) == 1))
    return {claim: Offer(case.run, case.claim(claim).statement) for claim in named}


def require_room(case: Case, lemma: Lemma) -> None:
    offered = [case.claim(claim).statement for claim in case.premises if case.standings[claim].citable]
    if not premises.can_all_be_offered([*offered, lemma.statement]):
        raise LakatosError(f"{premises.LIMIT} {case.run} has {len(offered)}, and no room for this lemma's statement.")
