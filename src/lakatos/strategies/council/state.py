"""What passes from round to round. Texts are documents, so this stays small however long the run is."""

from typing import Literal

from pydantic import BaseModel

from lakatos.flow import ModelResult
from lakatos.store.cases import Case, Submission
from lakatos.strategies.verify.feedback import shortfall

Task = Literal["revise", "replan", "expound"]
ANSWER, REFERENCES, NOTES = "answer.tex", "references.bib", "research_notes.tex"
MOST_REVISIONS_A_GAP = 3


class Gap(BaseModel):
    id: str
    text: str
    survived: int = 0  # revisions
    is_fresh: bool = False  # the fresh critic raised it


class Rated(BaseModel):
    """A draft, and what became of it."""

    number: int
    compiles: bool
    score: int = -1  # the lower of the critics' marks
    accepted: bool = False
    sent: Submission | None = None  # how it went up the ladder

    def is_faulted(self, case: Case) -> bool:
        """By the ladder or a person, as things stand today."""
        if self.sent is None or self.sent.final is None:
            return False
        final = self.sent.final
        has_findings = any(case.standings[claim].findings for claim in case.under(final))
        return has_findings or case.standings[final].broken or bool(shortfall(case, final))

    def stands(self, case: Case) -> bool:
        return self.accepted and not self.is_faulted(case)

    def rank(self, case: Case) -> tuple[bool, bool, bool, int, int]:
        is_promoted = bool(self.sent and self.sent.final and case.standings[self.sent.final].citable)
        score = 7 if self.stands(case) else min(self.score, 2) if self.accepted else self.score
        return is_promoted and self.stands(case), self.stands(case), self.compiles, score, self.number


class Memory(BaseModel):
    latest: int = 0  # the round of the working draft
    best: Rated | None = None
    on_disk: str = ""  # the hash of answer.tex and references.bib, when the run last wrote or read them
    reviews: dict[str, str] = {}  # of the working draft, by whom
    gaps: list[Gap] = []
    gaps_named: int = 0
    refused: list[str] = []  # the drafts that a fresh critic or the examiner has turned down
    critic: ModelResult | None = None
    council: str = ""
    compute: str = ""
    expounded: bool = False
    sent_back: bool = False

    @property
    def stuck_on(self) -> list[Gap]:
        return [gap for gap in self.gaps if gap.survived >= MOST_REVISIONS_A_GAP]


class Desk(BaseModel):
    """All that the writer of a round has in front of it."""

    task: Task
    answer: str
    references: str
    notes: str
    from_researcher: str
    was_edited: bool
    on_disk: str
    reviews: dict[str, str]
    gaps: list[Gap]
    stuck_on: list[Gap]
    steering: list[str]
    question: str
    computation: str
    has_council: bool
    languages: list[str]
    page_limit: int | None
    font_size: int | None


def files_of(number: int) -> tuple[str, str]:
    return f"drafts/{number:03}.tex", f"drafts/{number:03}.bib"
