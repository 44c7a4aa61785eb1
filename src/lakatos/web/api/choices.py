"""What a request may say of a run. Addresses, prices, key variables and the sandbox are for lakatos.toml alone."""

from typing import Any

from pydantic import BaseModel, ConfigDict


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Seat(Body):
    model: str | None = None
    effort: str | None = None
    max_tokens: int | None = None
    instructions: str | None = None
    budget: float | None = None


class Choices(Seat):
    rounds: int | None = None
    provers: int | None = None
    members: int | None = None
    page_limit: int | None = None
    hours: float | None = None
    author: str | None = None
    verify: bool | None = None
    literature: bool | None = None
    interactive: bool | None = None
    roles: dict[str, Seat] | None = None

    def stated(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)
