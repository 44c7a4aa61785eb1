"""What a service still allows today. It is kept in a file, so that it holds for every process and after a restart."""

import hashlib
import time
from pathlib import Path

from pydantic import BaseModel

from lakatos.papers.literature import disk_cache

_DAY = 24 * 3600


class Remaining(BaseModel):
    searches_left: int | None = None  # None where there is no known limit
    renewed_at: float = 0
    rests_until: float = 0
    cause: str = ""


class Allowance:
    """Each key has its own. Only whoever has the service's turn may change it."""

    def __init__(self, folder: Path, key: str, searches_a_day: int | None) -> None:
        self._path = folder / f"allowance-{hashlib.sha256(key.encode(errors='replace')).hexdigest()[:8]}.json"
        self._searches_a_day = searches_a_day

    def read(self) -> Remaining:
        try:
            state = Remaining.model_validate_json(self._path.read_bytes())
        except (OSError, ValueError):
            state = Remaining()
        now = time.time()
        # A time more than a day ahead was written before the clock was set back.
        if not now < state.renewed_at <= now + _DAY:
            state.searches_left, state.renewed_at = self._searches_a_day, now - now % _DAY + _DAY  # midnight UTC
        if state.rests_until > now + _DAY:
            state.rests_until = 0
        return state

    def spend_a_search(self) -> None:
        if left := self.read().searches_left:
            self._change(searches_left=left - 1)

    def correct(self, searches_left: int, seconds_to_renewal: float) -> None:
        renewal = {"renewed_at": time.time() + seconds_to_renewal} if seconds_to_renewal else {}
        self._change(searches_left=max(searches_left, 0), **renewal)

    def rest(self, until: float, cause: str) -> None:
        self._change(rests_until=until, cause=cause)

    def _change(self, **values: object) -> None:
        disk_cache.write(self._path, self.read().model_copy(update=values).model_dump_json().encode())
