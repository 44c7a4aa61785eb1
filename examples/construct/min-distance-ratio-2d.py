"""An object is {"vectors": [[x, y], ...]}."""

from itertools import combinations
from math import sqrt

MINIMISE = True


def score(obj):
    points = obj["vectors"]
    if len(points) != 16:
        raise ValueError("there must be 16 points")
    squares = [(x - u) ** 2 + (y - v) ** 2 for (x, y), (u, v) in combinations(points, 2)]
    if min(squares) == 0:
        raise ValueError("two points are the same")
    return sqrt(max(squares) / min(squares))


def draw(obj):
    return {"points": obj["vectors"]}
