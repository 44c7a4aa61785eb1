"""An object is {"edges": [[u, v], ...]}, whose vertices are integers."""

from math import cos, pi, sin


def score(obj):
    neighbours = {}
    for u, v in obj["edges"]:
        if not (isinstance(u, int) and isinstance(v, int)) or u == v or v in neighbours.get(u, ()):
            raise ValueError(f"[{u}, {v}] is no new edge between two integers")
        neighbours.setdefault(u, set()).add(v)
        neighbours.setdefault(v, set()).add(u)
    for vertex, adjacent in neighbours.items():
        near = {vertex}
        for _ in range(3):
            near = near.union(*(neighbours[each] for each in near))
        if len(adjacent) > 4:
            raise ValueError(f"{vertex} has more than 4 neighbours")
        if len(near) < len(neighbours):
            raise ValueError(f"some vertex is more than 3 steps from {vertex}")
    return len(neighbours)


def draw(obj):
    vertices = sorted({end for edge in obj["edges"] for end in edge})
    angles = {vertex: 2 * pi * index / len(vertices) for index, vertex in enumerate(vertices)}
    places = {vertex: (cos(angle), sin(angle)) for vertex, angle in angles.items()}
    return {"points": list(places.values()), "lines": [[places[u], places[v]] for u, v in obj["edges"]]}
