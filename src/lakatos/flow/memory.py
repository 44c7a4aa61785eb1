"""One advance's use of the journal: what it recalls, and what it commits."""

from typing import Any

from pydantic_core import to_jsonable_python

from lakatos.errors import LakatosError
from lakatos.flow.context import Context, Surroundings
from lakatos.store import journal, runs

NOT_YET = object()


class Memory:
    def __init__(self, run: Surroundings) -> None:
        self._run = run
        self._newest_seen = 0
        with run.database.read() as conn:
            self._entries = journal.entries(conn, run.lease.run)

    def recall(self, path: str, input_hash: str) -> Any:
        entries = self._entries.get(path, [])
        for entry in entries:
            if entry.input_hash == input_hash:
                self._newest_seen = max(self._newest_seen, entry.number)
                with self._run.database.read() as conn:
                    return journal.value_of(conn, entry)
        # A newer result upstream (an added round, say) is a good reason for another input. With none, the code or
        # the settings have drifted, and going on would buy the rest of the run a second time.
        if entries and entries[-1].number > self._newest_seen:
            raise LakatosError(
                "its input is not the one in the journal, so its result is neither reused nor bought again. "
                "Go back to the earlier settings or version, or start a new run from this one's documents."
            )
        return NOT_YET

    def recall_all(self, path: str, input_hash: str) -> list[Any]:
        earlier = [entry for entry in self._entries.get(path, []) if entry.input_hash == input_hash]
        if not earlier:
            return []
        with self._run.database.read() as conn:
            return [journal.value_of(conn, entry) for entry in earlier]

    def commit(self, path: str, input_hash: str, result: Any, context: Context | None = None) -> Any:
        value = to_jsonable_python(result)
        with self._run.database.write() as conn:
            runs.held(conn, self._run.lease)
            number = journal.append(conn, self._run.lease.run, path, input_hash, value)
            for write in context.writes if context else ():
                write(conn)
        self._newest_seen = number
        if context and context.written:
            self._run.folder.sync(context.written)
        if context and context.events:
            self._run.refresh_views()
        for event in context.events if context else ():
            self._run.observer(event)
        return value
