"""What a round starts from, and how much of a model's context it may take."""

from pydantic import BaseModel

from lakatos.flow import Context
from lakatos.models.exchange import estimate_tokens
from lakatos.strategies.common import DOCUMENTS

INSTRUCTION_TOKENS = 1_200  # a prompt's own words, with some to spare


class Summary(BaseModel):
    number: int
    text: str


class Memory(BaseModel):
    """What one round hands to the next, beside the documents."""

    summaries: list[Summary] = []
    feedback: str = ""
    blocking: list[str] = []


class Documents(BaseModel):
    notes: str
    proofs: str
    output: str

    @classmethod
    def of(cls, by_name: dict[str, str]) -> "Documents":
        return cls(**{name.removesuffix(".md"): text for name, text in by_name.items()})

    @classmethod
    def read(cls, ctx: Context) -> "Documents":
        return cls.of(ctx.documents(*DOCUMENTS))

    def by_name(self) -> dict[str, str]:
        return {f"{name}.md": text for name, text in self}


class State(BaseModel):
    documents: Documents
    memory: Memory
    steering: list[str] = []

    def tokens(self, problem: str) -> int:
        remembered = [self.memory.feedback, *self.memory.blocking, *(each.text for each in self.memory.summaries)]
        return estimate_tokens(problem, *self.documents.by_name().values(), *remembered, *self.steering)


def room(ctx: Context) -> int:
    """The tokens that the state and the provers' replies may take together."""
    return min(map(ctx.prompt_room, ("prover", "verifier", "summarizer"))) - INSTRUCTION_TOKENS
