"""`lakatos trust`."""

from typing import Annotated

from typer import Option

from lakatos.cli import output
from lakatos.cli.invocation import Invocation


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
    if context.json:
        listed = [{"origin": each.origin, "setting": each.setting, "effect": each.effect} for each in found]
        return output.as_json({"approved" if approves else "waiting": listed})
    ending = "This is approved, for as long as it stays the same." if approves else "This waits for approval."
    return output.result(f"{in_words(found)}\n{ending}" if found else "Nothing here waits for approval.")
