"""The sandbox as the one tool of a coding client: how its server is started, and what it has run."""

import contextlib
import os
import sys
from pathlib import Path

from pydantic import BaseModel, ValidationError

from lakatos.tools.computations import Computation, Workbench
from lakatos.tools.sandbox import Limits


class ServerSetup(BaseModel):
    """All that the server is told."""

    started_in: Path  # the user's own folder, which the sandbox must know in order to hide it
    folder: Path
    log: Path  # outside the sandbox; a line of JSON for each script, written before the client sees the output
    limits: Limits
    allow_unsandboxed: bool
    most_scripts: int  # in one call of the client


def command(workbench: Workbench, log: Path, most_scripts: int) -> tuple[str, ...]:
    unsandboxed = workbench.sandbox.problem is not None and workbench.sandbox.can_run
    setup = ServerSetup(
        started_in=Path.cwd(),
        folder=workbench.folder,
        log=log,
        limits=workbench.limits,
        allow_unsandboxed=unsandboxed,
        most_scripts=most_scripts,
    )
    return sys.executable, "-m", "lakatos.tools.mcp_server", setup.model_dump_json()


def append(log: Path, computation: Computation) -> None:
    log.parent.mkdir(parents=True, exist_ok=True)
    was_cut_short = log.exists() and log.read_bytes()[-1:] not in (b"", b"\n")
    with log.open("ab") as file:
        file.write(b"\n" * was_cut_short + computation.model_dump_json().encode() + b"\n")
        file.flush()
        os.fsync(file.fileno())


def logged(log: Path) -> list[Computation]:
    found = []
    for line in log.read_bytes().split(b"\n") if log.exists() else ():
        with contextlib.suppress(ValidationError):  # a line that a crash cut short
            found.append(Computation.model_validate_json(line))
    return found
