"""The process that starts a command, holds it to its limits and clears up after it.

It is a process of its own so that the limits hold while Lakatos is busy or suspended, and so that the command is
ended and its folder swept even after Lakatos is killed. It reads one order after another from stdin and prints a
report on each. The end of stdin is the word to stop. Threads read the pipes, since Windows cannot select on one.
"""

import contextlib
import hashlib
import json
import math
import os
import queue
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from lakatos.tools import process_tree, usage
from lakatos.tools.sweep import sweep

Walls = Literal["bubblewrap", "portable"] | None
BEGUN = b"\x02"  # the portable sandbox prints it when it has loaded, and the script's clocks start there

_TICK = 0.02
_LONGEST_TICK = 0.25
_LONGEST_LOADING = 180
_BWRAP_PROCESSES = 2

_is_dismissed = threading.Event()


@dataclass(frozen=True)
class SandboxOrder:
    command: list[str]
    environment: dict[str, str]
    folder: str
    scratch: str
    walls: Walls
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

    def __init__(self, cap: int, has_begun: bool) -> None:
        self.cap = cap
        self.has_begun = has_begun
        self.kept = bytearray()
        self.total = 0
        self.news = threading.Event()  # it has begun, flooded or ended

    def read(self, child: subprocess.Popen[bytes]) -> None:
        assert child.stdout
        while not self.flooded and (data := child.stdout.read(65536)):
            if not self.has_begun and BEGUN in data:
                data, self.kept, self.total, self.has_begun = data.partition(BEGUN)[2], bytearray(), 0, True
                self.news.set()
            self._add(data)
        self.news.set()

    def _add(self, data: bytes) -> None:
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
        self.is_loading = order.walls == "portable"
        self.output = _Output(order.output_bytes, has_begun=not self.is_loading)
        # A folder that an earlier run overfilled may not grow, but a script must be able to empty it.
        self.disk_cap = max(order.disk_bytes, usage.folder_bytes(order.folder))
        self.next_walk = 0.0
        self.cpu = usage.CpuClock()
        self.started, self.cpu_before = time.monotonic(), 0.0

    def until_end(self, child: subprocess.Popen[bytes]) -> str:
        next_look = 0.0
        while child.poll() is None:
            if self.output.news.wait(_TICK):
                self.output.news.clear()
            if _is_dismissed.is_set():
                sys.exit(0)
            if self.is_loading and self.output.has_begun:
                self.is_loading, self.started = False, time.monotonic()
                self.cpu_before = self.cpu.read(process_tree.members(child))
            if self.output.flooded:
                return "output"
            if (now := time.monotonic()) > self.started + (_LONGEST_LOADING if self.is_loading else self.order.seconds):
                return "time"
            if now >= next_look:
                if broken := self._broken_limit(child):
                    return broken
                next_look = time.monotonic() + min(max(_TICK, 10 * (time.monotonic() - now)), _LONGEST_TICK)
        return "exit"

    def _broken_limit(self, child: subprocess.Popen[bytes]) -> str | None:
        order, tree = self.order, process_tree.members(child)
        if self.cpu.read(tree) - self.cpu_before > (order.cpu_seconds or math.inf) and not self.is_loading:
            return "time"
        processes = len(tree) - _BWRAP_PROCESSES * (order.walls == "bubblewrap")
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
    # Deno starts elsewhere, so that it takes no file of a script's for its configuration.
    folder = order.scratch if order.walls == "portable" else order.folder
    with Path(order.scratch, "stdin").open("rb") as stdin:
        if order.walls == "bubblewrap":  # it can be reopened for writing through /proc; nameless, it counts as disk
            Path(stdin.name).unlink()
        largest_file = order.disk_bytes + 1  # so that a file which meets this limit is seen to have broken the cap
        return process_tree.start(
            order.command, folder, order.environment, stdin, largest_file, is_bwrap=order.walls == "bubblewrap"
        )


def _locker(folder: str, held: contextlib.ExitStack) -> Callable[[], object]:
    """What it returns takes the lock, or raises BlockingIOError or TimeoutError."""
    if sys.platform == "win32":  # which cannot lock a folder
        from filelock import FileLock

        name = hashlib.sha256(os.fsencode(folder)).hexdigest()[:32]
        return lambda: held.enter_context(FileLock(Path(tempfile.gettempdir(), f"lakatos-{name}.lock"), timeout=0))
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    held.callback(os.close, descriptor)
    return lambda: fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


@contextlib.contextmanager
def _turn_in(folder: str) -> Iterator[None]:
    """Sweeping is safe only while nothing else runs in the folder."""
    with contextlib.ExitStack() as held:
        lock = _locker(folder, held)
        with contextlib.suppress(OSError):  # some network file systems cannot lock a folder
            while True:
                with contextlib.suppress(BlockingIOError, TimeoutError):
                    lock()
                    break
                if _is_dismissed.wait(_TICK):
                    sys.exit(0)
        yield


def _carry_out(order: SandboxOrder) -> dict[str, object]:
    sweep(Path(order.folder))
    watch = _Watch(order)
    child = _start(order)
    reader = threading.Thread(target=watch.output.read, args=[child], daemon=True)
    reader.start()
    try:
        ended = watch.until_end(child)
    finally:
        seconds = time.monotonic() - watch.started
        watch.cpu.read(process_tree.members(child))
        process_tree.end(child)
        sweep(Path(order.folder))
    reader.join(5)  # outside Linux, a process that has left the tree may hold the pipe
    if child.stdout and not reader.is_alive():
        child.stdout.close()
    if not watch.output.has_begun and ended in ("exit", "time"):
        said = " ".join(watch.output.text().split())[:300] or f"it ended with {ended}, status {child.returncode}"
        sys.exit(f"Deno did not load Python: {said}")
    if ended == "exit" and watch.overfilled():
        ended = "disk"
    exit_code = child.returncode if child.returncode >= 0 else 128 - child.returncode
    return {
        "exit_code": exit_code if ended == "exit" else None,
        "output": watch.output.text(),
        "truncated": watch.output.total > order.output_bytes,
        "ended": ended,
        "seconds": round(seconds, 3),
        "cpu_seconds": round(watch.cpu.read([]) - watch.cpu_before, 3),
        "sandboxed": order.walls is not None,
        "portable": order.walls == "portable",
    }


def _listen(orders: queue.SimpleQueue[bytes]) -> None:
    # Not sys.stdin, whose lock a thread must not hold when Python exits.
    with os.fdopen(os.dup(0), "rb") as lines:
        for line in lines:
            orders.put(line)
    _is_dismissed.set()
    orders.put(b"")


def _serve() -> None:
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    process_tree.adopt_orphans()
    orders = queue.SimpleQueue[bytes]()
    threading.Thread(target=_listen, args=[orders], daemon=True).start()
    while line := orders.get():
        order = SandboxOrder(**json.loads(line))
        try:
            with _turn_in(order.folder):
                report = _carry_out(order)
        finally:
            shutil.rmtree(order.scratch, ignore_errors=True)
        print(json.dumps(report), flush=True)


if __name__ == "__main__":
    _serve()
