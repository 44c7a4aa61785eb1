"""The optional calls that came to nothing, and when they are too many to go on."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from lakatos.errors import Unavailable, Unusable
from lakatos.models.faults import Advised
from lakatos.models.spec import Seat

MOST_IN_A_ROW = 3
MOST_FROM_THE_START = 2  # for a model that has never given a usable reply in its role


class Lapse(Unavailable):
    """An optional call with no usable reply. `forgo` journals it as failed, so that the run can go on without it."""

    def __init__(
        self,
        cause: Unavailable,
        seat: Seat,
        forgo: Callable[[], Any],
        *,
        has_reply: bool,
        uncounted: "Failure | None" = None,
    ) -> None:
        super().__init__(cause.waiting_for, str(cause))
        self.seat = seat
        self.forgo = forgo
        self.has_reply = has_reply
        self.uncounted = uncounted  # an overflow, which is a failure only if no shorter prompt follows


@dataclass(frozen=True)
class Failure:
    path: str
    input_hash: str
    seat: Seat
    problem: str


def player(seat: Seat) -> tuple[str, str]:
    """Seats of one role on one model fail for the same reasons."""
    return seat.role, seat.choices[0].model


def _advice(seat: Seat) -> str:
    return (
        f"Resume to ask again, perhaps with another model (--model, or --role {seat.role}=MODEL) "
        f"or a higher --max-tokens {seat.role}=N."
    )


class Setbacks:
    def __init__(self) -> None:
        self._worked: set[tuple[str, str]] = set()
        self._in_a_row: dict[tuple[str, str], dict[str, Failure]] = defaultdict(dict)
        self._stopped: set[tuple[str, str]] = set()
        self._failures: dict[str, Failure] = {}
        self._turns: dict[str, int] = {}  # by the path of each loop, the turn that it has reached

    def succeeded(self, seat: Seat) -> None:
        self._worked.add(player(seat))
        self._in_a_row.pop(player(seat), None)
        self._stopped.discard(player(seat))

    def recalled(self, failure: Failure, model: str | None) -> None:
        """After a resume a model starts afresh, unless it has never worked. The ladder counts its own tries."""
        seat = failure.seat
        self._failures[failure.path] = failure
        if player(seat) not in self._worked and seat.purpose != "ladder" and model == seat.choices[0].model:
            self._in_a_row[player(seat)][failure.path] = failure

    def failed(self, failure: Failure, *, counts: bool) -> None:
        seat = failure.seat
        self._failures[failure.path] = failure
        if counts:
            (row := self._in_a_row[player(seat)])[failure.path] = failure
            is_untried = player(seat) not in self._worked and seat.purpose != "ladder"
            if len(row) >= (MOST_FROM_THE_START if is_untried else MOST_IN_A_ROW):
                self._stopped.add(player(seat))

    def repeats(self, seat: Seat) -> bool:
        return player(seat) in self._stopped

    def repetition(self, seat: Seat) -> str:
        *_, last = row = self._in_a_row[player(seat)].values()
        return (
            f"{seat.choices[0].model} has failed as {seat.role} {len(row)} times in a row, "
            f"the last time so: {last.problem.rstrip('.')}."
        )

    def too_many(self, path: str, seat: Seat) -> Unusable:
        return Unusable(path, Advised(self.repetition(seat), _advice(seat)))

    def turn_begins(self, loop: str, number: int) -> None:
        self._turns[loop] = number

    def in_vain(self, rounds: list[dict[str, Any]]) -> list[Failure]:
        """If the whole walk came to nothing, the failures of its last round, which are the ones to ask again."""
        failures = list(self._failures.values())
        looped = [each for each in failures if each.path.startswith(tuple(f"{loop}[" for loop in self._turns))]
        if rounds:
            is_vain = all(each.get("problem") for each in rounds)
        else:  # a lone optional call may well have been expected to fail
            is_vain = not self._worked and (len(failures) > 1 or bool(looped))
        return [each for each in failures if not self._is_past(each.path)] or failures if is_vain else []

    def _is_past(self, path: str) -> bool:
        return any(
            path.startswith(f"{loop}[") and not path.startswith(f"{loop}[{turn}]") for loop, turn in self._turns.items()
        )


def nothing_gained(last: Failure) -> Unusable:
    said = f"Nothing in this run has succeeded. {last.seat.name} gave no usable reply: {last.problem.rstrip('.')}."
    return Unusable(last.path, f"{said} {_advice(last.seat)}")
