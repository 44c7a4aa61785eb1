"""Running a subscription's command-line client for one prompt."""

import asyncio
import contextlib
import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from lakatos.errors import LakatosError
from lakatos.models.exchange import Request
from lakatos.models.faults import Fault
from lakatos.models.spec import ModelSpec

# What a client needs to find its login and the network. An API key, or a switch to a cloud provider, would turn
# the subscription into a bill, and there are too many of those to list.
_PASSED_ON = re.compile(
    r"PATH|PATHEXT|HOME|USER|USERNAME|LOGNAME|USERPROFILE|APPDATA|LOCALAPPDATA|SYSTEMROOT|COMSPEC|LANG|LC_\w+|TZ"
    r"|TMPDIR|TEMP|TMP|XDG_\w+|DBUS_SESSION_BUS_ADDRESS|(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS"
    r"|CODEX_HOME|CLAUDE_CONFIG_DIR|CLAUDE_CODE_OAUTH_TOKEN",
    re.IGNORECASE,
)
_FOR_THE_SERVER = ("PATH", "HOME", "TMPDIR", "LANG", "LC_ALL", "LC_CTYPE", "LD_LIBRARY_PATH", "SYSTEMROOT")
SERVER = "lakatos"
# In effect never: the server ends a script at its limit, however high that is set and however long the script
# queued. More than this overflows a JavaScript timer.
TOOL_SECONDS = 24 * 24 * 3600
SERVER_START_SECONDS = 120
_LONGEST_EVENT = 2**30
_WITHOUT_TOOLS = "This is mathematics, not a coding task. You have no tools. Give your whole answer in one reply."
_WITH_TOOLS = (
    "This is mathematics, not a coding task. "
    "Only what you write after your last use of a tool is read, so give your whole answer there."
)


@dataclass(frozen=True)
class Transcript:
    events: list[dict[str, Any]]
    exit_code: int | None
    last_error_line: str

    def of_type(self, kind: str) -> list[dict[str, Any]]:
        return [event for event in self.events if event.get("type") == kind]

    def unfinished(self, partial: str) -> Fault:
        """A client that printed nothing did not start, and would not on another try."""
        said = f"the client ended with code {self.exit_code} and no result: {self.last_error_line or 'no message'}"
        return Fault("early_end" if self.events else "rejected", said, maybe_billed=bool(self.events), partial=partial)


def program_at(name: str) -> str | None:
    program = shutil.which(name)
    return program and os.path.abspath(program)  # noqa: PTH100 (a link is not followed: the client may go by its name)


def find_program(spec: ModelSpec, usual: str, package: str) -> str:
    program = program_at(spec.program or usual)
    if program is None:
        raise LakatosError(f"{spec.name} needs `{spec.program or usual}`. Run `npm install -g {package}` and log in.")
    return program


def searches(request: Request) -> bool:
    return request.web_search and request.may_call


def standing_order(request: Request) -> str:
    return _WITH_TOOLS if request.tool_server or searches(request) else _WITHOUT_TOOLS


def server_launch(request: Request) -> dict[str, Any]:
    """How a client starts the tools' server: through `env -i`, or it would hand down its own variables."""
    variables = {name: os.environ[name] for name in _FOR_THE_SERVER if name in os.environ}
    if search := os.environ.get("PYTHONPATH"):  # the client works in another folder
        variables["PYTHONPATH"] = os.pathsep.join(str(Path(part).absolute()) for part in search.split(os.pathsep))
    settings = (f"{name}={value}" for name, value in variables.items())
    return {"command": "/usr/bin/env", "args": ["-i", *settings, *request.tool_server]}


def _environment(variables: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if _PASSED_ON.fullmatch(name)} | variables


def ask(
    command: list[str], variables: dict[str, str], question: str = "", *, errors_too: bool = False, seconds: float = 120
) -> str:
    """What the client says about itself. This calls no model."""
    with tempfile.TemporaryDirectory(prefix="lakatos-", ignore_cleanup_errors=True) as empty:
        try:
            done = subprocess.run(
                command,
                input=question.encode(),
                capture_output=True,
                cwd=empty,
                env=_environment(variables),
                timeout=seconds,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise LakatosError(f"{command[0]} does not start: {error}.") from None
    return (done.stdout + done.stderr if errors_too else done.stdout).decode(errors="replace")


async def run(
    command: list[str], prompt: str, variables: dict[str, str], watch: Callable[[dict[str, Any]], None]
) -> Transcript:
    """`watch` gets each event as it comes."""
    environment = _environment(variables)
    with tempfile.TemporaryDirectory(prefix="lakatos-", ignore_cleanup_errors=True) as empty:
        pipes: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
        # In a session of its own, or the first Ctrl-C would reach it and lose the call.
        process = await asyncio.create_subprocess_exec(
            *command, **pipes, cwd=empty, env=environment, start_new_session=True, limit=_LONGEST_EVENT
        )
        assert process.stderr is not None
        try:
            _, events, errors = await asyncio.gather(
                _feed(process, prompt), _events(process, watch), process.stderr.read()
            )
            await process.wait()
        except BaseException:
            _kill_tree(process.pid)
            await process.wait()
            raise
    return Transcript(events, process.returncode, errors.decode(errors="replace").strip().rpartition("\n")[2])


async def _feed(process: asyncio.subprocess.Process, prompt: str) -> None:
    assert process.stdin is not None
    with contextlib.suppress(ConnectionError), contextlib.closing(process.stdin):
        process.stdin.write(prompt.encode())
        await process.stdin.drain()


async def _events(process: asyncio.subprocess.Process, watch: Callable[[dict[str, Any]], None]) -> list[dict[str, Any]]:
    assert process.stdout is not None
    events = []
    async for line in process.stdout:
        # Neither an event of an unknown form nor a database that is away may cost the reply.
        with contextlib.suppress(Exception):
            if isinstance(event := json.loads(line), dict):
                events.append(event)
                watch(event)
    return events


def _kill_tree(pid: int) -> None:
    with contextlib.suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        for process in [*parent.children(recursive=True), parent]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
