"""`lakatos serve`."""

import contextlib
import sys
from typing import Annotated

import typer
from typer import Option

from lakatos.cli import flags, output


def serve(
    context: typer.Context,
    port: Annotated[
        int | None, Option(metavar="N", min=0, max=65535, help="[default: 8742, or any free one]", show_default=False)
    ] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
    database: flags.Database = None,
    workspace: flags.WorkspaceFlag = None,
    json: flags.Json = False,
) -> None:
    """Open the workbench in a browser: start, read, steer and review."""
    import threading
    import webbrowser

    from lakatos.web.server import Server

    opened = flags.open_workspace(workspace, context, database, asks=False)  # the pages do
    server = Server(opened, port)
    if json:
        output.as_json({"url": server.url, "token": server.token, "port": server.port})
    else:
        output.result(f"The workbench of {opened.path}: {server.url}")
    output.remark("Whoever has this address can spend your money. Ctrl-C ends the server; runs go on without it.")
    if sys.stdout.isatty() and not (no_browser or json):
        threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
    with contextlib.suppress(KeyboardInterrupt):
        server.run()
