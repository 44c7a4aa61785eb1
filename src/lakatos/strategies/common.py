"""What the strategies and the reports on their runs agree on."""

from typing import Any, Literal, get_args

from pydantic import BaseModel

DocumentName = Literal["notes.md", "proofs.md", "output.md"]
DOCUMENTS: tuple[DocumentName, ...] = get_args(DocumentName)
Verdict = Literal["proved", "refuted", "partial", "open"]


class RoundRecord(BaseModel):
    """Put on record under the kind "round". The last one with a verdict sets the run's outcome."""

    number: int
    verdict: Verdict | None = None  # None for a failed round
    problem: str | None = None
    feedback: str = ""
    blocking: list[str] = []
    judge: str | None = None
    weightless: bool = False
    proofs_hash: str | None = None  # the fingerprint of the proofs.md that the verdict is about
    remarks: list[str] = []


def last_verdict(rounds: list[dict[str, Any]]) -> str | None:
    return next((each["verdict"] for each in reversed(rounds) if each.get("verdict")), None)


def appended(document: str, text: str) -> str:
    return f"{document.rstrip()}\n\n{text}\n" if document.strip() else f"{text}\n"
