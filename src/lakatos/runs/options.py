"""What a user can ask of a run: the same in lakatos.toml, on the command line and from Python."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field, JsonValue, ValidationError

from lakatos import textfiles
from lakatos.errors import LakatosError, suggest
from lakatos.models.spec import Effort, ModelFacts, Strict
from lakatos.tools.sandbox import Limits

MOST_ROUNDS = 1_000
MOST_PROVERS = 64


def _split(value: Any) -> Any:
    return value.split(",") if isinstance(value, str) else value


Models = Annotated[tuple[str, ...], BeforeValidator(_split), Field(min_length=1)]  # the first, then its fallbacks


class SeatOptions(Strict):
    model: Models | None = None
    effort: Effort | Literal["default"] | None = None
    max_tokens: int | None = Field(None, ge=1)
    instructions: str | None = None
    budget: float | None = Field(None, ge=0)


def _by_model_alone(value: Any) -> Any:
    return {"model": value} if isinstance(value, str | list) else value


class Options(SeatOptions):
    strategy: str = "rounds"
    rounds: int | None = Field(None, ge=1, le=MOST_ROUNDS)
    provers: int | None = Field(None, ge=1, le=MOST_PROVERS)
    revisions: int | None = Field(None, ge=0, le=MOST_ROUNDS)
    promote_lemmas: bool | None = None
    author: Models | None = None
    inputs: dict[str, JsonValue] = Field(default_factory=dict)
    roles: dict[str, Annotated[SeatOptions, BeforeValidator(_by_model_alone)]] = Field(default_factory=dict)
    models: dict[str, ModelFacts] = Field(default_factory=dict)
    campaign: str | None = None
    verification_share: float = Field(0.25, ge=0, le=0.9)
    hours: float | None = Field(None, gt=0)
    call_hours: float = Field(6.0, gt=0)
    retries: int = Field(5, ge=0, le=100)
    retry_wait: float = Field(1.0, gt=0)
    interactive: bool = False
    verify: bool = True
    literature: bool | None = None
    members: int | None = Field(None, ge=0, le=MOST_PROVERS)
    page_limit: int | None = Field(None, ge=1)
    sandbox: Limits = Limits()
    allow_unsandboxed: bool = False

    @classmethod
    def of(cls, given: Mapping[str, Any], origin: str = "") -> "Options":
        try:
            return cls.model_validate({name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            first = error.errors()[0]
            said = "there is no such setting" if first["type"] == "extra_forbidden" else first["msg"]
            place = list(map(str, first["loc"]))
            if "effort" in place and first["type"] == "literal_error":
                place, levels = place[: place.index("effort") + 1], (*get_args(Effort), "default")
                raise LakatosError(
                    f"{origin}{'.'.join(place)}: {first['input']!r} is no level; {suggest(str(first['input']), levels)}"
                ) from None
            raise LakatosError(f"{origin}{'.'.join(place)}: {said}.") from None

    @classmethod
    def from_file(cls, path: Path) -> "Options":
        if not path.exists():
            return cls()
        try:
            return cls.of(tomllib.loads(textfiles.read(path, 200_000)), f"{path}: ")
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise LakatosError(f"{path}: {error}.") from None

    def stated(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True, exclude_none=True)

    def under(self, newer: "Options") -> "Options":
        """A newer setting for the whole run also replaces the older ones of single roles."""
        old, new = self.stated(), newer.stated()
        for role in old.get("roles", {}).values():
            for name in new.keys() & {"model", "effort", "max_tokens"}:
                role.pop(name, None)
        return Options.model_validate(_merged(old, new))


def _merged(old: Any, new: Any) -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {name: _merged(old.get(name), value) for name, value in new.items()}
    return new
