"""How long scripts take in each sandbox: python -m bench.sandboxes"""

import asyncio
import os
import statistics
import tempfile
import time
from pathlib import Path

from lakatos.tools import portable
from lakatos.tools.sandbox import Limits, Sandbox
from lakatos.tools.scripts import run_script

SCRIPTS = {
    "an empty script": "",
    "importing SymPy": "import sympy",
    "a loop of 20 million steps": "print(sum(n * n % 7 for n in range(20_000_000)))",
}


def seconds(sandbox: Sandbox, code: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        started = time.monotonic()
        ran = asyncio.run(run_script(sandbox, "python", code, Path(folder), Limits()))
        assert ran.ok, ran.output
        return time.monotonic() - started


def main() -> None:
    deno, problem = portable.find()
    if problem:
        raise SystemExit(problem)
    sandboxes = {"portable": Sandbox(None, deno=deno)}
    if (found := Sandbox.find()).bwrap:
        sandboxes["bubblewrap"] = found
    with tempfile.TemporaryDirectory() as cache:
        os.environ["XDG_CACHE_HOME"] = cache
        print(f"portable, the first script after an install: {seconds(sandboxes['portable'], ''):.1f} s")
        for kind, sandbox in sandboxes.items():
            for name, code in SCRIPTS.items():
                print(f"{kind}, {name}: {statistics.median(seconds(sandbox, code) for _ in range(5)):.2f} s")


if __name__ == "__main__":
    main()
