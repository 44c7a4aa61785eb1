"""Results go to standard output and everything else to standard error. Models' text is never markup."""

import json
import re
import sys
from collections.abc import Sequence
from typing import Any

_TERMINAL_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def safe(text: str) -> str:
    return _TERMINAL_CONTROLS.sub("\ufffd", text)


def result(text: str) -> None:
    print(safe(text), flush=True)


def verbatim(text: str) -> None:
    """Exact, and in UTF-8 whatever the locale, when it goes to a file or a pipe."""
    if sys.stdout.isatty():
        sys.stdout.write(safe(text))
    else:
        sys.stdout.buffer.write(text.encode())


def remark(text: str) -> None:
    print(safe(text), file=sys.stderr, flush=True)


def as_json(value: Any) -> None:
    print(json.dumps(value), flush=True)


def show(is_json: bool, data: Any, words: str) -> None:
    as_json(data) if is_json else result(words)


def agrees(question: str) -> bool:
    remark(f"{question} [y/N]")
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def table(rows: Sequence[Sequence[object]]) -> str:
    """Plain columns that never cut or wrap an id, so that it can be copied."""
    cells = [[" ".join(str(cell).split()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def clock(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
