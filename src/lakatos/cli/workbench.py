"""`lakatos serve`."""

import contextlib
import sys
from typing import Annotated

from typer import Option

from lakatos.cli import output
from lakatos.cli.invocation import Invocation


def serve(
    context: Invocation,
    port: Annotated[
        int | None, Option(metavar="N", min=0, max=65535, help="[default: 8742, or any free one]", show_default=False)
    ] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Open the workbench in a browser: start, read, steer and review."""
    import threading
    import webbrowser

    from lakatos.web.server import Server

    opened = context.open(asks=False)  # the pages do
    server = Server(opened, port)
    if context.json:
        output.as_json({"url": server.url, "token": server.token, "port": server.port})
    else:
        output.result(f"The workbench of {opened.path}: {server.url}")
    output.remark("Whoever has this address can spend your money. Ctrl-C ends the server; runs go on without it.")
    if sys.stdout.isatty() and not (no_browser or context.json):
        threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
    with contextlib.suppress(KeyboardInterrupt):
        server.run()
