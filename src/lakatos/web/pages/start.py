"""The first page, and the list of the API's routes."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, get_args

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from pydantic.fields import FieldInfo

from lakatos.settings.declarations import Level, RunOptions, setting_of
from lakatos.settings.outlines import Outline, searches
from lakatos.web.api.choices import ALLOWED
from lakatos.web.context import Here, page

router = APIRouter()

_PREFIXES = dict.fromkeys(RunOptions.model_fields, "options.")
_KINDS = {bool: "boolean", int: "integer", float: "number"}


@dataclass(frozen=True)
class Control:
    name: str  # its path in the request's body
    title: str
    about: str
    kind: str  # as the type of a workflow's input
    hint: str = ""
    levels: tuple[str, ...] = ()
    tasks: str = ""


def _of_setting(name: str, declared: FieldInfo) -> Control:
    setting, types = setting_of(declared), (declared.annotation, *get_args(declared.annotation))
    kind = next((kind for each, kind in _KINDS.items() if each in types), "text")
    levels = get_args(Level) if Level in types else ()
    path, tasks = _PREFIXES.get(name, "") + name, " ".join(sorted(setting.commands))
    return Control(path, setting.web, setting.help, kind, levels=levels, tasks=tasks)


def _of_options(outline: Outline, configured: dict[str, Any]) -> Iterator[Control]:
    for name, spec in outline.options.items():
        usual = spec.model_copy(update={"default": configured[name]}) if name in configured else spec
        yield Control(f"inputs.{name}", name.replace("_", " ").capitalize(), spec.description, spec.kind, usual.usual)


@router.get("/")
def start(request: Request, workspace: Here, workflow: str = "") -> HTMLResponse:
    choices, configured = workspace.choices(), workspace.configured().given
    saved = {name: Outline.of(str(workspace.path / "workflows" / name)) for name in workspace.saved_workflows()}
    strategies = searches() | saved
    return page(
        request,
        "start.html",
        strategies=strategies,
        options={name: list(_of_options(each, configured)) for name, each in strategies.items()},
        settings={name: _of_setting(name, each) for name, each in ALLOWED.items()},
        chosen=workflow or choices.strategy,
        choices=choices,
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
