"""What an object may be made of."""

import json
import re
from typing import Any

LARGEST = 500_000  # bytes of JSON
DEEPEST = 20
_PIECE = re.compile(
    r'(?:\[[^\[\]"]{0,76}\]|"(?:[^"\\]|\\.)*+"|[^,])++,?'
)  # up to a comma, but for those in a string or a short row


class NotPlain(ValueError):
    pass


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise NotPlain("a key is given twice")
    return found


def _is_not_finite(value: str | float) -> bool:
    try:
        return float(value) - float(value) != 0 and not str(value).isdecimal()  # a long word of digits is no float
    except ValueError:
        return False


def _require_plain(value: Any, depth: int) -> None:
    if depth > DEEPEST:
        raise NotPlain(f"it is nested more than {DEEPEST} deep")
    if value is None or isinstance(value, bool):  # True would count as 1
        raise NotPlain(f"it holds {json.dumps(value)}, and may hold only numbers, strings, lists and mappings")
    if isinstance(value, str | float) and _is_not_finite(value):  # a scorer may well call float() on a string
        raise NotPlain(f"it holds {value!r:.40}, which is no finite number")
    for part in [*value, *value.values()] if isinstance(value, dict) else value if isinstance(value, list) else ():
        _require_plain(part, depth + 1)


def read(text: str) -> Any:
    if len(text.encode(errors="replace")) > LARGEST:
        raise NotPlain(f"it is larger than {LARGEST // 1000} kB")
    try:
        value = json.loads(text, object_pairs_hook=_without_repeats)
    except NotPlain:
        raise
    except RecursionError:
        raise NotPlain(f"it is nested more than {DEEPEST} deep") from None
    except ValueError as error:
        raise NotPlain(f"it is not JSON: {error}") from None
    _require_plain(value, 0)
    return value


def has_decimals(text: str) -> bool:
    found: list[str] = []
    json.loads(text, parse_float=found.append)
    return bool(found)


def canonical(text: str) -> str:
    """In short lines, and with nothing that could pass for markup or for the handle of a claim."""
    lines = [""]
    for piece in _PIECE.findall(json.dumps(read(text), separators=(",", ":"))):
        lines += [""] * (len(lines[-1]) + len(piece) > 78 and bool(lines[-1]))
        lines[-1] += piece
    written = re.sub(r"`|[CS](?=-[0-9a-f]{8})", lambda found: f"\\u{ord(found[0]):04x}", "\n".join(lines)) + "\n"
    read(written)  # it may have grown past the limit
    return written
