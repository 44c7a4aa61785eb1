"""What every route needs: the workspace, and a way to show a page."""

import contextlib
import re
import time
from functools import partial
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlencode

import jinja2
from fastapi import Depends, Request
from fastapi.responses import HTMLResponse
from markupsafe import Markup, escape

from lakatos.errors import LakatosError
from lakatos.events import dollars
from lakatos.web import controls
from lakatos.web.api.choices import GoingOn
from lakatos.workspace import Workspace

# A run that has completed is not green: only an outcome or a label can be.
_TONES = {
    name: tone
    for tone, names in {
        "good": ("proved", "refuted", "constructed", "promoted", "independently audited", "passed"),
        "warn": (
            "conditional",
            "claimed_proof",
            "claimed_refutation",
            "claimed_construction",
            "partial_progress",
            "verifier-backed",
            "parked",
            "waiting",
            "rests_on_faulty",
        ),
        "bad": ("flawed", "contradictory", "different_problem", "suspended", "retracted", "failed", "faulty"),
        "busy": ("running",),
    }.items()
    for name in names
}
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "dollars": dollars,
    "tone": lambda name: _TONES.get(name, "plain"),
    "label_tone": lambda label: "bad" if label == "refuted" else _TONES.get(label, "plain"),
    "folder": lambda name: name.partition("/")[0],
    "count": "{:,}".format,
    "words": lambda name: str(name).replace("_", " "),
    "with_code": lambda text: Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text)))),
    "when": lambda moment: time.strftime("%Y-%m-%d %H:%M", time.localtime(moment)),
    "duration": lambda seconds: f"{seconds:.0f} s" if seconds < 90 else f"{seconds / 60:,.0f} min",
}
_TEMPLATES.globals |= {"settings": controls.SETTINGS, "campaign_changes": list(GoingOn.model_fields)}
_TEMPLATES.tests["in_a_folder"] = lambda name: "/" in name


async def _workspace(request: Request) -> Workspace:
    workspace: Workspace = request.app.state.workspace
    return workspace


Here = Annotated[Workspace, Depends(_workspace)]


def page(request: Request, template: str, *, status: int = 200, **values: Any) -> HTMLResponse:
    def here_with(**changes: object) -> str:
        return f"?{urlencode({name: each for name, each in {**request.query_params, **changes}.items() if each})}"

    workspace = request.app.state.workspace
    for_forms = (controls.options_for, controls.takes_rounds, controls.strategy_names)
    values |= {each.__name__: partial(each, workspace) for each in for_forms} | {"is_short_of_room": False}
    with contextlib.suppress(LakatosError):  # this may be the page that says why the workspace cannot be opened
        values["is_short_of_room"] = workspace.is_short_of_room
    html = _TEMPLATES.get_template(template).render(path=request.url.path, here_with=here_with, **values)
    return HTMLResponse(html.encode(errors="replace"), status)
