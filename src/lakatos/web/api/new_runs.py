"""Uploading, forecasting and starting."""

import threading
from dataclasses import asdict, dataclass
from typing import Any, Literal

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import Field, JsonValue, create_model

from lakatos.errors import LakatosError
from lakatos.settings.outlines import Outline
from lakatos.web.api.choices import Body, Choices, fields
from lakatos.web.context import Here
from lakatos.workspace import Job, Workspace
from lakatos.workspace.typesetter import typesetter

router = APIRouter(prefix="/api", tags=["Starting"])

_reading_papers = threading.Lock()  # PDFium may be used by one thread at a time
_PLANS = {
    "solve": "plan",
    "check": "plan_check",
    "run": "plan_run",
    "extract": "plan_extract",
    "referee": "plan_referee",
    "campaign": "plan_campaign",
}


_OfACampaign = create_model("_OfACampaign", __base__=Body, **fields(["name", "problem_budget"]))


class RunRequest(_OfACampaign):
    task: Literal["solve", "construct", "check", "referee", "extract", "campaign"] = "solve"
    text: str = Field("", description="The problem. A workflow that takes none is run without.")
    proof: str = Field("", description="For check.")
    problem_file: str | None = Field(None, description="An upload, such as a PDF, in place of `text`.")
    proof_file: str | None = Field(None, description="An upload in place of `proof`.")
    papers: list[str] = Field([], max_length=500, description="Uploads and arXiv ids. For solve, the context.")
    sources: list[str] = Field([], max_length=500, description="Uploads of works that are cited.")
    data: list[str] = Field([], max_length=500, description="Uploads that scripts can read.")
    premises: list[str] = Field([], description="RUN/CLAIM, or RUN for all of its promoted claims.")
    full: bool = Field(False, description="For referee: climb the whole ladder.")
    only: str | list[str] = Field([], description="For referee: climb it with these results alone.")
    workflow: str | None = Field(None, description="A built-in or saved one.")
    columns: dict[str, str] = Field({}, description="A list's column, by its upload's id up to the slash.")
    inputs: dict[str, JsonValue] = Field(
        {}, description="The workflow's options. Text is read as their types, and a file is an upload."
    )
    options: Choices = Choices()


class Text(Body):
    text: str


@dataclass(frozen=True)
class Started:
    run: str  # or a campaign's name
    page: str

    @classmethod
    def as_run(cls, run: str) -> "Started":
        return cls(run, f"/runs/{run}")


class CitedWork(Body):
    upload: str = Field(description="An upload or an arXiv id.")


class Bundle(Body):
    upload: str | None = Field(None, description="Without it, the recording that comes with Lakatos.")


def with_words(plan: Any) -> dict[str, Any]:
    """Of a run's plan or a campaign's forecast."""
    return {**plan.as_json(), "in_words": str(plan).replace("; set your own with --budget", "")}


def data_of(workspace: Workspace, uploads: list[str]) -> dict[str, Any]:
    return {"data": [str(workspace.uploaded(each)) for each in uploads]} if uploads else {}


def _with_files(workspace: Workspace, strategy: str | None, inputs: dict[str, Any]) -> dict[str, Any]:
    declared = Outline.of(strategy or workspace.configured().strategy).options if inputs else {}
    files = (name for name, each in declared.items() if each.kind == "file" and isinstance(inputs.get(name), str))
    return inputs | {name: declared[name].read(str(workspace.uploaded(inputs[name]))) for name in files}


def _call_for(workspace: Workspace, order: RunRequest) -> tuple[Job, list[Any], dict[str, Any]]:
    options, papers = order.options.stated(), list(map(workspace.paper_named, order.papers))
    options |= {"premises": order.premises} if order.premises else {}
    if order.sources and order.task != "extract":
        options["source"] = list(map(workspace.paper_named, order.sources))
    if order.data and order.task in ("extract", "referee"):
        raise LakatosError(f"The task {order.task} takes no data.")
    options |= data_of(workspace, order.data)
    workflow = "construct" if order.task == "construct" else order.workflow
    strategy = {"strategy": str(workspace.workflow_file(workflow))} if workflow else {}
    inputs = _with_files(workspace, strategy.get("strategy"), options.pop("inputs", {}) | order.inputs)
    if order.task in ("extract", "campaign") and not papers:
        raise LakatosError("Upload papers or a list of problems, or give an arXiv id.")
    if order.task == "referee":
        if len(papers) != 1:
            raise LakatosError("Upload one paper, or give its arXiv id. A source of several files goes in one archive.")
        return "referee", papers, options | {"full": order.full, "only": order.only}
    if order.task == "extract":
        return "extract", [papers], options
    if order.task == "campaign":
        chosen = zip(papers, (order.columns.get(each.partition("/")[0]) for each in order.papers), strict=True)
        options |= {"column": {file: column for file, column in chosen if column}, "inputs": inputs}
        return "campaign", [papers], options | strategy | order.model_dump(include={*_OfACampaign.model_fields})
    if order.task == "check":
        given = {"problem": (order.text, order.problem_file), "proof": (order.proof, order.proof_file)}
        if missing := [name for name, (text, file) in given.items() if not (file or text.strip())]:
            raise LakatosError(f"The {missing[0]} is empty.")
        kept = (
            file or workspace.keep_upload(f"{name}.md", text.encode(errors="replace"))
            for name, (text, file) in given.items()
        )
        return "check", [str(workspace.uploaded(each)) for each in kept], options
    solving = options | strategy | {"context": papers, "inputs": inputs}
    if order.problem_file:
        return "solve", [str(workspace.uploaded(order.problem_file))], solving
    if strategy and not order.text.strip() and workflow not in workspace.built_in_workflows():
        return "run", [strategy["strategy"], inputs], options
    return "solve", [], solving | {"text": order.text}


@router.post("/plans")
def forecast(workspace: Here, order: RunRequest) -> dict[str, Any]:
    """The calls, cost range and budget of an order, with `in_words`. It spends nothing."""
    job, arguments, options = _call_for(workspace, order)
    with _reading_papers:
        return with_words(getattr(workspace, _PLANS[job])(*arguments, **options))


@router.post("/runs")
def start(workspace: Here, order: RunRequest) -> Started:
    """Start a run or a campaign in a process of its own, which outlives the server."""
    job, arguments, options = _call_for(workspace, order)
    started = workspace.in_background(job, *arguments, **options)
    return Started(started, f"/{'campaigns' if job == 'campaign' else 'runs'}/{started}")


@router.post("/bundles")
def open_bundle(workspace: Here, bundle: Bundle) -> Started:
    """Verify an uploaded bundle, and keep it as a run. Nothing in it is run."""
    opened = workspace.open_bundle(workspace.uploaded(bundle.upload)) if bundle.upload else workspace.open_example()
    return Started.as_run(opened.run)


@router.post("/sources")
def add_source(workspace: Here, source: CitedWork) -> dict[str, list[str]]:
    """Keep a cited work, to compare quotations with in every run. `titles` are those that were read."""
    with _reading_papers:
        return {"titles": workspace.add_sources(workspace.paper_named(source.upload))}


@router.post("/uploads")
async def upload(workspace: Here, request: Request, name: str) -> dict[str, str]:
    """Keep the request's body as a file of that name. `upload` is its id."""
    return {"upload": await run_in_threadpool(workspace.keep_upload, name, await request.body())}


@router.get("/uploads/{upload:path}")
def uploaded_text(workspace: Here, upload: str) -> dict[str, Any]:
    """The `text` of an uploaded problem as a model would get it, and any `warning`. One that `is_pdf` has no text."""
    with _reading_papers:
        return asdict(workspace.uploaded_text(upload))


@router.get("/columns/{upload:path}")
def columns(workspace: Here, upload: str) -> dict[str, Any]:
    """The `columns` of an uploaded list, each with the start of a cell, and the `usual` one if its name tells."""
    return asdict(workspace.columns_of(workspace.uploaded(upload)))


@router.post("/preview")
def preview(given: Text) -> dict[str, str]:
    """The `html` of a text in Markdown or LaTeX."""
    return {"html": typesetter(given.text).html(given.text, "problem")}
