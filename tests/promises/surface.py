"""What programs that follow the manual rely on, as lines. `python -m tests.promises.surface` adds today's to the lists.

A line leaves a list only with an upgrade step in CHANGELOG.md.
"""

import contextlib
import inspect
import io
import json
import os
import re
import sys
import tempfile
import zipfile
from importlib import import_module
from pathlib import Path
from typing import get_args, get_type_hints
from unittest import mock

import typer

from bench import harness
from bench.provider import Simulator
from lakatos import Workspace, flow
from lakatos.cli import main
from lakatos.cli.commands import app
from lakatos.flow.source import LIBRARY
from lakatos.runs.option_layers import Options
from lakatos.settings.outlines import built_in_options
from lakatos.web.app import create_app
from tests.support import MODEL, PROBLEM, ROOT

HERE = Path(__file__).parent
METHODS = """add_sources amend answer approve ask calibrate calibration campaign check checkup columns_of compare
comparison distrust doctor document edit_workflow endorse export extract first_proof fork formalise fund list_workflows
object_to open_bundle open_example open_workflow palette plan plan_calibration plan_comparison plan_first_proof recheck
rename reply report rerun resume retract review_queue rule run run_graph run_progress runs save_workflow solve steer
stop trust untrusted work workflow_file"""
COMMANDS = {
    "show": "show",
    "show RUN": "show do-all-routes",
    "show RUN, completed": "show leaves-e189e5",
    "show RUN, imported": "show leaves-e189e5-c185",
    "show RUN --call": "show leaves-e189e5 --call 1",
    "show RUN --document": "show leaves-e189e5 --document proofs.md",
    "show CAMPAIGN": "show open",
    "show CALIBRATION": "show graded",
    "review": "review --all",
    "export": "export leaves-e189e5 --format md",
    "doctor": "doctor",
    "workflow list": "workflow list",
    "extract --scan-only": f"extract {ROOT / 'examples/union-closed.tex'} --scan-only",
    "solve --dry-run": f"solve p.md --model {MODEL} --dry-run",
    "campaign --dry-run": f"campaign p.json --model {MODEL} --dry-run",
    "first-proof --dry-run": f"first-proof p.json --output out --model {MODEL} --dry-run",
    "first-proof": f"first-proof p.json --output out --model {MODEL} --rounds 1 --no-verify",
    "compare": f"compare p.json --model {MODEL} --strategy rounds --rounds 1 --no-verify --yes",
}


def flags(command=None, path="lakatos"):
    command = command or typer.main.get_command(app)
    for place, each in enumerate(each for each in command.params if each.param_type_name == "argument"):
        yield f"{path} argument {place + 1}{' (many)' * (each.nargs == -1)}"
    for each in command.get_params(typer.Context(command, help_option_names=[])):
        if each.param_type_name == "option":
            value = "" if each.is_flag else " VALUE..." if each.multiple else " VALUE"
            yield from (f"{path} {name}{value}" for name in (*each.opts, *each.secondary_opts))
    for name, sub in getattr(command, "commands", {}).items():
        yield from flags(sub, f"{path} {name}")


def _fields(schema, whole, path, above=()):
    if (reference := schema.get("$ref")) and reference not in above:
        target = whole
        for step in reference.split("/")[1:]:
            target = target[step]
        yield from _fields(target, whole, path, (*above, reference))
    for each in (*schema.get("anyOf", ()), *schema.get("oneOf", ())):
        yield from _fields(each, whole, path, above)
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            yield from _fields(schema[key], whole, f"{path}.*", above)
    for name, each in schema.get("properties", {}).items():
        yield f"{path}.{name}"
        yield from _fields(each, whole, f"{path}.{name}", above)


def routes():
    whole = create_app(Workspace(), "token", 1)._app.openapi()
    for path, methods in whole["paths"].items():
        for method, route in methods.items():
            yield (name := f"{method.upper()} {re.sub(r'{[^}]*}', '*', path)}")
            yield from (f"{name} ?{each['name']}" for each in route.get("parameters", ()) if each["in"] == "query")
            body = route.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema", {})
            yield from _fields(body, whole, f"{name} body")


def file_keys():
    yield from (f"lakatos.toml.{name}" for name in built_in_options())
    for name, schema in {"lakatos.toml": Options.model_json_schema(), "workflow.yaml": flow.json_schema()}.items():
        yield from _fields(schema, schema, name)


def _parameters(name, function):
    yield name
    for place, each in enumerate(each for each in inspect.signature(function).parameters.values()):
        if each.kind is each.VAR_KEYWORD:
            with contextlib.suppress(KeyError, IndexError, AttributeError):
                yield from (f"{name}({key}=)" for key in get_type_hints(get_args(each.annotation)[0]))
        else:
            yield f"{name}({each.name}=)"
            if each.kind is each.POSITIONAL_OR_KEYWORD:
                yield f"{name}({each.name} at {place})"


def python_names():
    yield from _parameters("Workspace", Workspace)
    for name in METHODS.split():
        yield from _parameters(f"Workspace.{name}", getattr(Workspace(), name))
    yield from (f"flow.{name}" for name in flow.__all__ if getattr(flow, name))
    for name in ("documents", "write", "steering", "record", "notice", "pause"):
        yield from _parameters(f"Context.{name}", getattr(flow.Context, name))


def blocks(promised=()):
    """Copies of workflows and stored runs name these, with their arguments."""
    texts = [*promised, *(file.read_text() for file in LIBRARY.rglob("*.yaml"))]
    for module, name in {each for text in texts for each in re.findall(r"(lakatos\.[\w.]+):(\w+)", text)}:
        found = getattr(import_module(module), name)
        yield f"{module}:{name}"
        parts = getattr(found, "model_fields", None) or inspect.signature(found).parameters
        yield from (f"{module}:{name}({each})" for each in parts if each != "ctx")
    yield from (f"@{file.relative_to(LIBRARY)}" for file in LIBRARY.rglob("*") if file.suffix in (".yaml", ".md"))


def _keys(value, path):
    if isinstance(value, list):
        yield from (key for each in value for key in _keys(each, f"{path}[]"))
    elif isinstance(value, dict):
        for name, each in value.items():
            if re.fullmatch(r"[a-z_]+", name):  # any other key is data
                yield f"{path}.{name}"
                yield from _keys(each, f"{path}.{name}")


def json_keys():
    """In an empty folder, with the simulator's variables set."""
    with zipfile.ZipFile(ROOT / "tests/stored/second.zip") as stored:
        stored.extractall()
    Path("p.md").write_text(PROBLEM)
    Path("p.json").write_text(json.dumps([{"id": "odd", "latex": "Is 91 odd?"}]))
    for name, command in COMMANDS.items():
        with (
            mock.patch.object(sys, "argv", ["lakatos", *command.split(), "--json"]),
            contextlib.redirect_stdout(io.StringIO()) as printed,
            contextlib.suppress(SystemExit),
        ):
            main()
        assert printed.getvalue(), command
        result = json.loads(printed.getvalue())
        assert list(result) != ["error"], result
        yield from _keys(result, f"{name}: ")


def promised(name):
    file = HERE / f"{name}.txt"
    return set(file.read_text().splitlines()) if file.exists() else set()


if __name__ == "__main__":
    with Simulator() as running, tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        variables = harness.variables_for(running.url)
        os.environ.clear()
        os.environ.update({name: value for name, value in variables.items() if name.startswith(("OPENAI", "XDG"))})
        os.environ.update(PATH="", LAKATOS_NO_LOOKUP="1")
        os.environ.update({f"{each}_BASE_URL": "none:" for each in ("ARXIV", "OPENALEX", "SEMANTIC_SCHOLAR")})
        for part in (flags, routes, file_keys, python_names, blocks, json_keys):
            lines = sorted({*promised(part.__name__), *part()})
            (HERE / f"{part.__name__}.txt").write_text("\n".join(lines) + "\n")
