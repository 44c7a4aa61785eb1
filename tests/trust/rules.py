"""The kernel's rules, said again in the plainest way: straight from the history, with no index and no ordering."""

import re
from dataclasses import replace
from functools import cache

from lakatos.trust.facts import (
    Approval,
    Arbitration,
    Check,
    Claim,
    Collation,
    Dismissal,
    Fidelity,
    Retraction,
    SourceCheck,
)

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
        every = (f for f in history for _ in (f.findings if isinstance(f, Check) else [f] * isinstance(f, Retraction)))
        self.raised_by = dict(enumerate(every, 1))
        for name in (
            "versions",
            "open",
            "reading",
            "oppose",
            "agreement",
            "objections",
            "would_be_promoted",
            "label",
            "under",
            "survives",
        ):
            setattr(self, name, cache(getattr(self, name)))

    def of(self, kind, claim=None):
        return [f for f in self.history if isinstance(f, kind) and (claim is None or f.claim == claim)]

    def here(self, kind, claim=None):
        """A sender's word can count against a claim, and for nothing else."""
        return [fact for fact in self.of(kind, claim) if not fact.by.imported]

    def counts(self, by):
        return by.capable and not by.imported and by.own in ("", *(each.own for each in self.here(Approval)))

    def passes(self, claim):
        return [each for each in self.of(Check, claim) if each.result == "pass" and self.counts(each.by)]

    def admits(self, fact):
        if isinstance(fact, Claim):
            cited = {claim for claim in self.claims if claim[:8] in fact.proof}
            known = all(any(c.startswith(h) for c in self.claims) for h in re.findall(r"C-(\w{8})", fact.proof))
            exist = {*fact.premises, *fact.revises} <= self.claims.keys()
            return fact.id in self.claims or bool(fact.authors and exist and known and cited <= set(fact.premises))
        person = fact.by.name in ("first", "second")
        if isinstance(fact, SourceCheck | Approval | Collation):
            return person or isinstance(fact, Collation)
        if fact.claim not in self.claims:
            return False
        if isinstance(fact, Check):
            of_others = {number for number, (claim, _) in self.findings.items() if claim != fact.claim}
            suits = person == (fact.kind in ("endorsement", "objection"))
            suits = suits and fact.external in ("", *(each.id for each in self.claims[fact.claim].externals))
            return suits and (fact.result == "fail") == bool(fact.findings) and set(fact.closes) <= of_others
        if isinstance(fact, Dismissal):
            return person and set(fact.findings) <= self.findings.keys()
        if isinstance(fact, Arbitration):
            return fact.other in self.claims
        return person or isinstance(fact, Fidelity)

    def authors(self, claim):
        return {family for filed in self.of(Claim) if filed.id == claim for family in filed.authors}

    def authors_stated(self, claim):
        return any("unstated" not in filed.authors for filed in self.of(Claim) if filed.id == claim)

    def families_known(self, claim):
        return self.authors_stated(claim) and None not in self.authors(claim)

    def passers(self, claim, kind):
        return {each.by.family for each in self.passes(claim) if each.kind == kind}

    def versions(self, claim):
        before = list(self.claims)[: list(self.claims).index(claim)]
        ours = self.claims[claim]
        revised = [other for other in before if other in ours.revises or words(self.claims[other]) == words(ours)]
        return frozenset({claim}.union(*map(self.versions, revised)))

    def open(self, claim):
        def dismissed(number, on):
            return any(number in each.findings for each in self.here(Dismissal, on))

        closed = {number for each in self.passes(claim) for number in each.closes} | set(
            filter(self.cleared, self.findings)
        )
        return [
            number
            for number, (against, _) in self.findings.items()
            if against in self.versions(claim)
            and not (dismissed(number, against) or dismissed(number, claim) or number in closed)
        ]

    def failed(self, claim):
        return any(not self.findings[number][1] for number in self.open(claim))

    def by_models(self, claim):
        ever_failed = any(each == (claim, False) and not self.quotation_of(n) for n, each in self.findings.items())
        examined = self.passers(claim, "audit") and self.passers(claim, "reconstruction")
        return bool(examined or self.passers(claim, "scoring")) and not ever_failed

    def overruled(self, claim):
        dismissed = {n for version in self.versions(claim) for e in self.here(Dismissal, version) for n in e.findings}
        return [number for number in sorted(dismissed) if not self.findings[number][1]]

    def rests_on_a_person(self, claim):
        return bool(self.overruled(claim) or (self.passers(claim, "endorsement") and not self.by_models(claim)))

    def weak_premises(self, claim):
        enough = ["independently audited"] if self.label(claim) in CITABLE else CITABLE
        return [each for each in self.claims[claim].premises if self.label(each) not in enough]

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
        heard = [f for f in self.of(Fidelity) if f.extent != "full" or self.counts(f.by)]
        about = [f for f in heard if words(self.claims[f.claim]) == words(self.claims[claim])]
        readings = [each for each in about if each.target == target and each.by.capable]
        found = next((r for extent in ("different", "partial", "full") for r in readings if r.extent == extent), None)
        return found and replace(found, granted=tuple(sorted(self.granted(target))))

    def granted(self, target=None):
        return {e for f in self.of(Fidelity) if self.counts(f.by) and target in (None, f.target) for e in f.granted}

    def wordings(self, target):
        return {f.target for f in self.of(Fidelity) if f.target.split("/")[0] == target.split("/")[0]}

    def oppose(self, one, other):
        a, b = words(self.claims[one]), words(self.claims[other])
        targets = {f.target for f in self.of(Fidelity)}
        readings = [(self.reading(one, t), self.reading(other, u)) for t in targets for u in self.wordings(t)]
        settle = any(x and y and x.extent == y.extent == "full" and x.side != y.side for x, y in readings)
        return settle or False in self.arbitrations(one, other) or a == f"{DENIAL} {b}" or b == f"{DENIAL} {a}"

    def suspended(self, claim):
        return self.would_be_promoted(claim) and any(
            self.would_be_promoted(c) and self.oppose(claim, c) for c in self.claims
        )

    def survives(self, claim):
        return self.would_be_promoted(claim) and not any(map(self.suspended, self.under(claim)))

    def refuted(self, claim):
        return any(self.survives(c) and self.oppose(claim, c) and not self.conditions(c) for c in self.claims)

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

    def hold_up(self, claim):
        premises = self.claims[claim].premises
        if self.label(claim) not in ("candidate", "self-audited"):
            return None
        if any(self.findings[number] == (claim, False) for number in self.open(claim)):
            return "failed"
        has_passed = self.passers(claim, "audit")
        if any(self.broken(each) or (has_passed and self.label(each) not in CITABLE) for each in premises):
            return "waiting on a premise"
        return (
            "undecided" if {c.kind for c in self.here(Check, claim)} & {"audit", "reconstruction"} else "not examined"
        )

    def objections(self, quoted):
        """Each that neither its author has withdrawn since, nor a person here has answered."""
        said = [each for each in self.of(SourceCheck) if each.external == quoted.id]

        def ends(later, objection):
            withdraws = later.stance == "withdraws" and later.by == objection.by
            return withdraws or (later.stance == "holds" and not later.by.imported)

        return [e for n, e in enumerate(said) if e.stance == "objects" and not any(ends(x, e) for x in said[n:])]

    def vouchers(self, quoted):
        return [each.by for each in self.here(SourceCheck) if (each.external, each.stance) == (quoted.id, "holds")]

    def agreement(self, quoted):
        said = [each for each in self.of(Collation) if each.external == quoted.id]
        said = [each for each in said if each.verdict == "absent" or self.counts(each.by)]
        said = [each for each in said if "Hall" in quoted.source or not each.is_recalled]
        by_text = [{each.verdict for each in said if each.text == text} for text in {each.text for each in said}]
        worst = {next(v for v in ("absent", "undecided", "differs", "same") if v in each) for each in by_text}
        worst |= {"same"} if self.vouchers(quoted) else {"undecided"}
        return next(each for each in ("same", "differs", "absent", "undecided") if each in worst)

    def quotation_of(self, number):
        fact = self.raised_by[number]
        return next((e for e in self.claims[fact.claim].externals if e.id == getattr(fact, "external", "")), None)

    def cleared(self, number):
        fact, quoted = self.raised_by[number], self.quotation_of(number)
        if quoted and fact.kind == "objection":
            return not any((each.by, each.note) == (fact.by, fact.findings[0].text) for each in self.objections(quoted))
        return bool(quoted) and not self.lacking(quoted)

    def lacking(self, quoted):
        return self.agreement(quoted) == "absent" and quoted.id not in self.granted()

    def findings_due(self):
        """As claim, quotation, kind and who."""
        due = []
        for claim, quoted in ((c, each) for c, text in self.claims.items() for each in text.externals):
            raised = [each for each in self.of(Check, claim) if each.external == quoted.id]
            said = [(each.by, each.findings[0].text) for each in raised]
            due += [
                (claim, quoted.id, "objection", e.by) for e in self.objections(quoted) if (e.by, e.note) not in said
            ]
            if self.lacking(quoted) and "quotation" not in [each.kind for each in raised]:
                due.append((claim, quoted.id, "quotation", None))
        return due

    def conditions(self, claim):
        def confirmed(user, quoted):
            survived = any(quoted.id in each.read_with for each in self.passes(user))
            return not self.objections(quoted) and self.agreement(quoted) in ("same", *["differs"] * survived)

        return {each for c in self.under(claim) for each in self.claims[c].externals if not confirmed(c, each)}

    def arbitrations(self, one, other):
        """Whether both can hold, by each word that counts."""
        pair = {words(self.claims[one]), words(self.claims[other])}
        about = [f for f in self.of(Arbitration) if {words(self.claims[f.claim]), words(self.claims[f.other])} == pair]
        return {
            f.both_hold for f in about if len(pair) == 2 and f.by.capable and (self.counts(f.by) or not f.both_hold)
        }

    def uncompared(self, claim, ours):
        others = [c for c in self.claims if words(self.claims[c]) != words(self.claims[claim])]
        readings = [(c, self.reading(c, target)) for c in others for target in self.wordings(ours.target)]
        rivals = [c for c, theirs in readings if theirs and (theirs.extent, theirs.side) == ("full", ours.side)]
        return {each for each in rivals if not self.arbitrations(claim, each)}

    def settlement(self, claim, target):
        ours = self.reading(claim, target)
        if not (ours and ours.extent == "full" and self.label(claim) in CITABLE):
            return "unsettled"
        if any(self.label(each) in CITABLE for each in self.uncompared(claim, ours)):
            return "unsettled"
        return "settled" if {each.id for each in self.conditions(claim)} <= set(ours.granted) else "conditional"
