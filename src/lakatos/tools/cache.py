"""Where to keep what is slow to find out about an installation."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path


def place(kind: str, sources: Iterable[Path], *facts: object) -> Path:
    """A path that changes when one of `sources` is installed anew. It may not exist, and may not be writable."""
    given = Path(os.environ.get("XDG_CACHE_HOME", ""))  # a relative one would lead into a folder from someone else
    root = given if given.is_absolute() else Path(os.path.expanduser("~/.cache"))  # noqa: PTH111 (it never raises)
    stamps = [(str(path), path.exists() and path.stat().st_mtime_ns) for path in sources]
    name = f"{kind}-{hashlib.sha256(repr((stamps, facts)).encode()).hexdigest()[:16]}"
    return (root if root.is_absolute() else Path(os.devnull).absolute()) / "lakatos" / name
