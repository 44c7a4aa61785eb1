"""Leases run on the database's clock, so the machines' own need not agree."""

import os
from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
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


class _Now(FunctionElement[float]):
    type = sa.Double()
    inherit_cache = True


class _IsShared(FunctionElement[bool]):
    type = sa.Boolean()
    inherit_cache = True


@compiles(_Now)
def _now(_element: _Now, compiler: Any, **_: Any) -> str:
    if compiler.dialect.name == "sqlite":
        return "((julianday('now') - 2440587.5) * 86400.0)"
    return "date_part('epoch', clock_timestamp())"


@compiles(_IsShared)
def _is_shared(_element: _IsShared, compiler: Any, **_: Any) -> str:
    return "0" if compiler.dialect.name == "sqlite" else "true"


NOW = _Now()
IS_SHARED = _IsShared()
