"""A problem on its way through the extraction, and what became of it."""

from pydantic import BaseModel

from lakatos.strategies.literature.novelty import Novelty


class Stated(BaseModel):
    """Its quotation is the paper's own text, from `start` to `end`."""

    number: int = 0
    part: int
    start: int
    end: int
    quote: str
    location: str
    gist: str
    queries: list[str] = []
    also: list[str] = []  # the other places that state it
    in_paper: str = "not checked"


class Disposition(BaseModel):
    """A task, or with a `reason` a candidate that was excluded."""

    paper: str
    location: str
    quote: str
    reason: str = ""
    title: str = ""
    file: str = ""  # in the run's folder
    literature: Novelty | None = None
    rejected: bool = False  # the provider would not take it, which says nothing of the problem

    @classmethod
    def of(cls, paper: str, problem: Stated, reason: str = "") -> "Disposition":
        return cls(paper=paper, location=problem.location, quote=problem.quote, reason=reason)


class Candidates(BaseModel):
    problems: list[Stated]
    excluded: list[Disposition]
    unread: list[str] = []  # the parts that no model has read, and why
    rejected: bool = False  # the provider would not take some of the paper
