"""Random histories, small enough that the rare combinations come up. Some of the facts offered are inadmissible."""

import random
from dataclasses import replace

from lakatos.trust.facts import (
    Check,
    Checker,
    Claim,
    Dismissal,
    External,
    Fidelity,
    Remark,
    Retraction,
    SourceCheck,
    handle,
    negation,
)
from tests.kernel.rules import DENIAL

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
THEOREM = External("A published theorem.", "A book.")
TARGETS = ["problem", "amended problem"]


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
