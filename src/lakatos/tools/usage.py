"""What a tree of processes holds: threads, CPU time, memory and disk."""

import contextlib
import os
import re
import stat
from collections.abc import Sequence
from pathlib import Path

import psutil

_BLOCK = 4096
# Files that are only mapped do not count: the kernel can drop them, and Lean maps gigabytes of Mathlib.
_RESIDENT = re.compile(rb"^(?:RssAnon|RssShmem|VmSwap|VmPTE):\s+(\d+) kB", re.M)
_PROPORTIONAL = re.compile(rb"^(?:Pss_Anon|Pss_Shmem|SwapPss):\s+(\d+) kB", re.M)


def threads(tree: Sequence[psutil.Process]) -> int:
    count = 0
    for process in tree:
        with contextlib.suppress(psutil.Error):
            count += process.num_threads()
    return count


class CpuClock:
    """The CPU time of a tree whose processes come and go."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._before = _reaped_seconds()
        self._own: dict[psutil.Process, float] = {}

    def read(self, tree: Sequence[psutil.Process]) -> float:
        """Parents come first in `tree`, so a child that ends meanwhile is not counted twice."""
        inherited = _reaped_seconds() - self._before
        for process in tree:
            with contextlib.suppress(psutil.Error):
                times = process.cpu_times()
                self._own[process] = times.user + times.system
                inherited += self._own[process] + times.children_user + times.children_system
        # A parent inherits the time only of the children that it waits for, and only Linux shows that.
        self.seconds = max(self.seconds, inherited, sum(self._own.values()))
        return self.seconds


def _reaped_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def exceeds_memory(tree: Sequence[psutil.Process], cap: int) -> bool:
    """The quick sum counts a page once for each fork that shares it, so an excess is confirmed by the slow one."""
    return sum(map(_resident, tree)) > cap and sum(map(_proportional, tree)) > cap


def _resident(process: psutil.Process) -> int:
    with contextlib.suppress(OSError, psutil.Error):
        return sum(_sizes(process, "status", _RESIDENT)) if psutil.LINUX else process.memory_info().rss
    return 0


def _proportional(process: psutil.Process) -> int:
    with contextlib.suppress(OSError):
        if len(sizes := _sizes(process, "smaps_rollup", _PROPORTIONAL)) > 1:  # old kernels give only the swap
            return sum(sizes)
    return _resident(process)


def _sizes(process: psutil.Process, name: str, fields: re.Pattern[bytes]) -> list[int]:
    # Any live thread will do. The first one shows nothing once it has exited.
    for thread in Path(f"/proc/{process.pid}/task").iterdir():
        with contextlib.suppress(ProcessLookupError, FileNotFoundError):
            if found := fields.findall((thread / name).read_bytes()):
                return [int(kilobytes) * 1024 for kilobytes in found]
    return []


def _allocated(file: os.stat_result) -> int:
    return getattr(file, "st_blocks", 0) * 512  # Windows does not say


def nameless_bytes(tree: Sequence[psutil.Process]) -> int:
    """The size of files that are open but in no folder. Only Linux shows them."""
    sizes = {}
    for process in tree:
        with contextlib.suppress(OSError):
            for descriptor in Path(f"/proc/{process.pid}/fd").iterdir():
                with contextlib.suppress(OSError):
                    file = descriptor.stat()
                    if stat.S_ISREG(file.st_mode) and not file.st_nlink:
                        sizes[file.st_dev, file.st_ino] = _allocated(file)
    return sum(sizes.values())


def folder_bytes(folder: str, stop_past: float = float("inf")) -> float:
    """Every entry counts as a block at least. A part that cannot be looked into counts as infinite."""
    total, waiting = 0, [folder]
    while waiting and total <= stop_past:
        try:
            with os.scandir(waiting.pop()) as entries:
                for entry in entries:
                    with contextlib.suppress(FileNotFoundError):
                        found = entry.stat(follow_symlinks=False)
                        total += max(found.st_size, _allocated(found), _BLOCK)
                        if stat.S_ISDIR(found.st_mode):
                            waiting.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            return float("inf")
    return total
