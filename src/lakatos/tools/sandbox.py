"""Runs what a model wrote with no network, no keys and no view of the user's files: in bubblewrap, or else in Deno."""

import contextlib
import functools
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from lakatos.errors import LakatosError
from lakatos.tools import bubblewrap, mounts, portable, supervisor, supervisor_pool
from lakatos.tools.bubblewrap import FOLDER, INPUTS

__all__ = ["FOLDER", "INPUTS", "SYSTEM_PATH", "Limits", "Ran", "Sandbox"]

SYSTEM_PATH = "" if sys.platform == "win32" else "/usr/local/bin:/usr/bin:/bin"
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
    portable: bool = False

    @property
    def ok(self) -> bool:
        return self.ended == "exit" and self.exit_code == 0


@dataclass(frozen=True)
class Sandbox:
    bwrap: str | None
    problem: str | None = None  # why there is no sandbox of either kind
    allow_unsandboxed: bool = False
    deno: str | None = None  # of the portable sandbox, which stands in for bubblewrap and runs only Python
    why_portable: str = ""

    @classmethod
    def find(cls, allow_unsandboxed: bool = False) -> "Sandbox":
        bwrap, problem = _probe(os.environ.get("PATH", os.defpath))
        if problem is None:
            return cls(bwrap, None, allow_unsandboxed)
        deno, nor_portable = portable.find()
        if deno is None:
            return cls(None, f"{problem} {nor_portable}", allow_unsandboxed)
        return cls(None, None, allow_unsandboxed, deno, problem)

    @property
    def can_run(self) -> bool:
        """Of a Python script."""
        return self.deno is not None or self.runs_programs

    @property
    def runs_programs(self) -> bool:
        """Such as TeX, Lean and the algebra systems."""
        return self.bwrap is not None or self.allow_unsandboxed

    @property
    def exposes_programs(self) -> bool:
        """Whether those would have the user's files and network."""
        return self.bwrap is None and self.allow_unsandboxed

    @property
    def why_no_programs(self) -> str:
        return f"The portable sandbox runs only Python. {self.why_portable}" if self.deno else self.problem or ""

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
        if not self.runs_programs:
            raise LakatosError(f"Code that a model wrote is run only in a sandbox. {self.why_no_programs}")
        found = shutil.which(command[0])
        if found is None:
            raise LakatosError(f"{command[0]} is not installed, or not on the PATH.")
        program = Path(found).absolute()
        with _order(folder, limits, cpu_seconds, inputs, stdin) as order:
            folder, scratch, line = Path(order.folder), Path(order.scratch), [str(program), *command[1:]]
            environment = _environment(program, "/tmp" if self.bwrap else str(scratch / "tmp")) | dict(variables)
            real_paths = {} if self.bwrap else {INPUTS: str(scratch / "input"), FOLDER: str(folder)}
            if self.bwrap:
                visible = [*mounts.installation(program), *readable]
                walls = bubblewrap.walls(folder, scratch, visible, order.disk_bytes)
                thread_limit = bubblewrap.thread_limit(supervisor.threads_for(limits.processes))
                line = [self.bwrap, *walls, "--", *thread_limit, *line]
            line = [_replace(word, real_paths) for word in line]
            environment = {key: _replace(value, real_paths) for key, value in environment.items()}
            ran = await _carry_out(order, line, environment, "bubblewrap" if self.bwrap else None)
        ran.output = _replace(ran.output, {real: fixed for fixed, real in real_paths.items()})
        return ran

    async def run_portable(
        self,
        script: str,
        folder: Path,
        limits: Limits,
        *,
        variables: Mapping[str, str],
        inputs: Mapping[str, str | bytes],
        cpu_seconds: float | None = None,
    ) -> Ran:
        """As `run`, for the Python script of that name among `inputs`."""
        assert self.deno
        with _order(folder, limits, cpu_seconds, inputs, "") as order:
            line = portable.command(self.deno, script, Path(order.folder), Path(order.scratch), variables)
            return await _carry_out(order, line, portable.environment(Path(order.scratch)), "portable")


@contextlib.contextmanager
def _order(
    folder: Path, limits: Limits, cpu_seconds: float | None, inputs: Mapping[str, str | bytes], stdin: str
) -> Iterator[supervisor.SandboxOrder]:
    """All but the command."""
    if cpu_seconds is not None and not cpu_seconds > 0:
        raise LakatosError(f"A limit of CPU time must be above 0 seconds, not {cpu_seconds}.")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="lakatos-", ignore_cleanup_errors=True) as name:
        scratch = Path(name).resolve()
        _lay_out(scratch, inputs, stdin)
        yield supervisor.SandboxOrder(
            command=[],
            environment={},
            folder=str(folder.resolve()),
            scratch=str(scratch),
            walls=None,
            seconds=limits.seconds,
            cpu_seconds=cpu_seconds,
            memory_bytes=limits.memory_mb * _MEGABYTE,
            processes=limits.processes,
            output_bytes=limits.output_bytes,
            disk_bytes=limits.disk_mb * _MEGABYTE,
        )


async def _carry_out(
    order: supervisor.SandboxOrder, command: list[str], environment: dict[str, str], walls: supervisor.Walls
) -> Ran:
    if sys.platform == "win32":  # few programs start without it
        environment = environment | {"SYSTEMROOT": os.environ.get("SYSTEMROOT", "")}
    order = replace(order, command=command, environment=environment, walls=walls)
    return Ran.model_validate_json(await supervisor_pool.carry_out(order))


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
    path = dict.fromkeys(filter(None, [str(program.parent), *SYSTEM_PATH.split(":")]))
    places = dict.fromkeys(["HOME", "TMPDIR", *["TEMP", "TMP"] * (sys.platform == "win32")], temporary)
    return {"PATH": os.pathsep.join(path), **places, "LANG": "C.UTF-8", "TERM": "dumb"}


@functools.cache
def _probe(path: str) -> tuple[str | None, str | None]:
    """A bwrap that has been seen to work, or else why there is none."""
    if sys.platform != "linux":
        return None, "Bubblewrap needs Linux: a Linux machine, a virtual machine or WSL 2."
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
        "container's security options, or on Ubuntu 24.04 and later give bwrap an AppArmor profile, as "
        "`lakatos doctor` shows."
    )
