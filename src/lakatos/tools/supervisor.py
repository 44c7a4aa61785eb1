"""The process that starts a command, holds it to its limits and clears up after it.

It is a process of its own so that the limits hold while Lakatos is busy or suspended, and so that the command is
ended and its folder swept even after Lakatos is killed. It reads one order after another from stdin and prints a
report on each. The end of stdin is the word to stop.
"""

import contextlib
import json
import math
import os
import select
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil

from lakatos.tools import seccomp, usage
from lakatos.tools.sweep import sweep

_TICK = 0.02
_LONGEST_TICK = 0.25
_BWRAP_PROCESSES = 2
_PR_SET_CHILD_SUBREAPER = 36


@dataclass(frozen=True)
class SandboxOrder:
    command: list[str]
    environment: dict[str, str]
    folder: str
    scratch: str
    sandboxed: bool
    seconds: float
    cpu_seconds: float | None
    memory_bytes: int
    processes: int
    output_bytes: int
    disk_bytes: int


def threads_for(processes: int) -> int:
    return 64 + 4 * processes


class _Output:
    """The head and the tail of a stream."""

    def __init__(self, cap: int) -> None:
        self.cap = cap
        self.kept = bytearray()
        self.total = 0

    def add(self, data: bytes) -> None:
        self.total += len(data)
        self.kept += data
        if len(self.kept) > self.cap:
            del self.kept[self.cap // 2 : self.cap // 2 + len(self.kept) - self.cap]

    @property
    def flooded(self) -> bool:
        return self.total > max(100 * self.cap, 1_000_000)

    def text(self) -> str:
        marker = f"\n[... {self.total - self.cap:,} bytes left out ...]\n" if self.total > self.cap else ""
        whole = self.kept[: self.cap // 2] + marker.encode() + self.kept[self.cap // 2 :]
        return whole.decode(errors="replace").replace("\0", "\ufffd")


class _Watch:
    def __init__(self, order: SandboxOrder) -> None:
        self.order = order
        self.output = _Output(order.output_bytes)
        # A folder that an earlier run overfilled may not grow, but a script must be able to empty it.
        self.disk_cap = max(order.disk_bytes, usage.folder_bytes(order.folder))
        self.next_walk = 0.0
        self.cpu = usage.CpuClock()

    def until_end(self, child: subprocess.Popen[bytes]) -> str:
        assert child.stdout
        streams = [sys.stdin.fileno(), child.stdout.fileno()]
        deadline, next_look = time.monotonic() + self.order.seconds, 0.0
        while child.poll() is None:
            ready, _, _ = select.select(streams, [], [], _TICK)
            if streams[0] in ready:
                sys.exit(0)
            if ready:
                data = os.read(streams[1], 65536)
                self.output.add(data)
                if not data:
                    streams.pop()
            if self.output.flooded:
                return "output"
            if (now := time.monotonic()) > deadline:
                return "time"
            if now >= next_look:
                if broken := self._broken_limit():
                    return broken
                next_look = time.monotonic() + min(max(_TICK, 10 * (time.monotonic() - now)), _LONGEST_TICK)
        return "exit"

    def _broken_limit(self) -> str | None:
        order, tree = self.order, psutil.Process().children(recursive=True)
        if self.cpu.read(tree) > (order.cpu_seconds or math.inf):
            return "time"
        processes = len(tree) - _BWRAP_PROCESSES * order.sandboxed
        if processes > order.processes or usage.threads(tree) >= threads_for(order.processes):
            return "processes"
        if usage.exceeds_memory(tree, order.memory_bytes):
            return "memory"
        if (now := time.monotonic()) >= self.next_walk:
            if self.overfilled(usage.nameless_bytes(tree)):
                return "disk"
            self.next_walk = now + 5 * (time.monotonic() - now)
        return None

    def overfilled(self, elsewhere: int = 0) -> bool:
        return usage.folder_bytes(self.order.folder, self.disk_cap) + elsewhere > self.disk_cap


def _start(order: SandboxOrder) -> subprocess.Popen[bytes]:
    import resource  # Windows has none, and Lakatos must still be able to import this module there

    def restrain() -> None:
        # One byte over, so that a file which meets this limit is seen to have broken the cap.
        for kind, most in ((resource.RLIMIT_FSIZE, order.disk_bytes + 1), (resource.RLIMIT_CORE, 0)):
            with contextlib.suppress(ValueError):  # the user's own limit is lower
                resource.setrlimit(kind, (most, most))
        os.nice(10)
        with contextlib.suppress(OSError):  # first to go if the machine runs out between two looks
            Path("/proc/self/oom_score_adj").write_text("1000")

    command, descriptors = order.command, []
    if order.sandboxed and (rules := seccomp.program()):
        reading, writing = os.pipe()
        os.write(writing, rules)
        os.close(writing)
        command, descriptors = [command[0], "--seccomp", str(reading), *command[1:]], [reading]
    with Path(order.scratch, "stdin").open("rb") as stdin:
        Path(stdin.name).unlink()  # it can be reopened for writing through /proc; nameless, it counts against the cap
        child = subprocess.Popen(
            command,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=order.folder,
            env=order.environment,
            pass_fds=descriptors,
            process_group=0,
            preexec_fn=restrain,
        )
    for descriptor in descriptors:
        os.close(descriptor)
    return child


def _adopt_orphans() -> None:
    """Otherwise a process leaves the tree, and its limits, by outliving its parent."""
    if psutil.LINUX:
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _end_tree(child: subprocess.Popen[bytes]) -> None:
    if child.returncode is None or not psutil.LINUX:
        with contextlib.suppress(OSError):
            os.killpg(child.pid, signal.SIGKILL)
    child.wait()
    with contextlib.suppress(ChildProcessError):  # raised once there is no descendant left
        while True:
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
            for process in psutil.Process().children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    process.kill()
            time.sleep(0.002)


@contextlib.contextmanager
def _turn_in(folder: str) -> Iterator[None]:
    """Sweeping is safe only while nothing else runs in the folder."""
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    with contextlib.suppress(OSError):  # some network file systems cannot lock a folder
        while True:
            with contextlib.suppress(BlockingIOError):
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            if select.select([sys.stdin], [], [], _TICK)[0]:
                sys.exit(0)
    yield  # an exception ends this process, and the lock with it
    os.close(descriptor)


def _carry_out(order: SandboxOrder) -> dict[str, object]:
    sweep(Path(order.folder))
    watch = _Watch(order)
    started = time.monotonic()
    child = _start(order)
    try:
        ended = watch.until_end(child)
    finally:
        seconds = time.monotonic() - started
        watch.cpu.read(psutil.Process().children(recursive=True))
        _end_tree(child)
        sweep(Path(order.folder))
    assert child.stdout
    with child.stdout:
        os.set_blocking(child.stdout.fileno(), False)
        watch.output.add(child.stdout.read() or b"")
    if ended == "exit" and watch.overfilled():
        ended = "disk"
    exit_code = child.returncode if child.returncode >= 0 else 128 - child.returncode
    return {
        "exit_code": exit_code if ended == "exit" else None,
        "output": watch.output.text(),
        "truncated": watch.output.total > order.output_bytes,
        "ended": ended,
        "seconds": round(seconds, 3),
        "cpu_seconds": round(watch.cpu.read([]), 3),
        "sandboxed": order.sandboxed,
    }


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    _adopt_orphans()
    for line in sys.stdin:
        given = SandboxOrder(**json.loads(line))
        try:
            with _turn_in(given.folder):
                report = _carry_out(given)
        finally:
            shutil.rmtree(given.scratch, ignore_errors=True)
        print(json.dumps(report), flush=True)
