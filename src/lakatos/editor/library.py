"""What the editor offers, and a source of files that can reach nothing else."""

import inspect
from dataclasses import dataclass
from functools import cache
from typing import Any, get_type_hints

from lakatos import flow, strategies
from lakatos.errors import LakatosError, suggest
from lakatos.flow.expressions import shape_of
from lakatos.flow.source import LIBRARY, built_in

YAML_SUFFIXES = (".yaml", ".yml")


@dataclass(frozen=True)
class PaletteItem:
    """A block, a reply class or a sub-workflow."""

    reference: str
    about: str
    takes: dict[str, bool]  # each argument, and whether it is required
    gives: list[str]


@dataclass(frozen=True)
class Palette:
    blocks: list[PaletteItem]
    replies: list[PaletteItem]
    workflows: list[PaletteItem]


@cache
def _in_use() -> dict[str, str]:
    """The files that the built-in strategies read."""
    files: dict[str, str] = {}
    for name in strategies.BUILT_IN:
        files |= strategies.load(strategies.source_of(name), literature=True).source.files
    return files


@cache
def library() -> dict[str, str]:
    prompts = {f"@{file.relative_to(LIBRARY).as_posix()}": built_in(file) for file in LIBRARY.rglob("*.md")}
    return prompts | _in_use()


@cache
def _registered() -> dict[str, Any]:
    workflows = [text for name, text in _in_use().items() if name.endswith(YAML_SUFFIXES)]
    references = sorted({each for text in workflows for each in strategies.PYTHON_REFERENCE.findall(text)})
    return {each: flow.Source("").python_object("", each) for each in references}


@cache
def palette() -> Palette:
    offers = Palette([], [], [])
    for reference, found in _registered().items():
        about = inspect.cleandoc(found.__doc__ or "").partition("\n")[0]
        if inspect.isfunction(found):
            parameters = inspect.signature(found).parameters.values()
            takes = {each.name: each.default is each.empty for each in parameters if each.name != "ctx"}
            gives = shape_of(get_type_hints(found).get("return"))
            offers.blocks.append(PaletteItem(reference, about, takes, list(gives or ())))
        else:
            offers.replies.append(PaletteItem(reference, about, {}, list(found.model_fields)))
    for name in sorted(each for each in _in_use() if each.endswith(YAML_SUFFIXES)):
        workflow = flow.load(flow.Source(name, library=LIBRARY))
        takes = {each: each not in workflow.defaults for each in workflow.inputs}
        offers.workflows.append(PaletteItem(name, workflow.description, takes, list(workflow.body.outputs)))
    return offers


class Confined(flow.Source):
    """It opens no file and imports nothing. What has been read is in `files`."""

    def __init__(self, entry: str, given: dict[str, str]) -> None:
        super().__init__(entry)
        self._known = given | library()

    def read(self, name: str) -> str:
        if name not in self._known:
            alike = (each for each in self._known if each.startswith("@") == name.startswith("@"))
            raise LakatosError(f"there is no file {name!r}; {suggest(name, alike)}")
        return self.files.setdefault(name, self._known[name])

    def python_object(self, file: str, reference: str) -> Any:
        if reference not in _registered():
            raise LakatosError(f"{reference} is not registered, and the editor loads no other Python")
        return _registered()[reference]
