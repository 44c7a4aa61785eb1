"""Hands orders to supervisors. One that has finished is kept, since starting Python costs more than a pass of TeX."""

import asyncio
import atexit
import contextlib
import json
import os
import queue
import socket
import subprocess
import sys
from pathlib import Path

from lakatos.errors import LakatosError
from lakatos.tools import supervisor


class _Connection:
    """A plain socket and a plain process, since the next order may come from another thread's event loop."""

    def __init__(self) -> None:
        search = filter(None, [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")])
        self.socket, theirs = socket.socketpair()
        self.socket.setblocking(False)
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", supervisor.__name__],
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=subprocess.PIPE,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(search)},
                start_new_session=True,  # out of reach of the terminal's Ctrl-C
            )

    async def ask(self, order: supervisor.SandboxOrder) -> bytes:
        """The report's line, which is incomplete if the supervisor has died."""
        loop, report = asyncio.get_running_loop(), b""
        with contextlib.suppress(ConnectionError):
            await loop.sock_sendall(self.socket, json.dumps(vars(order)).encode() + b"\n")
            while not report.endswith(b"\n") and (more := await loop.sock_recv(self.socket, 2**20)):
                report += more
        return report

    def close(self) -> str:
        """Has the supervisor end all that it runs, waits for that, and returns its last words."""
        self.socket.close()
        complaint = self.process.communicate()[1].decode(errors="replace")
        return complaint.strip().rpartition("\n")[2] or f"status {self.process.returncode}"


_idle = queue.LifoQueue[_Connection](maxsize=4)


def _take() -> _Connection | None:
    with contextlib.suppress(queue.Empty):
        while (connection := _idle.get_nowait()).process.poll() is not None:
            connection.socket.close()
        return connection
    return None


async def carry_out(order: supervisor.SandboxOrder) -> bytes:
    connection, report = _take() or _Connection(), b""
    try:
        report = await connection.ask(order)
    finally:
        if not report.endswith(b"\n"):
            connection.socket.close()  # at once, even if no thread is free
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
