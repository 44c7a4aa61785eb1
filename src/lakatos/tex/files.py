"""The files that one TeX document may read: those in its tree, and those that it writes itself."""

import os
from collections.abc import Sequence
from pathlib import Path

from lakatos import textfiles
from lakatos.errors import LakatosError


class NotAtHand(LakatosError):
    """A file that the text names cannot be had. The message ends the sentence "X has \\input{Y}, ..."."""


class NoSuchFile(NotAtHand):
    """There is no such file, as far as anybody could tell."""


class Ambiguous(NotAtHand):
    """The name is built from a macro that has several meanings. `paths` are those of its files that exist."""

    def __init__(self, paths: list[Path]) -> None:
        super().__init__("whose name depends on a condition that only TeX can decide.")
        self.paths = paths


class Illegible(NotAtHand):
    """The file is there, and is no text, too large or not to be opened."""


class Files:
    """Without a root there are none."""

    def __init__(self, root: Path | None) -> None:
        self.root = root.resolve() if root else None
        self.written: dict[Path, str] = {}  # by `filecontents`

    def find(self, name: str, suffix: str, folders: Sequence[Path]) -> Path:
        if self.root is None:
            raise NoSuchFile("which cannot be found from here. Name its file instead.")
        spellings = dict.fromkeys([name + suffix, name])
        wanted = (Path(os.path.realpath(folder / each)) for folder in folders for each in spellings)
        inside: dict[Path, None] = {}
        for path in wanted:
            if path.is_relative_to(self.root):
                if path in self.written or os.path.isfile(path):  # noqa: PTH113 (never raises)
                    return path
                inside[path] = None
        alike = filter(None, map(_in_any_case, inside))
        if found := next((path for path in alike if path.is_relative_to(self.root)), None):
            return found
        places = (Path(os.path.realpath(folder / each)) for folder in folders[:1] for each in spellings)
        if not all(path.is_relative_to(self.root) for path in places):
            raise NotAtHand("which is outside its folder. Copy that file in.")
        raise NoSuchFile("and there is no such file beside it.")

    def shown(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix() if self.root else path.name

    def read(self, path: Path, limit: int) -> str:
        if path in self.written:
            return self.written[path]
        try:
            with path.open("rb") as stream:
                return textfiles.read_stream(stream, self.shown(path), limit)
        except OSError as error:
            raise Illegible(f"which cannot be read: {error.strerror}.") from None
        except LakatosError as error:
            raise Illegible(f"but {error}") from None


def _in_any_case(path: Path) -> Path | None:
    """Names that were typed on Windows or macOS need not have the case of the file or of its folders."""
    try:
        folder = path.parent if path.parent.is_dir() else _alike(path.parent)
        found = _alike(folder / path.name) if folder else None
        return found if found and found.is_file() else None
    except OSError:
        return None


def _alike(path: Path) -> Path | None:
    alike = (other for other in sorted(path.parent.iterdir()) if other.name.lower() == path.name.lower())
    return next((other for other in alike if not other.is_symlink()), None)
