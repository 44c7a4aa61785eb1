"""Every rule by which a label follows from a book. A label is computed, and never stored."""

from collections.abc import Iterable
from enum import StrEnum
from operator import attrgetter
from typing import Literal, NamedTuple

from lakatos.trust import answers, quotations
from lakatos.trust.book import Book, Entry, Finding
from lakatos.trust.facts import UNSTATED


class Label(StrEnum):
    CANDIDATE = "candidate"
    SELF_AUDITED = "self-audited"
    VERIFIER_BACKED = "verifier-backed"
    PROMOTED = "promoted"
    INDEPENDENTLY_AUDITED = "independently audited"
    SUSPENDED = "suspended"
    REFUTED = "refuted"
    RETRACTED = "retracted"


CITABLE = (Label.PROMOTED, Label.INDEPENDENTLY_AUDITED)
HoldUp = Literal["failed", "waiting on a premise", "not examined", "undecided"]
EXAMINATIONS = ("audit", "reconstruction")
Authors = tuple[str | None, ...]  # families; None is an unknown one


class Standing(NamedTuple):
    label: Label
    findings: tuple[Finding, ...]  # those that are open, its own and inherited
    attempts: int
    broken: bool  # it or something under it has failed, or is suspended, refuted or retracted

    @property
    def citable(self) -> bool:
        return self.label in CITABLE


def standings(book: Book) -> dict[str, Standing]:
    """Three passes, so that a contradiction never settles itself by knocking out one side's premises."""
    findings = {claim: open_findings(book, entry) for claim, entry in book.entries.items()}
    own = {claim: _own_label(book, entry, findings[claim]) for claim, entry in book.entries.items()}
    opposed = answers.opponents(book)

    def under(overruled: dict[str, Label]) -> dict[str, Standing]:
        found: dict[str, Standing] = {}
        for claim, entry in book.entries.items():
            premises = [found[premise] for premise in entry.claim.premises]
            has_fallen = any(premise.broken for premise in premises)
            broken = has_fallen or claim in overruled or entry.retracted or _failed(findings[claim])
            label = overruled.get(claim) or _capped(own[claim], premises, has_fallen)
            found[claim] = Standing(label, findings[claim], len(entry.earlier) + 1, broken)
        return found

    def facing(promoted: set[str]) -> list[str]:
        return [claim for claim, others in opposed.items() if promoted.intersection(others)]

    alone = under({})
    if not (contested := facing({claim for claim, standing in alone.items() if standing.citable})):
        return alone
    suspended = {claim: Label.SUSPENDED for claim in contested if alone[claim].citable}
    conditions = quotations.conditions(book)
    established = {claim for claim, standing in under(suspended).items() if standing.citable and not conditions[claim]}
    return under(suspended | dict.fromkeys(facing(established), Label.REFUTED))


def is_independent(family: str | None, authors: Authors) -> bool:
    """An unknown family, on either side, may be the same one."""
    return family is not None and family not in authors and {None, UNSTATED}.isdisjoint(authors)


def is_second_opinion(referee: str | None, auditor: str | None, authors: Authors) -> bool:
    """Of families. Where an author is not known, a new family raises no label, but may still find a fault."""
    return is_independent(referee, authors) or referee not in (None, auditor, *authors)


def has_passed_the_checks(book: Book, entry: Entry) -> bool:
    """Those of the models, or the scorer's. Where a person has overruled a failure, it is that person's word."""
    kinds = {check.kind for check in book.passes(entry.claim.id)}
    is_enough = kinds.issuperset(EXAMINATIONS) or "scoring" in kinds
    return is_enough and not _failed(each for each in entry.raised if each.external is None)


def endorsers(book: Book, entry: Entry) -> set[str | None]:
    return {check.by.family for check in book.passes(entry.claim.id) if check.kind == "endorsement"}


def overruled_findings(book: Book, entry: Entry) -> list[Finding]:
    """The failures that a person has set aside, in this version or an earlier one."""
    numbers = entry.dismissed.union(*(book.entries[each].dismissed for each in entry.earlier))
    return [found for number in sorted(numbers) if not (found := book.findings[number - 1]).is_objection]


def rests_on_a_person(book: Book, entry: Entry) -> bool:
    """Then no error rate of the models applies to its label."""
    stands_in = endorsers(book, entry) and not has_passed_the_checks(book, entry)
    return bool(stands_in or overruled_findings(book, entry))


def open_findings(book: Book, entry: Entry) -> tuple[Finding, ...]:
    """An edit loses the passes, and with them the closing of any finding. It keeps the findings."""
    found = []
    for version in (entry, *map(book.entries.__getitem__, entry.earlier)):
        for finding in version.raised:
            dismissed = finding.number in version.dismissed or finding.number in entry.dismissed
            closed = any(finding.number in check.closes for check in book.passes(entry.claim.id))
            if not (dismissed or closed or quotations.is_cleared(book, finding)):
                found.append(finding)
    return tuple(sorted(found, key=attrgetter("number")))


def _failed(findings: Iterable[Finding]) -> bool:
    return any(not finding.is_objection for finding in findings)


def _own_label(book: Book, entry: Entry, findings: tuple[Finding, ...]) -> Label:
    """What its own checks support, whatever its premises."""
    if entry.retracted:
        return Label.RETRACTED
    if _failed(findings):
        return Label.CANDIDATE
    passed = book.passes(entry.claim.id)
    by_checks, people = has_passed_the_checks(book, entry), endorsers(book, entry)
    if not (by_checks or people):
        by_author = any(check.kind == "self-audit" and check.by.family in entry.claim.authors for check in passed)
        return Label.SELF_AUDITED if by_author else Label.CANDIDATE
    if findings:
        return Label.VERIFIER_BACKED
    # Someone who stands in for the models is not also the second opinion, nor is someone who may be the author.
    one_is_enough = by_checks and UNSTATED not in entry.claim.authors
    by_person = people.difference(entry.claim.authors) and (one_is_enough or len(people) > 1)
    referees = (check.by.family for check in passed if check.kind == "cross-audit")
    by_family = any(is_independent(family, entry.claim.authors) for family in referees)
    return Label.INDEPENDENTLY_AUDITED if by_person or by_family else Label.PROMOTED


def _capped(label: Label, premises: list[Standing], has_fallen: bool) -> Label:
    """A claim is citable no higher than its weakest premise, and falls to candidate with a broken one."""
    if has_fallen and label is not Label.RETRACTED:
        return Label.CANDIDATE
    if label not in CITABLE:
        return label
    if any(_falls_short(premise, Label.PROMOTED) for premise in premises):
        return Label.VERIFIER_BACKED
    return Label.PROMOTED if any(_falls_short(premise, label) for premise in premises) else label


def _falls_short(premise: Standing, label: Label) -> bool:
    return premise.label not in CITABLE[CITABLE.index(label) :]


def weak_premises(book: Book, found: dict[str, Standing], claim: str) -> list[str]:
    """Those that would keep it from the next citable label."""
    higher = Label.INDEPENDENTLY_AUDITED if found[claim].citable else Label.PROMOTED
    return [each for each in book.entries[claim].claim.premises if _falls_short(found[each], higher)]


def hold_up(book: Book, found: dict[str, Standing], claim: str) -> HoldUp | None:
    """Why a claim is no more than a candidate."""
    entry, standing = book.entries[claim], found[claim]
    if standing.label not in (Label.CANDIDATE, Label.SELF_AUDITED):
        return None
    if _failed(finding for finding in standing.findings if finding.claim == claim):
        return "failed"
    if any(found[premise].broken for premise in entry.claim.premises):
        return "waiting on a premise"
    if not any(check.kind in EXAMINATIONS and not check.by.imported for check in entry.checks):
        return "not examined"
    has_passed = any(check.kind == "audit" for check in book.passes(claim))
    return "waiting on a premise" if has_passed and weak_premises(book, found, claim) else "undecided"
