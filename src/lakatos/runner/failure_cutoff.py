"""Stopping a campaign or a study whose runs all fail, before it has been through them all."""

from dataclasses import dataclass

MOST_IN_A_ROW = 3


@dataclass
class Fuse:
    """One worker's, for one campaign. Failures end sooner than successes, so it blows only once nothing runs."""

    running: int = 0
    _failures: int = 0
    _last_reason: str = ""

    @property
    def is_hot(self) -> bool:
        """Nothing new starts, until those that run have shown whether they fail too."""
        return self._failures >= MOST_IN_A_ROW and self.running > 0

    def note(self, state: str, reason: str) -> str | None:
        """How an item or a run has ended. Returns why the rest has to stop, if it has to."""
        if state in ("done", "completed"):
            self._failures = 0
        elif state == "failed":
            self._failures, self._last_reason = self._failures + 1, reason
        if self._failures < MOST_IN_A_ROW or self.running:
            return None
        count, self._failures = self._failures, 0
        return (
            f"{count} runs in a row have failed, so no more are started. Put the cause right, and give the command "
            f"again with --retry. The last one said: {self._last_reason}"
        )
