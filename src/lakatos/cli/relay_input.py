"""Taking a relayed reply from the terminal."""

import contextlib
import sys
from pathlib import Path

from lakatos import textfiles
from lakatos.cli import output
from lakatos.errors import LakatosError
from lakatos.workspace import Workspace


def which_prompt(workspace: Workspace, run: str | None, call: int | None) -> tuple[str, int]:
    reports = [workspace.report(run)] if run else workspace.runs()
    waiting = [(each.run, prompt.call) for each in reports for prompt in each.relay if call in (None, prompt.call)]
    if not waiting:
        which = "No such prompt" if call else "No prompt"
        raise LakatosError(f"{which} is waiting for a reply. `lakatos show ID` lists those that are.")
    if len(waiting) > 1:
        raise LakatosError(
            "Several prompts wait. Say which: " + ", or ".join(f"{r} --call {n}" for r, n in waiting) + "."
        )
    return waiting[0]


def read_reply(file: Path | None) -> str:
    if file is not None:
        return textfiles.read(file)
    if not sys.stdin.isatty():
        return textfiles.read_stream(sys.stdin.buffer, "The reply", textfiles.DOCUMENT_LIMIT)
    # Without line editing, a terminal silently cuts a pasted line after 1,024 or 4,096 characters.
    with contextlib.suppress(ImportError):
        import readline

        readline.parse_and_bind("tab: self-insert")
    output.remark("Paste the reply, then press Enter and Ctrl-D.")
    lines = []
    with contextlib.suppress(EOFError):
        while True:
            lines.append(input())
    return "\n".join(lines)
