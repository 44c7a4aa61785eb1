"""The files of `--data`: reading them, keeping the run's own copy, and saying who can use them."""

import os
import stat
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import sqlalchemy as sa

from lakatos.errors import LakatosError
from lakatos.models.keys import Environment
from lakatos.runs.stored_setup import Settings
from lakatos.settings.declarations import Files
from lakatos.store import runs, texts
from lakatos.store.database import Database
from lakatos.tools import data
from lakatos.tools.data import MOST_BYTES, MOST_FILES, Data, DataFile, in_words

_LIMIT = f"A run takes at most {MOST_FILES} data files, with {MOST_BYTES // 10**6} MB in all."


@dataclass(frozen=True)
class GivenData:
    files: Sequence[DataFile] = ()
    contents: Mapping[str, bytes] = field(default_factory=dict, repr=False)  # by SHA-256; none if they are stored

    @property
    def digest(self) -> str:
        return data.digest_of(self.files)

    def keep(self, conn: sa.Connection) -> None:
        for content in self.contents.values():
            texts.put(conn, content, whole=True)


def read(named: Files | None, environment: Environment) -> GivenData:
    """Nothing is read until the sizes are known to fit."""
    paths = [Path(each) for each in ([named] if isinstance(named, str | os.PathLike) else named or ())]
    sizes = {path: _size(path) for path in paths}
    if len(sizes) > MOST_FILES:
        raise LakatosError(f"{_LIMIT} These are {len(sizes):,}. Put them into one archive, which a script can open.")
    if (total := sum(sizes.values())) > MOST_BYTES:
        raise LakatosError(f"{_LIMIT} That is {total:,} bytes. Compress the data: a script can unpack it.")
    files, contents = dict[str, DataFile](), dict[str, bytes]()
    for path in sizes:
        name, content = _name(path), _content(path, MOST_BYTES - total + sizes[path])
        if variable := environment.secret_in(content.decode("latin-1")):
            raise LakatosError(f"{path} contains the value of {variable}, which a script could print. Remove it.")
        file = DataFile.of(name, content)
        if files.setdefault(name.casefold(), file) != file:  # some disks do not tell the cases apart
            raise LakatosError(f"Two data files are named {name}, and scripts know them by name. Rename one.")
        contents[file.sha256] = content
    return GivenData(sorted(files.values(), key=lambda each: each.name), contents)


def _size(path: Path) -> int:
    try:
        found = path.expanduser().stat()
    except FileNotFoundError:
        raise LakatosError(f"There is no data file {path}.") from None
    except (OSError, ValueError, RuntimeError) as error:
        raise LakatosError(f"{path} cannot be read: {getattr(error, 'strerror', error)}.") from None
    if stat.S_ISDIR(found.st_mode):
        raise LakatosError(f"{path} is a folder. Give each of its files with --data, or one archive of them.")
    if not stat.S_ISREG(found.st_mode):
        raise LakatosError(f"{path} is a pipe or a device. Save the data as a file.")
    return found.st_size


def _name(path: Path) -> str:
    if not data.is_name(name := unicodedata.normalize("NFC", path.name)):
        raise LakatosError(
            f"{path.name!r} cannot name a data file. Rename it: start with a letter or a digit, go on with those, "
            f"spaces and _.,+=()-, end in no dot or space, and use at most {data.LONGEST_NAME} bytes."
        )
    return name


def _content(path: Path, most: int) -> bytes:
    try:
        with path.expanduser().open("rb") as file:
            content = file.read(most + 1)
    except OSError as error:
        raise LakatosError(f"{path} cannot be read: {error.strerror}.") from None
    if len(content) > most:
        raise LakatosError(f"{_LIMIT} {path} has grown past that.")
    return content


def stored(database: Database, files: Sequence[DataFile], at_hand: Mapping[str, bytes] = {}) -> Data:
    """`at_hand` is by SHA-256, for those that the workspace lacks."""

    def content(file: DataFile) -> bytes:
        if file.sha256 in at_hand:
            return at_hand[file.sha256]
        with database.read() as conn:
            return texts.get_bytes(conn, texts.key_of(file.sha256))

    return Data(files, content)


def of_run(conn: sa.Connection, run: runs.Run, given: GivenData | None = None) -> GivenData:
    """For running scripts on it again. A bundle has only the hashes, so its files may have to be `given`."""
    files, given = Settings.of(conn, run).data, given or GivenData()
    wanted = {each.sha256 for each in files}
    if others := [each for each in given.files if each.sha256 not in wanted]:
        has = f"Its data is {in_words(files)}." if files else "It has no data."
        raise LakatosError(f"{others[0]} is no data file of {run.id}. {has}")
    kept = {each for each in wanted if each in given.contents or texts.has(conn, texts.key_of(each))}
    if missing := [each for each in files if each.sha256 not in kept]:
        raise LakatosError(
            f"{run.id} rests on data that a bundle does not carry, and that is not here: {in_words(missing)}. "
            "Ask the sender for it, and give it to `rerun` or `recheck` with --data FILE."
        )
    return GivenData(files, given.contents)
