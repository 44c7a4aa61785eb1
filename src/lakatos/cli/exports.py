"""The commands that hand a run's results on: export and rerun."""

import difflib
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from lakatos.cli import flags, output
from lakatos.cli.invocation import Invocation


def export(
    context: Invocation,
    run: flags.RunId,
    formats: Annotated[
        list[str] | None,
        Option("--format", metavar="F", help="md, tex, pdf or bundle; may be repeated. [default: the first three]"),
    ] = None,
    to: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="PATH",
            help="A folder or a file. [default: the run's folder; if read-only, this one]",
        ),
    ] = None,
    recording: Annotated[bool, Option("--recording", help="Mark the bundle as a recording of its models.")] = False,
    allow_unsandboxed: Annotated[
        bool | None, Option("--allow-unsandboxed", help="With no sandbox, run TeX on this machine anyway.")
    ] = None,
) -> None:
    """Write a run's result as a mathematical note, or all of it as a bundle for a referee."""
    wanted = [each for given in formats or () for each in given.split(",")]
    opened = context.workspace
    done = opened.export(run, to, formats=wanted, recording=recording, allow_unsandboxed=allow_unsandboxed)
    for warning in done.warnings:
        output.remark(warning)
    files = {kind: str(path) for kind, path in done.files.items()}
    context.show({"files": files, "warnings": done.warnings}, "\n".join(files.values()))
    raise typer.Exit(1 if "pdf" in wanted and "pdf" not in files else 0)


def rerun(
    context: Invocation,
    run: flags.RunId,
    script: Annotated[str | None, Argument(metavar="[SCRIPT]", help="Such as S-0a1b2c3d. [default: all]")] = None,
) -> None:
    """Run a run's scripts again, and say whether they print the same. It calls no model."""
    replays = context.workspace.rerun(run, script)
    if context.json:
        output.as_json({"scripts": list(map(asdict, replays))})
    for each in () if context.json else replays:
        output.result(f"{each.script} ({each.language}, {each.ending}): {'the same' if each.same else 'DIFFERENT'}")
        if script:
            output.result(each.output.rstrip())
        elif not each.same:
            lines = (each.earlier_output.splitlines(), each.output.splitlines())
            output.result("\n".join(difflib.unified_diff(*lines, "earlier", "now", n=1, lineterm="")))
    raise typer.Exit(0 if all(each.same for each in replays) else 1)
