"""A run's folder of plain files. The database is the truth, and a person's edit is never lost."""

import itertools
import os
from collections.abc import Callable, Collection
from pathlib import Path, PurePath

import sqlalchemy as sa

from lakatos import textfiles
from lakatos.errors import LakatosError
from lakatos.events import Notice, Observer
from lakatos.store import documents, runs, texts
from lakatos.store.database import Database
from lakatos.store.tables import Version

_SEAL = "<!-- Written by Lakatos and not read back."


class RunFolder:
    def __init__(
        self, database: Database, lease: runs.Lease, path: Path, observer: Observer, screen: Callable[[str], None]
    ) -> None:
        """`screen` raises `LakatosError` for a text that must not be stored."""
        self._screen = screen
        self._database = database
        self._lease = lease
        self._observer = observer
        self._has_refused = False
        self.path = path

    def sync(self, names: Collection[str] | None = None) -> None:
        """Read edited files in as new versions, and write out the versions that the folder lacks.

        A long run has hundreds of documents, so between its start and its end only `names` are looked at.
        """
        run = self._lease.run
        with self._database.write() as conn:
            runs.held(conn, self._lease)
            on_disk = documents.latest(conn, run, names, mirrored=True)
            for name, newest in documents.latest(conn, run, names).items():
                self._sync_file(conn, newest, on_disk.get(name))

    def keep_copy(self, name: str, why: str) -> None:
        file = self.path / name
        if is_inside(self.path, self._lease.run, name) and not file.is_symlink():
            self._observer(Notice(f"Your edit of {name} is kept as {_copy_of(file).name}: {why}."))

    def _sync_file(self, conn: sa.Connection, newest: Version, written: Version | None) -> None:
        file = self.path / newest.name
        if not is_inside(self.path, newest.run, newest.name):
            if not self._has_refused:
                self._observer(Notice(f"{file} leads out of the run's folder, so it is neither read nor written."))
            self._has_refused = True
            return
        if file.is_symlink():
            kept = file.rename(_free_name(file)).name
            self._observer(Notice(f"{newest.name} was a link, which is not read. The link is now {kept}."))
        if file.exists():
            ours = [newest] if written is None or written == newest else [newest, written]
            same = _matching(conn, file, ours)
            if same is newest:
                if not newest.mirrored:
                    documents.mark_mirrored(conn, newest)
                return
            if same is None and self._take_edit(conn, file, newest):
                return
        textfiles.write(file, texts.get(conn, newest.text))
        documents.mark_mirrored(conn, newest)

    def _take_edit(self, conn: sa.Connection, file: Path, newest: Version) -> bool:
        """Make the file the newest version if it can be. Otherwise set it aside."""
        if not newest.editable:
            self.keep_copy(newest.name, "this file is not read back")
            return False
        if not newest.mirrored:
            self.keep_copy(newest.name, "the run changed the document at the same time")
            return False
        try:
            self._screen(text := textfiles.read(file))
        except LakatosError as error:
            self.keep_copy(newest.name, str(error).rstrip("."))
            return False
        documents.write(conn, newest.run, newest.name, text, documents.RESEARCHER, mirrored=True)
        self._observer(Notice(f"Read your edit of {newest.name} in as version {newest.version + 1}."))
        return True


def _matching(conn: sa.Connection, file: Path, versions: list[Version]) -> Version | None:
    """The version that the file holds. Saving it in another encoding or with other line ends is no edit."""
    data = file.read_bytes()
    exact = texts.digest(data.decode(errors="replace"))
    for version in versions:
        if version.text == exact:
            return version
    try:
        text = textfiles.decode(data, file.name).strip()
    except LakatosError:
        return None
    return next((each for each in versions if textfiles.tidy(texts.get(conn, each.text)).strip() == text), None)


def can_write_in(folder: Path) -> bool:
    """It need not be there yet."""
    return os.access(next(each for each in (folder, *folder.parents) if each.exists()), os.W_OK)


def is_inside(run_folder: Path, run: str, name: str) -> bool:
    """A workspace may come from anyone, with any ids and names in its database, and links among its folders."""
    parts = PurePath(name).parts
    if run_folder.name != run or run.startswith(".") or not parts or PurePath(name).anchor or ".." in parts:
        return False
    return not any(run_folder.joinpath(*parts[:depth]).is_symlink() for depth in range(len(parts)))


def _free_name(file: Path) -> Path:
    names = (file.with_stem(f"{file.stem}.edited-{n}") for n in itertools.count(1))
    return next(name for name in names if not (name.exists() or name.is_symlink()))


def _copy_of(file: Path) -> Path:
    textfiles.write(copy := _free_name(file), file.read_bytes())
    return copy


def write_view(file: Path, text: str) -> None:
    """A page made from the store. Its last line vouches for the rest, so that an edit is noticed and kept."""

    def sealed(body: str) -> str:
        return f"{body}\n{_SEAL} {texts.digest(' '.join(body.split()))[:12]} -->\n"

    is_there = file.exists() and not file.is_symlink()
    old = textfiles.tidy(file.read_bytes().decode(errors="replace")) if is_there else None
    new = sealed(textfiles.tidy(text))
    if old == new:
        return
    if old is not None and old.split() != sealed(old.rpartition(f"\n{_SEAL}")[0]).split():
        _copy_of(file)
    textfiles.write(file, new)
