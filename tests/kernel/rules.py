"""The kernel's rules, said again in the plainest way: straight from the history, with no index and no ordering."""

import re
from functools import cache

from lakatos.trust.facts import Check, Claim, Dismissal, Fidelity, Retraction, SourceCheck

CITABLE = ("promoted", "independently audited")
DENIAL = "The following statement is false."


def words(claim):
    return " ".join(claim.statement.split()).replace(f"{DENIAL} {DENIAL} ", "")


class Rules:
    def __init__(self, history):
        self.history = history
        self.claims = {}
        for claim in self.of(Claim):
            self.claims.setdefault(claim.id, claim)
        raised = [
            (fact.claim, getattr(fact, "kind", "") == "objection")
            for fact in history
            for _ in (fact.findings if isinstance(fact, Check) else [fact] * isinstance(fact, Retraction))
        ]
        self.findings = dict(enumerate(raised, 1))
        for name in ("versions", "open", "would_be_promoted", "label", "under", "survives"):
            setattr(self, name, cache(getattr(self, name)))

    def of(self, kind, claim=None):
        return [f for f in self.history if isinstance(f, kind) and (claim is None or f.claim == claim)]

    def here(self, kind, claim=None):
        """A sender's word can count against a claim, and for nothing else."""
        return [fact for fact in self.of(kind, claim) if not fact.by.imported]

    def admits(self, fact):
        if isinstance(fact, Claim):
            cited = {claim for claim in self.claims if claim[:8] in fact.proof}
            known = all(any(c.startswith(h) for c in self.claims) for h in re.findall(r"C-(\w{8})", fact.proof))
            exist = {*fact.premises, *fact.revises} <= self.claims.keys()
            return fact.id in self.claims or bool(fact.authors and exist and known and cited <= set(fact.premises))
        person = fact.by.name in ("first", "second")
        if isinstance(fact, SourceCheck):
            return person
        if fact.claim not in self.claims:
            return False
        if isinstance(fact, Check):
            of_others = {number for number, (claim, _) in self.findings.items() if claim != fact.claim}
            suits = person == (fact.kind in ("endorsement", "objection"))
            return suits and (fact.result == "fail") == bool(fact.findings) and set(fact.closes) <= of_others
        if isinstance(fact, Dismissal):
            return person and set(fact.findings) <= self.findings.keys()
        return person or isinstance(fact, Fidelity)

    def authors(self, claim):
        return {family for filed in self.of(Claim) if filed.id == claim for family in filed.authors}

    def authors_stated(self, claim):
        return any("unstated" not in filed.authors for filed in self.of(Claim) if filed.id == claim)

    def families_known(self, claim):
        return self.authors_stated(claim) and None not in self.authors(claim)

    def passers(self, claim, kind):
        return {
            c.by.family for c in self.here(Check, claim) if (c.kind, c.result, c.by.capable) == (kind, "pass", True)
        }

    def versions(self, claim):
        before = list(self.claims)[: list(self.claims).index(claim)]
        ours = self.claims[claim]
        revised = [other for other in before if other in ours.revises or words(self.claims[other]) == words(ours)]
        return frozenset({claim}.union(*map(self.versions, revised)))

    def open(self, claim):
        def dismissed(number, on):
            return any(number in each.findings for each in self.here(Dismissal, on))

        closed = {n for c in self.here(Check, claim) if c.result == "pass" and c.by.capable for n in c.closes}
        return [
            number
            for number, (against, _) in self.findings.items()
            if against in self.versions(claim)
            and not (dismissed(number, against) or dismissed(number, claim) or number in closed)
        ]

    def failed(self, claim):
        return any(not self.findings[number][1] for number in self.open(claim))

    def by_models(self, claim):
        ever_failed = (claim, False) in self.findings.values()
        return bool(self.passers(claim, "audit") and self.passers(claim, "reconstruction")) and not ever_failed

    def backed(self, claim):
        return not self.failed(claim) and bool(self.by_models(claim) or self.passers(claim, "endorsement"))

    def independent(self, claim):
        authors, people = self.authors(claim), self.passers(claim, "endorsement")
        one_will_do = self.by_models(claim) and self.authors_stated(claim)
        second_opinion = any(p not in authors and (one_will_do or people - {p}) for p in people)
        other_families = self.passers(claim, "cross-audit") - authors - {None}
        return second_opinion or bool(self.families_known(claim) and other_families)

    def under(self, claim):
        """The claim and all that it is built on."""
        return frozenset({claim}.union(*map(self.under, self.claims[claim].premises)))

    def would_be_promoted(self, claim):
        return all(self.backed(c) and not self.open(c) and not self.of(Retraction, c) for c in self.under(claim))

    def reading(self, claim, target):
        heard = [f for f in self.of(Fidelity) if f.extent != "full" or not f.by.imported]
        about = [f for f in heard if words(self.claims[f.claim]) == words(self.claims[claim])]
        readings = [each for each in about if each.target == target and each.by.capable]
        return next((r for extent in ("different", "partial", "full") for r in readings if r.extent == extent), None)

    def oppose(self, one, other):
        a, b = words(self.claims[one]), words(self.claims[other])
        readings = [(self.reading(one, t), self.reading(other, t)) for t in {f.target for f in self.of(Fidelity)}]
        settle = any(x and y and x.extent == y.extent == "full" and x.side != y.side for x, y in readings)
        return settle or a == f"{DENIAL} {b}" or b == f"{DENIAL} {a}"

    def suspended(self, claim):
        return self.would_be_promoted(claim) and any(
            self.would_be_promoted(c) and self.oppose(claim, c) for c in self.claims
        )

    def survives(self, claim):
        return self.would_be_promoted(claim) and not any(map(self.suspended, self.under(claim)))

    def refuted(self, claim):
        return any(self.survives(other) and self.oppose(claim, other) for other in self.claims)

    def broken(self, claim):
        return any(
            self.failed(c) or self.of(Retraction, c) or self.suspended(c) or self.refuted(c) for c in self.under(claim)
        )

    def label(self, claim):
        if self.refuted(claim):
            return "refuted"
        if self.suspended(claim):
            return "suspended"
        if self.of(Retraction, claim):
            return "retracted"
        if self.broken(claim):
            return "candidate"
        if self.survives(claim):
            return CITABLE[all(map(self.independent, self.under(claim)))]
        if self.backed(claim):
            return "verifier-backed"
        return "self-audited" if self.passers(claim, "self-audit") & self.authors(claim) else "candidate"
