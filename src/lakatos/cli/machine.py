"""The commands about this machine and this folder: doctor, trust and serve."""

import contextlib
import sys
import threading
from dataclasses import asdict
from typing import Annotated

import typer
from typer import Option

from lakatos.cli import output
from lakatos.cli.invocation import Invocation
from lakatos.errors import LakatosError

Live = Annotated[
    bool, Option("--live", help="Make one cheap paid call to each provider, and search each literature service.")
]
Models = Annotated[str | None, Option(metavar="M[,M...]", help="With --live, try these models and no others.")]


def doctor(context: Invocation, live: Live = False, model: Models = None) -> None:
    """Report keys, models and optional programs. With --live, try them."""
    if model and not live:
        raise LakatosError("--model names the models to call, so it needs --live.")
    opened = context.workspace
    findings = opened.doctor()
    if not context.json:
        output.result(output.table([(f.section, f.name, _yes(f.found), f.detail) for f in findings]))
        for system, commands in (each for finding in findings for each in finding.commands.items()):
            output.result("\n  ".join([f"\nTo set up {system}, in Lakatos's folder (not tested there):", *commands]))
    checkup = None
    if live:
        output.remark("\nTrying the models and the literature services.")
        checkup = opened.checkup(model or ())
    if context.json:
        output.as_json({"findings": list(map(asdict, findings))} | ({"live": checkup.as_json()} if checkup else {}))
    elif checkup:
        output.result(output.table([(t.section, t.name, _yes(t.worked), t.detail) for t in checkup.trials]))
        output.result(checkup.cost_in_words)
    if checkup and not checkup.worked:
        raise typer.Exit(1)


def _yes(is_so: bool) -> str:
    return "yes" if is_so else "no"


def trust(
    context: Invocation,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show what waits for approval.")] = False,
    revoke: Annotated[bool, Option("--revoke", help="Withdraw every approval of this folder and workspace.")] = False,
) -> None:
    """Approve this folder's settings and stored workflows that can run code, or redirect a key."""
    from lakatos.workspace import in_words

    opened = context.open(asks=False)
    if revoke and not dry_run:
        opened.distrust()
    approves = not (dry_run or revoke)
    found = opened.trust() if approves else opened.untrusted()
    listed = [{"origin": each.origin, "setting": each.setting, "effect": each.effect} for each in found]
    ending = "This is approved, for as long as it stays the same." if approves else "This waits for approval."
    said = f"{in_words(found)}\n{ending}" if found else "Nothing here waits for approval."
    context.show({"approved" if approves else "waiting": listed}, said)


def serve(
    context: Invocation,
    port: Annotated[
        int | None, Option(metavar="N", min=0, max=65535, help="[default: 8742, or any free one]", show_default=False)
    ] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Open the workbench in a browser: start, read, steer and review."""
    import webbrowser

    from lakatos.web.server import Server

    opened = context.open(asks=False)  # the pages do
    server = Server(opened, port)
    facts = {"url": server.url, "token": server.token, "port": server.port}
    context.show(facts, f"The workbench of {opened.path}: {server.url}")
    output.remark("Whoever has this address can spend your money. Ctrl-C ends the server; runs go on without it.")
    if sys.stdout.isatty() and not (no_browser or context.json):
        threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
    with contextlib.suppress(KeyboardInterrupt):
        server.run()
