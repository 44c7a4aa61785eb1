"""Runs what a model wrote: in bubblewrap, with no network, no keys and no view of the user's files."""

import functools
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from lakatos.errors import LakatosError
from lakatos.tools import bubblewrap, mounts, supervisor, supervisor_pool
from lakatos.tools.bubblewrap import FOLDER, INPUTS

__all__ = ["FOLDER", "INPUTS", "Limits", "Ran", "Sandbox"]

_HOW_TO_GET = "Install bubblewrap 0.8 or later (on Debian and Ubuntu: apt install bubblewrap)."
_MEGABYTE = 2**20


class Limits(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    seconds: float = Field(default=300, gt=0, allow_inf_nan=False)
    memory_mb: int = Field(default=4096, gt=0)
    processes: int = Field(default=64, gt=0)
    output_bytes: int = Field(default=20_000, gt=0)
    disk_mb: int = Field(default=512, gt=0)


class Ran(BaseModel):
    exit_code: int | None  # None when a limit ended it; 128 + n after signal n
    output: str
    truncated: bool
    ended: Literal["exit", "time", "memory", "processes", "output", "disk"]
    seconds: float
    cpu_seconds: float = 0  # of all its processes together
    sandboxed: bool

    @property
    def ok(self) -> bool:
        return self.ended == "exit" and self.exit_code == 0


@dataclass(frozen=True)
class Sandbox:
    bwrap: str | None
    problem: str | None = None
    allow_unsandboxed: bool = False

    @classmethod
    def find(cls, allow_unsandboxed: bool = False) -> "Sandbox":
        return cls(*_probe(os.environ.get("PATH", os.defpath)), allow_unsandboxed)

    @property
    def can_run(self) -> bool:
        return self.bwrap is not None or self.allow_unsandboxed

    async def run(
        self,
        command: Sequence[str],
        folder: Path,
        limits: Limits,
        *,
        readable: Sequence[Path] = (),
        stdin: str = "",
        variables: Mapping[str, str] = {},
        inputs: Mapping[str, str | bytes] = {},
        cpu_seconds: float | None = None,
    ) -> Ran:
        """Run `command` in `folder`, which it sees as FOLDER. `inputs` are read-only files under INPUTS.

        `cpu_seconds` limits the CPU time of all its processes together, as `limits.seconds` does the clock's.
        Afterwards `folder` holds only plain files and folders. Runs that share a folder take turns.
        """
        if not self.can_run:
            raise LakatosError(f"Code that a model wrote is run only in a sandbox. {self.problem}")
        if cpu_seconds is not None and not cpu_seconds > 0:
            raise LakatosError(f"A limit of CPU time must be above 0 seconds, not {cpu_seconds}.")
        found = shutil.which(command[0])
        if found is None:
            raise LakatosError(f"{command[0]} is not installed, or not on the PATH.")
        program = Path(found).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        folder = folder.resolve()
        with tempfile.TemporaryDirectory(prefix="lakatos-") as name:
            scratch = Path(name).resolve()
            _lay_out(scratch, inputs, stdin)
            line = [str(program), *command[1:]]
            environment = _environment(program, "/tmp" if self.bwrap else str(scratch / "tmp")) | dict(variables)
            real_paths = {} if self.bwrap else {INPUTS: str(scratch / "input"), FOLDER: str(folder)}
            if self.bwrap:
                visible = [*mounts.installation(program), *readable]
                walls = bubblewrap.walls(folder, scratch, visible, limits.disk_mb * _MEGABYTE)
                thread_limit = bubblewrap.thread_limit(supervisor.threads_for(limits.processes))
                line = [self.bwrap, *walls, "--", *thread_limit, *line]
            order = supervisor.SandboxOrder(
                command=[_replace(word, real_paths) for word in line],
                environment={key: _replace(value, real_paths) for key, value in environment.items()},
                folder=str(folder),
                scratch=str(scratch),
                sandboxed=self.bwrap is not None,
                seconds=limits.seconds,
                cpu_seconds=cpu_seconds,
                memory_bytes=limits.memory_mb * _MEGABYTE,
                processes=limits.processes,
                output_bytes=limits.output_bytes,
                disk_bytes=limits.disk_mb * _MEGABYTE,
            )
            ran = Ran.model_validate_json(await supervisor_pool.carry_out(order))
        ran.output = _replace(ran.output, {real: fixed for fixed, real in real_paths.items()})
        return ran


def _replace(text: str, paths: Mapping[str, str]) -> str:
    for old, new in paths.items():
        text = text.replace(old, new)
    return text


def _lay_out(scratch: Path, inputs: Mapping[str, str | bytes], stdin: str) -> None:
    (scratch / "tmp").mkdir()
    (scratch / "input").mkdir()
    (scratch / "stdin").write_bytes(stdin.encode(errors="replace"))
    for name, content in inputs.items():
        (scratch / "input" / name).parent.mkdir(parents=True, exist_ok=True)
        (scratch / "input" / name).write_bytes(
            content.encode(errors="replace") if isinstance(content, str) else content
        )


def _environment(program: Path, temporary: str) -> dict[str, str]:
    path = dict.fromkeys([str(program.parent), "/usr/local/bin", "/usr/bin", "/bin"])
    return {"PATH": ":".join(path), "HOME": temporary, "TMPDIR": temporary, "LANG": "C.UTF-8", "TERM": "dumb"}


@functools.cache
def _probe(path: str) -> tuple[str | None, str | None]:
    """A bwrap that has been seen to work, or else why there is none."""
    if sys.platform != "linux":
        return None, "The sandbox, bubblewrap, needs Linux. Use a Linux machine, a virtual machine or WSL 2."
    bwrap = shutil.which("bwrap", path=path)
    if bwrap is None:
        return None, f"bwrap is not on the PATH. {_HOW_TO_GET}"
    with tempfile.TemporaryDirectory(prefix="lakatos-") as name:
        scratch = Path(name).resolve()
        _lay_out(scratch, {}, "")
        walls = bubblewrap.walls(scratch / "tmp", scratch, [], _MEGABYTE)
        try:
            tried = subprocess.run(
                [bwrap, *walls, "--", "/bin/sh", "-c", "echo inside"],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                env={},
                timeout=60,
                start_new_session=True,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            return None, f"bwrap cannot be started ({type(error).__name__}). {_HOW_TO_GET}"
    if tried.stdout == b"inside\n":
        return str(Path(bwrap).absolute()), None
    said = tried.stderr.decode(errors="replace").strip()[:300]
    if "Unknown option" in said:
        return None, f"This bwrap is too old ({said}). {_HOW_TO_GET}"
    return None, (
        f"bwrap does not work here ({said}). It needs unprivileged user namespaces: allow them in the "
        "container's security options, or on Ubuntu 24.04 and later give bwrap an AppArmor profile."
    )
