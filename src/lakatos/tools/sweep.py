"""Makes a folder that untrusted code wrote in safe to read, write, copy and delete."""

import stat
import uuid
from pathlib import Path

_DEEPEST = 32
_LONGEST_PATH = 500


def sweep(folder: Path) -> None:
    """Leave only plain files and folders with ordinary modes. Nothing may be running in it."""
    if folder.is_symlink() or not folder.is_dir():  # only bubblewrap keeps a script from removing the folder itself
        folder.unlink(missing_ok=True)
        folder.mkdir()
    waiting = [folder]
    while waiting:
        current = waiting.pop()
        _set_mode(current, stat.S_IRWXU)
        inner = current.relative_to(folder)
        if len(inner.parts) > _DEEPEST or len(bytes(inner)) > _LONGEST_PATH:
            # Past the longest path that the system takes, nothing could be swept or deleted.
            current = current.rename(folder / f"too-deep-{uuid.uuid4().hex}")
        for entry in list(current.iterdir()):
            kind = entry.lstat().st_mode
            if stat.S_ISDIR(kind):
                waiting.append(entry)
            elif stat.S_ISREG(kind):
                _set_mode(entry, stat.S_IRUSR | stat.S_IWUSR)
            else:
                entry.unlink()


def _set_mode(path: Path, needed: int) -> None:
    mode = stat.S_IMODE(path.lstat().st_mode)
    if mode != (ordinary := mode & 0o775 | needed):
        path.chmod(ordinary)
