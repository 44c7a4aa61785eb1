"""A workflow's inputs: how one is declared, and what it may be given."""

import contextlib
import json
import os
from functools import cache
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, FiniteFloat, TypeAdapter, model_validator

from lakatos import textfiles
from lakatos.errors import LakatosError
from lakatos.models.spec import Strict

InputType = Literal["text", "integer", "number", "boolean", "list", "mapping", "file", "any"]
LARGEST_FILE = 1_000_000


class GivenFile(Strict):
    """The value of a `file` input. It is read once, so no stored or configured setting names a path."""

    name: str
    text: str

    @classmethod
    def read(cls, path: str | Path) -> "GivenFile":
        return cls(name=Path(path).name, text=textfiles.read(Path(os.path.expanduser(path)), LARGEST_FILE))  # noqa: PTH111


_TYPES: dict[InputType, tuple[type, str]] = {
    "boolean": (bool, "true or false"),  # first, since a bool is an int
    "integer": (int, "a whole number"),
    "number": (float, "a number"),
    "text": (str, "text"),
    "list": (list, 'a list, like ["a", "b"]'),
    "mapping": (dict, 'a mapping, like {"a": 1}'),
    "file": (GivenFile, "a file, which is named on the command line, uploaded, or given as a pathlib.Path"),
    "any": (object, "anything"),
}


@cache
def _adapter(kind: InputType) -> TypeAdapter[Any]:
    return TypeAdapter(int | FiniteFloat if kind == "number" else _TYPES[kind][0])


class InputSpec(Strict):
    description: str = ""
    type: InputType | None = Field(None, description="Without it, that of the default.")
    default: Any = None
    minimum: int | float | None = Field(None, description="With no `type`, this makes it a whole number.")
    maximum: int | float | None = None
    resumable: bool = Field(False, description="`resume` may change it, since no finished step depends on it.")
    fixed: bool = Field(False, description="Not even a fork may change it.")
    seats: str | None = Field(None, description="The role whose seats it counts. Naming seat N makes it at least N.")
    toy: Any = Field(None, description="Its default when every model is the small built-in one.")
    needs_ladder: bool = Field(False, description="It can be switched on only if the ladder can run.")

    @property
    def is_required(self) -> bool:
        return "default" not in self.model_fields_set

    @property
    def kind(self) -> InputType:
        if self.type or self.minimum is not None or self.maximum is not None:
            return self.type or "integer"
        return next(kind for kind, (python, _) in _TYPES.items() if isinstance(self.default, python))

    @property
    def python_type(self) -> Any:
        return Path if self.kind == "file" else _TYPES[self.kind][0]

    @property
    def in_words(self) -> str:
        said = _TYPES[self.kind][1]
        if self.minimum is None:
            return said if self.maximum is None else f"{said} of at most {self.maximum:,}"
        if self.maximum is None:
            return f"{said} of at least {self.minimum:,}"
        return f"{said} from {self.minimum:,} to {self.maximum:,}"

    @property
    def usual(self) -> str:
        """Its default, as a person would type it."""
        if self.default is None:
            return "it must be given" if self.is_required else "none"
        return self.default if isinstance(self.default, str) else json.dumps(self.default, default=str)

    def read(self, typed: str) -> Any:
        """What a person means by this text. If it is nothing of this type, it stays text, for `checked` to refuse."""
        if self.kind == "file":
            return GivenFile.read(typed).model_dump()
        with contextlib.suppress(ValueError, RecursionError):
            if self.kind == "any" or (self.kind == "text" and typed.startswith('"')):
                return json.loads(typed)
            return self._converted(typed)
        return typed

    def checked(self, name: str, value: Any) -> Any:
        try:
            return self._converted(value)
        except (ValueError, RecursionError):
            quotes = ". Put it in quotes" * (self.kind == "text")
            raise LakatosError(f"{name} must be {self.in_words}, not {repr(value)[:80]}{quotes}.") from None

    def _converted(self, value: Any) -> Any:
        if self.kind == "any" or (value is None and self.default is None and not self.is_required):
            return value
        if isinstance(value, str) and self.kind in ("list", "mapping"):
            value = json.loads(value)
        result = _adapter(self.kind).validate_python(value)
        is_low = self.minimum is not None and result < self.minimum
        is_high = self.maximum is not None and result > self.maximum
        if is_low or is_high or (isinstance(value, bool) and self.kind != "boolean"):
            raise ValueError(self.in_words)
        return result.model_dump() if self.kind == "file" else result

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.minimum, self.maximum) != (None, None) and self.kind not in ("integer", "number"):
            raise ValueError("only a number has a `minimum` or a `maximum`")
        if self.seats and (self.kind != "integer" or self.default is None):
            raise ValueError("only a whole number with a default counts `seats`")
        for key in ("default", "toy") if self.type else ():
            if (value := getattr(self, key)) is not None and not self._is_its_own(value):
                raise ValueError(f"`{key}` must be {self.in_words}")
        return self

    def _is_its_own(self, value: Any) -> bool:
        with contextlib.suppress(ValueError):
            return bool(self._converted(value) == value)
        return False
