"""`doctor`: what this machine has, and with --live whether it works."""

from dataclasses import asdict
from typing import Annotated

import typer

from lakatos.cli import output
from lakatos.cli.invocation import Invocation
from lakatos.errors import LakatosError

Live = Annotated[
    bool, typer.Option("--live", help="Make one cheap paid call to each provider, and search each literature service.")
]
Models = Annotated[str | None, typer.Option(metavar="M[,M...]", help="With --live, try these models and no others.")]


def doctor(context: Invocation, live: Live = False, model: Models = None) -> None:
    """Report keys, models and optional programs. With --live, try them."""
    if model and not live:
        raise LakatosError("--model names the models to call, so it needs --live.")
    opened = context.workspace
    findings = opened.doctor()
    if not context.json:
        output.result(output.table([(f.section, f.name, _yes(f.found), f.detail) for f in findings]))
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
