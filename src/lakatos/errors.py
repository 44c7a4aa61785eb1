"""Errors for the user, and the typed ways in which a run leaves off."""

import difflib
import errno
from collections.abc import Iterable
from typing import Literal


class LakatosError(Exception):
    """Something that the user can put right. The message names the cause and what to do."""


class RunBusy(LakatosError):
    """Another process holds the run."""


class Halt(Exception):
    """The run leaves off here, and can go on from its journal."""


class Stopped(Halt):
    """A person asked the run to stop."""


class LeaseLost(Halt):
    """Another process has taken the run over."""


class DatabaseAway(Halt, LakatosError):
    """A shared database cannot be reached. A run goes on from its journal once it is back."""


class DiskFull(DatabaseAway):
    """A write found no room. A run goes on from its journal once there is some."""


WaitingFor = Literal[
    "budget", "time", "credit", "key", "provider", "context", "reply", "reset", "relay", "person", "answer", "worker"
]


class Parked(Halt):
    """The run cannot go on until something outside it changes."""

    def __init__(
        self, waiting_for: WaitingFor, reason: str, *, until: float | None = None, needs_usd: float | None = None
    ) -> None:
        super().__init__(reason)
        self.waiting_for = waiting_for
        self.until = until
        self.needs_usd = needs_usd


class Unavailable(Parked):
    """One seat's models cannot answer this prompt. The rest of the run may be able to do without it."""


class Rejected(Unavailable):
    """The provider will not take this prompt, or it is too long. Waiting is no help."""


class Unusable(Unavailable):
    """The replies bought at `path` are of no use. If the run parks on this, resuming it asks again."""

    def __init__(self, path: str, reason: str) -> None:
        super().__init__("reply", reason)
        self.path = path


def cause_of(error: BaseException) -> str:
    return str(error) if isinstance(error, Halt | LakatosError) else f"{type(error).__name__}: {error}"


def refusal_of(error: Exception) -> str | None:
    """In words, for a file that is read-only or has no room. None for any other error."""
    refusals = (errno.EACCES, errno.EROFS, errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    if isinstance(error, OSError) and error.errno in refusals:
        return f"{error.filename or 'A file'} cannot be used: {error.strerror}."
    return None


def suggest(word: str, known: Iterable[str]) -> str:
    """The tail of a message about an unknown name."""
    names = sorted(known)
    if close := difflib.get_close_matches(word, names, n=1):
        return f"did you mean {close[0]!r}?"
    return f"known: {', '.join(names) or 'none'}"
