"""Reading a claim, and ruling on it."""

from collections.abc import Callable

from lakatos.claims import claim_graph, claim_views, rulings
from lakatos.claims.claim_graph import ClaimNode, Paragraph
from lakatos.claims.claim_views import ClaimInFull
from lakatos.claims.rulings import Change
from lakatos.runs import folders
from lakatos.runs.home import Home
from lakatos.store import book_rows, books, claim_records, documents, texts
from lakatos.store.claim_records import Case, Item
from lakatos.trust.facts import Checker, Retraction

_VERSIONS_SEARCHED = 50


def claim_in_full(home: Home, run: str, claim: str) -> ClaimInFull:
    found = home.find(run)
    with home.database.read() as conn:
        case = claim_records.load(conn, found.id)
        return claim_views.in_full(conn, case, case.find(claim))


def graph_of(home: Home, run: str) -> list[ClaimNode]:
    found = home.find(run)
    with home.database.read() as conn:
        return claim_graph.graph(claim_records.load(conn, found.id))


def paragraphs(home: Home, run: str, claim: str) -> list[Paragraph]:
    """A claim's statement and then its proof, with each open finding at the paragraph that it quotes."""
    found, run = claim_in_full(home, run, claim), home.find(run).id
    with home.database.read() as conn:
        versions = documents.history(conn, run, "proofs.md")[-_VERSIONS_SEARCHED:]
        proof = claim_graph.with_paragraphs(found.proof, (texts.get(conn, each.text) for each in reversed(versions)))
    return claim_graph.annotated(found.standing.statement, proof, found.standing.findings)


def endorse(home: Home, run: str, claim: str, by: str, *, note: str = "", overrule: bool = False) -> list[Change]:
    """`by` has checked this claim's proof, or has compared this published theorem with its source."""
    person, note = person_named(home, by), note and home.words(note, "A note")
    if rulings.is_a_quotation(claim):
        return _review(home, run, lambda case: rulings.source_check(case, claim, person, note, overrule))
    return _review(home, run, lambda case: rulings.endorsement(case, case.find(claim), person, note, overrule))


def object_to(home: Home, run: str, claim: str, text: str, by: str, *, quote: str = "") -> list[Change]:
    """To a claim, or to a quotation and so to every claim that has it."""
    person, text = person_named(home, by), home.words(text, "An objection")
    if rulings.is_a_quotation(claim):
        return _review(home, run, lambda case: rulings.dispute(case, claim, person, text))
    return _review(home, run, lambda case: rulings.objection(case, case.find(claim), person, text, quote))


def plan_objection(home: Home, run: str, claim: str, by: str) -> list[Change]:
    """The labels that an objection would change. It stores nothing."""
    found, person = home.find(run), person_named(home, by)
    with home.database.read() as conn:
        case = claim_records.load(conn, found.id)
        every = [claim_records.load(conn, each.id) for each in books.connected(conn, found.id)]
    objection = rulings.objection(case, claim := case.find(claim), person, "?", "")
    holders = [each for each in every if claim in each.book.entries]
    return rulings.changes(holders, [each.supposing(objection) for each in holders])


def withdraw_objection(home: Home, run: str, claim: str, by: str) -> list[Change]:
    if rulings.is_a_quotation(claim):
        return _review(home, run, lambda case: rulings.end_of_dispute(case, claim, person_named(home, by)))
    return _review(home, run, lambda case: rulings.withdrawal(case, case.find(claim), person_named(home, by)))


def approve(home: Home, run: str, by: str) -> list[Change]:
    """Let the checkers of this run's own ladder raise labels, in every run of the very same workflow files."""
    return _review(home, run, lambda case: rulings.approval(case, person_named(home, by)))


def retract(home: Home, run: str, claim: str, reason: str, by: str) -> list[Change]:
    person, reason = person_named(home, by), home.words(reason, "A reason")
    return _review(home, run, lambda case: [Retraction(case.find(claim), f"Retracted: {reason}", person)])


def person_named(home: Home, name: str) -> Checker:
    return Checker.person(" ".join(home.words(name, "A name").split()))


def _review(home: Home, run: str, facts: Callable[[Case], list[Item]]) -> list[Change]:
    found = home.find(run)
    with home.database.write() as conn:
        new = facts(claim_records.load(conn, found.id))
        about = set(filter(None, map(book_rows.subject, new)))
        before = [claim_records.load(conn, each.id) for each in books.connected(conn, found.id, about)]
        books.append(conn, found.id, "", new)
        after = [claim_records.load(conn, each.run) for each in before]
    folders.refresh_pages(home.database, found.id, home.path, about)
    return rulings.changes(before, after)
