"""Runs a scorer that was written for floats in exact and interval arithmetic, with its tolerances taken away.

Wherever a rounded number could decide anything, it raises `Inexact`.
"""

import ast
import builtins
import decimal
import json
import math
import numbers
from collections import Counter
from fractions import Fraction
from pathlib import Path
from typing import Any

from lakatos.tools.scoring import reals, stand_ins
from lakatos.tools.scoring.reals import LARGEST_TOLERANCE, Inexact, Real, real

# What a scorer knows of itself. Dataclasses need the name of a real module, and data files are found beside it.
MODULE: dict[str, Any] = {"__name__": __name__, "__file__": str(Path(__file__).with_name("scorer.py"))}


def _is_rounded(value: Any) -> bool:
    return (isinstance(value, float | complex) and value not in (math.inf, -math.inf)) or (
        hasattr(value, "_mpc_") or (hasattr(value, "_mpf_") and not hasattr(value, "_mpi_"))
    )


class _Run:
    """The rewritten scorer calls these."""

    def __init__(self, *, is_strict: bool) -> None:
        self.is_strict, self.has_tolerances = is_strict, False

    number = Real

    def constant(self, value: Any) -> Any:
        if not (isinstance(value, Real) and 0 < abs(value.low) <= LARGEST_TOLERANCE):
            return value
        self.has_tolerances = True
        return reals.between(Fraction(0), Fraction(0), value.low) if self.is_strict else value

    def round(self, value: Any, ndigits: int | None = None) -> Any:
        is_fine = ndigits is not None and 10.0**-ndigits <= LARGEST_TOLERANCE
        self.has_tolerances |= is_fine
        return value if is_fine and self.is_strict else round(value, ndigits)

    def unrounded(self, value: Any) -> Any:
        if type(value) in (int, bool, Real):
            return value
        kind = getattr(getattr(value, "dtype", None), "kind", "")
        if kind in ("f", "c") or (any(map(_is_rounded, value.flat)) if kind == "O" else _is_rounded(value)):
            raise Inexact("it computes with rounded numbers")
        return value.astype(object) if kind in ("i", "u") else value  # NumPy's integers overflow

    def index(self, value: Any) -> Any:
        return value.astype(int) if getattr(getattr(value, "dtype", None), "kind", "") == "O" else value

    def divisor(self, value: Any) -> Any:
        """Python would make a float of 1 / 3."""
        if getattr(getattr(value, "dtype", None), "kind", "") == "O":
            return value * real(1)
        return real(value) if isinstance(value, int) else value

    def quotient(self, above: Any, below: Any) -> Any:
        is_exact = isinstance(above, numbers.Rational) and not isinstance(above, int)
        return above / (below if is_exact or hasattr(above, "free_symbols") else self.divisor(below))

    def exponent(self, value: Any) -> Any:
        """And of 3 ** -1."""
        return real(value) if isinstance(value, int) and value < 0 else value


def _call(name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Attribute(ast.Name("_exact", ast.Load()), name, ast.Load()), list(arguments), [])


class _Rewriter(ast.NodeTransformer):
    def __init__(self, tree: ast.Module) -> None:
        nodes = list(ast.walk(tree))
        bound = Counter(each.id for each in nodes if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store))
        bound.update(each.arg for each in nodes if isinstance(each, ast.arg))
        self._constants: set[str] = set()
        for each in sorted((e for e in nodes if isinstance(e, ast.Assign | ast.AnnAssign)), key=lambda e: e.lineno):
            target = each.targets[0] if isinstance(each, ast.Assign) else each.target
            if isinstance(target, ast.Name) and bound[target.id] == 1 and self._is_constant(each.value):
                self._constants.add(target.id)

    def _is_constant(self, node: ast.AST | None) -> bool:
        """Whether the object has no say in it, as in 10 ** -DIGITS."""
        match node:
            case ast.BinOp(left, _, right):
                return self._is_constant(left) and self._is_constant(right)
            case ast.UnaryOp(_, operand):
                return self._is_constant(operand)
            case ast.Call(ast.Name("float" | "pow" | "exp") | ast.Attribute(_, "pow" | "exp"), arguments):
                return all(map(self._is_constant, arguments))
        return isinstance(node, ast.Constant) or (isinstance(node, ast.Name) and node.id in self._constants)

    def visit(self, node: ast.AST) -> Any:
        is_constant = isinstance(node, ast.BinOp | ast.Call) and self._is_constant(node)
        made = super().visit(node)
        return _call("constant", made) if is_constant else made

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        is_a_float = isinstance(node.value, float)
        return _call("constant", _call("number", ast.Constant(repr(node.value)))) if is_a_float else node

    def visit_MatchValue(self, node: ast.MatchValue) -> ast.AST:
        return node  # a pattern cannot hold a call

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        left, right = (_call("unrounded", self.visit(each)) for each in (node.left, node.right))
        if isinstance(node.op, ast.Div):
            return _call("quotient", left, right)
        return ast.BinOp(left, node.op, _call("exponent", right) if isinstance(node.op, ast.Pow) else right)

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        self.generic_visit(node)
        node.value = _call("unrounded", node.value)
        if isinstance(node.op, ast.Div | ast.Pow):
            node.value = _call("divisor" if isinstance(node.op, ast.Div) else "exponent", node.value)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        match node.func:
            case ast.Name("print"):  # its text would be rounded
                return ast.Constant(None)
            case ast.Attribute(fraction, "limit_denominator"):
                return _call("unrounded", self.visit(fraction))
        self.generic_visit(node)
        return _call("unrounded", node)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        node.left, *rest = (_call("unrounded", self.visit(each)) for each in (node.left, *node.comparators))
        node.comparators = list(rest)
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        def as_index(part: ast.expr) -> ast.expr:
            if isinstance(part, ast.Tuple):
                return ast.Tuple(list(map(as_index, part.elts)), ast.Load())
            return part if isinstance(part, ast.Slice | ast.Starred | ast.Constant) else _call("index", part)

        self.generic_visit(node)
        node.slice = as_index(node.slice)
        return node


def scores(code: str, text: str) -> list[Real]:
    """Without the tolerances and, since a small constant may be none, also with them."""
    tree = ast.parse(code)
    program = compile(ast.fix_missing_locations(_Rewriter(tree).visit(tree)), "scorer.py", "exec", dont_inherit=True)
    extremes = {"min": stand_ins.extreme(min, math.inf), "max": stand_ins.extreme(max, -math.inf)}
    found = []
    for run in (_Run(is_strict=True), _Run(is_strict=False)):
        own = extremes | {"float": Real, "round": run.round, "__import__": stand_ins.imported, "_exact": run}
        names: dict[str, Any] = MODULE | {"__builtins__": vars(builtins) | own}
        reals.rounded_texts.clear()
        with decimal.localcontext() as decimals:
            decimals.traps[decimal.Inexact] = True
            exec(program, names)
            score = names["score"](json.loads(text, parse_float=Real))
        if reals.rounded_texts:
            raise Inexact("it writes a number as rounded text")
        found.append(real(Real(score) if isinstance(score, decimal.Decimal) else score))
        if not run.has_tolerances:
            break
    return found
