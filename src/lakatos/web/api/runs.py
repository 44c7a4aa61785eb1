"""Reading and steering a run."""

import contextlib
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from fastapi.responses import FileResponse
from pydantic import Field

from lakatos.errors import RunBusy
from lakatos.web import controls
from lakatos.web.api.choices import Body, Choices
from lakatos.web.api.claims import Signed
from lakatos.web.api.new_runs import Started, Text, data_of, with_words
from lakatos.web.context import Here
from lakatos.workspace import Change, Exchange, Workspace

router = APIRouter(prefix="/api/runs", tags=["Runs"])

_BRIEF = ("run", "folder", "title", "strategy", "created_at", "state", "outcome", "label", "calls", "cost_usd")


class Instruction(Text):
    always: bool = False


class Recheck(Choices):
    data: list[str] = Field([], max_length=500, description="Uploads of the data files that the bundle names.")

    def keywords(self, workspace: Workspace) -> dict[str, Any]:
        return {name: each for name, each in self.stated().items() if name != "data"} | data_of(workspace, self.data)


class Resumption(Choices):
    abandon: list[int] | None = Field(None, description="Calls that are waited for, to give up and buy again.")

    def keywords(self, workspace: Workspace, run: str) -> dict[str, Any]:
        stated = self.stated()
        inputs = stated.pop("inputs", {})
        # `resume` takes a workflow's options as keywords. Any other name stays an input, to be refused.
        taken = controls.options_for(workspace, "resume", run) if inputs else {}
        own = {name: inputs.pop(name) for name in list(inputs) if name in taken}
        return stated | own | {"inputs": inputs or None}


class Fork(Choices):
    after: int | None = Field(None, description="The last round to keep.")
    workflow: str | None = Field(None, description="Another strategy to go on with: a built-in or a saved one.")

    def keywords(self, workspace: Workspace) -> dict[str, Any]:
        stated = self.stated()
        named = stated.pop("workflow", None)
        return stated | ({"strategy": workspace.workflow_file(named)} if named else {})


class Answer(Text):
    question: int | None = None


class Export(Body):
    format: Literal["md", "tex", "pdf", "bundle"]
    title: str = Field("", description="Of the note.")
    authors: str = Field("", description="Of the note, with a semicolon between two.")


@router.get("")
def list_runs(
    workspace: Here,
    search: str = "",
    skip: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int, Query(ge=1, le=200)] = 20,
) -> dict[str, Any]:
    """The `runs` of no campaign, newest first, and their `total`."""
    found, total = workspace.find_runs(search, skip=skip, limit=limit)
    return {"runs": [{name: getattr(each, name) for name in _BRIEF} for each in found], "total": total}


@router.get("/{run}")
def report(workspace: Here, run: str) -> dict[str, Any]:
    """What `lakatos show ID --json` prints."""
    return workspace.shown(run)


@router.get("/{run}/calls/{number}")
def call(workspace: Here, run: str, number: int) -> Exchange:
    """A call with its exact prompt and reply."""
    return workspace.call(run, number)


@router.get("/{run}/documents/{name:path}")
def document(workspace: Here, run: str, name: str, version: int | None = None) -> dict[str, Any]:
    """A document's `text`, and the list of its `versions`."""
    return {"text": workspace.document(run, name, version), "versions": workspace.versions(run, name)}


@router.post("/{run}/steering")
def steer(workspace: Here, run: str, instruction: Instruction) -> None:
    """Instruct the next round, or with `always` every later one."""
    workspace.steer(run, instruction.text, always=instruction.always)


@router.delete("/{run}/steering")
def clear_steering(workspace: Here, run: str) -> None:
    """Withdraw the instructions in force."""
    workspace.clear_steering(run)


@router.put("/{run}/title")
def rename(workspace: Here, run: str, title: Text) -> None:
    """Give it another title. Its id stays."""
    workspace.rename(run, title.text)


@router.post("/{run}/stop")
def stop(workspace: Here, run: str) -> None:
    """Start nothing new. The calls in flight finish."""
    workspace.stop(run)


@router.post("/{run}/resume/plan")
def plan_resume(workspace: Here, run: str, changes: Resumption) -> dict[str, Any]:
    """The forecast of what is left, with `in_words`. It changes nothing."""
    return with_words(workspace.plan_resume(run, **changes.keywords(workspace, run)))


@router.post("/{run}/resume")
def resume(workspace: Here, run: str, changes: Resumption) -> Started:
    """Go on. `rounds` adds that many; `budget` and `hours` are new totals."""
    return Started.as_run(workspace.in_background("resume", run, **changes.keywords(workspace, run)))


@router.post("/{run}/approval")
def approve(workspace: Here, run: str, given: Signed) -> list[Change]:
    """Let the checkers of the run's own ladder raise labels."""
    return workspace.approve(run, given.by)


@router.post("/{run}/fork/plan")
def plan_fork(workspace: Here, run: str, changes: Fork) -> dict[str, Any]:
    """The forecast of a fork, with `in_words`."""
    return with_words(workspace.plan_fork(run, **changes.keywords(workspace)))


@router.post("/{run}/fork")
def fork(workspace: Here, run: str, changes: Fork) -> Started:
    """Start a new run from one of this run's rounds."""
    return Started.as_run(workspace.in_background("fork", run, **changes.keywords(workspace)))


@router.post("/{run}/recheck/plan")
def plan_recheck(workspace: Here, run: str, choices: Recheck) -> dict[str, Any]:
    """The forecast of a recheck, with `in_words`."""
    return with_words(workspace.plan_recheck(run, **choices.keywords(workspace)))


@router.post("/{run}/recheck")
def recheck(workspace: Here, run: str, choices: Recheck) -> Started:
    """Send a bundle's claims up the ladder here."""
    return Started.as_run(workspace.in_background("recheck", run, **choices.keywords(workspace)))


@router.post("/{run}/answer")
def answer(workspace: Here, run: str, given: Answer) -> None:
    """Answer a human node, and go on."""
    workspace.answer(run, given.text, question=given.question)
    _go_on(workspace, run)


@router.get("/{run}/relay/{call}")
def relay_prompt(workspace: Here, run: str, call: int) -> dict[str, str]:
    """The `text` to carry to a chat window."""
    return {"text": workspace.relay_prompt(run, call)}


@router.post("/{run}/relay/{call}")
def reply(workspace: Here, run: str, call: int, given: Text) -> None:
    """Hand in the chat window's reply, and go on."""
    workspace.reply(run, call, given.text)
    _go_on(workspace, run)


@router.post("/{run}/export")
def export(workspace: Here, run: str, asked: Export) -> dict[str, Any]:
    """Write the note or the bundle into the run's folder. `download` is its address; there may be `warnings`."""
    title, authors = asked.title.strip(), [each for each in asked.authors.split(";") if each.strip()]
    made = workspace.export(run, workspace.export_folder(run), formats=[asked.format], title=title, authors=authors)
    file = made.files.get(asked.format) or next(iter(made.files.values()))  # without TeX, a PDF's LaTeX
    return {"download": f"/api/runs/{file.parent.name}/files/{file.name}", "warnings": made.warnings}


@router.post("/{run}/polish/plan")
def plan_polish(workspace: Here, run: str, choices: Choices) -> dict[str, Any]:
    """The forecast of polishing the run's note, with `in_words`."""
    return with_words(workspace.plan_polish(run, **choices.stated()))


@router.post("/{run}/polish")
def polish(workspace: Here, run: str, choices: Choices) -> Started:
    """Have the note's abstract and remarks written, and the note read afresh, as a small run of its own."""
    return Started.as_run(workspace.in_background("polish", run, **choices.stated()))


@router.get("/{run}/files/{name}")
def download(workspace: Here, run: str, name: str) -> FileResponse:
    """A file at the top of the run's folder, as a download."""
    return FileResponse(workspace.run_file(run, name), media_type="application/octet-stream", filename=name)


def _go_on(workspace: Workspace, run: str) -> None:
    with contextlib.suppress(RunBusy):  # the process that holds the run takes it from here
        name = workspace.campaign_of(run)
        if name and workspace.campaign_status(name).state == "parked":  # one that was stopped stays so
            workspace.in_background("campaign", name=name)
        else:
            workspace.in_background("resume", run)
