"""An object is {"set": [integers]}."""

from itertools import combinations, count

MINIMISE = True


def score(obj):
    basis = obj["set"]
    if not all(isinstance(each, int) for each in basis) or len(set(basis)) != len(basis) or len(basis) > 2000:
        raise ValueError("the set must hold at most 2,000 distinct integers")
    differences = {b - a for a, b in combinations(sorted(basis), 2)}
    k = next(n for n in count(1) if n not in differences) - 1
    if k == 0:
        raise ValueError("1 is no difference")
    return len(basis) ** 2 / k
