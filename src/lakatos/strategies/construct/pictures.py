"""An object's picture and the plot of a search, as SVG. They are made of numbers, so no markup comes from elsewhere."""

from collections.abc import Sequence
from html import escape
from typing import Annotated

from pydantic import BaseModel, Field

Coordinate = Annotated[float, Field(gt=-1e100, lt=1e100)]
Point = tuple[Coordinate, Coordinate]
_MOST = 5_000  # shapes of a kind
_SIDE, _MARGIN = 420, 14
_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 560, 320, 92, 20, 22, 48
_INK, _FAINT, _AIM = "#1f4e8c", "#666", "#b45309"


class Picture(BaseModel):
    """What a scorer's `draw` returns."""

    points: list[Point] = Field([], max_length=_MOST)
    circles: list[tuple[Coordinate, Coordinate, Coordinate]] = Field([], max_length=_MOST)
    lines: list[Annotated[list[Point], Field(max_length=200)]] = Field([], max_length=_MOST)


def _svg(width: int, height: int, title: str, parts: list[str]) -> str:
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        'font-family="sans-serif" font-size="13" role="img">'
    )
    return "\n".join(
        [head, f"<title>{title}</title>", '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"]
    )


def _path(points: Sequence[tuple[float, float]], style: str) -> str:
    return f'<polyline points="{" ".join(f"{x:.1f},{y:.1f}" for x, y in points)}" fill="none" {style}/>'


def _circle(centre: tuple[float, float], radius: float, style: str) -> str:
    return f'<circle cx="{centre[0]:.2f}" cy="{centre[1]:.2f}" r="{radius:.2f}" {style}/>'


def _text(x: float, y: float, words: str, anchor: str, colour: str = _FAINT) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" fill="{colour}">{escape(words)}</text>'


def of_object(picture: Picture) -> str:
    """Empty if there is nothing to draw."""
    corners = [(x + sign * r, y + sign * r) for x, y, r in picture.circles for sign in (-1, 1)]
    if not (every := [*picture.points, *corners, *(point for line in picture.lines for point in line)]):
        return ""
    (left, right), (bottom, top) = ((min(each), max(each)) for each in zip(*every, strict=True))
    scale = (_SIDE - 2 * _MARGIN) / max(right - left, top - bottom, 1e-100)

    def place(x: float, y: float) -> tuple[float, float]:
        return _SIDE / 2 + (x - (left + right) / 2) * scale, _SIDE / 2 - (y - (bottom + top) / 2) * scale

    parts = [_path([place(*point) for point in line], f'stroke="{_FAINT}"') for line in picture.lines]
    disc = f'fill="{_INK}" fill-opacity="0.2" stroke="{_INK}"'
    parts += (_circle(place(x, y), abs(r) * scale, disc) for x, y, r in picture.circles)
    parts += (_circle(place(*point), 4, f'fill="{_INK}"') for point in picture.points)
    return _svg(_SIDE, _SIDE, "The best object", parts)


def of_search(best: list[tuple[float, float]], unit: str, end: float, target: float | None) -> str:
    """`best` has what had been spent at each new best score, and `end` is what has been spent in all."""
    scores = [score for _, score in best] + ([] if target is None else [target])
    low, high, most = min(scores), max(scores), max(end, *(spent for spent, _ in best)) or 1
    floor, right = _HEIGHT - _BOTTOM, _WIDTH - _RIGHT

    def place(spent: float, score: float) -> tuple[float, float]:
        share = (score - low) / (high - low) if high > low else 0.5
        return _LEFT + 10 + spent / most * (right - _LEFT - 10), floor - 12 - share * (floor - 12 - _TOP)

    parts = [_path([(_LEFT, _TOP - 8), (_LEFT, floor), (right, floor)], f'stroke="{_FAINT}"')]
    parts += (_text(place(each, low)[0], floor + 18, f"{each:.4g}", "middle") for each in (0, most))
    parts += (_text(_LEFT - 6, place(0, each)[1] + 4, f"{each:.8g}", "end") for each in dict.fromkeys([low, high]))
    parts += [
        _text((_LEFT + right) / 2, floor + 34, unit, "middle"),
        _text(8, (_TOP + floor) / 2 - 16, "best score", "start"),
    ]
    if target is not None:
        y = place(0, target)[1]
        parts.append(_path([(_LEFT, y), (right, y)], f'stroke="{_AIM}" stroke-dasharray="5 4"'))
        parts.append(_text(_LEFT + 8, y - 6, f"target {target:.10g}", "start", _AIM))
    until = [*(spent for spent, _ in best[1:]), most]
    steps = [place(each, score) for (spent, score), last in zip(best, until, strict=True) for each in (spent, last)]
    parts.append(_path(steps, f'stroke="{_INK}" stroke-width="2"'))
    parts += (_circle(place(*each), 3.5, f'fill="{_INK}"') for each in best)
    return _svg(_WIDTH, _HEIGHT, f"The best score against {escape(unit)}", parts)
