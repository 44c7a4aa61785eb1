"""What a request may say of a run: the settings that have a label for the web, and no others."""

from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, create_model

from lakatos.settings import declarations, outlines
from lakatos.settings.declarations import RunOptions, SeatOptions

ALLOWED = {name: each for name, each in declarations.DECLARED.items() if declarations.setting_of(each).web}


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    def stated(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)


def fields(names: Iterable[str]) -> dict[str, Any]:
    """For `create_model`. Their limits are checked later, in the same words as everywhere."""
    allowed = {name: ALLOWED[name] for name in names if name in ALLOWED}
    return {
        name: Annotated[each.annotation | None, Field(None, description=each.description)]  # type: ignore[operator]
        for name, each in allowed.items()
    }


# A workflow of the user's own gets its options through `inputs`.
_OF_STRATEGIES: dict[str, Any] = {
    name: Annotated[each.python_type | None, Field(None, description=each.description)]
    for name, each in outlines.built_in_options().items()
    if name not in declarations.DECLARED
}
Seat = create_model("Seat", __base__=Body, **fields(SeatOptions.model_fields))
_OF_A_RUN: dict[str, Any] = fields(RunOptions.model_fields) | {"roles": (dict[str, Seat] | None, None)}
Choices = create_model("Choices", __base__=Body, **_OF_A_RUN, **_OF_STRATEGIES)
GoingOn = create_model("GoingOn", __base__=Body, **fields(["budget", "retry"]))  # of a campaign
