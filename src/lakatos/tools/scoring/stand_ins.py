"""What a scorer gets in place of the libraries that round. Anything that is not known to be exact raises `Inexact`."""

import math
import sys
import types
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any

from lakatos.tools.scoring.reals import Inexact, Real, between, enclosed, real

_DIGITS = {
    "pi": "3.14159265358979323846264338327950288419716939937510",
    "e": "2.71828182845904523536028747135266249775724709369995",
}
_EXACT_PACKAGES = ("sympy", "mpmath", "networkx", "flint", "pynauty", "pysat")  # but for the floats that they return
# Of NumPy: what only arranges and compares, what calculates with the entries, and what fills an array with floats.
_ARRANGING = """array asarray ndarray newaxis inf int8 int16 int32 int64 uint8 bool_ arange full any all min max
    amin amax minimum maximum sort argsort argmin argmax unique where nonzero count_nonzero triu tril
    triu_indices tril_indices diag fill_diagonal concatenate stack vstack hstack column_stack roll flip transpose
    reshape array_equal shape"""
_CALCULATING = "sum prod cumsum mean dot matmul inner outer trace diff convolve correlate abs absolute square"
_FILLING = "zeros ones eye identity"


def extreme(choose: Callable[..., Any], neutral: float) -> Callable[..., Any]:
    """The least of several numbers has bounds even if it is not known which of them it is."""

    def chosen(*given: Any, **options: Any) -> Any:
        values = list(given[0]) if len(given) == 1 else given
        try:
            return choose(values, **options)
        except Inexact:
            if "key" in options:
                raise
            finite = [real(each) for each in values if each != neutral]
            return between(choose(each.low for each in finite), choose(each.high for each in finite))

    return chosen


def _constant(name: str) -> Real:
    return between(Fraction(_DIGITS[name]), Fraction(_DIGITS[name]) + Fraction(1, 10**50))


def _norm(parts: Iterable[Any]) -> Real:
    return real(sum(real(each) ** 2 for each in parts)).sqrt()


def _arcsine(x: Any) -> Real:
    return enclosed("atan2", x, (1 - real(x) ** 2).sqrt())


def _math() -> dict[str, Any]:
    return {
        name: lambda *given, name=name: enclosed(name, *given) for name in ("exp", "sin", "cos", "tan", "atan2")
    } | {
        "log": lambda x, base=None: enclosed("log", x) / (1 if base is None else enclosed("log", base)),
        "log2": lambda x: enclosed("log", x) / enclosed("log", 2),
        "log10": lambda x: enclosed("log", x) / enclosed("log", 10),
        "atan": lambda x: enclosed("atan2", x, 1),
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


class _Unknown:
    """It may be imported and named in a type, and cannot be called."""

    def __init__(self, name: str, known: dict[str, Any] | None = None) -> None:
        vars(self).update(known or {}, _name=name)

    def __getattr__(self, part: str) -> "_Unknown":
        if part.startswith("__"):
            raise AttributeError(part)
        return _Unknown(f"{self._name}.{part}")

    def __getitem__(self, _: Any) -> "_Unknown":
        return self

    def __call__(self, *given: Any, **options: Any) -> None:
        raise Inexact(f"it uses {self._name}, which may round")


def _numpy(np: Any) -> _Unknown:
    """Its arrays hold Python's own numbers, which neither round nor overflow."""

    def on_objects(function: Any, arrays: int) -> Any:
        def call(*given: Any, dtype: Any = None, **options: Any) -> Any:
            return function(*(np.asarray(each, dtype=object) for each in given[:arrays]), *given[arrays:], **options)

        return call

    def filling(function: Any) -> Any:
        def call(*given: Any, **options: Any) -> Any:
            made = function(*given, **options)
            return made.astype(int) if made.dtype.kind == "f" else made

        return call

    own = _math()
    of_two = ("dot", "matmul", "inner", "outer", "convolve", "correlate")
    known = {name: getattr(np, name) for name in _ARRANGING.split()}
    known |= {name: on_objects(getattr(np, name), 2 if name in of_two else 1) for name in _CALCULATING.split()}
    known |= {name: filling(getattr(np, name)) for name in _FILLING.split()}
    for names, kind in (("sqrt hypot exp log sin cos", object), ("isfinite isinf isnan isclose", bool)):
        known |= {name: _entrywise(np, own[name], kind) for name in names.split()}

    def norm(parts: Any, axis: int | None = None) -> Any:
        return known["sqrt"](known["sum"](known["square"](parts), axis=axis))

    linalg = {"norm": norm, "matrix_power": on_objects(np.linalg.matrix_power, 1)}
    known |= {"allclose": lambda a, b, **_: bool(np.all(known["isclose"](a, b))), "pi": own["pi"], "e": own["e"]}
    return _Unknown("numpy", known | {"float64": Real, "linalg": _Unknown("numpy.linalg", linalg)})


def _entrywise(np: Any, function: Any, kind: type) -> Any:
    return lambda *given, **_: np.vectorize(function, otypes=[kind])(*given)[()]


def imported(name: str, names: Any = None, local: Any = None, parts: Any = (), level: int = 0) -> Any:
    """In place of `__import__`."""
    package, *inner = name.split(".")
    if package == "math":
        stand_in = types.ModuleType(name)
        vars(stand_in).update(vars(math) | _math())
        return stand_in
    if package in sys.stdlib_module_names or package in _EXACT_PACKAGES:
        return __import__(name, names, local, parts, level)
    found = _numpy(__import__(package)) if package == "numpy" else _Unknown(package)
    for each in inner if parts else ():
        found = getattr(found, each)
    return found
