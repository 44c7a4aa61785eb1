"""The graph of claims, one claim, and the board of routes."""

from collections import Counter

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from lakatos.web.context import Here, page
from lakatos.web.pages import claim_graph
from lakatos.web.pages.pagination import PageNumber, Paging, has_words
from lakatos.web.pages.runs import about

router = APIRouter(prefix="/runs/{run}")

_CLAIMS_A_PAGE = 25
_ROUTES_A_COLUMN = 12


@router.get("/claims")
def graph(
    request: Request,
    workspace: Here,
    run: str,
    focus: str = "",
    search: str = "",
    label: str = "",
    number: PageNumber = 1,
) -> HTMLResponse:
    values, nodes = about(workspace, run), workspace.claim_graph(run)
    report, known = values["report"], {node.claim for node in nodes}
    focus = next((each for each in (focus, report.claim) if each in known), nodes[-1].claim if nodes else "")
    found = [
        each
        for each in reversed(report.claims)
        if label in ("", each.label) and has_words(search, each.claim, each.title, each.statement)
    ]
    return page(
        request,
        "claims.html",
        nodes=nodes,
        labels=Counter(node.label for node in nodes),
        drawing=claim_graph.around(nodes, focus),
        box=(claim_graph.WIDTH, claim_graph.HEIGHT),
        focus=focus,
        found=found,
        paging=Paging(number, _CLAIMS_A_PAGE, len(found)),
        search=search,
        label=label,
        **values,
    )


@router.get("/claims/{claim}")
def one_claim(request: Request, workspace: Here, run: str, claim: str) -> HTMLResponse:
    return page(
        request,
        "claim.html",
        full=workspace.claim(run, claim),
        paragraphs=workspace.paragraphs(run, claim),
        nodes={node.claim: node for node in workspace.claim_graph(run)},
        **about(workspace, run),
    )


@router.get("/routes")
def board(request: Request, workspace: Here, run: str, number: PageNumber = 1) -> HTMLResponse:
    values = about(workspace, run)
    routes = values["report"].routes[::-1]
    columns = {status: [each for each in routes if each.status == status] for status in ("open", "blocked", "closed")}
    paging = Paging(number, _ROUTES_A_COLUMN, max(map(len, columns.values())))
    return page(request, "routes.html", columns=columns, paging=paging, **values)
