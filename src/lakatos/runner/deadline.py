"""A time by which everything has to be over, and the earlier times that follow from it."""

import time
from dataclasses import dataclass

GRACE = 0.1  # of a run's time limit, for the calls that are in flight when it is reached


@dataclass(frozen=True)
class Deadline:
    started_at: float
    hours: float

    @property
    def at(self) -> float:
        return self.started_at + self.hours * 3600

    @property
    def margin(self) -> float:
        seconds = self.hours * 3600
        return min(max(seconds / 20, 6), 300, seconds / 2)

    @property
    def calls_end(self) -> float:
        return self.at - self.margin

    @property
    def runs_end(self) -> float:
        """For what a call's time limit does not end, such as a script."""
        return self.at - self.margin * 2 / 3

    @property
    def work_ends(self) -> float:
        return self.at - self.margin / 3

    def hours_for(self, active_seconds: float) -> float:
        """The time limit under which a run's grace for its last calls ends at `calls_end`."""
        return (active_seconds + max(self.calls_end - time.time(), 0.001)) / (1 + GRACE) / 3600
