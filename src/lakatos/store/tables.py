"""Today's schema. A change here needs a migration; a test compares the two.

Columns are declared by their Python types. A table whose rows are read whole takes them from the class of its rows.
"""

from dataclasses import dataclass
from types import NoneType
from typing import Annotated, Any, Literal, NewType, TypeVar, get_args, get_origin

import sqlalchemy as sa

metadata = sa.MetaData()

_ROUNDING_USD = 1e-9
_T = TypeVar("_T")
_Key = Annotated[_T, "key"]
_Indexed = Annotated[_T, "indexed"]
_RunId = Annotated[str, sa.ForeignKey("runs.id")]
_CampaignName = Annotated[str, sa.ForeignKey("campaigns.name")]
_ItemNumber = Annotated[int, sa.ForeignKey("items.number")]
_Long = NewType("_Long", int)
_SQL_TYPES: dict[object, Any] = {
    str: sa.Text,
    Literal: sa.Text,
    int: sa.Integer,
    _Long: sa.BigInteger,
    float: sa.Double,
    bool: sa.Boolean,
    bytes: sa.LargeBinary,
    list: sa.JSON,
    dict: sa.JSON,
}


def _column(name: str, hint: Any) -> sa.Column[Any]:
    kind, *notes = get_args(hint) if get_origin(hint) is Annotated else (hint,)
    if nullable := NoneType in get_args(kind):
        kind = get_args(kind)[0]
    sql_type = _SQL_TYPES[get_origin(kind) or kind]
    if sql_type is sa.JSON:
        sql_type = sa.JSON(none_as_null=nullable)
    # A foreign key belongs to one column, so each gets its own.
    references = (sa.ForeignKey(note.target_fullname) for note in notes if isinstance(note, sa.ForeignKey))
    options: dict[str, Any] = {"primary_key": "key" in notes, "index": "indexed" in notes, "nullable": nullable}
    return sa.Column(name, sql_type, *references, autoincrement=False, **options)


def _table(name: str, /, *indexes: sa.Index, **columns: Any) -> sa.Table:
    return sa.Table(name, metadata, *map(_column, columns, columns.values()), *indexes)


CallStatus = Literal[
    "sent",  # in flight, or a job that the provider is working on
    "waiting",  # for a person to bring the reply
    "answered",
    "cut_off",
    "refused",
    "paused",  # a leg of a long reply; the next call continues it
    "failed",  # the provider said so, or never got the request
    "unknown",  # it may have been billed
    "withdrawn",  # a relay prompt that is no longer wanted
]
StudyKind = Literal["calibration", "comparison"]
ItemKind = Literal["paper", "problem"]
ItemState = Literal["due", "queued", "running", "waiting", "failed", "done", "duplicate"]


@dataclass(frozen=True)
class RunRow:
    id: _Key[str]
    title: str
    created_at: _Indexed[float]
    definition: str
    settings: str
    book: _Indexed[str]  # runs on one problem share their claims' history
    target: str  # the problem as it stands, after any amendments
    state: str
    ending: dict[str, Any] | None
    stop_requested: bool
    active_seconds: float
    lease_owner: _Indexed[str | None]
    lease_process: str | None
    lease_expires: float | None


@dataclass(frozen=True)
class Call:
    run: _Key[_RunId]
    number: _Key[int]
    path: str
    role: str
    seat: str
    model: str
    family: str | None
    effort: str | None
    prompt: str
    status: _Indexed[CallStatus]
    owner: str | None
    accounts: list[str]
    held_usd: float
    cost_usd: float | None
    priced: bool
    usage: dict[str, Any] | None
    job: str | None
    continuation: str | None
    reply: str | None
    thinking: str | None
    fault: str | None
    problem: str | None
    started_at: float
    ended_at: float | None
    provider: str | None = None  # with its address: the calls that count against one limit

    @property
    def is_open_job(self) -> bool:
        return self.job is not None and self.status in ("sent", "waiting")

    @property
    def is_awaited(self) -> bool:
        """From a process that has lost the run."""
        return self.status == "unknown" and self.owner is not None


@dataclass(frozen=True)
class Account:
    name: _Key[str]
    limit_usd: float | None
    used_usd: float  # confirmed, in flight or possibly billed

    def shortfall(self, amount: float) -> float:
        """How far `amount` would take the account past its limit. A free call always fits."""
        if self.limit_usd is None or amount == 0:
            return 0.0
        over = self.used_usd + amount - self.limit_usd
        return over if over > _ROUNDING_USD else 0.0


@dataclass(frozen=True)
class Version:
    run: _Key[_RunId]
    name: _Key[str]
    version: _Key[int]
    text: str
    author: str
    editable: bool
    mirrored: bool  # this version has been in the run's folder
    created_at: float
    entry: int | None  # the journal's last when it was written; null in older workspaces


@dataclass(frozen=True)
class CitedWork:
    text: _Key[str]  # the hash of a paper that the user has supplied
    name: str
    front: str  # its title, authors and first lines
    created_at: float


@dataclass(frozen=True)
class Study:
    name: _Key[str]
    kind: StudyKind
    key: str  # the same sample and models give the same key
    design: str
    created_at: float
    stop_requested: bool
    turn: str | None  # of the last command, whose jobs alone count
    closed: str | None  # why no more of them start
    measured: dict[str, Any] | None  # of a calibration: what is shown beside labels


@dataclass(frozen=True)
class Item:
    """Of a campaign: a paper to extract from, or a problem to attack."""

    number: _Key[int]
    campaign: _CampaignName
    collection: str
    kind: ItemKind
    key: _Indexed[str]  # the fingerprint of its text
    title: str
    body: str
    state: ItemState
    reason: str
    rank: int  # the lowest starts first
    turn: int  # how often it has been put on the queue
    not_before: float
    stage: int
    run: _Indexed[str | None]
    assessment: str | None  # the run that screens and audits its result
    same_as: int | None
    near: int | None
    cost_usd: float | None
    calls: int
    progress: int | None  # null until it is screened
    written: bool  # its runs' files are in the workspace


texts = _table(
    "texts",
    hash=_Key[str],
    joined=bool,  # the body lists the hashes of its pieces
    body=bytes,
)
runs = _table("runs", **RunRow.__annotations__)
journal = _table("journal", run=_Key[_RunId], number=_Key[int], path=str, input_hash=str, output=str)
calls = _table(
    "calls",
    sa.Index("ix_calls_place", "run", "path"),
    sa.Index("ix_calls_history", "model", "role", "started_at"),
    **Call.__annotations__,
)
accounts = _table("accounts", **Account.__annotations__)
workers = _table("workers", id=_Key[str], process=str, expires=float)
providers = _table(
    "providers",
    name=_Key[str],
    most=float,  # open requests, just after its last 429
    cut_at=float,
)
documents = _table("documents", **Version.__annotations__)
steering = _table("steering", run=_Key[_RunId], number=_Key[int], text=str, standing=bool, active=bool)
records = _table(
    "records",
    sa.Index("ix_records_kind", "run", "kind", "number"),
    run=_Key[_RunId],
    number=_Key[int],
    kind=str,
    data=dict,
    entry=int | None,  # as for documents
)
errands = _table(
    "errands",
    run=_Key[_RunId],
    errand=_Key[_Indexed[str]],  # what the run is buying, so that no other does
)
upgrades = _table("upgrades", name=_Key[str])  # what a migration has left to the layers that know the data

books = _table(
    "books",
    text=_Key[str],  # the gist or fingerprint of a problem, or of a user's proof
    book=str,
    target=str | None,  # of a problem: under which name the book knows it
)
facts = _table(
    "facts",
    book=_Key[str],
    number=_Key[int],
    kind=str,
    body=str,
    run=_RunId,
    path=str,  # of the node that brought it; empty for a person
    created_at=float,
    bundles=int | None,  # how many it has travelled in
    origin=str | None,  # of a copy: the book and number of the row that was written first
)
subjects = _table(
    "subjects",
    subject=_Key[str],  # a quotation, or the digest of a user's own checkers
    book=_Key[_Indexed[str]],  # that is told of it
)
marks = _table(
    "marks",
    mark=_Key[_Long],  # the hash of a few words of a proof
    book=_Key[str],
    claim=_Key[str],
)
works = _table("works", **CitedWork.__annotations__)

studies = _table("studies", **Study.__annotations__)
study_runs = _table("study_runs", run=_Key[str], study=_Indexed[Annotated[str, sa.ForeignKey("studies.name")]])

campaigns = _table(
    "campaigns",
    name=_Key[str],
    created_at=float,
    stopped=str | None,  # why nothing new starts
)
collections = _table("collections", campaign=_Key[_CampaignName], name=_Key[str], setup=str)
items = _table("items", sa.Index("ix_items_turn", "campaign", "state", "rank", "number"), **Item.__annotations__)
item_runs = _table("item_runs", run=_Key[str], item=_Indexed[_ItemNumber])
registry = _table(
    "registry",
    mark=_Key[str],  # a text's fingerprint, or a band of its sketch
    item=_Key[_ItemNumber],
    text=str,
)
# Of flagged and sampled runs. A later stage adds one, and never replaces one.
results = _table("results", number=_Key[int], item=_Indexed[_ItemNumber], assessment=str, found=dict)
rulings = _table(
    "rulings",
    result=_Key[Annotated[int, sa.ForeignKey("results.number")]],
    number=_Key[int],
    question=str,
    answer=str,
    person=str,
    note=str,
    created_at=float,
)
