"""The list of runs, and a run's outcome, documents and calls."""

from pathlib import Path
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from lakatos.errors import LakatosError
from lakatos.web.context import Here, page
from lakatos.web.pages import differences
from lakatos.web.pages.pagination import PageNumber, Paging
from lakatos.workspace import Report, Workspace, verdict_in_words
from lakatos.workspace.typesetter import typesetter

router = APIRouter(prefix="/runs")

_RUNS_A_PAGE = 20
_CALLS_A_PAGE = 100
_FIRST_TO_READ = ("extraction.md", "answer.tex", "proofs.md", "output.md", "notes.md")
_PROSE = (".md", ".tex", ".txt")


def text_of(workspace: Workspace, report: Report, name: str) -> str:
    return workspace.document(report.run, name) if name in report.documents else ""


def about(workspace: Workspace, run: str) -> dict[str, Any]:
    """What each of a run's pages needs."""
    report = workspace.report(run)
    problem, proofs = (text_of(workspace, report, name) for name in ("problem.md", "proofs.md"))
    return {"report": report, "problem": problem, "tex": typesetter(problem, proofs, f"/runs/{report.run}/claims/")}


@router.get("")
def listing(request: Request, workspace: Here, search: str = "", number: PageNumber = 1) -> HTMLResponse:
    reports, total = workspace.find_runs(search, skip=(number - 1) * _RUNS_A_PAGE, limit=_RUNS_A_PAGE)
    paging = Paging(number, _RUNS_A_PAGE, total)
    return page(request, "runs.html", reports=reports, paging=paging, search=search, tex=typesetter())


@router.get("/{run}")
def outcome(request: Request, workspace: Here, run: str) -> HTMLResponse:
    values = about(workspace, run)
    report: Report = values["report"]
    texts = ((name, text_of(workspace, report, name)) for name in _FIRST_TO_READ)
    return page(
        request,
        "run.html",
        result=workspace.claim(report.run, report.claim).standing if report.claim else None,
        document=next(((name, text) for name, text in texts if text.strip()), None),
        has_pdf=Path(report.folder, "answer.pdf").is_file(),
        prompts={each.call: _prompt(workspace, report.run, each.call) for each in report.relay},
        verdict_in_words=verdict_in_words,
        **values,
    )


def _prompt(workspace: Workspace, run: str, call: int) -> str:
    try:
        return workspace.relay_prompt(run, call)
    except LakatosError:  # its file is gone, or it has just been answered
        return ""


@router.get("/{run}/documents")
@router.get("/{run}/documents/{name:path}")
def document(
    request: Request, workspace: Here, run: str, name: str = "", version: int | None = None, view: str = ""
) -> HTMLResponse:
    values = about(workspace, run)
    report: Report = values["report"]
    written = (each for each in _FIRST_TO_READ if text_of(workspace, report, each).strip())
    name = name or next(written, None) or next(iter(report.documents), "status.md")
    versions, text = workspace.versions(report.run, name), workspace.document(report.run, name, version)
    version = version or len(versions)
    before = workspace.document(report.run, name, version - 1) if view == "changes" and version > 1 else ""
    values["tex"] = typesetter(values["problem"], text, f"/runs/{report.run}/claims/")
    return page(
        request,
        "document.html",
        name=name,
        text=text,
        versions=versions,
        version=version,
        view=view if view == "changes" or name.endswith(_PROSE) else "source",
        changes=differences.between(before, text) if view == "changes" else [],
        **values,
    )


@router.get("/{run}/calls")
def timeline(request: Request, workspace: Here, run: str, number: PageNumber = 1) -> HTMLResponse:
    values = about(workspace, run)
    return page(
        request, "timeline.html", paging=Paging(number, _CALLS_A_PAGE, len(values["report"].call_log)), **values
    )


@router.get("/{run}/calls/{number}")
def call(request: Request, workspace: Here, run: str, number: int, view: str = "") -> HTMLResponse:
    return page(request, "call.html", exchange=workspace.call(run, number), view=view, **about(workspace, run))
