"""The simulator in a process of its own, with a screener that flags about as many results as Bolzano's did."""

import contextlib
import json
import subprocess
import sys
import urllib.request
import zlib
from collections.abc import Iterator

from bench.provider import Act, Simulator, replies
from bench.provider.model import Call

FLAGGED = 485 / 3800


@contextlib.contextmanager
def simulator(latency: float) -> Iterator[str]:
    command, pipe = [sys.executable, "-m", "bench.provider.for_campaigns", str(latency)], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:
        yield process.stdout.readline().strip()


def stats(url: str) -> dict:
    with urllib.request.urlopen(f"{url}/stats") as reply:
        return json.load(reply)


def script(call: Call) -> Act | None:
    if call.role == "screener" and zlib.crc32(call.prompt.encode()) / 2**32 > FLAGGED:
        return Act(text=replies.screening("none", 1))
    return None


if __name__ == "__main__":
    with Simulator(latency=float(sys.argv[1]), script=script, keep_texts=False) as running:
        print(running.url, flush=True)
        sys.stdin.read()
