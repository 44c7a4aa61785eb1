"""The terminal: parse, call the workspace, show."""

import atexit
import contextlib
import gc
import os
import signal
import sys

from lakatos.cli import output
from lakatos.errors import LakatosError, refusal_of


def main() -> None:
    # The usual threshold has the collector walk the libraries' objects again and again, and once more on exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    from lakatos.cli.commands import app

    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(AttributeError):
            stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    # An orderly exit, which leaves the database in one file. A run counts the signal as a Ctrl-C instead.
    before = signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    try:
        app(prog_name="lakatos")
    except LakatosError as error:
        _fail(str(error), 2)
    except Exception as error:
        if os.environ.get("LAKATOS_DEBUG"):
            raise
        if refusal := refusal_of(error):
            _fail(refusal, 2)
        cause = str(error).split("\n")[0]
        _fail(f"{type(error).__name__}: {cause}. LAKATOS_DEBUG=1 shows the traceback.", 1)
    finally:
        signal.signal(signal.SIGTERM, before)


def _fail(message: str, code: int) -> None:
    output.remark(f"Error: {message}")
    if "--json" in sys.argv:
        output.as_json({"error": message})
    sys.exit(code)
