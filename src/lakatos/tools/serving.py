"""The sandbox as the one tool of a coding client: how its server is started, and what it has run."""

import contextlib
import sys
from pathlib import Path

from pydantic import BaseModel, ValidationError

from lakatos.tools.computing import Computation, Workbench
from lakatos.tools.sandbox import Limits


class Order(BaseModel):
    """All that the server is told."""

    folder: Path
    log: Path  # outside the sandbox; a line of JSON for each script, written before the client sees the output
    limits: Limits
    allow_unsandboxed: bool
    most_scripts: int


def command(workbench: Workbench, log: Path, most_scripts: int) -> tuple[str, ...]:
    unsandboxed = workbench.sandbox.problem is not None and workbench.sandbox.can_run
    order = Order(
        folder=workbench.folder,
        log=log,
        limits=workbench.limits,
        allow_unsandboxed=unsandboxed,
        most_scripts=most_scripts,
    )
    return sys.executable, "-m", "lakatos.tools.mcp_server", order.model_dump_json()


def logged(log: Path) -> list[Computation]:
    found = []
    for line in log.read_bytes().split(b"\n") if log.exists() else ():
        with contextlib.suppress(ValidationError):  # a line that a crash cut short
            found.append(Computation.model_validate_json(line))
    return found
