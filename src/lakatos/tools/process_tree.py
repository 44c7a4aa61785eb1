"""Starting a command with restraints, finding all that it has started, and ending that, on each system."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import psutil

from lakatos.tools import seccomp

# For Popen, so that the terminal's Ctrl-C does not reach the process.
OUT_OF_REACH: dict[str, Any] = {"start_new_session": True}
if sys.platform == "win32":
    OUT_OF_REACH = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}

_PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """Otherwise a process leaves the tree, and its limits, by outliving its parent. Only Linux offers this."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def start(
    command: list[str], folder: str, environment: Mapping[str, str], stdin: BinaryIO, largest_file: int, is_bwrap: bool
) -> subprocess.Popen[bytes]:
    descriptors = []
    if is_bwrap and (rules := seccomp.program()):
        reading, writing = os.pipe()
        os.write(writing, rules)
        os.close(writing)
        command, descriptors = [command[0], "--seccomp", str(reading), *command[1:]], [reading]
    child: subprocess.Popen[bytes] = subprocess.Popen(
        command,
        bufsize=0,
        stdin=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        cwd=folder,
        env=environment,
        pass_fds=descriptors,
        **_restraints(largest_file),
    )
    for descriptor in descriptors:
        os.close(descriptor)
    return child


def _restraints(largest_file: int) -> dict[str, Any]:
    if sys.platform == "win32":
        return {"creationflags": subprocess.BELOW_NORMAL_PRIORITY_CLASS}
    import resource

    def restrain() -> None:
        for kind, most in ((resource.RLIMIT_FSIZE, largest_file), (resource.RLIMIT_CORE, 0)):
            with contextlib.suppress(ValueError):  # the user's own limit is lower
                resource.setrlimit(kind, (most, most))
        os.nice(10)
        with contextlib.suppress(OSError):  # first to go if the machine runs out between two looks
            Path("/proc/self/oom_score_adj").write_bytes(b"1000")

    return {"process_group": 0, "preexec_fn": restrain}


def members(child: subprocess.Popen[bytes]) -> list[psutil.Process]:
    """Parents come before their children."""
    if sys.platform == "linux":
        return psutil.Process().children(recursive=True)
    with contextlib.suppress(psutil.Error):  # not all of our children, since on Windows the console is one
        if child.returncode is None:
            first = psutil.Process(child.pid)
            return [first, *first.children(recursive=True)]
    return []


def _kill(tree: list[psutil.Process]) -> None:
    for process in tree:
        with contextlib.suppress(psutil.Error):
            process.kill()


def end(child: subprocess.Popen[bytes]) -> None:
    if sys.platform != "linux":
        _kill(members(child))
    if sys.platform != "win32" and (child.returncode is None or sys.platform != "linux"):
        with contextlib.suppress(OSError):
            os.killpg(child.pid, signal.SIGKILL)
    child.wait()
    if sys.platform == "linux":
        with contextlib.suppress(ChildProcessError):  # raised once there is no descendant left
            while True:
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass
                _kill(members(child))
                time.sleep(0.002)
