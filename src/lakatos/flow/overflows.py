"""What overflows teach about a model's window, and which blocks can then size a prompt again."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from lakatos.flow.seats import Seating
from lakatos.models.spec import Seat

MOST_SMALLER_TRIES = 5
_SHRINK = 0.7
_SMALLEST_ROOM = 2_048


class Windows:
    """In our own estimate of tokens, whatever the provider counts. An overflow is free, so a resume learns anew."""

    def __init__(self) -> None:
        self._rooms: dict[str, int] = {}

    def overflowed(self, seat: Seat, tokens: int) -> None:
        model = seat.choices[0].model
        self._rooms[model] = max(_SMALLEST_ROOM, min(self._rooms.get(model, tokens), int(tokens * _SHRINK)))

    def fitted(self, model: str, tokens: int) -> None:
        if model in self._rooms:
            self._rooms[model] = max(self._rooms[model], tokens)

    def at_most(self, tokens: int, seating: Seating, role: str) -> int:
        return min([tokens, *(self._rooms.get(seat.choices[0].model, tokens) for seat in seating.of_role(role))])


@dataclass(frozen=True)
class Sizing:
    """A journalled result of a block that is marked `sized`."""

    path: str
    input_hash: str
    roles: tuple[str, ...]
    keeps: tuple[str, ...]  # the roles whose replies are not lost when it runs again

    def covers(self, path: str, role: str) -> bool:
        return role in self.roles and path.startswith(_group_of(self.path))


def _group_of(path: str) -> str:
    return path[: path.rfind("/") + 1]


class Refits:
    def __init__(self) -> None:
        self._sizings: dict[str, Sizing] = {}  # those that may still be withdrawn
        self._tries: Counter[str] = Counter()
        self._wanted: dict[str, Sizing] = {}  # by the path of the call that overflowed
        self._failed: dict[str, Sizing] = {}  # likewise: made smaller to no avail

    def note(self, sizing: Sizing) -> None:
        self._sizings[sizing.path] = sizing

    def answered(self, path: str, role: str) -> None:
        """A sizing stands once a usable reply rests on it."""
        self._sizings = {
            at: each for at, each in self._sizings.items() if role in each.keeps or not each.covers(path, role)
        }

    def want(self, path: str, role: str, *, is_new: bool) -> bool:
        """Whether the nearest block that sized this call's prompt is to try again. Not if it gave the same before."""
        around = [each for each in self._sizings.values() if each.covers(path, role)]
        if not around:
            return False
        nearest = max(reversed(around), key=lambda each: len(_group_of(each.path)))
        if is_new and self._tries[nearest.path] < MOST_SMALLER_TRIES:
            self._wanted[path] = nearest
            return True
        self._failed[path] = nearest
        return False

    def drop(self, path: str) -> None:
        self._wanted.pop(path, None)
        self._failed.pop(path, None)

    def failed(self) -> list[Sizing]:
        return self.open_among(self._failed.values())

    def open_among(self, sizings: Iterable[Sizing]) -> list[Sizing]:
        return [each for each in sizings if each.path in self._sizings]

    def take(self, prefix: str) -> set[Sizing]:
        """Those of one group of nodes."""
        due = {path: each for path, each in self._wanted.items() if _group_of(each.path) == _group_of(prefix)}
        for path in due:
            del self._wanted[path]
        self._tries.update({each.path for each in due.values()})
        return set(due.values())
