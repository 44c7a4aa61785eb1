"""What a run tells its observer while it works."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Notice:
    text: str


@dataclass(frozen=True)
class RunStarted:
    run: str
    folder: str
    spent_usd: float
    budget_usd: float | None
    quiet: bool = False  # the run is long, and only what is significant is worth a line


@dataclass(frozen=True)
class CallStarted:
    number: int
    path: str
    seat: str
    model: str


@dataclass(frozen=True)
class CallEnded:
    number: int
    path: str
    seat: str
    status: str
    cost_usd: float | None
    problem: str | None


@dataclass(frozen=True)
class Recorded:
    """A block has put something on the run's record, such as a round's verdict."""

    kind: str
    data: dict[str, Any]


@dataclass(frozen=True)
class CampaignProgress:
    campaign: str
    finished: int
    under_way: int
    left: int
    troubled: int  # failed, or waiting for a person
    spent_usd: float
    budget_usd: float
    seconds_left: float | None = None


Event = Notice | RunStarted | CallStarted | CallEnded | Recorded | CampaignProgress
Observer = Callable[[Event], None]


def ignore(event: Event) -> None:
    """The observer of a run that nobody watches."""


def shielded(observer: Observer) -> Observer:
    """A closed terminal or a faulty observer must not cost a reply."""

    def tell(event: Event) -> None:
        with contextlib.suppress(Exception, SystemExit):
            observer(event)

    return tell


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    return f"${amount:.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"
