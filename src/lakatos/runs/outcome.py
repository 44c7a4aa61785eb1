"""What the mathematics did, as opposed to what the machinery did."""

from dataclasses import dataclass
from typing import Literal

from lakatos import trust
from lakatos.strategies.common import RoundRecord

Outcome = Literal["claimed_proof", "claimed_refutation", "partial_progress", "unresolved", "demonstration"]

_BY_VERDICT: dict[str, tuple[Outcome, str]] = {
    "proved": ("claimed_proof", "The models claim a full solution."),
    "refuted": ("claimed_refutation", "The models claim that the statement is false."),
    "partial": ("partial_progress", "Not solved. The models claim partial progress."),
    "open": ("unresolved", "Not solved."),
}


@dataclass(frozen=True)
class Standing:
    outcome: Outcome
    label: trust.Label | None
    in_words: str


def standing(rounds: list[RoundRecord], proofs_hash: str | None) -> Standing:
    last = next((each for each in reversed(rounds) if each.verdict), None)
    if last is None or last.verdict is None:
        return Standing("unresolved", None, "Not solved. There is no verdict.")
    if last.weightless:
        said = "Nothing is established. This model only shows the machinery, and its verdicts carry no weight."
        return Standing("demonstration", None, said)
    outcome, said = _BY_VERDICT[last.verdict]
    label = trust.label_of(has_claim=outcome != "unresolved")
    if label is not None:
        said += f" Label: {label} ({trust.MEANING[label]})."
        if proofs_hash != last.proofs_hash:
            said += " proofs.md has changed since that verdict, and no model has judged the change."
    return Standing(outcome, label, said)
