"""The application: its routes, and how an error is shown."""

from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from lakatos.errors import LakatosError, RunBusy, refusal_of
from lakatos.web import editor, machine, pages
from lakatos.web.api import campaigns, claims, new_runs, runs
from lakatos.web.context import page
from lakatos.web.guard import Guard
from lakatos.workspace import Untrusted, Workspace

ASSETS = Path(__file__).parent.parent / "assets"


def create_app(workspace: Workspace, token: str, port: int) -> Guard:
    if not (ASSETS / "LICENSES.txt").exists():  # the last file that a build writes
        raise LakatosError(
            "The pages' scripts and styles are missing, because npm was not there, or failed, when Lakatos was "
            "installed. Install Node.js 20 or later, and then install Lakatos again."
        )
    app = FastAPI(
        title="Lakatos", version=version("lakatos"), openapi_url="/api/openapi.json", docs_url=None, redoc_url=None
    )
    app.state.workspace = workspace
    app.mount("/assets", StaticFiles(directory=ASSETS))
    for part in (machine, editor, new_runs, runs, claims, campaigns, pages):
        app.include_router(part.router)
    for kind in (LakatosError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, _failure)
    return Guard(app, token, port)


def _failure(request: Request, error: Exception) -> Response:
    is_api = request.url.path.startswith("/api/")
    if isinstance(error, Untrusted) and not is_api:
        return machine.trust_page(request.app.state.workspace, request)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        status, said = 400, f"{'.'.join(map(str, first['loc'][1:])) or 'The request'}: {first['msg']}."
    elif isinstance(error, HTTPException):
        status, said = error.status_code, "There is no such page." if error.status_code == 404 else error.detail
    elif isinstance(error, LakatosError):
        status, said = 409 if isinstance(error, RunBusy) else 400 if is_api else 404, str(error)
    elif refusal := refusal_of(error):
        status, said = 400, refusal
    else:
        status, said = 500, f"{type(error).__name__}: {str(error)[:300]}. The server's log has the rest."
    said = said.encode(errors="replace").decode()
    return JSONResponse({"error": said}, status) if is_api else page(request, "error.html", status=status, said=said)
