"""The fields of forms, which follow from the declared settings and from a workflow's inputs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, get_args

from pydantic.fields import FieldInfo

from lakatos.settings.declarations import CONSTRUCT, DECLARED, Level, setting_of, taken_by
from lakatos.settings.outlines import InputSpec, completed, searches
from lakatos.web.api.choices import ALLOWED
from lakatos.workspace import Workspace

_KINDS = {bool: "boolean", int: "integer", float: "number"}


@dataclass(frozen=True)
class Control:
    name: str  # its path in the request's body
    title: str
    about: str
    kind: str  # as the type of a workflow's input, or "switch" for what can only be switched on
    hint: str = ""
    levels: tuple[str, ...] = ()
    tasks: tuple[str, ...] = ()


def _of_setting(name: str, declared: FieldInfo) -> Control:
    setting, types = setting_of(declared), (declared.annotation, *get_args(declared.annotation))
    kind = next((kind for each, kind in _KINDS.items() if each in types), "text")
    if kind == "boolean" and "/" not in setting.flag:
        kind = "switch"
    levels = get_args(Level) if Level in types else ()
    tasks = sorted([*setting.commands, *[CONSTRUCT] * (name in taken_by(CONSTRUCT))])
    return Control(name, setting.web, setting.help, kind, levels=levels, tasks=tuple(tasks))


# These two are mappings, whose entries have fields of their own.
SETTINGS = {name: _of_setting(name, each) for name, each in ALLOWED.items() if name not in ("inputs", "roles")}


def of_option(name: str, spec: InputSpec, configured: Mapping[str, Any] = {}) -> Control:
    usual = spec.model_copy(update={"default": configured[name]}) if name in configured else spec
    return Control(f"inputs.{name}", name.replace("_", " ").capitalize(), spec.description, spec.kind, usual.usual)


def options_for(workspace: Workspace, command: str, run: str) -> dict[str, Control]:
    """Those of a run's own workflow that `resume` or `fork` may change. To both, `rounds` means more rounds."""
    return {
        name: of_option(name, spec)
        for name, spec in workspace.run_outline(run).options.items()
        if name not in ("rounds", *DECLARED) and (completed(name, spec).resumable or command == "fork")
        if not (spec.fixed or spec.kind == "file")
    }


def takes_rounds(workspace: Workspace, run: str) -> bool:
    return "rounds" in workspace.run_outline(run).options


def strategy_names(workspace: Workspace) -> list[str]:
    return [*searches(), *workspace.saved_workflows()]
