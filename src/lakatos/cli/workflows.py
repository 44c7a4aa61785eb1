"""`lakatos workflow`: listing, copying, checking, drawing and running workflow files."""

import json as json_text
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

import lakatos
from lakatos.cli import output, shared_params
from lakatos.cli.invocation import Command, Invocation

app = typer.Typer(help="List, copy, check, draw and run workflows.", no_args_is_help=True, rich_markup_mode=None)

Named = Annotated[str, Argument(metavar="WORKFLOW", help="A .yaml file, its folder, or a built-in name.")]


@app.command("list")
def list_built_in(json: shared_params.Json = False) -> None:
    """List the built-in workflows."""
    found = lakatos.Workspace.built_in_workflows()
    output.show(json, found, output.table(list(found.items())))


@app.command()
def copy(
    name: Annotated[str, Argument(metavar="NAME", help="A built-in workflow.")],
    folder: Annotated[Path, Argument(metavar="FOLDER", help="A new folder.")],
    json: shared_params.Json = False,
) -> None:
    """Copy a built-in workflow and its prompts, to change them."""
    file = lakatos.Workspace.copy_workflow(name, folder)
    output.show(json, {"workflow": str(file)}, f"Copied. To run it: lakatos solve PROBLEM --strategy {file}")


@app.command()
def validate(workflow: Named, json: shared_params.Json = False) -> None:
    """Report every mistake that can be seen without running it."""
    found = lakatos.Workspace.validate(workflow)
    facts = {"name": found.name, "valid": True, "inputs": list(found.inputs), "roles": list(found.roles)}
    inputs, roles = (", ".join(names) or "none" for names in (found.inputs, found.roles))
    output.show(json, facts, f"{found.name} is valid.\nInputs: {inputs}\nRoles: {roles}")


@app.command()
def draw(workflow: Named, json: shared_params.Json = False) -> None:
    """Print it as a Mermaid flowchart."""
    chart = lakatos.Workspace.draw(workflow)
    output.as_json({"mermaid": chart}) if json else output.verbatim(chart)


@app.command()
def schema(json: shared_params.Json = False) -> None:
    """Print the JSON Schema of a workflow file."""
    output.result(json_text.dumps(lakatos.Workspace.workflow_schema(), indent=None if json else 1))


@app.command(cls=Command)
def run(context: Invocation, workflow: Named) -> None:
    """Run a workflow that takes no problem. One that does runs with `lakatos solve --strategy`."""
    context.attend(context.workspace.run, workflow, plan=context.workspace.plan_run)
