"""Rates and paired differences, with 95% intervals that hold in small samples."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

ALPHA = 0.05
_Z = 1.959963984540054


@dataclass(frozen=True)
class Rate:
    """The interval is Clopper and Pearson's, which is exact. With no cases it runs from 0 to 1."""

    count: int
    of: int
    rate: float | None
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.count} of {self.of} ({self.low:.1%} to {self.high:.1%})" if self.of else "no cases"


@dataclass(frozen=True)
class Difference:
    """The first's rate minus the second's, on the same cases.

    The interval is Bonett and Price's, and the test is McNemar's in its exact form.
    """

    pairs: int
    only_first: int
    only_second: int
    difference: float | None
    low: float
    high: float
    p_value: float
    is_clear: bool  # the interval and the test both say so

    def __str__(self) -> str:
        if self.difference is None:
            return "no pairs"
        points = f"{self.difference * 100:+.0f} points ({self.low * 100:+.0f} to {self.high * 100:+.0f})"
        return f"{points}, p = {self.p_value:.2g}, pairs: {self.pairs}"


def _at_most(count: int, trials: int, chance: float) -> float:
    """The binomial distribution function, in logarithms so that thousands of trials do not overflow."""
    whole, hit, miss = math.lgamma(trials + 1), math.log(chance), math.log1p(-chance)
    terms = (
        whole - math.lgamma(k + 1) - math.lgamma(trials - k + 1) + k * hit + (trials - k) * miss
        for k in range(count + 1)
    )
    return math.fsum(map(math.exp, terms))


def _upper_limit(count: int, trials: int) -> float:
    if count == trials:
        return 1.0
    low, high = 0.0, 1.0
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (middle, high) if _at_most(count, trials, middle) > ALPHA / 2 else (low, middle)
    return high


def rate(count: int, of: int) -> Rate:
    return Rate(count, of, count / of if of else None, 1 - _upper_limit(of - count, of), _upper_limit(count, of))


def paired(outcomes: Iterable[tuple[bool, bool]], tests: int = 1) -> Difference:
    """`tests` is how many differences are looked at together. They share the 5% (Bonferroni)."""
    pairs = list(outcomes)
    count, first, second = len(pairs), pairs.count((True, False)), pairs.count((False, True))
    if not pairs:
        return Difference(0, 0, 0, None, -1.0, 1.0, 1.0, is_clear=False)
    one, other = (first + 1) / (count + 2), (second + 1) / (count + 2)
    margin = _Z * math.sqrt((one + other - (one - other) ** 2) / (count + 2))
    low, high = max(-1.0, one - other - margin), min(1.0, one - other + margin)
    p_value = min(1.0, 2 * _at_most(min(first, second), first + second, 0.5))
    is_clear = p_value < ALPHA / tests and not low <= 0 <= high
    return Difference(count, first, second, (first - second) / count, low, high, p_value, is_clear)
