"""Campaigns and their review."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from fastapi.responses import Response

from lakatos.web.api.choices import GoingOn
from lakatos.web.api.claims import Endorsement
from lakatos.web.api.new_runs import Started
from lakatos.web.context import Here
from lakatos.workspace import Result

router = APIRouter(prefix="/api", tags=["Campaigns"])


class ReviewAnswers(Endorsement):
    correctness: Literal["correct", "incorrect"] | None = None
    fidelity: Literal["full", "partial", "misread"] | None = None
    novelty: Literal["new", "known"] | None = None
    authors: Literal["confirmed", "not confirmed"] | None = None


@router.get("/campaigns")
def campaigns(workspace: Here) -> list[str]:
    """Their names, oldest first."""
    return workspace.campaigns()


@router.get("/campaigns/{name}")
def status(workspace: Here, name: str) -> dict[str, Any]:
    """What `lakatos show NAME --json` prints."""
    return workspace.campaign_status(name).as_json() | {"runs": workspace.campaign_items(name)}


@router.get("/campaigns/{name}/report")
def yield_report(workspace: Here, name: str, form: Literal["md", "csv"] = "csv") -> Response:
    """The yield of each collection, as a download."""
    named = {"content-disposition": f'attachment; filename="report.{form}"'}
    return Response(workspace.yield_report(name, form), media_type="application/octet-stream", headers=named)


@router.post("/campaigns/{name}/stop")
def stop(workspace: Here, name: str) -> None:
    """Start nothing new. The calls in flight finish."""
    workspace.stop_campaign(name)


@router.post("/campaigns/{name}/resume")
def resume(workspace: Here, name: str, given: GoingOn) -> Started:
    """Go on, perhaps with a new total `budget`. `retry` takes up the failed problems."""
    started = workspace.in_background("campaign", name=name, **given.stated())
    return Started(started, f"/campaigns/{started}")


@router.get("/review")
def queue(
    workspace: Here, campaign: str | None = None, limit: Annotated[int, Query(ge=1)] = 20, everything: bool = False
) -> list[Result]:
    """The results that wait for a person, the most deserving first."""
    return workspace.review_queue(campaign, limit=limit, everything=everything)


@router.get("/review/{number}")
def result(workspace: Here, number: int) -> Result:
    """A result with its screening, audit and rulings."""
    return workspace.result(number)


@router.post("/review/{number}")
def rule(workspace: Here, number: int, ruling: ReviewAnswers) -> Result:
    """Record a person's rulings. "incorrect" retracts the note for good."""
    return workspace.rule(number, **ruling.model_dump())
