"""The terminal: parse, call the workspace, show."""

import atexit
import contextlib
import gc
import json
import os
import sys
import warnings

from lakatos.errors import LakatosError


def main() -> None:
    # The usual threshold has the collector walk the libraries' objects again and again, and once more on exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    from lakatos.cli.commands import app

    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(AttributeError):
            stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    warnings.formatwarning = lambda message, *_, **__: f"Note: {message}\n"  # such as a model's retirement
    try:
        app(prog_name="lakatos")
    except LakatosError as error:
        _fail(str(error), 2)
    except Exception as error:
        if os.environ.get("LAKATOS_DEBUG"):
            raise
        cause = str(error).split("\n")[0]
        _fail(f"{type(error).__name__}: {cause}. Finished work is kept. LAKATOS_DEBUG=1 shows the traceback.", 1)


def _fail(message: str, code: int) -> None:
    from lakatos.cli.output import safe

    print(f"Error: {safe(message)}", file=sys.stderr)
    if "--json" in sys.argv:
        print(json.dumps({"error": message}))
    sys.exit(code)
