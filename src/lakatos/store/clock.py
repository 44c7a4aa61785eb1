"""Leases run on the database's clock, so the machines' own need not agree."""

import contextlib
import os
import time
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from lakatos.errors import LakatosError

_USUAL_LEASE_SECONDS = 20.0


def lease_seconds() -> float:
    """How long a process may be silent before its runs are another's to take."""
    try:
        seconds = float(os.environ.get("LAKATOS_LEASE_SECONDS") or _USUAL_LEASE_SECONDS)
    except ValueError:
        seconds = 0.0
    if not 1 <= seconds <= 3600:
        raise LakatosError("LAKATOS_LEASE_SECONDS must be a number from 1 to 3600.")
    return seconds


def beat_seconds() -> float:
    return min(lease_seconds() / 10, 2.0)


class Excuse:
    """On a full disk nobody can renew a lease, so none runs out. A file's time says until when: it takes no room."""

    def __init__(self, folder: Path) -> None:
        self._file = folder / ".excused"

    def prepare(self) -> None:
        with contextlib.suppress(OSError):
            self._file.open("x").close()

    def extend(self) -> None:
        with contextlib.suppress(OSError):
            if not self._file.is_symlink():
                os.utime(self._file, (time.time() + lease_seconds(),) * 2)

    def until(self) -> float:
        with contextlib.suppress(OSError):
            if (until := self._file.lstat().st_mtime) < time.time() + lease_seconds() + 1:  # or from another clock
                return until
        return 0.0

    @property
    def is_fresh(self) -> bool:
        """Whether a process has found no room within the last few seconds."""
        return self.until() - time.time() > lease_seconds() - 3 * beat_seconds()


class _ByDatabase(FunctionElement[Any]):
    """Its first argument in SQLite, and its second in PostgreSQL."""

    inherit_cache = True


@compiles(_ByDatabase)
def _choose(element: _ByDatabase, compiler: SQLCompiler, **options: Any) -> str:
    in_file, on_server = element.clauses
    return compiler.process(in_file if compiler.dialect.name == "sqlite" else on_server, **options)


_JULIAN, _EPOCH = "((julianday('now') - 2440587.5) * 86400.0)", "date_part('epoch', clock_timestamp())"
NOW = sa.type_coerce(_ByDatabase(sa.text(_JULIAN), sa.text(_EPOCH)), sa.Double)
IS_SHARED = sa.type_coerce(_ByDatabase(sa.false(), sa.true()), sa.Boolean)


def seconds_left(expires: sa.ColumnElement[Any]) -> sa.ColumnElement[float]:
    return sa.type_coerce(_ByDatabase(sa.func.max(expires, sa.func.excused_until()), expires), sa.Double) - NOW
