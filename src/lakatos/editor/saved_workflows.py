"""Workflows that are changed in the editor, and kept in the workspace. Nothing here loads a workflow's own Python."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock

from lakatos import flow, strategies, textfiles
from lakatos.editor import draft, file_edits, library, progress
from lakatos.editor.draft import ENTRY, FILE_NAME, Files, Picture
from lakatos.editor.workflow_files import named
from lakatos.errors import LakatosError, suggest
from lakatos.flow.source import FILE_LIMIT
from lakatos.runs.home import Home
from lakatos.runs.new_run import refuse_secrets
from lakatos.runs.sensitive_settings import Survey
from lakatos.store import texts
from lakatos.store.approvals import Concern

_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,59}")


@dataclass(frozen=True)
class OpenWorkflow:
    files: Files
    picture: Picture
    made: Sequence[str] = ()  # the nodes or the edge that an edit made
    version: str | None = None  # of a saved workflow's files on disk


@dataclass(frozen=True)
class ListedWorkflow:
    name: str
    description: str
    is_built_in: bool


def _version(files: Files) -> str:
    return texts.digest(texts.to_json(sorted(files.items())))


def saved_names(home: Home) -> list[str]:
    """The folders in `workflows` that have a workflow.yaml. A built-in name always means the built-in one."""
    names = (file.parent.name for file in _workflows(home).glob(f"*/{ENTRY}"))
    return sorted(name for name in names if name not in strategies.BUILT_IN and not name.startswith("."))


def workflow_file(home: Home, name: str) -> str:
    """What to give as `strategy` for a built-in or a saved workflow. Python of its own must be approved."""
    home.require(in_saved_workflow(home, name))
    return _file_of(home, name)


def in_saved_workflow(home: Home, name: str) -> list[Concern]:
    if (file := _file_of(home, name)) == name or not (survey := Survey(file)).own_python:
        return []
    return [Concern(home.configuration.origin, f"workflows/{name}", survey.effect, survey.content)]


def _file_of(home: Home, name: str) -> str:
    if name in strategies.BUILT_IN:
        return name
    if name not in (saved := saved_names(home)):
        raise LakatosError(f"There is no workflow {name!r}; {suggest(name, [*strategies.BUILT_IN, *saved])}")
    return str(_workflows(home) / name / ENTRY)


def list_workflows(home: Home) -> list[ListedWorkflow]:
    saved = {name: _workflows(home) / name / ENTRY for name in saved_names(home)}
    listed = []
    for name, file in (saved | strategies.BUILT_IN).items():
        try:
            graph = draft.graph_of(textfiles.read(file, draft.MOST_YAML_BYTES), ENTRY)
            description = str(graph.settings.get("description", "")) if graph else "Its YAML cannot be read."
        except LakatosError as error:
            description = str(error)
        listed.append(ListedWorkflow(name, description, name in strategies.BUILT_IN))
    return listed


def palette() -> library.Palette:
    """The registered blocks, reply classes and sub-workflows: those that the built-in strategies use."""
    return library.palette()


def open_workflow(home: Home, name: str) -> OpenWorkflow:
    if _file_of(home, name) != name:
        files = draft.accepted(_files_of(home, name))
        return OpenWorkflow(files, draft.check(files)[0], version=_version(files))
    own = {file.removeprefix(f"@{name}/"): text for file, text in library.library().items()}
    picture, used = draft.check({file: text for file, text in own.items() if not file.startswith("@")})
    return OpenWorkflow(used, picture)


def edit_workflow(files: Mapping[str, str], edits: Sequence[Any] = (), file: str = ENTRY) -> OpenWorkflow:
    """The files with the edits made to one of them, and their picture and mistakes. Nothing is stored."""
    texts, made = draft.accepted(files), []
    if edits:
        editor = file_edits.apply(texts, file, edits)
        texts, made = draft.accepted(editor.files), editor.made
    return OpenWorkflow(texts, draft.check(texts)[0], made)


def save_workflow(home: Home, name: str, files: Mapping[str, str], version: str | None = None) -> str:
    """Write the files that it uses, unless it has a mistake. It replaces `version`, and returns the new one."""
    if name in strategies.BUILT_IN:
        raise LakatosError(f"{name} is built in. Give your copy another name.")
    if not _NAME.fullmatch(name) and name not in saved_names(home):
        raise LakatosError("A workflow's name has up to 60 small letters, digits, '-' and '_'.")
    picture, used = draft.check(draft.accepted(files))
    if picture.problems:
        raise flow.WorkflowError([f"{each.file}:{each.line}: {each.text}" for each in picture.problems])
    if picture.graphs[ENTRY].settings["name"] in {*strategies.BUILT_IN, *saved_names(home)} - {name}:  # a copy
        used[ENTRY] = named(used[ENTRY], name)
    refuse_secrets(home.environment(home.configured()), *used.values())
    folder = _workflows(home) / name
    try:
        _workflows(home).mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(_workflows(home) / ".lock"):
            before = _files_of(home, name)
            if version is None and before:
                raise LakatosError(f"There is a workflow {name!r} already. Choose another name.")
            if before and version != _version(before):
                raise LakatosError(f"{name} has changed on disk since it was opened. Save a copy of yours.")
            if strays := [file for file in used if not _is_inside(folder / file, folder)]:
                raise LakatosError(f"{strays[0]} is a link that leads out of {folder}.")
            after = draft.accepted(before | used)
            for file in sorted(used, key=lambda file: file == ENTRY):
                if before.get(file) != used[file]:
                    textfiles.write(folder / file, used[file])
    except OSError as error:
        raise LakatosError(f"{folder} cannot be written: {error.strerror}.") from None
    return _version(after)


def run_graph(home: Home, run: str) -> OpenWorkflow:
    """Of the run's own copy of its workflow."""
    found = home.find(run)
    with home.database.read() as conn:
        picture, files = progress.pictured(conn, found)
    return OpenWorkflow(files, picture)


def run_progress(home: Home, run: str) -> progress.Progress:
    found = home.find(run)
    with home.database.read() as conn:
        return progress.of_run(conn, found)


def _workflows(home: Home) -> Path:
    return home.path / "workflows"


def _files_of(home: Home, name: str) -> Files:
    folder = _workflows(home) / name
    found = {file.relative_to(folder).as_posix(): file for file in sorted(folder.rglob("*"))}
    return {
        name: textfiles.read(file, FILE_LIMIT)
        for name, file in found.items()
        if FILE_NAME.fullmatch(name) and file.is_file() and _is_inside(file, folder)
    }


def _is_inside(file: Path, folder: Path) -> bool:
    return file.resolve().is_relative_to(folder.resolve())
