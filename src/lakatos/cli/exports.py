"""The commands that hand results on, and take them from others: export, polish, rerun, open and recheck."""

import difflib
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from lakatos.cli import output, shared_params
from lakatos.cli.invocation import Invocation
from lakatos.errors import LakatosError


def export(
    context: Invocation,
    run: shared_params.RunId,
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
    title: Annotated[str | None, Option(metavar="TEXT", help="Of the note. [default: the problem's]")] = None,
    authors: Annotated[
        list[str] | None,
        Option("--author", metavar="NAME", help="Of the note; may be repeated. [default: note_authors, or git's user]"),
    ] = None,
    recording: Annotated[bool, Option("--recording", help="Mark the bundle as a recording of its models.")] = False,
    allow_unsandboxed: Annotated[
        bool | None, Option("--allow-unsandboxed", help="Without bubblewrap, skip the last check of the LaTeX.")
    ] = None,
) -> None:
    """Write a run's result as a mathematical note, or all of it as a bundle for a referee."""
    wanted = [each for given in formats or () for each in given.split(",")]
    opened = context.workspace
    done = opened.export(
        run,
        to,
        formats=wanted,
        recording=recording,
        allow_unsandboxed=allow_unsandboxed,
        title=title,
        authors=authors or (),
    )
    for warning in done.warnings:
        output.remark(warning)
    files = {kind: str(path) for kind, path in done.files.items()}
    context.show({"files": files, "warnings": done.warnings}, "\n".join(files.values()))
    raise typer.Exit(1 if "pdf" in wanted and "pdf" not in files else 0)


def polish(context: Invocation, run: shared_params.RunId) -> None:
    """Have models write a note's abstract and remarks, and a fresh reader check its definitions and credits."""
    opened = context.workspace
    context.attend(opened.polish, run, plan=opened.plan_polish)


def rerun(
    context: Invocation,
    run: shared_params.RunId,
    script: Annotated[str | None, Argument(metavar="[SCRIPT]", help="Such as S-0a1b2c3d. [default: all]")] = None,
    data: Annotated[
        list[Path] | None, Option("--data", metavar="FILE", help="A data file that a bundle names. May be repeated.")
    ] = None,
) -> None:
    """Run a run's scripts again, and say whether they print the same. It calls no model."""
    replays = context.workspace.rerun(run, script, data=data or ())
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


def open_bundle(
    context: Invocation,
    file: Annotated[Path | None, Argument(metavar="[FILE]", help="Made by `export --format bundle`.")] = None,
    example: Annotated[bool, Option("--example", help="Open the recorded run that comes with Lakatos.")] = False,
) -> None:
    """Verify a referee bundle and keep it as a run. It runs nothing, and needs no key."""
    from lakatos.cli import run_views

    if example == (file is not None):
        raise LakatosError("Give either a bundle's file, or --example.")
    opened = context.workspace
    report = opened.open_example() if file is None else opened.open_bundle(file)
    assert report.imported is not None
    output.remark(f"Its hashes match, and its labels follow from its checks. Digest: {report.imported.digest}")
    return context.show(report.as_json(), f"\n{report.title}\n{run_views.ending(report)}")


def recheck(
    context: Invocation,
    run: shared_params.RunId,
    claim: Annotated[
        str | None, Argument(metavar="[CLAIM]", help="Only this one and its premises. [default: all that passed]")
    ] = None,
) -> None:
    """Run an opened bundle's checks again, with your models. Its scripts run in the sandbox."""
    context.settings["verify"] = True  # whatever lakatos.toml says
    context.attend(context.workspace.recheck, run, claim, plan=context.workspace.plan_recheck)
