"""What a round starts from, and how much of a model's context it may take."""

from pydantic import BaseModel

from lakatos.flow import Context
from lakatos.flow.seats import Seating
from lakatos.models.exchange import BYTES_PER_TOKEN, estimate_tokens
from lakatos.strategies.common import DOCUMENTS

INSTRUCTION_TOKENS = 1_200  # a prompt's own words, with some to spare


class Summary(BaseModel):
    number: int
    text: str


class Handover(BaseModel):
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
    memory: Handover
    steering: list[str] = []

    def tokens(self, problem: str) -> int:
        remembered = [self.memory.feedback, *self.memory.blocking, *(each.text for each in self.memory.summaries)]
        return estimate_tokens(problem, *self.documents.by_name().values(), *remembered, *self.steering)


class LeftOut(BaseModel):
    """What a prompt that overflowed does without: the oldest summaries, then the oldest notes. Never a proof."""

    summaries: int = 0
    notes: int = 0  # characters

    @classmethod
    def to_save(cls, tokens: float, notes: str, summaries: list[Summary]) -> "LeftOut":
        count = 0
        while tokens > 0 and count < len(summaries):
            tokens, count = tokens - estimate_tokens(summaries[count].text), count + 1
        if tokens <= 0:
            return cls(summaries=count)
        boundary = notes.find("\n\n", int(tokens * BYTES_PER_TOKEN))
        return cls(summaries=count, notes=len(notes) if boundary < 0 else boundary + 2)

    def of(self, state: State) -> State:
        shown = state.model_copy(deep=True)
        shown.documents.notes = state.documents.notes[self.notes :]
        shown.memory.summaries = state.memory.summaries[self.summaries :]
        return shown


def room(models: Context | Seating) -> int:
    """The tokens that the state and the provers' replies may take together. A context also heeds overflows."""
    return min(map(models.prompt_room, ("prover", "verifier", "summarizer"))) - INSTRUCTION_TOKENS
