"""Claims that a scorer can decide. Code words them, so that a score proves all that they say.

Stored claims are recognised by this very wording. To change it, keep reading the old one.
"""

import re
import string
import textwrap
from dataclasses import dataclass
from decimal import Decimal

from lakatos.store.claim_records import Case
from lakatos.tools.scoring.jobs import BOUND, Verdict, digest
from lakatos.trust.facts import Check, Checker, Claim, Remark

_SCORER = """Here is a task.

{task}

An object for it is written in JSON, as follows.

{form}

The function `score` of the scorer {scorer} below is right for this task, when its arithmetic is exact and each decimal
means the number that is written. Suppose that it is given finite numbers, strings, lists and mappings, and returns a
value. Then they describe an object that the task admits, and the value is the following quantity, which a search for
what the task asks should make {size}: {quantity}

{fence}python
{code}
{fence}"""
_OF_A_TASK = """The task below admits an object for which the following is {relation} ${bound}$: {quantity}

{task}"""
_OF_A_SCORER = """The scorer {scorer} below accepts an object, and gives it a score of {relation} ${bound}$.

{fence}python
{code}
{fence}"""
_PROOF = """The object {name} below is one. The scorer {scorer} accepts it,
also in exact arithmetic.

```json
{object}
```"""
_FORMS = {"bound": BOUND, "fence": "`{3,}", "relation": "at least|at most"}
_FORMS |= {"task": r">[^\n]*(?:\n>[^\n]*)*", "quantity": r"[^\n]*"}
_FORMS["form"] = _FORMS["task"]


def _fields(template: str, text: str) -> dict[str, str]:
    """Nothing, unless the text has this wording."""
    if not text.startswith(template.partition("{")[0]):
        return {}
    pattern, seen = "", set[str]()
    for words, name, _, _ in string.Formatter().parse(template):
        field = f"(?P={name})" if name in seen else f"(?P<{name}>{_FORMS.get(name, '.*?')})" if name else ""
        pattern, seen = pattern + re.escape(words) + field, seen | {name or ""}
    found = re.fullmatch(pattern, text, re.S)
    return found.groupdict() if found else {}


def lemmas_promoted(case: Case) -> int:
    """That a scorer is right, or accepts some object, is by itself no progress towards a proof."""
    citable = (case.claim(each) for each in case.filings if case.standings[each].citable)
    return sum(not (_fields(_SCORER, each.statement) or _fields(_PROOF, each.proof)) for each in citable)


def _quoted(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in text.strip().split("\n"))


def _unquoted(text: str) -> str:
    return re.sub(r"(?m)^> ?", "", text)


@dataclass(frozen=True)
class Standard:
    """A scorer and its direction. If models wrote it, also what it is said to measure."""

    code: str
    minimise: bool
    task: str = ""
    form: str = ""
    quantity: str = ""

    def _wording(self) -> dict[str, str]:
        longest = max(map(len, re.findall("`+", self.code)), default=0)
        return {
            "scorer": digest(self.code),
            "code": self.code.strip(),
            "fence": "`" * max(3, longest + 1),
            "size": "small" if self.minimise else "large",
            "relation": "at most" if self.minimise else "at least",
            "task": _quoted(self.task),
            "form": _quoted(self.form),
            "quantity": " ".join(self.quantity.split()),
        }

    def is_for(self, problem: str, *, minimise: bool) -> bool:
        """The user's own scorer says nothing of any problem."""
        return self.minimise == minimise and self.task.split() in ([], problem.split())

    def is_right(self, argument: str, ideas: tuple[str, ...]) -> Claim:
        """For the ladder."""
        return Claim(_SCORER.format(**self._wording()), argument, title="The scorer is right", ideas=ideas)


@dataclass(frozen=True)
class Certificate:
    standard: Standard
    object: str
    bound: str
    premise: str = ""  # the claim that the scorer is right, if models wrote it
    data: str = ""  # the digest of the user's files, which the scorer can read

    @property
    def claim(self) -> Claim:
        words = self.standard._wording() | {"bound": self.bound}
        proof = _PROOF.format(name=digest(self.object), object=self.object.strip(), **words)
        statement = (_OF_A_TASK if self.premise else _OF_A_SCORER).format(**words)
        title = textwrap.shorten(f"An object of score {self.bound}", 60)
        return Claim(statement, proof, premises=(self.premise,) * bool(self.premise), title=title, data=self.data)

    @classmethod
    def of(cls, case: Case, name: str) -> "Certificate | None":
        """If the claim and its premise are, to the letter, what one would make."""
        claim = case.claim(name)
        if not (proof := _fields(_PROOF, claim.proof)) or len(claim.premises) > 1:
            return None
        premise = "".join(claim.premises)
        if not (said := _fields(_OF_A_TASK if premise else _OF_A_SCORER, claim.statement)):
            return None
        standard = Standard(said.get("code", ""), said["relation"] == "at most")
        if premise:
            if not (of := _fields(_SCORER, stated := case.claim(premise).statement)):
                return None
            standard = Standard(
                of["code"], standard.minimise, _unquoted(of["task"]), _unquoted(of["form"]), of["quantity"]
            )
            if standard.is_right("", ()).statement != stated:
                return None
        found = cls(standard, f"{proof['object']}\n", said["bound"], premise, claim.data)
        made = found.claim
        return found if (made.id, made.statement, made.proof) == (name, claim.statement, claim.proof) else None

    def check(self, verdict: Verdict, *, is_sandboxed: bool) -> Check:
        """`verdict` is the scorer's on this object, from this machine."""
        by = Checker(f"the scorer {digest(self.standard.code)}", capable=True)
        name, minimise = self.claim.id, self.standard.minimise
        if verdict.status == "floating" or not verdict.was_reached or not is_sandboxed:
            why = verdict.why or "there is no sandbox, so a program could have reached the scorer"
            return Check(name, "scoring", "inconclusive", by, note=f"It could not be confirmed: {why.rstrip('.')}.")
        if verdict.status != "exact":
            return Check(name, "scoring", "fail", by, (Remark(f"The scorer does not accept it. {verdict.why}"),))
        score, claimed = Decimal(verdict.bound(minimise)), Decimal(self.bound)
        if score > claimed if minimise else score < claimed:
            return Check(name, "scoring", "fail", by, (Remark(f"Its score is {score}."),))
        return Check(name, "scoring", "pass", by, note=f"In exact arithmetic, its score is {score}.")
