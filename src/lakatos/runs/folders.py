"""How much of a run is kept in its folder."""

from collections.abc import Collection
from functools import partial
from pathlib import Path

import sqlalchemy as sa

from lakatos.errors import LeaseLost, RunBusy
from lakatos.events import ignore
from lakatos.models.keys import Environment
from lakatos.runs import pages
from lakatos.runs.new_run import refuse_secrets
from lakatos.store import documents, runs, texts
from lakatos.store.database import Database
from lakatos.store.folder import RunFolder
from lakatos.store.tables import Version


class LocalFolder(RunFolder):
    """With a shared database, one of several: another machine may have written newer versions into its own."""

    def _take_edit(self, conn: sa.Connection, file: Path, newest: Version) -> bool:
        if self._database.is_shared:
            here = texts.digest(file.read_bytes())
            if any(each.text == here for each in documents.history(conn, newest.run, newest.name)):
                return False
        return super()._take_edit(conn, file, newest)


class QuietFolder(LocalFolder):
    """Looked at only at the start and the end of an advance."""

    def sync(self, names: Collection[str] | None = None) -> None:
        if names is None:
            super().sync()

    def keep_copy(self, name: str, why: str) -> None:
        if (self.path / name).exists():
            super().keep_copy(name, why)


class NoFolder(RunFolder):
    """The documents stay in the database."""

    def sync(self, names: Collection[str] | None = None) -> None:
        pass

    def keep_copy(self, name: str, why: str) -> None:
        pass


def write_files(database: Database, run: str, workspace: Path, environment: Environment) -> None:
    """Bring the folder of an idle run up to date, without changing its state. Raises `RunBusy` if it is not idle."""
    with database.read() as conn:
        as_it_is = runs.while_idle(runs.get(conn, run))
    try:
        LocalFolder(database, as_it_is, workspace / run, ignore, partial(refuse_secrets, environment)).sync()
    except LeaseLost:
        raise RunBusy(f"Another process has just taken run {run}.") from None
    pages.refresh(database, run, workspace)
