"""The arguments and flags that commands share. Those of settings are made in setting_flags.py."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

WorkspaceFlag = Annotated[
    Path | None,
    Option("--workspace", "-w", metavar="DIR", help="Where runs are kept. [default: $LAKATOS_WORKSPACE or ./research]"),
]
Database = Annotated[
    str | None, Option(metavar="URL", help="A shared PostgreSQL database. [default: $LAKATOS_DATABASE]")
]
Json = Annotated[bool, Option("--json", help="Print the result as JSON; progress goes to standard error.")]
DryRun = Annotated[bool, Option("--dry-run", help="Print the calls and a cost range, and spend nothing.")]
RunId = Annotated[str, Argument(metavar="ID", help="A run's id, or the start or end of it.")]
AnyRunId = Annotated[str | None, Argument(metavar="[ID]", help="A run's id, or the start or end of it.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask before spending.")]
ProblemFile = Annotated[
    str, Argument(metavar="PROBLEM", help="A Markdown, LaTeX, text or PDF file, or - for standard input.")
]
Wait = Annotated[
    bool | None,
    Option(
        "--wait/--no-wait",
        help="Stay until a relayed reply or a usage reset comes. [default: in a terminal]",
        show_default=False,
    ),
]
