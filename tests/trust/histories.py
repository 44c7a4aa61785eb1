"""Random histories, small enough that the rare combinations come up. Some of the facts offered are inadmissible."""

import random
from dataclasses import replace

from lakatos.trust.facts import (
    Approval,
    Arbitration,
    Check,
    Checker,
    Claim,
    Collation,
    Dismissal,
    External,
    Fidelity,
    Remark,
    Retraction,
    SourceCheck,
    handle,
    negation,
)
from tests.trust.rules import DENIAL

GPT, CLAUDE = Checker("gpt", "openai", True), Checker("claude", "anthropic", True)
MODELS = [GPT, GPT, GPT, CLAUDE, CLAUDE, Checker("unnamed", None, True), Checker("small", "smollm", False)]
PEOPLE = [Checker.person("first"), Checker.person("second")]
AUTHORS = [
    ("openai",),
    ("openai",),
    ("anthropic",),
    ("openai", "anthropic"),
    (None,),
    ("unstated", "openai"),
    ("unstated",),
    ("person:first",),
]
THEOREM = External("A published theorem.", "Author, A book, 1999, Theorem 4")
NAMED = External("A classical theorem.", "Hall's theorem")
OWN = ["one ladder", "another ladder"]
TARGETS = ["problem", "amended problem", "problem/with a comma"]


class Author:
    """Offers one fact after another, given those admitted so far."""

    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.trouble = self.chance.choice([0.03, 0.1, 0.3])
        self.post = random.Random(f"bundles {seed}")
        self.imported = self.post.choice([0, 0, 0.25])

    def facts(self, history):
        facts = self._facts(history)
        if isinstance(facts[0], Claim) or self.post.random() >= self.imported:
            return facts
        return [replace(fact, by=replace(fact.by, imported=True)) for fact in facts]

    def _facts(self, history):
        claims = list(dict.fromkeys(fact.id for fact in history if isinstance(fact, Claim)))
        if not claims or self.chance.random() < 0.27:
            return [self._claim(history, claims)]
        claim = "0" * 32 if self._slips() else self.chance.choice(claims[-3:] + claims)
        findings = sum(len(f.findings) if isinstance(f, Check) else isinstance(f, Retraction) for f in history)
        numbers = tuple(n for n in range(1, findings + 1) if self.chance.random() < 0.7)
        numbers += (self.chance.choice([0, findings + 1]),) if self._slips() else ()
        model, person = self.chance.choice(MODELS), self.chance.choice(PEOPLE)
        if self._slips():
            model, person = person, model
        if self.chance.random() < self.trouble:
            return [self._trouble(claim, model, person)]
        closes = numbers if self.chance.random() < 0.4 else ()
        result = "inconclusive" if self.chance.random() < 0.1 else "pass"
        side, extent = (
            self.chance.choice(["proves", "refutes"]),
            self.chance.choice(["full"] * 4 + ["partial", "different"]),
        )
        both = [Check(claim, "audit", "pass", model, closes=closes), Check(claim, "reconstruction", "pass", model)]
        kind = self.chance.choice(["self-audit", "audit", "reconstruction", "cross-audit", "cross-audit", "rematch"])
        kind = "scoring" if kind == "rematch" and len(history) % 2 else kind
        return self.chance.choice([
            both,
            both,
            [Check(claim, kind, result, model, closes=closes)],
            [Check(claim, kind, result, model)],
            [Check(claim, "endorsement", "pass", person)],
            [Fidelity(claim, self.chance.choice(TARGETS), extent, side, model)],
            [Dismissal(claim, numbers, person) if findings else SourceCheck(THEOREM.id, person)],
        ])  # fmt: skip

    def _slips(self):
        return self.chance.random() < 0.03

    def _trouble(self, claim, model, person):
        remarks = () if self._slips() else (Remark("A gap."),) * self.chance.choice([1, 2])
        return self.chance.choice([
            Check(claim, self.chance.choice(["audit", "reconstruction", "cross-audit"]), "fail", model, remarks),
            Check(claim, "audit", "pass" if self._slips() else "fail", model, remarks),
            Check(claim, "objection", "fail", person, remarks),
            Retraction(claim, "It is wrong.", person),
        ])  # fmt: skip

    def _claim(self, history, claims):
        def some(share):
            return tuple(claim for claim in claims if self.chance.random() < share) + ("f" * 32,) * self._slips()

        authors = () if self._slips() else self.chance.choice(AUTHORS)
        if claims and self.chance.random() < 0.12:
            old = self.chance.choice([fact for fact in history if isinstance(fact, Claim)])
            return Claim(
                f" {old.statement}" if len(old.statement) < 20 else old.statement,
                old.proof,
                old.premises,
                old.externals,
                authors,
            )
        statement = f"Statement {self.chance.randrange(7)}."
        premises, cited = some(0.22), some(0.02)
        citations = " ".join(self.chance.choice([handle(claim), claim[:8]]) for claim in premises[:1] + cited)
        return Claim(
            self.chance.choice(
                [statement] * 6
                + [negation(statement)] * 2
                + [f" {DENIAL} {statement}", f"{DENIAL}\n{negation(statement)}"]
            ),
            f"Proof {len(history)}, for n = 12345678. {citations}",
            premises,
            (THEOREM,) * (self.chance.random() < 0.1),
            authors,
            some(0.05),
        )


class Scholar(Author):
    """Its claims quote theorems and answer one problem, and some of its checkers are the user's own."""

    def __init__(self, seed):
        super().__init__(seed)
        self.trouble = self.chance.choice([0, 0.05])
        self.theme = self.chance.choice([self._on_a_quotation, self._on_a_quotation, self._on_answers])

    def _facts(self, history):
        claims = list({fact.id: fact for fact in history if isinstance(fact, Claim)}.values())
        if len(claims) < 2 or self.chance.random() < 0.3:
            return super()._facts(history)
        model = replace(self.chance.choice(MODELS), own=self.chance.choice(["", "", "", *OWN]))
        person = self.chance.choice(MODELS if self._slips() else PEOPLE)
        if self.chance.random() < 0.06:
            return [Approval(self.chance.choice(OWN), person)]
        claim, quoted = self.chance.choice(claims), self.chance.choice([THEOREM, THEOREM, NAMED]).id
        if self.chance.random() < 0.3:
            audit = Check(claim.id, "audit", "pass", model, read_with=(quoted,) * self.chance.randrange(2))
            return [audit, Check(claim.id, "reconstruction", "pass", model)]
        return [self.theme(claims, claim.id, quoted, model, person)]

    def _on_a_quotation(self, claims, claim, quoted, model, person):
        pick = self.chance.choice
        verdict, note = pick(["same", "differs", "differs", "absent", "absent", "undecided"]), pick(["No.", "Never."])
        collation = Collation(
            quoted, verdict, model, pick(["preprint", "journal"]), is_recalled=pick([True, False, False])
        )
        return pick([
            *[collation] * 4,
            SourceCheck(quoted, person, pick(["holds", "objects", "objects", "withdraws", "withdraws"]), note),
            SourceCheck(quoted, person, pick(["objects", "withdraws"]), note),
            Check(claim, "quotation", "fail", model, (Remark("Not there."),), external=quoted),
            Check(claim, "objection", "fail", person, (Remark(note),), external=quoted),
            Fidelity(claim, TARGETS[0], "full", "proves", model, granted=pick([(), (quoted,)])),
        ])  # fmt: skip

    def _on_answers(self, claims, claim, quoted, model, person):
        pick = self.chance.choice
        reading = Fidelity(
            claim,
            pick(TARGETS[:1] * 5 + TARGETS),
            pick(["full"] * 7 + ["partial"]),
            pick(["proves"] * 7 + ["refutes"]),
            model,
        )
        other = "0" * 32 if self._slips() else pick(claims).id
        return pick([reading, reading, Arbitration(claim, other, pick([True, True, False]), model)])

    def _claim(self, history, claims):
        claim = super()._claim(history, claims)
        return replace(claim, externals=self.chance.choice([(), (THEOREM,), (THEOREM,), (NAMED,), (THEOREM, NAMED)]))
