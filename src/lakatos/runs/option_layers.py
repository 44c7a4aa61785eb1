"""What a user has asked of a run, and how later wishes go over earlier ones."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic import ConfigDict, JsonValue, ValidationError

from lakatos import textfiles
from lakatos.errors import LakatosError, suggest
from lakatos.flow.inputs import GivenFile
from lakatos.settings.declarations import DECLARED, Level, RunOptions
from lakatos.settings.outlines import SUPPLIED


class Options(RunOptions):
    """A name that is no setting is an option of the strategy. It is checked when the run is planned."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, JsonValue]

    @classmethod
    def of(cls, given: Mapping[str, Any], origin: str = "") -> "Options":
        stated = {name: value for name, value in given.items() if value is not None}
        stated = {name: value if name in DECLARED else _read_in(value) for name, value in stated.items()}
        if isinstance(inputs := stated.get("inputs"), Mapping):
            stated["inputs"] = {name: _read_in(value) for name, value in inputs.items()}
        if supplied := stated.keys() & SUPPLIED:
            raise LakatosError(f"{origin}{supplied.pop()}: there is no such setting here.")
        try:
            return cls.model_validate(stated)
        except ValidationError as error:
            first = error.errors()[0]
            place, wrong = first["loc"], first["input"]
            said = f"{first['msg']}."
            if first["type"] == "extra_forbidden" or place[0] not in cls.model_fields:
                said = "there is no such setting."
            elif place[-1] == "effort":
                said = f"{wrong!r} is no level; {suggest(str(wrong), get_args(Level))}"
            raise LakatosError(f"{origin}{'.'.join(map(str, place))}: {said}") from None

    @classmethod
    def from_file(cls, path: Path) -> "Options":
        if not path.exists():
            return cls()
        try:
            return cls.of(tomllib.loads(textfiles.read(path, 200_000)), f"{path}: ")
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise LakatosError(f"{path}: {error}.") from None

    @property
    def by_name(self) -> dict[str, Any]:
        """The strategy's options that are given like settings."""
        return self.__pydantic_extra__

    @property
    def given(self) -> dict[str, Any]:
        """All that is given to the workflow, by name or under `inputs`."""
        return self.by_name | self.inputs

    def stated(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True, exclude_none=True)

    def under(self, newer: "Options") -> "Options":
        """A newer setting for the whole run also replaces the older ones of single roles."""
        old, new = self.stated(), newer.stated()
        for role in old.get("roles", {}).values():
            for name in new.keys() & {"model", "effort", "max_tokens"}:
                role.pop(name, None)
        for name in newer.by_name:
            old.get("inputs", {}).pop(name, None)
        return Options.model_validate(_merged(old, new))


def _read_in(value: Any) -> Any:
    """Only a program can give a `Path`. A text in lakatos.toml or in a request never opens a file."""
    return GivenFile.read(value).model_dump() if isinstance(value, Path) else value


def _merged(old: Any, new: Any) -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {name: _merged(old.get(name), value) for name, value in new.items()}
    return new
