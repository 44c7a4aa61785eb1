"""Work in a process of its own, which outlives the one that asked for it."""

import json
import subprocess
import sys
import threading
from typing import Any, Literal

from lakatos.errors import LakatosError, RunBusy
from lakatos.runs.home import Home
from lakatos.tools.process_tree import OUT_OF_REACH

Job = Literal[
    "solve", "check", "recheck", "run", "extract", "referee", "campaign", "resume", "fork", "ask", "add_lemma", "polish"
]


def in_background(home: Home, job: Job, *arguments: Any, **options: Any) -> str:
    """Call that method in a new process. It returns the run's id, or the campaign's name, once that is stored."""
    log = home.path / ".lakatos" / "background.log"
    order = {"workspace": str(home.path), "database": home.given_database, "job": job, "arguments": arguments}
    try:
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("ab") as errors:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "lakatos.workspace.background_process"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                **OUT_OF_REACH,
            )
    except OSError as error:
        raise LakatosError(f"Nothing can be started in {home.path}: {error}.") from None
    threading.Thread(target=process.wait, daemon=True).start()
    assert process.stdin is not None
    assert process.stdout is not None
    with process.stdin, process.stdout:
        process.stdin.write(json.dumps(order | {"options": options}).encode() + b"\n")
        process.stdin.flush()
        answer = json.loads(process.stdout.readline() or "{}")
    if "started" not in answer:
        kind = RunBusy if answer.get("is_busy") else LakatosError
        raise kind(answer.get("error") or f"It ended before it had started. {log} has the cause.")
    return str(answer["started"])
