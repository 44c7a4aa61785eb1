"""What can be put on record about a claim. A fact is never changed or removed."""

import hashlib
import json
import re
import unicodedata
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

Kind = Literal[
    "self-audit",
    "rerun",
    "scoring",
    "quotation",
    "audit",
    "reconstruction",
    "cross-audit",
    "rematch",
    "endorsement",
    "objection",
]
Result = Literal["pass", "fail", "inconclusive"]
Extent = Literal["different", "partial", "full"]
Side = Literal["proves", "refutes"]
Agreement = Literal["absent", "undecided", "differs", "same"]  # the least favourable first
Stance = Literal["holds", "objects", "withdraws"]

BY_CODE = ("rerun", "scoring")  # the checks that no model makes
UNSTATED = "unstated"  # among the authors of a text that the user brought without saying who wrote it
_DENIAL = "The following statement is false."
_DENIED = re.compile(r"\s*" + r"\s+".join(map(re.escape, _DENIAL.split())) + r"\s+")
_STOP = re.compile(r"[,;:.]+(?=\s|$)")
_CITES_A_WORK = re.compile(
    r"[,;:\[\]“=<>]|(?<!\\)\"|\([^()]* |\\cite|\d\d|[ ~.]\d+(?![\w-])|\b(?i:theorem|lemma|proposition)[ ~][A-Z]\b"
    r"|\b(?i:et al|paper|preprint|book|article|thesis|main (?:theorem|result))\b| - |^[A-Z]\S+ and [A-Z]\S+$"
)
_NUMBERED_CLASSIC = re.compile(r"Hilbert\S* (?i:theorem|satz) 90|(?:Cartan|Quillen)\S* (?i:theorem) [AB]")
_QUALIFIED = re.compile(r"(.*\b(?:[Tt]heorem|[Ll]emma|[Ii]nequality|[Ff]ormula))(?:, [a-z -]+| \([a-z -]+\))")
_WORDS_OF_A_NAME = 9


def fingerprint(*texts: str) -> str:
    """Spacing and line breaks are no part of a text."""
    return hashlib.sha256(
        json.dumps([unicodedata.normalize("NFC", text).split() for text in texts]).encode()
    ).hexdigest()[:32]


def gist(text: str) -> str:
    """The fingerprint of a text without the commas and stops between its words. They mend nothing."""
    return fingerprint(_STOP.sub("", text))


def problem_behind(target: str) -> str:
    """A problem that differs from a known one only in its commas has the target KNOWN/OWN."""
    return target.partition("/")[0]


def negation(statement: str) -> str:
    """A counterexample claims exactly this, so that checking it also checks that it hits its mark."""
    denials = 0
    while found := _DENIED.match(statement):
        statement, denials = statement[found.end() :], denials + 1
    return statement if denials % 2 else f"{_DENIAL}\n\n{statement}"


def handle(claim: str) -> str:
    """How people and proofs name a claim. `C4` would be a cycle, so it is a piece of the hash."""
    return f"C-{claim[:8]}"


@dataclass(frozen=True)
class Checker:
    name: str
    family: str | None = None  # a person's is "person:NAME"
    capable: bool = False
    imported: bool = False  # what it said came in a bundle
    own: str = ""  # the digest of a user's own prompts, if it was not asked with the ladder's
    call: str = ""  # RUN/NUMBER, the call whose reply this is

    @classmethod
    def person(cls, name: str) -> "Checker":
        return cls(name, f"person:{name.casefold()}", capable=True)

    @property
    def is_person(self) -> bool:
        return (self.family or "").startswith("person:")

    @property
    def in_words(self) -> str:
        return f"{self.name} (the sender's word)" if self.imported else self.name


@dataclass(frozen=True)
class External:
    """A theorem that a proof quotes. What is built on it is conditional until it is confirmed."""

    statement: str
    source: str
    is_late: bool = field(default=False, compare=False)  # found in a stored proof, whose claim has its name already

    @cached_property
    def id(self) -> str:
        return f"E-{fingerprint(self.statement, self.source)[:12]}"

    @property
    def is_named(self) -> bool:
        """Whether its source is a name alone, such as "Hall's marriage theorem", with no work, year or number."""
        name = qualified[1] if (qualified := _QUALIFIED.fullmatch(self.source)) else self.source
        is_bare = len(self.source.split()) <= _WORDS_OF_A_NAME and not _CITES_A_WORK.search(name)
        return is_bare or bool(_NUMBERED_CLASSIC.fullmatch(name))


@dataclass(frozen=True)
class Claim:
    statement: str
    proof: str
    premises: tuple[str, ...] = ()
    externals: tuple[External, ...] = ()
    authors: tuple[str | None, ...] = (None,)  # the families that had a part in it; None is an unknown one
    revises: tuple[str, ...] = ()
    title: str = ""
    ideas: tuple[str, ...] = ()
    macros: str = ""  # the definitions that its text uses
    data: str = ""  # the digest of the user's files that it is about. On other files the same words are another claim

    @cached_property
    def id(self) -> str:
        rests_on = sorted({*self.premises, *(each.id for each in self.externals if not each.is_late)})
        return self._name(self.statement, self.proof, *rests_on, *filter(None, [self.macros]))

    @cached_property
    def asserts(self) -> str:
        return self._name(negation(negation(self.statement)))

    @cached_property
    def denies(self) -> str:
        return self._name(negation(self.statement))

    def holds_on(self, data: str) -> bool:
        """Whether a run with this data may rely on it."""
        return self.data in ("", data)

    def _name(self, *texts: str) -> str:
        # Hashed from another shape, so that no choice of words gives the name of a claim about data.
        plain = fingerprint(*texts)
        return hashlib.sha256(f"{plain} {self.data}".encode()).hexdigest()[:32] if self.data else plain


@dataclass(frozen=True)
class Remark:
    text: str
    quote: str = ""
    risk: Literal["high", "medium", "low"] = "medium"


@dataclass(frozen=True)
class Check:
    claim: str
    kind: Kind
    result: Result
    by: Checker
    findings: tuple[Remark, ...] = ()
    closes: tuple[int, ...] = ()  # inherited findings that the checker found mended
    risks: tuple[Remark, ...] = ()  # steps that held, and that a referee should still look at
    note: str = ""
    external: str = ""  # the quotation that its findings are about. They fall when that is cleared
    read_with: tuple[str, ...] = ()  # the quotations in whose place the auditor had the source's own statement


@dataclass(frozen=True)
class Dismissal:
    """A person rules that these findings do not stand against the claim."""

    claim: str
    findings: tuple[int, ...]
    by: Checker


@dataclass(frozen=True)
class Retraction:
    claim: str
    reason: str
    by: Checker


@dataclass(frozen=True)
class SourceCheck:
    """A person's word on a quotation."""

    external: str
    by: Checker
    stance: Stance = "holds"
    note: str = ""


@dataclass(frozen=True)
class Collation:
    """A model has held a quotation against one text."""

    external: str
    verdict: Agreement
    by: Checker
    text: str  # its hash
    record: str = ""  # what that text is
    says: str = ""  # its own words, as code has found them there
    note: str = ""
    is_recalled: bool = False  # the text is a model's statement of a theorem, from its name alone


@dataclass(frozen=True)
class Arbitration:
    """Whether the statements of two answers can both be true."""

    claim: str
    other: str
    both_hold: bool
    by: Checker
    note: str = ""


@dataclass(frozen=True)
class Approval:
    """A person lets checkers with these prompts of the user's own raise labels."""

    own: str
    by: Checker


@dataclass(frozen=True)
class Fidelity:
    """How far a claim's statement answers a problem. `target` names the problem as it stood."""

    claim: str
    target: str
    extent: Extent
    side: Side
    by: Checker
    note: str = ""
    granted: tuple[str, ...] = ()  # the quotations that the problem itself lets one assume


Fact = Claim | Check | Dismissal | Retraction | SourceCheck | Collation | Fidelity | Arbitration | Approval


def as_imported(fact: Fact) -> Fact:
    """Who wrote a claim is the sender's word too, so no check here is known to be independent of its authors."""
    if isinstance(fact, Claim):
        return replace(fact, authors=(*fact.authors, UNSTATED))
    return replace(fact, by=replace(fact.by, imported=True))
