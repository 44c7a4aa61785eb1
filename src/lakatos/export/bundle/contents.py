"""What a bundle holds. It is all data: there is no field for a workflow, an address, a key or a program."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, Field, TypeAdapter

from lakatos.flow import sections
from lakatos.models.exchange import Message, Usage
from lakatos.models.spec import Billing, Strict
from lakatos.store import book_rows
from lakatos.strategies import report_hooks
from lakatos.strategies.common import RoundRecord, TextRecord
from lakatos.strategies.transcribe.blocks import Transcription
from lakatos.tools.computations import Placed
from lakatos.tools.data import MOST_FILES, DataFile

RUN = "run.json"
CLAIMS = "claims.json"
SECTIONS = "sections.json"  # apart from the records, so that a release that knows no sections opens the rest
PDF = "answer.pdf"
MOST_FACTS = 50_000
MOST_CLAIMS = 5_000
MOST_USES = 10_000  # of tools, by one call
MOST_VERSIONS = 300  # of one claim


def _storable(text: str) -> str:
    return text.replace("\0", "\ufffd")  # PostgreSQL takes no NUL


Line = Annotated[str, AfterValidator(_storable)]
Moment = Annotated[float, Field(ge=0, le=10**10)]
Amount = Annotated[float, Field(ge=0, le=10**10)]
Count = Annotated[int, Field(ge=0, le=10**6)]


class FactEntry(Strict):
    kind: str
    item: dict[str, Any]
    path: Line
    at: Moment
    bundles: Count  # those that it had travelled in before


class ModelEntry(Strict):
    family: Line | None
    billing: Billing
    toy: bool


class CallEntry(Strict):
    path: Line
    role: Line
    seat: Line
    model: Line
    family: Line | None
    effort: Line | None
    status: Literal["answered", "cut_off", "refused", "paused", "failed", "unknown", "withdrawn"]
    problem: Line | None
    usage: Usage | None
    started_at: Moment
    ended_at: Moment | None
    prompt: list[Message]
    reply: str | None
    thinking: str | None


class ToolEntry(Strict):
    tool: Line = Field(max_length=200)
    input: Line
    output: Line
    failed: bool


class DocumentEntry(Strict):
    name: str = Field(max_length=200)
    author: Line
    file: str


class RunEntry(Strict):
    run: Line = Field(max_length=200)
    title: Line = Field(max_length=1_000)
    strategy: Line = Field(max_length=200)
    target: str = Field(pattern=r"^[0-9a-f]{32}(/[0-9a-f]{32})?$")
    recording: bool
    finished: bool
    cost_usd: Amount | None
    active_seconds: Amount
    amendments: Count
    authors: list[Line]  # as the sender named them
    outputs: dict[Literal["stopped_by", "reason", "answer"], Line]
    labels: dict[str, str]  # by claim, as the view shows them. Opening computes them again
    models: dict[Line, ModelEntry]
    calls: Count
    documents: list[DocumentEntry]  # every version, oldest first
    steering: list[Line]
    records: dict[str, list[dict[str, Any]]]
    data: list[DataFile] = Field([], max_length=MOST_FILES)  # named only: the files may be private


class _Numbered(TextRecord):
    number: int


class _Fork(BaseModel):
    run: str
    round: int
    models: list[str]


# The records that reports and notes read. The rest serve only to advance a run.
RECORDS: dict[str, type[BaseModel]] = {
    "round": RoundRecord,
    "summary": _Numbered,
    "answer": _Numbered,
    "news": TextRecord,
    "source": TextRecord,
    "computation": Placed,
    "fork": _Fork,
    "title": TextRecord,
    "transcription": Transcription,
    **{kind: model for records in report_hooks.registered("records") for kind, model in records().items()},
}
# Tries bound the sender's own retries, and links name the sender's other books.
KINDS = book_rows.KINDS.keys() - {"Try", "Link"}
FACTS: TypeAdapter[list[FactEntry]] = TypeAdapter(Annotated[list[FactEntry], Field(max_length=MOST_FACTS)])
TOOLS: TypeAdapter[list[ToolEntry]] = TypeAdapter(Annotated[list[ToolEntry], Field(max_length=MOST_USES)])
_Title = Annotated[str, AfterValidator(str.strip), Field(min_length=1)]
QUOTED: TypeAdapter[dict[str, str]] = TypeAdapter(Annotated[dict[_Title, str], Field(max_length=sections.MOST)])


def call_file(number: int) -> str:
    return f"calls/{number:04}.json"


def tools_file(number: int) -> str:
    """Apart from its call, so that a release that knows no tools opens the rest."""
    return f"calls/{number:04}-tools.json"
