"""Campaigns, and the review of their results."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from lakatos.web.context import Here, page
from lakatos.web.pages.pagination import PageNumber, Paging, has_words
from lakatos.web.pages.runs import RunPages
from lakatos.workspace.typesetter import typesetter

router = APIRouter()

_ITEMS_A_PAGE = 40
_RESULTS_A_PAGE = 25


@router.get("/campaigns")
def listing(request: Request, workspace: Here) -> HTMLResponse:
    return page(request, "campaigns.html", statuses=[workspace.campaign_status(c) for c in workspace.campaigns()[::-1]])


@router.get("/campaigns/{name}")
def campaign(
    request: Request,
    workspace: Here,
    name: str,
    search: str = "",
    state: str = "",
    collection: str = "",
    progress: int = 0,
    number: PageNumber = 1,
) -> HTMLResponse:
    status = workspace.campaign_status(name)
    found = [
        item
        for item in workspace.campaign_items(name)
        if state in ("", item["state"])
        and collection in ("", item["collection"])
        and (item["progress"] or 0) >= progress
        and has_words(search, item["title"], item["run"] or "")
    ]
    return page(
        request,
        "campaign.html",
        campaign=status,
        found=found,
        paging=Paging(number, _ITEMS_A_PAGE, len(found)),
        asked={"search": search, "state": state, "collection": collection, "progress": progress},
        tex=typesetter(),
    )


@router.get("/review")
def queue(
    request: Request, workspace: Here, campaign: str = "", everything: bool = False, number: PageNumber = 1
) -> HTMLResponse:
    found, total = workspace.review_page(
        campaign or None, skip=(number - 1) * _RESULTS_A_PAGE, limit=_RESULTS_A_PAGE, everything=everything
    )
    return page(
        request,
        "queue.html",
        found=found,
        paging=Paging(number, _RESULTS_A_PAGE, total),
        campaign=campaign,
        campaigns=workspace.campaigns(),
        everything=everything,
        tex=typesetter(),
    )


@router.get("/review/{number}")
def result(request: Request, workspace: Here, number: int) -> HTMLResponse:
    found = workspace.result(number)
    assessment, search = RunPages(request, workspace, found.assessment), RunPages(request, workspace, found.run)
    before, after = workspace.review_neighbours(number)
    return assessment.page(
        "review.html",
        result=found,
        source=search.text_of("source.md"),
        full=workspace.claim(found.assessment, found.claim) if found.claim else None,
        paragraphs=workspace.paragraphs(found.assessment, found.claim) if found.claim else [],
        before=before,
        after=after,
    )
