"""Ctrl-C, counted and not raised, so that it never lands in the middle of a transaction."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

_HANG_UP = getattr(signal, "SIGHUP", None)


@dataclass
class Interrupts:
    on_second: Callable[[], None]
    count: int = 0

    def _note(self, number: int, _frame: Any) -> None:
        # A closing terminal can hang up twice, and nobody is there to mean "leave at once".
        self.count = max(self.count, 1) if number == _HANG_UP else self.count + 1
        if self.count > 1:
            self.on_second()


@contextlib.contextmanager
def counted(on_second: Callable[[], None]) -> Iterator[Interrupts]:
    """`on_second` is for ending a wait in which nobody looks at the count. It runs in the signal handler."""
    interrupts = Interrupts(on_second)
    wanted = [signal.SIGINT, signal.SIGTERM]
    if _HANG_UP is not None and signal.getsignal(_HANG_UP) is not signal.SIG_IGN:  # nohup ignores it
        wanted.append(_HANG_UP)
    if threading.current_thread() is not threading.main_thread():
        wanted = []
    before = {number: signal.signal(number, interrupts._note) for number in wanted}
    try:
        yield interrupts
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
