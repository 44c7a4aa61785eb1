"""A calibration's rates and intervals, as an SVG that needs no other file."""

from html import escape

from lakatos.studies.calibration.figures import Calibration, Errors
from lakatos.studies.statistics import Rate

_WIDTH, _ROW, _TOP, _PANEL = 940, 28, 112, 270
_PANELS = {
    230: ("False accepts", "incorrect proofs that passed"),
    590: ("False rejects", "correct proofs that did not"),
}
_LADDER, _RUNG, _CRITIC, _GREY = "#1f4e8c", "#6f94c4", "#b45309", "#555"


def _text(x: float, y: float, words: str, style: str = "") -> str:
    printable = "".join(each for each in words if each.isprintable())
    return f'<text x="{x:.1f}" y="{y}" {style}>{escape(printable)}</text>'


def _line(x1: float, y1: float, x2: float, y2: float, colour: str, width: int = 1) -> str:
    return f'<line x1="{x1:.1f}" y1="{y1}" x2="{x2:.1f}" y2="{y2}" stroke="{colour}" stroke-width="{width}"/>'


def _interval(left: int, y: int, rate: Rate, colour: str) -> list[str]:
    if rate.rate is None:
        return [_text(left + _PANEL + 12, y + 4, "no cases", f'fill="{_GREY}"')]
    return [
        _line(left + rate.low * _PANEL, y, left + rate.high * _PANEL, y, colour, 3),
        f'<circle cx="{left + rate.rate * _PANEL:.1f}" cy="{y}" r="5" fill="{colour}"><title>{rate}</title></circle>',
        _text(left + _PANEL + 12, y + 4, f"{rate.count} of {rate.of}"),
    ]


def _rows(found: Calibration) -> list[tuple[str, Errors | None, str]]:
    rows: list[tuple[str, Errors | None, str]] = [("ladder", found.ladder, _LADDER)]
    rows += [(rung, errors, _RUNG) for rung, errors in found.rungs.items()]
    rows.append(("single critic", found.critic, _CRITIC))
    if planted := found.planted:
        rows.append(("Planted errors (model-labelled)", None, _GREY))
        rows += [("ladder", planted.ladder, _LADDER), ("single critic", planted.critic, _CRITIC)]
    return rows


def svg(found: Calibration) -> str:
    rows = _rows(found)
    bottom, grey = _TOP + _ROW * len(rows) - 8, f'fill="{_GREY}"'
    lost = (sum(each.undecided.values()) for each in (found.ladder, found.critic))
    parts = [
        _text(16, 28, f"{found.sample} graded proofs from {found.corpus[:70]}", 'font-size="17" font-weight="bold"'),
        _text(16, 48, f"{found.name}, {found.state}. Each bar is an exact 95% interval.", grey),
        _text(16, bottom + 46, "A rung is measured on the proofs that reached it.", grey),
        _text(16, bottom + 64, "Counted neither way, for want of a verdict: ladder {}, critic {}.".format(*lost), grey),
    ]
    for left, (title, meaning) in _PANELS.items():
        parts += [_text(left, _TOP - 38, title, 'font-weight="bold"'), _text(left, _TOP - 22, meaning, grey)]
        for quarter in range(5):
            x = left + _PANEL * quarter / 4
            parts.append(_line(x, _TOP - 14, x, bottom, "#ddd"))
            parts.append(_text(x, bottom + 16, f"{quarter * 25}%", f'text-anchor="middle" {grey}'))
    panels = list(_PANELS)
    for index, (name, errors, colour) in enumerate(rows):
        y = _TOP + _ROW * index
        parts.append(_text(32 if colour == _RUNG else 16, y + 4, name, "" if errors else 'font-style="italic"'))
        if errors is None:
            parts.append(_line(16, y - 12, _WIDTH - 16, y - 12, _GREY))
            panels.pop()  # every proof from here on is incorrect
        else:
            for left, rate in zip(panels, (errors.false_accept_rate, errors.false_reject_rate), strict=False):
                parts += _interval(left, y, rate, colour)
    height = bottom + 80
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}" '
            f'viewBox="0 0 {_WIDTH} {height}" font-family="sans-serif" font-size="13" role="img">',
            "<title>Error rates of the ladder and of a single critic</title>",
            '<rect width="100%" height="100%" fill="white"/>',
            *parts,
            "</svg>\n",
        ]
    )
