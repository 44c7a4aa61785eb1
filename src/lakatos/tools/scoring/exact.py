"""Runs a scorer that was written for floats in exact and interval arithmetic, with its tolerances taken away.

Wherever a rounded number could decide anything, it raises `Inexact`.
"""

import ast
import builtins
import contextlib
import decimal
import math
import numbers
import operator
import types
from collections.abc import Callable, Iterable
from fractions import Fraction
from pathlib import Path
from typing import Any

LARGEST_TOLERANCE = 1e-4  # a float in a scorer that is this small or smaller is taken for one
# What a scorer knows of itself. Dataclasses need the name of a real module, and data files are found beside it.
MODULE: dict[str, Any] = {"__name__": __name__, "__file__": str(Path(__file__).with_name("scorer.py"))}
_GRID = 2**300  # an irrational number is enclosed between multiples of one over this
_DIGITS = {
    "pi": "3.14159265358979323846264338327950288419716939937510",
    "e": "2.71828182845904523536028747135266249775724709369995",
}


class Inexact(BaseException):
    """No `except Exception` in a scorer can swallow it."""


def _binary(work: Callable[["Real", "Real"], Any], *, swapped: bool = False) -> Callable[["Real", Any], Any]:
    def method(self: "Real", other: Any) -> Any:
        if not isinstance(other, numbers.Real):
            return NotImplemented
        return work(real(other), self) if swapped else work(self, real(other))

    return method


def _comparison(holds: Callable[[Any, Any], bool]) -> Callable[["Real", Any], Any]:
    def method(self: "Real", other: Any) -> Any:
        if isinstance(other, float) and math.isinf(other):
            return holds(0, other)
        return holds(_order(self, real(other)), 0) if isinstance(other, numbers.Real) else NotImplemented

    return method


def _between(low: Fraction, high: Fraction, tilt: Fraction | int = 0, square: Fraction | None = None) -> "Real":
    made = object.__new__(Real)
    if low != high:
        low, high = Fraction(math.floor(low * _GRID), _GRID), Fraction(math.ceil(high * _GRID), _GRID)
    made.low, made.high, made.tilt, made.square = low, high, tilt, square
    return made


def real(value: Any) -> "Real":
    if isinstance(value, Real):
        return value
    if not isinstance(value, numbers.Rational):
        raise (Inexact("it computes with rounded numbers") if isinstance(value, numbers.Real) else TypeError(value))
    point = Fraction(int(value.numerator), int(value.denominator))
    return _between(point, point)


def _order(a: "Real", b: "Real") -> Fraction | int:
    """It has the sign of a - b."""
    if a is b or a.low > b.high or a.high < b.low:
        return 0 if a is b else a.low - b.low
    if a.low == a.high and b.low == b.high:
        return a.tilt - b.tilt
    squares = [each.low**2 if each.low == each.high >= 0 else each.square for each in (a, b)]
    if squares[0] is None or squares[1] is None:
        raise Inexact("it compares two irrational numbers that may be equal")
    return squares[0] - squares[1] or a.tilt - b.tilt


def _sum(a: "Real", b: "Real") -> "Real":
    square = b.square if a.low == a.high == 0 else a.square if b.low == b.high == 0 else None
    return _between(a.low + b.low, a.high + b.high, a.tilt + b.tilt, square)


def _product(a: "Real", b: "Real") -> "Real":
    if a.square is not None and a.square == b.square:
        return _between(a.square, a.square)
    ends = [x * y for x in {a.low, a.high} for y in {b.low, b.high}]
    return _between(min(ends), max(ends), a.tilt * b.low + b.tilt * a.low if a.tilt or b.tilt else 0)


def _quotient(a: "Real", b: "Real") -> "Real":
    if b.low <= 0 <= b.high:
        raise ZeroDivisionError("division by zero") if b.low == b.high else Inexact("it divides by what may be zero")
    return _product(a, _between(1 / b.high, 1 / b.low, -b.tilt / b.low**2))


def _power(base: "Real", exponent: "Real") -> "Real":
    if exponent.low != exponent.high or exponent.low.denominator > 2:
        return _enclosed("exp", exponent * _enclosed("log", base)) if base else base
    whole = exponent.low.numerator
    base = base.sqrt() if exponent.low.denominator == 2 else base
    if whole < 0:
        return _quotient(real(1), _power(base, real(-whole)))
    if whole < 2:
        return base if whole else real(1)
    half = _power(base if whole % 2 else abs(base), real(whole // 2))
    return _product(_product(half, half), base) if whole % 2 else _product(half, half)


def _enclosed(name: str, *arguments: Any) -> "Real":
    from mpmath import iv, libmp  # only a scorer that needs more than square roots needs this

    iv.prec = 300
    ends = ([iv.mpf(end.numerator) / end.denominator for end in (x.low, x.high)] for x in map(real, arguments))
    found = getattr(iv, name)(*(iv.mpf([low.a, high.b]) for low, high in ends))
    if not hasattr(found, "_mpi_") or not all(math.isfinite(libmp.to_float(end)) for end in found._mpi_):
        raise Inexact(f"{name} has no bounds there")
    low, high = (Fraction(*map(int, libmp.to_rational(end))) for end in found._mpi_)
    return _between(low, high)


class Real:
    """A number between `low` and `high`. It stands in for `float`.

    A tolerance becomes an infinitesimal, which `tilt` counts, so that `abs(x - y) < 1e-9` means that x is y.
    """

    low: Fraction
    high: Fraction
    tilt: Fraction | int
    square: Fraction | None  # of a square root, so that equal distances are seen to be equal

    def __new__(cls, value: Any = 0) -> Any:
        if isinstance(value, str | float) and not math.isfinite(float(value)):
            return float(value)
        return real(Fraction(value) if isinstance(value, str | decimal.Decimal) else value)

    __add__ = __radd__ = _binary(_sum)
    __mul__ = __rmul__ = _binary(_product)
    __sub__, __rsub__ = (_binary(lambda a, b: a + -b, swapped=each) for each in (False, True))
    __truediv__, __rtruediv__ = (_binary(_quotient, swapped=each) for each in (False, True))
    __floordiv__, __rfloordiv__ = (_binary(lambda a, b: real(math.floor(a / b)), swapped=e) for e in (False, True))
    __mod__, __rmod__ = (_binary(lambda a, b: a - a // b * b, swapped=each) for each in (False, True))
    __pow__, __rpow__ = (_binary(_power, swapped=each) for each in (False, True))
    __eq__, __ne__, __lt__, __le__, __gt__, __ge__ = (
        _comparison(getattr(operator, name)) for name in ("eq", "ne", "lt", "le", "gt", "ge")
    )

    @property
    def value(self) -> Fraction:
        if self.low != self.high:
            raise Inexact("it needs an irrational number as a fraction")
        return self.low

    numerator = property(lambda self: self.value.numerator)
    denominator = property(lambda self: self.value.denominator)

    def as_integer_ratio(self) -> tuple[int, int]:
        return self.value.as_integer_ratio()

    def is_integer(self) -> bool:
        return bool(self == math.floor(self))

    def sqrt(self) -> "Real":
        if self.low < 0:
            raise (
                ValueError("math domain error") if self.high < 0 else Inexact("it takes a root of what may be negative")
            )
        root = Fraction(math.isqrt(self.low.numerator), math.isqrt(self.low.denominator))
        if root * root == self.low == self.high:
            return _between(root, root, self.tilt)
        low, high = (math.isqrt(math.floor(end * _GRID**2)) for end in (self.low, self.high))
        square = self.low if self.low == self.high else None
        return _between(Fraction(low, _GRID), Fraction(high + 1, _GRID), self.tilt, square)

    def conjugate(self) -> "Real":
        return self

    __pos__ = conjugate

    def __deepcopy__(self, _: Any) -> "Real":
        return self

    def __neg__(self) -> "Real":
        return _between(-self.high, -self.low, -self.tilt)

    def __abs__(self) -> "Real":
        if self.low < 0 < self.high:
            return _between(Fraction(0), max(-self.low, self.high))
        return -self if self.low < 0 or (self.high == 0 and self.tilt < 0) else self

    def __floor__(self) -> int:
        whole = math.floor(self.high)
        if self.high - self.low >= 1:
            raise Inexact("it rounds a number that is known too roughly")
        return whole if self >= whole else whole - 1

    def __ceil__(self) -> int:
        return -math.floor(-self)

    def __trunc__(self) -> int:
        return math.floor(self) if self >= 0 else math.ceil(self)

    __int__ = __trunc__

    def __round__(self, digits: int | None = None) -> Any:
        if digits is not None and 10.0**-digits <= LARGEST_TOLERANCE:
            return self
        low, high = (round(end) if digits is None else round(end, digits) for end in (self.low, self.high))
        if low != high:
            raise Inexact("it rounds an irrational number that may lie halfway")
        return low if digits is None else real(low)

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __hash__(self) -> int:
        return hash(self.value)

    def __float__(self) -> float:
        raise Inexact("it hands a number to a function that rounds")

    def __format__(self, form: str) -> str:
        """A text that is not the very number cannot be read back as one."""
        text = format(float(self.low), form)
        return text if not form and Fraction(text) == self.low == self.high else f"about {text}"

    def __repr__(self) -> str:
        return format(self)


numbers.Rational.register(Real)  # so that `Fraction` takes one


def _extreme(choose: Callable[..., Any], neutral: float) -> Callable[..., Any]:
    """The least of several numbers has bounds even if it is not known which of them it is."""

    def chosen(*given: Any, **options: Any) -> Any:
        values = list(given[0]) if len(given) == 1 else given
        try:
            return choose(values, **options)
        except Inexact:
            if "key" in options:
                raise
            finite = [real(each) for each in values if each != neutral]
            return _between(choose(each.low for each in finite), choose(each.high for each in finite))

    return chosen


def _constant(name: str) -> Real:
    return _between(Fraction(_DIGITS[name]), Fraction(_DIGITS[name]) + Fraction(1, 10**50))


def _norm(parts: Iterable[Any]) -> Real:
    return real(sum(real(each) ** 2 for each in parts)).sqrt()


def _arcsine(x: Any) -> Real:
    return _enclosed("atan2", x, (1 - real(x) ** 2).sqrt())


def _math() -> dict[str, Any]:
    return {
        name: lambda *given, name=name: _enclosed(name, *given) for name in ("exp", "sin", "cos", "tan", "atan2")
    } | {
        "log": lambda x, base=None: _enclosed("log", x) / (1 if base is None else _enclosed("log", base)),
        "log2": lambda x: _enclosed("log", x) / _enclosed("log", 2),
        "log10": lambda x: _enclosed("log", x) / _enclosed("log", 10),
        "atan": lambda x: _enclosed("atan2", x, 1),
        "asin": _arcsine,
        "acos": lambda x: _constant("pi") / 2 - _arcsine(x),
        "sqrt": lambda x: real(x).sqrt(),
        "pow": lambda x, y: real(x) ** y,
        "fabs": lambda x: abs(real(x)),
        "fsum": lambda parts: real(sum(parts)),
        "hypot": lambda *parts: _norm(parts),
        "dist": lambda p, q: _norm(a - b for a, b in zip(p, q, strict=True)),
        "isclose": lambda a, b, **_: a == b,
        "isfinite": lambda x: isinstance(x, Real) or math.isfinite(x),
        "isinf": lambda x: not isinstance(x, Real) and math.isinf(x),
        "isnan": lambda x: not isinstance(x, Real) and math.isnan(x),
        "pi": _constant("pi"),
        "tau": 2 * _constant("pi"),
        "e": _constant("e"),
    }


def _import(name: str, *rest: Any, **options: Any) -> Any:
    module = __import__(name, *rest, **options)
    if name not in ("math", "numpy"):
        return module
    own = _math()
    if name == "numpy":  # an array of these numbers does the rest by itself
        entrywise = {each: module.vectorize(own[each]) for each in ("sqrt", "hypot", "isfinite", "isinf", "isnan")}
        own = entrywise | {"pi": own["pi"], "e": own["e"], "float64": Real}
    stand_in = types.ModuleType(name)
    vars(stand_in).update(vars(module) | own)
    return stand_in


def _tolerance(value: float) -> Real:
    return _between(Fraction(0), Fraction(0), Fraction(value))


def _is_small(value: object) -> bool:
    return isinstance(value, float) and 0 < abs(value) <= LARGEST_TOLERANCE


def _unrounded(value: Any) -> Any:
    is_a_float = isinstance(value, float | complex) and value not in (math.inf, -math.inf)
    if is_a_float or getattr(getattr(value, "dtype", None), "kind", "") in ("f", "c") or hasattr(value, "_mpc_"):
        raise Inexact("it computes with rounded numbers")
    if hasattr(value, "_mpf_") and not hasattr(value, "_mpi_"):
        raise Inexact("it computes with rounded numbers")
    return value


def _operand(value: Any, is_an_exponent: bool) -> Any:
    """Python would make a float of 1 / 3, and of 3 ** -1."""
    return real(value) if isinstance(value, numbers.Integral) and not (is_an_exponent and int(value) >= 0) else value


def _call(name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(f"_exact{name}", ast.Load()), list(arguments), [])


class _Rewriter(ast.NodeTransformer):
    def __init__(self, *, is_strict: bool) -> None:
        self.is_strict, self.has_tolerances = is_strict, False

    def _takes_away(self, value: object) -> bool:
        self.has_tolerances |= _is_small(value)
        return self.is_strict and _is_small(value)

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        if self._takes_away(node.value):
            return _call("_tolerance", node)
        return _call("Real", ast.Constant(repr(node.value))) if isinstance(node.value, float) else node

    def visit_MatchValue(self, node: ast.MatchValue) -> ast.AST:
        return node  # a pattern cannot hold a call

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        kinds = (ast.Constant, ast.BinOp, ast.UnaryOp, ast.operator, ast.unaryop)
        if all(isinstance(each, kinds) for each in ast.walk(node)):  # such as 10 ** -9
            with contextlib.suppress(ArithmeticError, TypeError):
                if self._takes_away(value := eval(compile(ast.Expression(node), "scorer.py", "eval"))):
                    return _call("_tolerance", ast.Constant(value))
        self.generic_visit(node)
        node.right = self._right(node.op, node.right)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        self.generic_visit(node)
        node.value = self._right(node.op, node.value)
        return node

    def _right(self, op: ast.operator, node: ast.expr) -> ast.expr:
        is_an_exponent = ast.Constant(isinstance(op, ast.Pow))
        return _call("_operand", node, is_an_exponent) if isinstance(op, ast.Div | ast.Pow) else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        return _call("_unrounded", node)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        node.left = _call("_unrounded", node.left)
        node.comparators = [_call("_unrounded", each) for each in node.comparators]
        return node


def has_tolerances(code: str) -> bool:
    (rewriter := _Rewriter(is_strict=True)).visit(ast.parse(code))
    return rewriter.has_tolerances


def load(code: str, *, is_strict: bool = True) -> dict[str, Any]:
    """The names that the scorer defines. Give its `score` an object whose floats were read with `Real`."""
    tree = ast.fix_missing_locations(_Rewriter(is_strict=is_strict).visit(ast.parse(code)))
    own = {f"_exact{each.__name__}": each for each in (Real, _tolerance, _unrounded, _operand)}
    changed = {"float": Real, "min": _extreme(min, math.inf), "max": _extreme(max, -math.inf), "__import__": _import}
    names = MODULE | {"__builtins__": vars(builtins) | own | changed}
    decimal.getcontext().traps[decimal.Inexact] = True
    exec(compile(tree, "scorer.py", "exec", dont_inherit=True), names)
    return names
