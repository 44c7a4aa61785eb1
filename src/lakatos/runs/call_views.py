"""A run's calls as they are shown, and what they add up to."""

from dataclasses import dataclass, fields
from typing import Any

import sqlalchemy as sa

from lakatos.models.ledger import decode_prompt
from lakatos.store import texts
from lakatos.store.tables import Call


@dataclass(frozen=True)
class CallView:
    number: int
    path: str
    role: str
    seat: str
    model: str
    family: str | None
    effort: str | None
    status: str
    problem: str | None
    usage: dict[str, Any] | None
    cost_usd: float | None
    possibly_billed_usd: float
    started_at: float
    ended_at: float | None


@dataclass(frozen=True)
class Exchange:
    """A call with exactly what was sent and what came back."""

    call: CallView
    prompt: list[dict[str, str]]
    reply: str | None
    thinking: str | None


@dataclass(frozen=True)
class Spend:
    calls: int
    input_tokens: int
    output_tokens: int
    cost_usd: float | None  # None if a price is unknown
    possibly_billed_usd: float


_AS_STORED = [each.name for each in fields(CallView) if each.name != "possibly_billed_usd"]


def view_of(call: Call, live: bool) -> CallView:
    in_flight = call.status == "sent" and live and call.owner is not None
    lost = call.status == "sent" and not in_flight and call.job is None
    shown = {name: getattr(call, name) for name in _AS_STORED}
    shown["status"] = "unknown" if lost else call.status
    return CallView(**shown, possibly_billed_usd=0.0 if in_flight else call.held_usd)


def exchange_of(conn: sa.Connection, call: Call, live: bool) -> Exchange:
    prompt = [{"role": each.role, "text": each.text} for each in decode_prompt(texts.get(conn, call.prompt))]
    reply, thinking = (key and texts.get(conn, key) for key in (call.reply, call.thinking))
    return Exchange(view_of(call, live), prompt, reply, thinking)


def spend_of(made: list[Call], live: bool) -> Spend:
    def tokens(kind: str) -> int:
        return sum((call.usage or {}).get(kind, 0) for call in made)

    unpriced = any(not call.priced and call.cost_usd is None for call in made)
    return Spend(
        len(made),
        tokens("input_tokens"),
        tokens("output_tokens"),
        None if unpriced else round(sum(call.cost_usd or 0.0 for call in made), 9),
        round(sum(view_of(call, live).possibly_billed_usd for call in made), 9),
    )
