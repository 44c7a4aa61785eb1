"""The changes that can be made on the canvas. A node is named by its id: round/prover."""

import json
from typing import Annotated, Any, Literal

from pydantic import Field, JsonValue, TypeAdapter, ValidationError

from lakatos.editor.draft import Files
from lakatos.errors import LakatosError
from lakatos.flow.document import DEEPEST
from lakatos.flow.schema import Code, Name, RoleName
from lakatos.models.spec import Strict

MOST_EDITS = 50
Ids = Annotated[list[str], Field(min_length=1, max_length=100)]


class Put(Strict):
    """Of a node, or with no node of the workflow. A value of null removes the key."""

    do: Literal["set"]
    node: str = ""
    keys: list[str] = Field(min_length=1, max_length=DEEPEST // 2)
    value: JsonValue


class Add(Strict):
    do: Literal["add"]
    zone: str = ""
    kind: Literal["model", "agent", "human", "gate", "block", "workflow", "repeat", "map", "group"]
    reference: str = ""  # of a block or a sub-workflow


class Rename(Strict):
    do: Literal["rename"]
    node: str
    name: Name


class Delete(Strict):
    do: Literal["delete"]
    nodes: Ids


class Wire(Strict):
    """It makes the edge, or changes its condition."""

    do: Literal["wire"]
    source: str
    target: str
    when: Code | None = None


class Unwire(Strict):
    do: Literal["unwire"]
    source: str
    target: str


class Move(Strict):
    do: Literal["move"]
    nodes: Ids
    zone: str = ""


class Wrap(Strict):
    do: Literal["wrap"]
    nodes: Ids
    kind: Literal["repeat", "map", "group"]


class Paste(Strict):
    """`files` and `file` are those of the workflow that the nodes were copied in."""

    do: Literal["paste"]
    files: Files
    file: str
    nodes: Ids
    zone: str = ""


class Cast(Strict):
    """It gives a model node a role, which is made if it is new."""

    do: Literal["cast"]
    node: str
    role: RoleName


class Adopt(Strict):
    """It gives a node a copy of its prompt."""

    do: Literal["adopt"]
    node: str


Edit = Put | Add | Rename | Delete | Wire | Unwire | Move | Wrap | Paste | Cast | Adopt
_EDITS = TypeAdapter[list[Edit]](
    Annotated[list[Annotated[Edit, Field(discriminator="do")]], Field(max_length=MOST_EDITS)]
)


def read(given: Any) -> list[Edit]:
    try:
        edits = _EDITS.validate_python(given)
    except ValidationError as error:
        first = error.errors()[0]
        if first["type"] == "string_pattern_mismatch":
            raise LakatosError("A name is in lower case, with '_' between words. A role's has no digits.") from None
        raise LakatosError(f"That is no edit: {'.'.join(map(str, first['loc']))}: {first['msg']}.") from None
    if any(isinstance(each, Put) and len(json.dumps(each.value)) > 20_000 for each in edits):
        raise LakatosError("A value has at most 20,000 characters.")
    return edits
