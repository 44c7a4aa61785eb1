"""Every rule by which a label follows from a book. A label is computed, and never stored."""

from collections.abc import Iterable
from enum import StrEnum
from operator import attrgetter
from typing import NamedTuple, get_args

from lakatos.trust.book import Book, Entry, Finding
from lakatos.trust.facts import UNSTATED, Check, Claim, Extent, Fidelity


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
    own = {claim: _own_label(entry, findings[claim]) for claim, entry in book.entries.items()}
    opposed = opponents(book)

    def under(overruled: dict[str, Label]) -> dict[str, Standing]:
        found: dict[str, Standing] = {}
        for claim, entry in book.entries.items():
            premises = [found[premise] for premise in entry.claim.premises]
            has_fallen = any(premise.broken for premise in premises)
            broken = has_fallen or claim in overruled or entry.retracted or _failed(findings[claim])
            label = overruled.get(claim) or _capped(own[claim], premises, has_fallen)
            found[claim] = Standing(label, findings[claim], len(entry.earlier) + 1, broken)
        return found

    def facing_a_promoted_opponent(found: dict[str, Standing]) -> list[str]:
        return [claim for claim, others in opposed.items() for other in others if found[other].citable]

    if not (contested := facing_a_promoted_opponent(alone := under({}))):
        return alone
    suspended = {claim: Label.SUSPENDED for claim in contested if alone[claim].citable}
    return under(suspended | dict.fromkeys(facing_a_promoted_opponent(under(suspended)), Label.REFUTED))


def passes(entry: Entry) -> list[Check]:
    """Only a capable checker raises a label. An inconclusive check raises none, and nor does a sender's word."""
    return [check for check in entry.checks if check.result == "pass" and check.by.capable and not check.by.imported]


def is_independent(family: str | None, claim: Claim) -> bool:
    """An unknown family, on either side, may be the same one."""
    return family is not None and family not in claim.authors and {None, UNSTATED}.isdisjoint(claim.authors)


def open_findings(book: Book, entry: Entry) -> tuple[Finding, ...]:
    """An edit loses the passes, and with them the closing of any finding. It keeps the findings."""
    found = []
    for version in (entry, *map(book.entries.__getitem__, entry.earlier)):
        for finding in version.raised:
            dismissed = finding.number in version.dismissed or finding.number in entry.dismissed
            if not dismissed and not any(finding.number in check.closes for check in passes(entry)):
                found.append(finding)
    return tuple(sorted(found, key=attrgetter("number")))


def _failed(findings: Iterable[Finding]) -> bool:
    return any(not finding.is_objection for finding in findings)


def _own_label(entry: Entry, findings: tuple[Finding, ...]) -> Label:
    """What its own checks support, whatever its premises."""
    if entry.retracted:
        return Label.RETRACTED
    if _failed(findings):
        return Label.CANDIDATE
    passed = passes(entry)
    kinds = {check.kind for check in passed}
    people = {check.by.family for check in passed if check.kind == "endorsement"}
    # Where a person has overruled a failure, it is that person's word and not the models'.
    by_models = {"audit", "reconstruction"} <= kinds and not _failed(entry.raised)
    if not (by_models or people):
        by_author = any(check.kind == "self-audit" and check.by.family in entry.claim.authors for check in passed)
        return Label.SELF_AUDITED if by_author else Label.CANDIDATE
    if findings:
        return Label.VERIFIER_BACKED
    # Someone who stands in for the models is not also the second opinion, nor is someone who may be the author.
    one_is_enough = by_models and UNSTATED not in entry.claim.authors
    by_person = people.difference(entry.claim.authors) and (one_is_enough or len(people) > 1)
    by_family = any(check.kind == "cross-audit" and is_independent(check.by.family, entry.claim) for check in passed)
    return Label.INDEPENDENTLY_AUDITED if by_person or by_family else Label.PROMOTED


def _capped(label: Label, premises: list[Standing], has_fallen: bool) -> Label:
    """A claim is citable no higher than its weakest premise, and falls to candidate with a broken one."""
    if has_fallen and label is not Label.RETRACTED:
        return Label.CANDIDATE
    if label not in CITABLE:
        return label
    if not all(premise.citable for premise in premises):
        return Label.VERIFIER_BACKED
    return Label.PROMOTED if any(premise.label is Label.PROMOTED for premise in premises) else label


def fidelities(book: Book) -> dict[tuple[str, str], Fidelity]:
    """By problem and statement. The least favourable capable reading stands, so asking again gains nothing."""
    found: dict[tuple[str, str], Fidelity] = {}
    for reading in sorted(book.fidelities, key=lambda each: get_args(Extent).index(each.extent)):
        if reading.by.capable and not (reading.by.imported and reading.extent == "full"):
            found.setdefault((reading.target, book.entries[reading.claim].claim.asserts), reading)
    return found


def opponents(book: Book) -> dict[str, list[str]]:
    """For each claim, those that deny its statement, or that settle the same problem the other way."""
    full = [(statement, each) for (_, statement), each in fidelities(book).items() if each.extent == "full"]
    rivals: dict[str, list[str]] = {}
    for statement, ours in full:
        against = [other for other, theirs in full if theirs.target == ours.target and theirs.side != ours.side]
        rivals.setdefault(statement, []).extend(against)
    return {
        claim: [
            other
            for statement in (entry.claim.denies, *rivals.get(entry.claim.asserts, ()))
            for other in book.by_statement.get(statement, ())
        ]
        for claim, entry in book.entries.items()
    }
