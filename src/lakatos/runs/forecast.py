"""What a run is likely to cost, and the budget that covers it whatever the models do."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from lakatos.flow.census import Census
from lakatos.flow.seats import Seating
from lakatos.models import prices
from lakatos.models.exchange import BYTES_PER_TOKEN, Usage
from lakatos.models.spec import Choice, ModelSpec

FEWEST_EARLIER_CALLS = 3
_PROMPT_WORDS_TOKENS = 600
_USUAL_GROWTH_TOKENS = 30_000
_GENEROUS_GROWTH_BYTES = 150_000

History = Callable[[str, str], list[dict[str, Any]]]  # the usage of earlier calls of a model in a role


@dataclass(frozen=True)
class Line:
    role: str
    model: str
    fallbacks: tuple[str, ...]
    effort: str | None
    calls: int
    low_usd: float | None
    high_usd: float | None
    learnt_from_calls: int


def lines(census: Census, seating: Seating, start_bytes: int, history: History) -> list[Line]:
    grouped: Counter[tuple[str, tuple[Choice, ...]]] = Counter()
    for (role, number), count in census.planned.items():
        grouped[role, seating.seat(role, number).choices] += count
    found = []
    for (role, (first, *fallbacks)), count in grouped.items():
        spec = seating.models[first.model]
        earlier = [prices.cost(spec, Usage.model_validate(used)) for used in history(spec.name, role)]
        costs = sorted(cost for cost in earlier if cost is not None)
        learnt = len(costs) if len(costs) >= FEWEST_EARLIER_CALLS and spec.billing == "metered" else 0
        each = (costs[learnt // 10], costs[-1 - learnt // 10]) if learnt else _guess(spec, first, start_bytes)
        low, high = (None if cost is None else cost * count for cost in each)
        found.append(Line(role, spec.name, tuple(f.model for f in fallbacks), first.effort, count, low, high, learnt))
    return found


def _guess(spec: ModelSpec, choice: Choice, start_bytes: int) -> tuple[float | None, float | None]:
    start = start_bytes // BYTES_PER_TOKEN + _PROMPT_WORDS_TOKENS
    low = Usage(input_tokens=start, output_tokens=choice.max_tokens // 50, tier="flex" if spec.flex else None)
    high = Usage(input_tokens=min(spec.context, start + _USUAL_GROWTH_TOKENS), output_tokens=choice.max_tokens // 3)
    return prices.cost(spec, low), prices.cost(spec, high)


def dearest_call(seating: Seating, choices: Iterable[Choice], prompt_bytes: int) -> float:
    return max((prices.worst_case(seating.models[c.model], prompt_bytes, c.max_tokens) for c in choices), default=0.0)


def covering_budget(census: Census, seating: Seating, start_bytes: int, verifying: list[str], share: float) -> float:
    """Enough for every call to run to its output cap on its dearest model, and for every repair."""
    total = search = 0.0
    for (role, number), count in (census.planned + census.as_needed).items():
        dearest = dearest_call(seating, seating.seat(role, number).choices, start_bytes + _GENEROUS_GROWTH_BYTES)
        worst = dearest * count * (2 if role in census.repairable else 1)
        total += worst
        search += 0 if role in verifying else worst
    return float(math.ceil(max(total, search / (1 - share) if verifying else 0)))


def starting_budget(planned: list[Line], seating: Seating, start_bytes: int, share: float) -> float:
    """For a run that will spend all that it is given: the high estimate, and room to reserve the dearest call."""
    choices = (choice for seat in seating.seats.values() for choice in seat.choices)
    dearest = dearest_call(seating, choices, start_bytes + _GENEROUS_GROWTH_BYTES)
    return float(math.ceil(sum(line.high_usd or 0 for line in planned) + dearest / (1 - share)))
