"""How much of a run is kept in its folder."""

from collections.abc import Collection
from pathlib import Path

import sqlalchemy as sa

from lakatos.store import documents, texts
from lakatos.store.documents import Version
from lakatos.store.folder import RunFolder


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
