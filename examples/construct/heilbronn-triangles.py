"""An object is {"points": [[x, y], ...]}."""

from itertools import combinations
from math import sqrt


def score(obj):
    points = obj["points"]
    if len(points) != 11:
        raise ValueError("there must be 11 points")
    for x, y in points:
        if not (0 <= x <= 1 and y >= 0 and y * y <= 3 * min(x, 1 - x) ** 2):
            raise ValueError(f"({x}, {y}) is outside the triangle")
    triples = combinations(points, 3)
    least = min(abs((c - a) * (f - b) - (e - a) * (d - b)) / 2 for (a, b), (c, d), (e, f) in triples)
    return least / (sqrt(3) / 4)


def draw(obj):
    return {"points": obj["points"], "lines": [[(0, 0), (1, 0), (0.5, sqrt(3) / 2), (0, 0)]]}
