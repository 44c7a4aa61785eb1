"""`lakatos workflow`: listing, copying, checking, drawing and running workflow files."""

import json as json_text
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

from lakatos.cli import flags, output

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


@app.command()
def run(
    context: typer.Context,
    workflow: Named,
    inputs: flags.Inputs = None,
    model: flags.Model = None,
    role: flags.Role = None,
    effort: flags.Effort = None,
    budget: flags.Budget = None,
    price: flags.Price = None,
    max_tokens: flags.MaxTokens = None,
    hours: flags.Hours = None,
    allow_unsandboxed: flags.Unsandboxed = None,
    wait: flags.Wait = None,
    dry_run: flags.DryRun = False,
    workspace: flags.WorkspaceFlag = None,
    json: flags.Json = False,
) -> None:
    """Run a workflow that takes no problem. One that does runs with `lakatos solve --strategy`."""
    from lakatos.cli.foreground import Foreground

    options = flags.seat_options(role, price, None, effort=effort, max_tokens=max_tokens, budget=budget)
    options |= {"model": model, "hours": hours, "allow_unsandboxed": allow_unsandboxed}
    opened, given = flags.open_workspace(workspace, context), flags.workflow_inputs(inputs)
    if dry_run:
        plan = opened.plan_run(workflow, given, **options)
        return output.as_json(plan.as_json()) if json else output.result(str(plan))
    foreground = Foreground(opened, json, wait)
    raise typer.Exit(foreground.attend(lambda on_event: opened.run(workflow, given, on_event=on_event, **options)))
