"""The first page, and the list of the API's routes."""

from collections import defaultdict

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from lakatos.web.context import Here, page

router = APIRouter()

_STRATEGIES = {
    "rounds": "Provers work in parallel, and a verifier keeps what holds. A good first try.",
    "council": "An author, two critics and real computation. It ends in a PDF.",
    "routes": "A long search that builds only on checked lemmas, until the budget is spent.",
    "direct": "One model, asked once. The cheapest.",
}


@router.get("/")
def start(request: Request, workspace: Here, workflow: str = "") -> HTMLResponse:
    choices = workspace.choices()
    saved = dict.fromkeys(workspace.saved_workflows(), "One of your own workflows.")
    return page(
        request, "start.html", strategies=_STRATEGIES | saved, chosen=workflow or choices.strategy, choices=choices
    )


@router.get("/api")
def reference(request: Request) -> HTMLResponse:
    described, sections = request.app.openapi(), defaultdict(list)
    for address, methods in described["paths"].items():
        for method, route in methods.items() if address.startswith("/api/") else ():
            body = route.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema", {})
            fields = described["components"]["schemas"].get(body.get("$ref", "").rpartition("/")[2], {})
            asked = [each["name"] for each in route.get("parameters", []) if each["in"] == "query"]
            row = (method.upper(), address, route.get("description", ""), [*asked, *fields.get("properties", ())])
            sections[route.get("tags", ["Workflows"])[0]].append(row)
    return page(request, "api.html", sections=sections)
