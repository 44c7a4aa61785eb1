"""Approving what a folder holds. As with direnv, that is done once for each content, and kept outside the folder."""

from lakatos.editor.saved_workflows import in_saved_workflow, saved_names
from lakatos.errors import LakatosError
from lakatos.runner.stored_work import in_named_workflows, in_stored_work, stored_stages
from lakatos.runs.home import Home
from lakatos.store import approvals
from lakatos.store.approvals import Concern


def untrusted(home: Home) -> list[Concern]:
    """What waits for approval: in lakatos.toml and .env, in saved workflows, and in stored work."""
    found = home.configuration.pending()
    found += (each for name in saved_names(home) for each in in_saved_workflow(home, name))
    if home.given_database or not home.configuration.pending_database():
        found += (*in_stored_work(home), *in_named_workflows(home, stored_stages(home)))
    return approvals.pending(found)


def trust(home: Home, seen: str | None = None) -> list[Concern]:
    """Approve all that waits, and return it. With `seen`, only if it still has that `fingerprint`."""
    found = untrusted(home)
    if seen not in (None, fingerprint(found)):
        raise LakatosError("What waits for approval has changed meanwhile. Read it again.")
    approvals.approve(found)
    return found


def distrust(home: Home) -> None:
    """Withdraw every approval of this workspace and of the current folder."""
    approvals.revoke(home.configuration.origins)


def fingerprint(found: list[Concern]) -> str:
    return approvals.digest([(each.origin, each.content) for each in found])
