"""Verifies best.json with scorer.py, first as it is written and then in exact arithmetic: python verify.py"""

import decimal
import json
import math
import numbers
import random
import sys
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

from lakatos.tools.scoring import exact, plain_data, reals

Verdict = dict[str, str]  # its `status`; bounds `low` and `high` on the score; and `why` it is not exact
_COPIES = 40
_MOST_TRIED = 5


def load(code: str) -> dict[str, Any]:
    names = dict(exact.MODULE)
    exec(compile(code, "scorer.py", "exec", dont_inherit=True), names)
    return names


def cause(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"[:500]


def _bounds(low: Fraction, high: Fraction) -> Verdict:
    """To 15 digits, rounded outwards."""

    def written(end: Fraction, rounding: str) -> str:
        context = decimal.Context(prec=15, rounding=rounding, traps=[])
        return str(end if end.denominator == 1 else context.divide(end.numerator, end.denominator))

    return {"low": written(low, decimal.ROUND_FLOOR), "high": written(high, decimal.ROUND_CEILING)}


def score_of(scorer: dict[str, Any], text: str) -> Fraction:
    found = scorer["score"](json.loads(text))
    if isinstance(found, bool) or not isinstance(found, numbers.Real | decimal.Decimal):
        raise TypeError(f"the scorer gave {found!r:.80}, which is no number")
    if not abs(float(found)) < 1e300:
        raise ValueError(f"the scorer gave {found}, which is no finite number")
    return reals.real(found).value if isinstance(found, numbers.Rational) else Fraction(repr(float(found)))


def _outer_lists(value: Any) -> Iterator[list[Any]]:
    if isinstance(value, list):
        yield value
    for part in value.values() if isinstance(value, dict) else ():
        yield from _outer_lists(part)


def _require_no_duplicates(scorer: dict[str, Any], text: str, score: Fraction) -> None:
    """Of a point, or of an item that the scorer would count however often it came.

    In a colouring or a matrix the order matters, or there is room for only so many, and items may repeat.
    """
    whole = json.loads(text)

    def keeps_score(items: list[Any], changed: list[Any]) -> bool | None:
        """None if the scorer refuses that."""
        kept, items[:] = items[:], changed
        try:
            return math.isclose(score_of(scorer, json.dumps(whole)), score, rel_tol=1e-9)
        except Exception:
            return None
        finally:
            items[:] = kept

    lists = list(_outer_lists(whole))
    for items in lists:
        # So that 1 and 1.0 are the same.
        keys = [json.dumps(json.loads(json.dumps(each), parse_int=_as_float), sort_keys=True) for each in items]
        counts = Counter(keys)
        repeated = [item for key, item in dict(zip(keys, items, strict=True)).items() if counts[key] > 1]
        orders = [sorted(items, key=json.dumps), random.Random(0).sample(items, len(items))]
        if not (repeated and all(keeps_score(items, each) for each in orders)):
            continue
        is_a_column = sum(len(each) == len(items) for each in lists) > 1  # such as the radii, beside the centres
        for item in repeated[:_MOST_TRIED]:
            is_a_point = isinstance(item, list | dict) and plain_data.has_decimals(json.dumps(item))
            if is_a_point or (not is_a_column and keeps_score(items, items + [item] * _COPIES) is False):
                raise ValueError(f"{item!r:.80} is in it twice (a scorer that allows this sets MULTISET = True)")


def _as_float(digits: str) -> float | int:
    return float(digits) if len(digits) < 16 else int(digits)


def as_written(code: str, text: str) -> Verdict:
    try:
        plain_data.read(text)
        score = score_of(scorer := load(code), text)
        if not scorer.get("MULTISET"):
            _require_no_duplicates(scorer, text, score)
    except (ImportError, MemoryError):  # the machine's fault, and none of the object
        raise
    except (Exception, SystemExit) as error:
        return {"status": "invalid", "why": cause(error)}
    return {"status": "floating", "why": "exact arithmetic did not finish", **_bounds(score, score)}


def exactly(code: str, text: str) -> Verdict:
    """A number means the decimal that is written."""
    try:
        scores = exact.scores(code, text)
    except (reals.Inexact, decimal.Inexact) as error:
        return {"status": "floating", "why": str(error) if isinstance(error, reals.Inexact) else "it rounds decimals"}
    except (Exception, SystemExit) as error:
        is_ours = isinstance(error, TypeError | AttributeError) and "Real" in str(error)
        return {
            "status": "floating" if is_ours or isinstance(error, ImportError | MemoryError) else "invalid",
            "why": cause(error),
        }
    return {"status": "exact", "why": "", **_bounds(min(e.low for e in scores), max(e.high for e in scores))}


def confirmed(code: str, text: str, rough: Verdict) -> Verdict:
    """Of an object that the scorer accepts as it is written."""
    found = exactly(code, text)
    if found["status"] != "exact":
        return rough | found | ({"status": "tolerance"} if found["status"] == "invalid" else {})
    low, high, said = float(found["low"]), float(found["high"]), float(rough["low"])
    size = max(1, abs(said))
    if high - low > size * reals.LARGEST_TOLERANCE or not low - size * 1e-6 <= said <= high + size * 1e-6:
        furthest = max(low, high, key=lambda end: abs(end - said))
        return rough | {"status": "tolerance", "why": f"in exact arithmetic its score is {furthest:.15g}"}
    return found


def verdict(code: str, text: str) -> Verdict:
    rough = as_written(code, text)
    return rough if rough["status"] == "invalid" else confirmed(code, text, rough)


def main() -> None:
    here = Path(__file__).parent
    found = verdict(*((here / name).read_text("utf-8") for name in ("scorer.py", "best.json")))
    if found["status"] != "exact":
        sys.exit(f"NOT VERIFIED: {found['why']}")
    low, high = found["low"], found["high"]
    print(f"Verified in exact arithmetic. The score is {low if low == high else f'between {low} and {high}'}.")


if __name__ == "__main__":
    main()
