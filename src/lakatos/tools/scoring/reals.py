"""Numbers that are never rounded: fractions where they can be, and else narrow intervals."""

import decimal
import math
import numbers
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

LARGEST_TOLERANCE = 1e-4  # a constant that is this small or smaller is taken for one
_GRID = 2**300  # an irrational number is enclosed between multiples of one over this

rounded_texts: list[str] = []  # harmless in the message of an error, and nowhere else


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


def between(low: Fraction, high: Fraction, tilt: Fraction | int = 0, square: Fraction | None = None) -> "Real":
    made = object.__new__(Real)
    if low != high:
        low, high = Fraction(math.floor(low * _GRID), _GRID), Fraction(math.ceil(high * _GRID), _GRID)
    made.low, made.high, made.tilt, made.square = low, high, tilt, square
    return made


def real(value: Any) -> "Real":
    if isinstance(value, Real):
        return value
    if not isinstance(value, numbers.Rational):
        raise Inexact("it computes with rounded numbers") if hasattr(value, "__float__") else TypeError(value)
    point = Fraction(int(value.numerator), int(value.denominator))
    return between(point, point)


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
    return between(a.low + b.low, a.high + b.high, a.tilt + b.tilt, square)


def _product(a: "Real", b: "Real") -> "Real":
    if a.square is not None and a.square == b.square:
        return between(a.square, a.square)
    if a.low == a.high == b.low == b.high == 0:
        return between(a.low, a.low, a.tilt * b.tilt)
    ends = [x * y for x in {a.low, a.high} for y in {b.low, b.high}]
    return between(min(ends), max(ends), a.tilt * b.low + b.tilt * a.low if a.tilt or b.tilt else 0)


def _quotient(a: "Real", b: "Real") -> "Real":
    if b.low <= 0 <= b.high:
        raise ZeroDivisionError("division by zero") if b.low == b.high else Inexact("it divides by what may be zero")
    return _product(a, between(1 / b.high, 1 / b.low, -b.tilt / b.low**2))


def _power(base: "Real", exponent: "Real") -> "Real":
    if exponent.low != exponent.high or exponent.low.denominator > 2:
        return enclosed("exp", exponent * enclosed("log", base)) if base else base
    whole = exponent.low.numerator
    base = base.sqrt() if exponent.low.denominator == 2 else base
    if whole < 0:
        return _quotient(real(1), _power(base, real(-whole)))
    if whole < 2:
        return base if whole else real(1)
    half = _power(base if whole % 2 else abs(base), real(whole // 2))
    return _product(_product(half, half), base) if whole % 2 else _product(half, half)


def enclosed(name: str, *arguments: Any) -> "Real":
    from mpmath import iv, libmp  # only a scorer that needs more than square roots needs this

    iv.prec = 300
    ends = ([iv.mpf(end.numerator) / end.denominator for end in (x.low, x.high)] for x in map(real, arguments))
    found = getattr(iv, name)(*(iv.mpf([low.a, high.b]) for low, high in ends))
    if not hasattr(found, "_mpi_") or not all(math.isfinite(libmp.to_float(end)) for end in found._mpi_):
        raise Inexact(f"{name} has no bounds there")
    low, high = (Fraction(*map(int, libmp.to_rational(end))) for end in found._mpi_)
    return between(low, high)


class Real:
    """A number between `low` and `high`. It stands in for `float`.

    A tolerance becomes an infinitesimal, which `tilt` counts, so that `abs(x - y) < 1e-9` means that x is y.
    """

    low: Fraction
    high: Fraction
    tilt: Fraction | int
    square: Fraction | None  # of a square root, so that equal distances are seen to be equal

    def __new__(cls, value: Any = 0) -> Any:
        if isinstance(value, str | float) and str(value).strip(" +-").lower() in ("inf", "infinity", "nan"):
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
            return between(root, root, self.tilt)
        low, high = (math.isqrt(math.floor(end * _GRID**2)) for end in (self.low, self.high))
        square = self.low if self.low == self.high else None
        return between(Fraction(low, _GRID), Fraction(high + 1, _GRID), self.tilt, square)

    def conjugate(self) -> "Real":
        return self

    __pos__ = conjugate

    def __deepcopy__(self, _: Any) -> "Real":
        return self

    def __neg__(self) -> "Real":
        return between(-self.high, -self.low, -self.tilt)

    def __abs__(self) -> "Real":
        if self.low < 0 < self.high:
            return between(Fraction(0), max(-self.low, self.high))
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
        if digits is None and self.low != round(self.low) and abs(self.low) * LARGEST_TOLERANCE >= 1:
            raise Inexact("it scales a number up and rounds it, which is a tolerance")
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
        text = format(float(self.low), form)
        if form or not Fraction(text) == self.low == self.high:
            rounded_texts[:] = [text]
        return text

    def __repr__(self) -> str:
        return format(self)


numbers.Rational.register(Real)  # so that `Fraction` takes one
