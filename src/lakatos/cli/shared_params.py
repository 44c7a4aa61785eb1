"""The arguments and flags that commands share, but for settings, which are in settings/declarations.py."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

WorkspaceFlag = Annotated[
    Path | None,
    Option("--workspace", "-w", metavar="DIR", help="Where runs are kept. [default: $LAKATOS_WORKSPACE or ./research]"),
]
Database = Annotated[
    str | None, Option(metavar="URL", help="A shared PostgreSQL database. [default: $LAKATOS_DATABASE]")
]
Json = Annotated[bool, Option("--json", help="Print the result as JSON; progress goes to standard error.")]
RunId = Annotated[str, Argument(metavar="ID", help="A run's id, or the start or end of it.")]
AnyRunId = Annotated[str | None, Argument(metavar="[ID]", help="A run's id, or the start or end of it.")]
ProblemFile = Annotated[
    str, Argument(metavar="PROBLEM", help="A Markdown, LaTeX, text or PDF file, or - for standard input.")
]
_Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask before spending.")]
_DryRun = Annotated[bool, Option("--dry-run", help="Print the calls and a cost range, and spend nothing.")]
_Strict = Annotated[bool, Option("--fail-on-findings", help="Exit with 5 if it completes with an open finding.")]
_Wait = Annotated[
    bool | None,
    Option(
        "--wait/--no-wait",
        help="Stay until a relayed reply or a usage reset comes. [default: in a terminal]",
        show_default=False,
    ),
]

_START_RUNS = {
    "solve",
    "construct",
    "check",
    "recheck",
    "lemma",
    "ask",
    "fork",
    "extract",
    "referee",
    "run",
    "first_proof",
}
_ASK_FIRST = {"referee", "polish", "campaign", "calibrate", "compare"}
_OF_SPENDING = {
    "wait": (_Wait, {*_START_RUNS, "resume", "formalise", "polish", "reply", "answer"}),
    "yes": (_Yes, _ASK_FIRST),
    "fail_on_findings": (_Strict, {"check", "referee", "resume"}),
    "dry_run": (_DryRun, {*_START_RUNS, *_ASK_FIRST, "resume"}),
}
COMMON = {"database": Database, "workspace": WorkspaceFlag, "json": Json}


def of_spending(command: str) -> dict[str, Any]:
    return {name: flag for name, (flag, commands) in _OF_SPENDING.items() if command in commands}
