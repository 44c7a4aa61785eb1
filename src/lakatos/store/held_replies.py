"""What a provider has said and the database cannot take yet: held in memory, and copied to any place with room."""

import contextlib
import os
import stat
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from pydantic import TypeAdapter

from lakatos.store import calls, texts

_USER = 0
if sys.platform != "win32":
    _USER = os.getuid()
_KEPT_SECONDS = 30 * 86400


@dataclass(frozen=True)
class Outcome:
    """How a call ended or, with a `job` among its values, the job that it became."""

    run: str
    number: int
    started_at: float  # another workspace can have a run of the same name
    values: dict[str, Any]
    cost_usd: float | None = None
    long_values: dict[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return texts.digest(f"{self.run} {self.number} {self.started_at!r} {'job' in self.values}")

    @property
    def is_paid_for(self) -> bool:
        return self.values["status"] not in ("waiting", "failed", "unknown", "withdrawn")

    def enter(self, conn: sa.Connection) -> None:
        if not self.is_news_in(conn):
            return
        values = {"problem": None} | self.values
        if "job" not in values:
            values |= {name: texts.put(conn, text) for name, text in self.long_values.items()}
            calls.settle(conn, self.run, self.number, self.cost_usd, **values)
        else:
            calls.update(conn, self.run, self.number, **values)

    def is_news_in(self, conn: sa.Connection) -> bool:
        call = calls.get(conn, self.run, self.number)
        if call is None or call.reply is not None or call.status not in ("sent", "waiting", "unknown"):
            return False
        return "job" not in self.values or call.job is None

    def belongs_in(self, conn: sa.Connection) -> bool:
        call = calls.get(conn, self.run, self.number)
        return call is not None and call.started_at == self.started_at


_OUTCOME = TypeAdapter(Outcome)

Held = list[tuple[Outcome, Path | None]]  # each with its copy


class Hold:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._held: dict[str, tuple[Outcome, Path | None]] = {}

    def here(self) -> Held:
        with self._lock:
            return list(self._held.values())

    def anywhere(self) -> Held:
        """With the copies that other processes have left, for this workspace or another."""
        found = self.here()
        for place in self._places():
            with contextlib.suppress(OSError):
                for file in place.glob("*.json") if self._is_trusted(place) else ():
                    with contextlib.suppress(OSError, ValueError):
                        found += [(_OUTCOME.validate_json(file.read_bytes()), file)] if file.is_file() else []
        return found

    def keep(self, outcome: Outcome) -> None:
        """The copy is made at once, so that it outlives a process that is killed while it waits."""
        with self._lock:
            _, copy = self._held.get(outcome.name, (outcome, None))
            self._held[outcome.name] = outcome, copy if copy and copy.exists() else self._copy(outcome)

    def drop(self, outcome: Outcome, copy: Path | None = None) -> None:
        with self._lock:
            _, own = self._held.pop(outcome.name, (outcome, None))
        for file in filter(None, (copy, own)):
            with contextlib.suppress(OSError):
                # The workspace may have been copied to a larger disk since, and that copy needs it too.
                is_left_for_others = file != own and file.parent != self._folder and outcome.is_paid_for
                if not is_left_for_others or time.time() - file.stat().st_mtime > _KEPT_SECONDS:
                    file.unlink()

    def in_words(self) -> str:
        """What is at stake if this process ends now."""
        copies = [copy for outcome, copy in self.here() if outcome.is_paid_for]
        saved, said = [copy.parent for copy in copies if copy], []
        if saved:
            places = " and ".join(sorted(set(map(str, saved))))
            said += [f"Paid replies that the database could not take ({len(saved)}) are saved in {places}."]
            said += ["Resume on this machine takes them in."]
            if any(place.parent in _temporary() for place in saved):
                said += ["A restart of the machine may clear that folder, so resume before one."]
        if lost := len(copies) - len(saved):
            said += [
                f"Paid replies that no disk has room for ({lost}) are in this process alone. "
                "They are lost when it ends, and resume then buys them again."
            ]
        return " ".join(said)

    def _places(self) -> Iterator[Path]:
        """The most lasting first."""
        yield self._folder
        with contextlib.suppress(RuntimeError):  # a user with no home
            yield Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share", "lakatos", "held")
        for shared in _temporary():
            yield shared / f"lakatos-held-{_USER}"

    def _is_trusted(self, place: Path) -> bool:
        """Whoever could put a file there could forge a checker's reply."""
        found = place.lstat()
        is_private = found.st_uid == _USER and not found.st_mode & 0o077
        return stat.S_ISDIR(found.st_mode) and (is_private or place == self._folder)

    def _copy(self, outcome: Outcome) -> Path | None:
        data = _OUTCOME.dump_json(outcome)
        for place in self._places():
            with contextlib.suppress(OSError):
                place.mkdir(0o700, parents=True, exist_ok=True)
                if self._is_trusted(place):
                    return _write(place / f"{outcome.name}.json", data)
        return None


def _write(file: Path, data: bytes) -> Path:
    handle, draft = tempfile.mkstemp(dir=file.parent)
    try:
        with os.fdopen(handle, "wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(handle)
        return Path(draft).replace(file)
    finally:
        Path(draft).unlink(missing_ok=True)


def _temporary() -> tuple[Path, Path]:
    """Not `tempfile`'s choice, which passes over a full folder, and so differs from one process to the next."""
    return Path(os.environ.get("TMPDIR") or "/tmp"), Path("/dev/shm")
