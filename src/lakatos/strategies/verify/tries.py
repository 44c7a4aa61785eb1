"""A step of the ladder, and how often it may be tried."""

from typing import Literal

from pydantic import BaseModel

from lakatos.flow.seats import Seating
from lakatos.store.claim_records import Case, Try

MOST_TRIES = 2  # for each model as it is set, of a step that stays inconclusive

StepKind = Literal[
    "lookup",
    "recollection",
    "collation",
    "reading",
    "fidelity",
    "rerun",
    "audit",
    "reconstruction",
    "unblindable",
    "arbitration",
    "cross-audit",
    "rematch",
]
# Who takes each kind of step, and in which wave. The splitter's wave comes first, and a reconstruction takes two.
# Look-ups and scripts need no model.
ROLE_AND_WAVE: dict[StepKind, tuple[str, int]] = {
    "lookup": ("collator", 0),
    "rerun": ("auditor", 0),
    "reading": ("reader", 1),
    "recollection": ("recaller", 1),
    "collation": ("collator", 1),
    "fidelity": ("judge", 2),
    "audit": ("auditor", 2),
    "reconstruction": ("reconstructor", 3),
    "unblindable": ("reconstructor", 3),
    "arbitration": ("arbiter", 3),
    "cross-audit": ("referee", 4),
    "rematch": ("auditor", 4),
}


class Step(BaseModel):
    claim: str  # or the target or the quotation that it is about
    kind: StepKind
    about: str = ""  # what would make it another question: the problem, the inherited findings, the opponents
    computed: bool = False  # the claim rests on scripts, so its reconstructor may run its own
    differing: list[str] = []  # the claim's quotations whose source says less
    own: str = ""  # the digest of the ladder that takes it, if that is the user's own

    @property
    def key(self) -> str:
        return f"{self.kind} {self.about}{self.own}"

    @property
    def role(self) -> str:
        return ROLE_AND_WAVE[self.kind][0]


def _setup_of(seating: Seating, step: Step) -> str:
    """Another model, effort, output cap or list of capable checkers gets tries of its own."""
    return " ".join(map(str, [*seating.seats[step.role].choices[0].model_dump().values(), *seating.listed]))


def tried(seating: Seating, step: Step, *, conclusive: bool) -> Try:
    return Try(step.claim, step.key, _setup_of(seating, step), conclusive)


def is_due(case: Case, seating: Seating, step: Step) -> bool:
    """A ladder of the user's own may have no role for it."""
    if step.role not in seating.seats:
        return False
    tries = case.tries.get((step.claim, step.key), [])
    by_this_model = sum(each.model == _setup_of(seating, step) for each in tries)
    return by_this_model < MOST_TRIES and not any(each.conclusive for each in tries)
