"""This folder and this machine: what waits for the user's approval, and whether the providers answer."""

from dataclasses import asdict
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from pydantic import Field

from lakatos.web.api.choices import Body
from lakatos.web.context import Here, page
from lakatos.workspace import fingerprint

router = APIRouter()


class Approval(Body):
    seen: str = Field(description="The `fingerprint` of what was read.")


@router.get("/trust", include_in_schema=False)
def trust_page(workspace: Here, request: Request) -> HTMLResponse:
    waiting = workspace.untrusted()
    return page(request, "trust.html", waiting=waiting, seen=fingerprint(waiting))


@router.get("/api/trust", tags=["Trust"])
def untrusted(workspace: Here) -> dict[str, Any]:
    """What is `waiting` for approval, and its `fingerprint`."""
    waiting = workspace.untrusted()
    return {"waiting": list(map(asdict, waiting)), "fingerprint": fingerprint(waiting)}


@router.post("/api/trust", tags=["Trust"])
def trust(workspace: Here, approval: Approval) -> None:
    """Approve all that waits, unless it has changed since it was read."""
    workspace.trust(approval.seen)


@router.delete("/api/trust", tags=["Trust"])
def distrust(workspace: Here) -> None:
    """Withdraw every approval of this folder and workspace."""
    workspace.distrust()


@router.post("/api/checkups", tags=["Doctor"])
def checkup(workspace: Here) -> dict[str, Any]:
    """Make one cheap paid call to each configured provider, and search each literature service."""
    return workspace.checkup().as_json()
