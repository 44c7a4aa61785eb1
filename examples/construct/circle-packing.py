"""An object is {"circles": [[x, y, r], ...]}."""

from itertools import combinations


def score(obj):
    circles = obj["circles"]
    if len(circles) != 26:
        raise ValueError("there must be 26 circles")
    for x, y, r in circles:
        if not (r > 0 and r <= x <= 1 - r and r <= y <= 1 - r):
            raise ValueError(f"the circle at ({x}, {y}) is not inside the square")
    for (x, y, r), (u, v, s) in combinations(circles, 2):
        if (x - u) ** 2 + (y - v) ** 2 < (r + s) ** 2:
            raise ValueError(f"the circles at ({x}, {y}) and ({u}, {v}) overlap")
    return sum(r for _, _, r in circles)


def draw(obj):
    return {"circles": obj["circles"], "lines": [[(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]]}
