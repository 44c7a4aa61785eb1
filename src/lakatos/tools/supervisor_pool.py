"""Hands orders to supervisors. One that has finished is kept, since starting Python costs more than a pass of TeX."""

import asyncio
import atexit
import contextlib
import json
import os
import queue
import subprocess
import sys
import threading
from concurrent.futures import Future
from pathlib import Path

from lakatos.errors import LakatosError
from lakatos.tools import supervisor
from lakatos.tools.process_tree import OUT_OF_REACH


class _Connection:
    """Plain pipes and a plain process, since the next order may come from another thread's event loop."""

    def __init__(self) -> None:
        search = filter(None, [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")])
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", supervisor.__name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(search)},
            **OUT_OF_REACH,
        )

    async def ask(self, order: supervisor.SandboxOrder) -> bytes:
        """The report's line, which is incomplete if the supervisor has died."""
        assert self.process.stdin
        with contextlib.suppress(OSError):
            self.process.stdin.write(json.dumps(vars(order)).encode() + b"\n")
            self.process.stdin.flush()
        # A thread of its own, since long scripts would use up those of the event loop.
        report = Future[bytes]()
        report.set_running_or_notify_cancel()
        threading.Thread(target=self._await_report, args=[report], daemon=True).start()
        return await asyncio.wrap_future(report)

    def _await_report(self, report: Future[bytes]) -> None:
        assert self.process.stdout
        line = b""
        with contextlib.suppress(OSError, ValueError):  # closed meanwhile
            line = self.process.stdout.readline()
        report.set_result(line)

    def dismiss(self) -> None:
        """Has the supervisor end all that it runs."""
        assert self.process.stdin
        with contextlib.suppress(OSError):
            self.process.stdin.close()

    def close(self) -> str:
        """Dismisses the supervisor, waits for it, and returns its last words."""
        assert self.process.stderr
        self.dismiss()
        with self.process:
            complaint = self.process.stderr.read().decode(errors="replace")
        return complaint.strip().rpartition("\n")[2] or f"status {self.process.returncode}"


_idle = queue.LifoQueue[_Connection](maxsize=4)


def _take() -> _Connection | None:
    with contextlib.suppress(queue.Empty):
        while (connection := _idle.get_nowait()).process.poll() is not None:
            connection.close()
        return connection
    return None


async def carry_out(order: supervisor.SandboxOrder) -> bytes:
    connection, report = _take() or _Connection(), b""
    try:
        report = await connection.ask(order)
    finally:
        if not report.endswith(b"\n"):
            connection.dismiss()  # at once, even if no thread is free
            cause = await asyncio.to_thread(connection.close)
    if not report.endswith(b"\n"):
        raise LakatosError(f"The sandbox failed: {cause}")
    try:
        _idle.put_nowait(connection)
    except queue.Full:
        await asyncio.to_thread(connection.close)
    return report


@atexit.register
def _close_idle() -> None:
    while connection := _take():
        connection.close()
