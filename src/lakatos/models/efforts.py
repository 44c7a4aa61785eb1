"""Reasoning effort: it reaches the provider as asked, or is refused before any call."""

import re
from typing import get_args

from lakatos.errors import LakatosError
from lakatos.models.spec import Effort, ModelSpec

LEVELS: tuple[Effort, ...] = get_args(Effort)


def _span(lowest: Effort, highest: Effort, without: Effort | None = None) -> tuple[Effort, ...]:
    return tuple(level for level in LEVELS[LEVELS.index(lowest) : LEVELS.index(highest) + 1] if level != without)


# The first pattern that fits the start of the model's name counts. Dots in names are read as dashes.
_KNOWN: dict[str, tuple[Effort, ...]] = {
    r"gpt-5-pro": ("high",),
    r"gpt-5-[2-5]-pro": _span("medium", "xhigh"),
    r"gpt-5-[2-5](?!\d)": _span("none", "xhigh", without="minimal"),
    r"gpt-5-1(?!\d)": _span("none", "high", without="minimal"),
    r"gpt-5-6|gpt-6-sol": _span("none", "max", without="minimal"),
    r"gpt-5($|-mini|-nano|-20)": _span("minimal", "high"),
    r"gpt-6": _span("low", "max"),
    r"o[134]\b|gpt-oss": _span("low", "high"),
    r"gpt-[34]": (),
    r"claude-(opus-4-[78]|(opus|sonnet|fable|mythos)-5)": _span("low", "max"),
    r"claude-(opus|sonnet)-4-6": _span("low", "max", without="xhigh"),
    r"claude-opus-4-5": _span("low", "high"),
    r"gemini-3-pro": ("low", "high"),
    r"gemini-(3|4)": _span("low", "high"),
}


def known_efforts(model_id: str) -> tuple[Effort, ...] | None:
    name = model_id.rpartition("/")[2].lower().replace(".", "-")
    return next((levels for pattern, levels in _KNOWN.items() if re.match(pattern, name)), None)


def resolve(spec: ModelSpec, asked: Effort | None, preferred: Effort | None) -> Effort | None:
    """What the user asked for binds. What the workflow prefers is used where the model has it."""
    levels = sorted(spec.efforts or (), key=LEVELS.index)
    wanted = asked or preferred
    if wanted == "max" and levels:
        return levels[-1]
    if wanted in levels:
        return wanted
    if asked is None or (asked == "max" and spec.efforts is not None):
        return None
    if spec.provider == "relay":
        raise LakatosError(
            f"An effort cannot be passed to {spec.name}. Choose it in the chat window (--effort default)."
        )
    if spec.efforts is None:
        raise LakatosError(
            f"It is not known which efforts {spec.name} takes, so {asked!r} might be ignored. "
            f'List them in lakatos.toml, under [models."{spec.name}"], as efforts = ["low", "high"].'
        )
    raise LakatosError(f"{spec.name} has no effort {asked!r}. It takes: {', '.join(levels) or 'no effort setting'}.")
