"""What a search of the literature came to."""

from typing import Literal

from pydantic import BaseModel

Status = Literal["solved", "possibly solved", "open", "partly checked", "not checked"]
_IN_WORDS: dict[Status, str] = {
    "solved": "Already known, by a model's reading of a retrieved record.",
    "possibly solved": "Possibly known: a model says so, but no retrieved record shows it.",
    "open": "A search of arXiv, OpenAlex and Semantic Scholar found nothing that settles it.",
    "partly checked": "Only partly checked: what could be searched has nothing that settles it.",
    "not checked": "Not checked.",
}


class Evidence(BaseModel):
    id: str
    title: str
    authors: list[str]
    year: int | None
    url: str
    settles: bool
    why: str

    def __str__(self) -> str:
        by = ", ".join(self.authors[:3]) + " et al." * (len(self.authors) > 3)
        return ", ".join(str(part) for part in (by, self.title, self.year, self.url or self.id) if part)


class Novelty(BaseModel):
    status: Status
    note: str
    evidence: list[Evidence] = []
    queries: list[str] = []
    searched: list[str] = []
    failed: dict[str, str] = {}

    @property
    def in_words(self) -> str:
        silent = f" No answer from {', '.join(self.failed)}." if self.failed and self.searched else ""
        works = (f"\n- {'Settles it' if each.settles else 'See'}: {each}. {each.why}" for each in self.evidence)
        return f"{_IN_WORDS[self.status]}{silent} {self.note}".strip() + "".join(works)
