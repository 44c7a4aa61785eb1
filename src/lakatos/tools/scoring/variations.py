"""Objects near a given one: those that may mend a rounding error, and those that a scorer has to tell apart."""

import json
import random
from collections.abc import Callable, Iterator
from statistics import fmean
from typing import Any

Place = tuple[str | int, ...]
_STEPS = [10.0**-digits for digits in (15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4)]
_MOST_COLUMNS = 8
_PLACES_TRIED = 4


def _parts(value: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    yield place, value
    for key, part in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield from _parts(part, (*place, key))


def _changed(value: Any, change: Callable[[Place, Any], Any], place: Place = ()) -> Any:
    if isinstance(value, dict):
        value = {key: _changed(part, change, (*place, key)) for key, part in value.items()}
    elif isinstance(value, list):
        value = [_changed(part, change, (*place, index)) for index, part in enumerate(value)]
    return change(place, value)


def _column(place: Place) -> Place:
    """The place without its row, so that all radii, say, have the same."""
    row = next((depth for depth, key in enumerate(place) if isinstance(key, int)), len(place))
    return place[:row] + place[row + 1 :]


def repairs(text: str) -> Iterator[str]:
    """The smallest changes first: each column shrunk or stretched, and all of them scaled about their middle or 0."""
    whole, columns = json.loads(text), dict[Place, list[float]]()
    for place, part in _parts(whole):
        if isinstance(part, float):
            columns.setdefault(_column(place), []).append(part)
    origin = dict.fromkeys(columns, 0.0)
    singles = [{column: 0.0} for column in columns] if 1 < len(columns) <= _MOST_COLUMNS else []
    middles = {column: fmean(each / len(values) for each in values) * len(values) for column, values in columns.items()}

    def scaled(centres: dict[Place, float], by: float) -> str:
        def move(place: Place, part: Any) -> Any:
            is_moved = isinstance(part, float) and _column(place) in centres
            return part + (part - centres[_column(place)]) * by if is_moved else part

        return json.dumps(_changed(whole, move))

    for step in _STEPS if columns else ():
        yield from (scaled(centres, by) for centres in (*singles, middles, origin) for by in (-step, step))


def _spoilt(part: Any) -> list[Any]:
    if isinstance(part, list):
        return [[], part[:-1], [*part, *part[:1]], [*part[:-1], *part[:1]]]
    if isinstance(part, dict):
        return [{}]
    if isinstance(part, str):
        return ["", part + part[-1:]]
    near = [part - 1, part + 1, part + 0.5] if isinstance(part, int) else [part - 1e-12, part + 1e-12, part * 1.5]
    return [*near, -part, 0, f"{part} ", [part]]


def probes(text: str) -> Iterator[str]:
    """With an item missing or repeated, a number moved a little or a lot, or a wrong type."""
    whole, chance = json.loads(text), random.Random(0)
    parts = list(_parts(whole))
    outer, inner = parts[:3], parts[3:]
    for place, part in outer + chance.sample(inner, min(len(inner), _PLACES_TRIED)):
        for other in _spoilt(part):
            yield json.dumps(_changed(whole, lambda at, each, place=place, other=other: other if at == place else each))  # type: ignore[misc]
