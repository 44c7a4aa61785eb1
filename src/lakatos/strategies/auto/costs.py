"""What another round would probably cost, judged by this run's own calls, and the budget that it needs."""

import math
from dataclasses import dataclass
from statistics import fmean

import sqlalchemy as sa

from lakatos.flow.seats import Seating
from lakatos.models import prices
from lakatos.models.exchange import Usage
from lakatos.models.spec import Seat
from lakatos.store import accounts, calls
from lakatos.store.tables import Call

_WRITERS = {"solver", "author", "member", "explorer", "programmer"}
_CHECKS_LENGTH = 0.4  # of the solver's reply, for any other role that this run has not asked yet
_PROMPT_TOKENS = 30_000  # the ledger reserves a token for each byte


@dataclass(frozen=True)
class Price:
    calls: int
    usd: float | None  # None where calls have no price
    total_usd: float | None  # the budget that it needs, if that is more than the run has


def _usual_usage(made: list[Call], role: str) -> Usage | None:
    """Of one node, with all its turns."""
    own = [call for call in made if call.role == role and call.usage]
    if not own:
        return None
    nodes, counted = len({call.path.partition("#")[0] for call in own}), [Usage.model_validate(c.usage) for c in own]
    names = ("input_tokens", "output_tokens", "cache_read_tokens", "web_searches")
    return Usage.model_validate({name: sum(getattr(each, name) for each in counted) // nodes for name in names})


def _likely(seating: Seating, made: list[Call], role: str) -> float:
    usage, solver = _usual_usage(made, role), _usual_usage(made, "solver") or Usage()
    if usage is None and role not in _WRITERS:
        length = round(solver.output_tokens * _CHECKS_LENGTH)
        usage = Usage(input_tokens=length, output_tokens=length)
    models = (seating.models[seat.choices[0].model] for seat in seating.of_role(role))
    return fmean(prices.cost(spec, usage or solver) or 0.0 for spec in models)


def _held(seating: Seating, role: str) -> float:
    def worst(seat: Seat) -> float:
        first = seat.choices[0]
        spec = seating.models[first.model]
        return prices.worst_case(spec, _PROMPT_TOKENS, first.max_tokens, seat.tools, seat.tool_uses, first.mode)

    return max(map(worst, seating.of_role(role)))


def of_round(conn: sa.Connection, run: str, seating: Seating, every: dict[str, int], named: float | None) -> Price:
    """`every` counts the round's calls by role.

    A total that was once `named` for this round is enough. More money raises the caps, and so would ask for more again.
    """
    made = calls.of_run(conn, run)
    likely = {role: count * _likely(seating, made, role) for role, count in every.items()}
    searching = [role for role in every if seating.seats[role].purpose == "search"]
    limits = {each.name: each for each in accounts.get(conn, [f"run/{run}", f"run/{run}/search"])}
    whole, totals = limits[f"run/{run}"], list[float]()
    for name, roles in ((whole.name, list(every)), (f"run/{run}/search", searching)):
        account = limits.get(name)
        needed = sum(likely[role] for role in roles) + max(_held(seating, role) for role in roles)
        if account and account.limit_usd and whole.limit_usd and account.shortfall(needed):
            totals.append(math.ceil((account.used_usd + needed) * whole.limit_usd / account.limit_usd))
    total = max(totals, default=None)
    if named and total:
        total = named if named > (whole.limit_usd or 0) else None
    return Price(sum(every.values()), round(sum(likely.values()), 2) or None, total)
