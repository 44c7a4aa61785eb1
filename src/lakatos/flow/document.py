"""A workflow file as YAML that remembers its lines."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from pydantic import ValidationError
from ruamel.yaml import YAML, events
from ruamel.yaml.composer import Composer, ComposerError
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from lakatos.errors import LakatosError
from lakatos.flow.schema import WorkflowSpec

DEEPEST = 40

Location = Sequence[str | int]


class WorkflowError(LakatosError):
    def __init__(self, problems: list[str]) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems


class _Bounded(Composer):
    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.parser.peek_event()
        if isinstance(event, events.AliasEvent):
            raise ComposerError(None, None, "YAML aliases are not read; use a sub-workflow", event.start_mark)
        if self.depth >= DEEPEST and isinstance(event, events.CollectionStartEvent):
            raise ComposerError(None, None, f"nested more than {DEEPEST} levels deep", event.start_mark)
        return super().compose_node(parent, index)


@dataclass(frozen=True)
class Document:
    shown: str
    data: Any

    @classmethod
    @lru_cache(64)
    def parse(cls, text: str, shown: str) -> "Document":
        yaml = YAML()
        yaml.Composer = _Bounded
        try:
            return cls(shown, yaml.load(text))
        except MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise WorkflowError([f"{shown}:{line}: {error.problem}"]) from None
        except (YAMLError, ValueError) as error:
            raise WorkflowError([f"{shown}:1: {str(error).splitlines()[0]}"]) from None

    def place(self, location: Location) -> str:
        """File and line of the deepest part of `location` that the file has."""
        data, line = self.data, 0
        for key in location:
            try:
                line = data.lc.data[key][0]
                data = data[key]
            except (AttributeError, KeyError, IndexError, TypeError):
                break
        return f"{self.shown}:{line + 1}"

    def spec(self) -> WorkflowSpec:
        if not isinstance(self.data, dict):
            raise WorkflowError([f"{self.shown}:1: a workflow is a mapping with `name` and `nodes`"])
        try:
            return WorkflowSpec.model_validate(self.data)
        except ValidationError as error:
            problems = dict.fromkeys(f"{self.place(each['loc'])}: {_wording(each)}" for each in error.errors())
            raise WorkflowError(list(problems)) from None


def _wording(error: Any) -> str:
    before, key = ["", "", *error["loc"]][-2:]
    if error["type"] == "extra_forbidden":
        return f"unknown key {key!r}"
    if error["type"] == "missing":
        return f"`{key}` is missing"
    if key == "[key]":
        return f"the name {before!r} must be in lower case, with '_' between words (a role's has no digits)"
    if key in ("str", "int", "float", "bool"):
        return f"`{before}` must be an expression; put quotes around one that starts with [ or {{"
    return f"{key}: {str(error['msg']).removeprefix('Value error, ')}"
