"""`lakatos workflow`: listing, copying, checking, drawing and running workflow files."""

import json as json_text
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

from lakatos.cli import flags, output
from lakatos.cli.invocation import Command, Invocation

app = typer.Typer(help="List, copy, check, draw and run workflows.", no_args_is_help=True, rich_markup_mode=None)

Named = Annotated[str, Argument(metavar="WORKFLOW", help="A .yaml file, its folder, or a built-in name.")]


@app.command("list")
def list_built_in(json: flags.Json = False) -> None:
    """List the built-in workflows."""
    from lakatos.workspace import Workspace

    found = Workspace.built_in_workflows()
    output.as_json(found) if json else output.result(output.table(list(found.items())))


@app.command()
def copy(
    name: Annotated[str, Argument(metavar="NAME", help="A built-in workflow.")],
    folder: Annotated[Path, Argument(metavar="FOLDER", help="A new folder.")],
    json: flags.Json = False,
) -> None:
    """Copy a built-in workflow and its prompts, to change them."""
    from lakatos.workspace import Workspace

    file = Workspace.copy_workflow(name, folder)
    said = f"Copied. To run it: lakatos solve PROBLEM --strategy {file}"
    output.as_json({"workflow": str(file)}) if json else output.result(said)


@app.command()
def validate(workflow: Named, json: flags.Json = False) -> None:
    """Report every mistake that can be seen without running it."""
    from lakatos.workspace import Workspace

    found = Workspace.validate(workflow)
    facts = {"name": found.name, "valid": True, "inputs": list(found.inputs), "roles": list(found.roles)}
    inputs, roles = (", ".join(names) or "none" for names in (found.inputs, found.roles))
    said = f"{found.name} is valid.\nInputs: {inputs}\nRoles: {roles}"
    output.as_json(facts) if json else output.result(said)


@app.command()
def draw(workflow: Named, json: flags.Json = False) -> None:
    """Print it as a Mermaid flowchart."""
    from lakatos.workspace import Workspace

    chart = Workspace.draw(workflow)
    output.as_json({"mermaid": chart}) if json else output.verbatim(chart)


@app.command()
def schema(json: flags.Json = False) -> None:
    """Print the JSON Schema of a workflow file."""
    from lakatos.workspace import Workspace

    output.result(json_text.dumps(Workspace.workflow_schema(), indent=None if json else 1))


@app.command(cls=Command)
def run(context: Invocation, workflow: Named, wait: flags.Wait = None, dry_run: flags.DryRun = False) -> None:
    """Run a workflow that takes no problem. One that does runs with `lakatos solve --strategy`."""
    if dry_run:
        return context.show_plan(context.workspace.plan_run(workflow, **context.settings))
    return context.attend(context.workspace.run, workflow, wait=wait)
