"""What a note calls its claims."""

import itertools
import re
from collections.abc import Sequence

from lakatos.export.prose.reader import PassageReader
from lakatos.runs.outcome import Outcome
from lakatos.store.claim_records import Case
from lakatos.trust.facts import handle

_NUMBERED = r"(?:lemma|claim|proposition|theorem|corollary)[ ~](\d+(?:\.\d+)*)"


def names_of(
    case: Case, shown: Sequence[str], final: str | None, outcome: Outcome, reader: PassageReader
) -> dict[str, str]:
    """By handle. A lemma keeps the number that its text gives it, since the other proofs cite it by that."""
    lemmas = [claim for claim in shown if claim != final]
    numbers: dict[str, str] = {}
    for claim in lemmas:
        text = case.claim(claim)
        stated, titled = reader.theorem_in(text.proof), re.match(_NUMBERED, text.title, re.I)
        number = stated.number if stated else titled and titled[1]
        # An explorer's "Lemma 1" is only the first of its reply.
        if number and number not in numbers.values() and case.submission and claim in case.submission.claims:
            numbers[claim] = number
    taken = set(numbers.values())
    free = (number for number in map(str, itertools.count(1)) if number not in taken)

    def called(claim: str, established: str, otherwise: str) -> str:
        name = f"Conditional {established.lower()}" if case.conditions(claim) else established
        return name if case.standings[claim].citable else otherwise

    names = {handle(claim): f"{called(claim, 'Lemma', 'Claim')} {numbers.get(claim) or next(free)}" for claim in lemmas}
    if final is not None:
        established = "Theorem" if outcome in ("proved", "refuted", "conditional") else "Proposition"
        names[handle(final)] = called(final, established, "Main claim")
    return names


def other_title(title: str, name: str) -> str:
    """The text's own name for a claim, unless it adds nothing, or would call an unproved claim a theorem."""
    if re.fullmatch(r"(?:the )?(?:main )?(?:result|theorem|claim)", title, re.I):
        return ""
    numbered = re.fullmatch(_NUMBERED, title, re.I)
    return "" if numbered and name.endswith(f" {numbered[1]}") else title
