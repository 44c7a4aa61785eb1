"""Conditions and prompt templates: sandboxed Jinja over JSON values, checked against the shapes of those values."""

import types
from collections.abc import Iterator, Mapping, Sized
from contextlib import suppress
from functools import lru_cache, partial, reduce
from operator import getitem
from typing import Any, TypeAlias, TypeVar, Union, get_args, get_origin

import jinja2
from jinja2 import meta, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment
from pydantic import BaseModel

from lakatos.errors import suggest
from lakatos.models.exchange import Message
from lakatos.models.tags import quoted

# The fields that a value is known to have, or None where that is not known.
Shape: TypeAlias = "dict[str, Shape] | None"

_Node = TypeVar("_Node")
_CACHE_POINT = "\ue000cache\ue000"
_LARGEST_RESULT = 1_000_000  # items, or bits


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**"})  # or Jinja would work out 9**9**9 as it compiles

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        sizes = [len(each) if isinstance(each, Sized) else each for each in (left, right)]
        if operator == "**" and isinstance(left, int) and isinstance(right, int):
            sizes = [left.bit_length(), right]
        elif not any(isinstance(each, Sized) for each in (left, right)):
            sizes = [0, 0]
        if sizes[0] * sizes[1] > _LARGEST_RESULT:
            raise OverflowError(f"the result of `{operator}` is too large")
        return super().call_binop(context, operator, left, right)

    def getattr(self, obj: Any, attribute: str) -> Any:
        if isinstance(obj, dict) and attribute in obj:  # a field named `items` goes before the method
            return obj[attribute]
        return super().getattr(obj, attribute)


def _sandbox(**options: Any) -> _Sandbox:
    sandbox = _Sandbox(undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True, **options)
    sandbox.globals = {"range": sandbox.globals["range"], "cache_point": _CACHE_POINT}
    sandbox.filters["quoted"] = quoted
    return sandbox


_EXPRESSIONS = _sandbox()
# Jinja's own comment mark, "{#", occurs in TeX macros.
_TEMPLATES = _sandbox(comment_start_string="{##", comment_end_string="##}")


def shape_of(annotation: Any) -> Shape:
    if get_origin(annotation) in (Union, types.UnionType):
        others = [each for each in get_args(annotation) if each is not type(None)]
        return shape_of(others[0]) if len(others) == 1 else None
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        fields = annotation.model_fields.items()
        return {name: None if annotation in get_args(f.annotation) else shape_of(f.annotation) for name, f in fields}
    return None


def _shape_at(node: nodes.Node, scope: Mapping[str, Shape]) -> Shape:
    if isinstance(node, nodes.Name):
        return scope.get(node.name)
    if isinstance(node, nodes.Getattr):
        return (_shape_at(node.node, scope) or {}).get(node.attr)
    return None


# Every run loads its workflow anew, and compiling is most of that.
_compile_expression = lru_cache(4096)(partial(_EXPRESSIONS.compile_expression, undefined_to_none=False))
_compile_template = lru_cache(256)(_TEMPLATES.from_string)


@lru_cache(4096)
def _parse(sandbox: _Sandbox, text: str) -> tuple[frozenset[str], list[Any]]:
    tree = sandbox.parse(text)
    return frozenset(meta.find_undeclared_variables(tree)), list(tree.find_all(nodes.Node))


class _Parsed:
    def __init__(self, sandbox: _Sandbox, text: str) -> None:
        self.names, self._nodes = _parse(sandbox, text)

    def _all(self, kind: type[_Node]) -> list[_Node]:
        return [each for each in self._nodes if isinstance(each, kind)]

    def mistakes(self, scope: Mapping[str, Shape]) -> Iterator[tuple[int, str]]:
        """Each unknown name or field, with its line. A name that is tested with `is defined` may be absent."""
        tested = [each.node for each in self._all(nodes.Test) if each.name == "defined"]
        optional = {each.name for each in tested if isinstance(each, nodes.Name)}
        for name in self._all(nodes.Name):
            if name.name in self.names - optional and name.name not in scope:
                yield name.lineno, f"unknown name {name.name!r}; {suggest(name.name, scope)}"
        free = {name: shape for name, shape in scope.items() if name in self.names}
        for access in self._all(nodes.Getattr):
            fields = _shape_at(access.node, free)
            if fields is not None and access.attr not in fields and not hasattr(dict, access.attr):
                yield access.lineno, f"unknown field {access.attr!r}; {suggest(access.attr, fields)}"


class Expression(_Parsed):
    """Raises `jinja2.TemplateSyntaxError` if it is not one."""

    def __init__(self, code: str | int | float | bool | None, place: str) -> None:
        self.text = code if isinstance(code, str) else repr(code)
        self.place = place
        parts = self.text.split(".")
        self._path = parts if all(map(str.isidentifier, parts)) else None
        if self._path is None:
            _compile_expression(self.text)  # for its mistakes
        super().__init__(_EXPRESSIONS, f"{{{{ {self.text} }}}}")

    def shape(self, scope: Mapping[str, Shape]) -> Shape:
        return _shape_at(self._all(nodes.Output)[0].nodes[0], scope)

    def __call__(self, scope: Mapping[str, Any]) -> Any:
        if self._path and self._path[0] in self.names:  # most are a name and its fields, and Jinja is slow to start
            with suppress(LookupError, TypeError):
                return reduce(getitem, self._path, scope)
        try:
            return _plain(_compile_expression(self.text)({name: scope[name] for name in self.names if name in scope}))
        except Exception as error:
            raise ValueError(f"{self.place}: `{self.text}` failed: {error}") from error


def _plain(value: Any) -> Any:
    if isinstance(value, jinja2.Undefined):
        value._fail_with_undefined_error()
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple | range | Iterator):
        return [_plain(item) for item in value]
    return value


class Template(_Parsed):
    def __init__(self, text: str, place: str) -> None:
        self.place = place
        self._compiled = _compile_template(text)
        super().__init__(_TEMPLATES, text)

    def render(self, arguments: Mapping[str, Any]) -> Message:
        try:
            stable, point, rest = self._compiled.render(arguments).strip().partition(_CACHE_POINT)
        except Exception as error:
            raise ValueError(f"{self.place}: {error}") from error
        return Message("user", stable + rest, len(stable) if point else 0)
