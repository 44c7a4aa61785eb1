"""The form of a workflow file."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from lakatos.models.spec import Effort, Purpose, Strict

KINDS = ("model", "block", "gate", "workflow", "nodes")

Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$")]
RoleName = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z_]*$")]  # digits number a role's seats
Code = str | int | float | bool  # a string is an expression; anything else stands for itself


class InputSpec(Strict):
    description: str = ""
    default: Any = None


class RoleSpec(Strict):
    description: str = ""
    effort: Effort | None = None
    max_tokens: int | None = Field(None, ge=1)
    purpose: Purpose = "search"


class EdgeSpec(Strict):
    node: Name
    when: Code | None = None


class MapSpec(Strict):
    over: Code
    item: Name = Field("item", alias="as")
    parallel: int = Field(16, ge=1)


class CarrySpec(Strict):
    start: Code | None
    next: Code


class WhileSpec(Strict):
    block: str
    arguments: dict[Name, Code | None] = Field(default_factory=dict, alias="with")
    name: Name | None = Field(None, alias="as")


class RepeatSpec(Strict):
    times: Code
    condition: WhileSpec | None = Field(None, alias="while")
    counter: Name = Field("iteration", alias="as")
    until: Code | None = None
    carry: dict[Name, CarrySpec] = Field(default_factory=dict)


def _edges(value: Any) -> Any:
    listed = value if isinstance(value, list) else [value]
    return [{"node": edge} if isinstance(edge, str) else edge for edge in listed]


class NodeSpec(Strict):
    description: str = ""
    model: RoleName | None = None
    prompt: str | None = None
    reply: str | None = None
    live: str | None = None
    optional: bool = False
    block: str | None = None
    gate: Code | None = None
    workflow: str | None = None
    nodes: dict[Name, "NodeSpec"] | None = None
    outputs: dict[Name, Code] = Field(default_factory=dict)
    arguments: dict[Name, Code | None] = Field(default_factory=dict, alias="with")
    after: Annotated[list[EdgeSpec], BeforeValidator(_edges)] = Field(default_factory=list)
    join: Literal["all", "any"] = "all"
    when: Code | None = None
    expect: Code | None = None
    map: MapSpec | None = None
    repeat: RepeatSpec | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in KINDS) != 1:
            raise ValueError(f"a node has exactly one of: {', '.join(KINDS)}")
        if (self.model is None) != (self.prompt is None):
            raise ValueError("`model` and `prompt` go together")
        if self.model is None and (self.reply or self.optional or self.live):
            raise ValueError("only a model node has `reply`, `live` or `optional`")
        if self.outputs and self.nodes is None:
            raise ValueError("only a node with `nodes` has `outputs`")
        if self.arguments and (self.gate is not None or self.nodes is not None):
            raise ValueError("a gate or a group takes no `with`")
        if self.map and self.repeat:
            raise ValueError("a node cannot both `map` and `repeat`; put one inside the other's `nodes`")
        return self


class WorkflowSpec(Strict):
    name: str = Field(min_length=1)
    description: str = ""
    open_ended: bool = False
    inputs: dict[Name, InputSpec | None] = Field(default_factory=dict)
    roles: dict[RoleName, RoleSpec | None] = Field(default_factory=dict)
    nodes: dict[Name, NodeSpec] = Field(min_length=1)
    outputs: dict[Name, Code] = Field(default_factory=dict)
