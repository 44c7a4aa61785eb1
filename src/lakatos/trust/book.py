"""A history of facts, and what it refuses to admit."""

import re
from dataclasses import dataclass, field, replace

from lakatos.errors import LakatosError
from lakatos.trust.facts import (
    UNSTATED,
    Approval,
    Arbitration,
    Check,
    Checker,
    Claim,
    Collation,
    Dismissal,
    External,
    Fact,
    Fidelity,
    Remark,
    Retraction,
    SourceCheck,
    handle,
)

_CITATION = re.compile(r"(C-)?(?<![0-9a-f])([0-9a-f]{8})(?![0-9a-f])")


class Rejected(LakatosError):
    """The fact cannot be part of this history."""


@dataclass(frozen=True)
class Finding:
    number: int
    claim: str  # the version that it was raised against
    remark: Remark
    by: Checker
    is_objection: bool
    external: External | None = None  # the quotation that it is about


@dataclass(frozen=True)
class Entry:
    """All that is on record about one hash."""

    claim: Claim
    earlier: frozenset[str]  # the versions that it revises, however far back
    checks: tuple[Check, ...] = ()
    raised: tuple[Finding, ...] = ()
    dismissed: frozenset[int] = frozenset()
    retracted: bool = False


@dataclass
class Book:
    """`plus` returns a new book. Entries are in the order of filing, so a premise comes before what uses it."""

    entries: dict[str, Entry] = field(default_factory=dict)
    by_statement: dict[str, tuple[str, ...]] = field(default_factory=dict)
    by_handle: dict[str, tuple[str, ...]] = field(default_factory=dict)
    on_quotations: dict[str, tuple[SourceCheck | Collation, ...]] = field(default_factory=dict)
    approvals: dict[str, Checker] = field(default_factory=dict)
    arbitrations: list[Arbitration] = field(default_factory=list)
    fidelities: list[Fidelity] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def plus(self, *facts: Fact) -> "Book":
        book = Book(**{name: part.copy() for name, part in vars(self).items()})
        for fact in facts:
            book._admit(fact)
        return book

    def counts(self, by: Checker) -> bool:
        """Whether its word can speak for a claim: it is capable, spoke here, and had prompts that are approved."""
        return by.capable and not by.imported and self.is_approved(by.own)

    def is_approved(self, own: str) -> bool:
        """The ladder's prompts need no approval. A user's own need a person's."""
        return not own or own in self.approvals

    def passes(self, claim: str) -> list[Check]:
        """Those that count. An inconclusive check is none."""
        return [check for check in self.entries[claim].checks if check.result == "pass" and self.counts(check.by)]

    def cited_in(self, text: str) -> set[str]:
        return {claim for _, digits in _CITATION.findall(text) for claim in self.by_handle.get(digits, ())}

    def with_citations(self, claim: Claim) -> Claim:
        """A proof that cites a claim has it as a premise, declared or not."""
        text = f"{claim.statement} {claim.proof}"
        for marked, digits in _CITATION.findall(text):
            if marked and digits not in self.by_handle:
                raise Rejected(f"It cites C-{digits}, and there is no such claim.")
        premises = tuple(sorted({*claim.premises, *self.cited_in(text)}))
        for premise in premises:
            if not self._entry(premise).claim.holds_on(claim.data):
                raise Rejected(f"It cites {handle(premise)}, which is about other data.")
        return replace(claim, premises=premises)

    def _admit(self, fact: Fact) -> None:
        if isinstance(fact, Claim):
            return self._file(fact)
        if isinstance(fact, Dismissal | Retraction | SourceCheck | Approval) and not fact.by.is_person:
            raise Rejected("Only a person can do that.")
        if isinstance(fact, SourceCheck | Collation):
            return self.on_quotations.update({fact.external: (*self.on_quotations.get(fact.external, ()), fact)})
        if isinstance(fact, Approval):
            return self.approvals.update({} if fact.by.imported else {fact.own: fact.by})
        entry = self._entry(fact.claim)
        match fact:
            case Check():
                self._vet(fact, entry)
                entry = self._raise(entry, fact.findings, fact.by, fact.kind == "objection", fact.external)
                entry = replace(entry, checks=(*entry.checks, fact))
            case Dismissal():
                self._require_findings(fact.findings)
                entry = replace(entry, dismissed=entry.dismissed.union(() if fact.by.imported else fact.findings))
            case Retraction():  # a finding too, so that a revision has to answer it
                entry = replace(self._raise(entry, (Remark(fact.reason),), fact.by, False, ""), retracted=True)
            case Fidelity():
                self.fidelities.append(fact)
            case Arbitration():
                self._entry(fact.other)
                self.arbitrations.append(fact)
        return self.entries.update({fact.claim: entry})

    def _entry(self, claim: str) -> Entry:
        if claim not in self.entries:
            raise Rejected(f"There is no claim {claim}.")
        return self.entries[claim]

    def _file(self, claim: Claim) -> None:
        if old := self.entries.get(claim.id):  # filing it again can name its authors, and never removes one
            named = [each for each in (*old.claim.authors, *claim.authors) if each != UNSTATED]
            authors = tuple({*named, *{UNSTATED}.intersection(old.claim.authors, claim.authors)})
            self.entries[claim.id] = replace(old, claim=replace(claim, authors=authors))
            return
        if not claim.authors:
            raise Rejected("A claim needs an author, if only an unknown one.")
        # Premises come first and are part of the hash, so they cannot form a cycle.
        if self.with_citations(claim).id != claim.id:
            raise Rejected("It cites a claim that is not among its premises.")
        same_statement = self.by_statement.get(claim.asserts, ())
        revised = {*claim.revises, *same_statement}
        self.entries[claim.id] = Entry(claim, frozenset(revised).union(*(self._entry(e).earlier for e in revised)))
        self.by_statement[claim.asserts] = (*same_statement, claim.id)
        self.by_handle[claim.id[:8]] = (*self.by_handle.get(claim.id[:8], ()), claim.id)

    def _vet(self, check: Check, entry: Entry) -> None:
        if check.by.is_person != (check.kind in ("endorsement", "objection")):
            raise Rejected("People endorse and object; models make the other checks.")
        if bool(check.findings) != (check.result == "fail"):
            raise Rejected("A check fails exactly when it has a finding.")
        self._require_findings(check.closes)
        if any(finding.number in check.closes for finding in entry.raised):
            raise Rejected("Asking again cannot close a finding against the same text.")

    def _require_findings(self, numbers: tuple[int, ...]) -> None:
        if not all(1 <= number <= len(self.findings) for number in numbers):
            raise Rejected("A finding cannot be closed before it is raised.")

    def _raise(self, entry: Entry, remarks: tuple[Remark, ...], by: Checker, is_objection: bool, about: str) -> Entry:
        quoted = {each.id: each for each in entry.claim.externals}.get(about)
        if about and not quoted:
            raise Rejected("The claim does not quote that theorem.")
        numbered = enumerate(remarks, len(self.findings) + 1)
        new = [Finding(number, entry.claim.id, remark, by, is_objection, quoted) for number, remark in numbered]
        self.findings += new
        return replace(entry, raised=(*entry.raised, *new))
