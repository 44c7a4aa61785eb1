"""Runs inside the portable sandbox before each script, and mends what Emscripten does otherwise than a system."""

import errno
import os
import sys
import time
from collections.abc import Callable


def _no_shell(command: object) -> int:
    raise OSError(errno.ENOTSUP, "emscripten does not support processes.")  # as subprocess says it


def adapt(cpu_seconds: Callable[[], float]) -> None:
    before = cpu_seconds()

    def used() -> float:
        return cpu_seconds() - before

    def nanoseconds() -> int:
        return int(used() * 1e9)

    # Emscripten's CPU clocks show the time of day, and its os.system would end the sandbox.
    vars(time).update(process_time=used, thread_time=used, process_time_ns=nanoseconds, thread_time_ns=nanoseconds)
    vars(os).update(system=_no_shell)
    vars(sys).update(executable="", _base_executable="")  # it is a path of this machine
    sys.path.remove("")
    sys.path_importer_cache.clear()  # it has the working folder as missing, from before that was mounted
