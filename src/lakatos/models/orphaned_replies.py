"""Waiting for a reply that a frozen process may still hand in, where the alternative is to buy it again."""

import time
from typing import Any

import sqlalchemy as sa

from lakatos.errors import Parked
from lakatos.store import orphaned_calls, processes
from lakatos.store.orphaned_calls import Stray


class Awaited(Parked):
    def __init__(self, calls: list[Stray], call_seconds: float) -> None:
        first = calls[0]
        self.calls = [each for each in calls if each.run == first.run]
        until = min(each.started_at for each in self.calls) + call_seconds
        numbers = [str(each.number) for each in self.calls]
        which = f"call{'s' * (len(numbers) > 1)} {', '.join(numbers)} of {first.run}"
        pid = processes.suspended_pid(first.process)
        super().__init__(
            "worker",
            f"Waiting for {which}: {processes.in_words(first.process)} is {'suspended' if pid else 'silent'}, and may "
            f"still hand in what is paid for. The wait ends by {time.strftime('%a %H:%M', time.localtime(until))}. "
            f"{'Continue that process with `fg`. ' * bool(pid)}To give up and buy anew: "
            f"lakatos resume {first.run} {' '.join(f'--abandon {number}' for number in numbers)}",
            until=until,
        )

    @property
    def named(self) -> list[tuple[str, int]]:
        return [(each.run, each.number) for each in self.calls]


def in_time(conn: sa.Connection, run: str, call_seconds: float) -> list[Stray]:
    """The run's calls that may still come. Those past their time limit are given up."""
    found = orphaned_calls.awaited(conn, run)
    for late in [each for each in found if each.started_at + call_seconds <= time.time()]:
        orphaned_calls.give_up(conn, late, "its process stayed silent past the time limit")
        found.remove(late)
    return found


def is_wait_over(conn: sa.Connection, ending: dict[str, Any]) -> bool:
    """For a run that is parked on `Awaited`. It needs a connection that writes."""
    return ending["until"] <= time.time() or any(
        number not in (each.number for each in orphaned_calls.awaited(conn, run)) for run, number in ending["awaited"]
    )
