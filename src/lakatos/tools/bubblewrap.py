"""The arguments that make bubblewrap a sandbox."""

import os
import platform
import re
import shutil
import stat
import sys
from collections.abc import Iterable
from pathlib import Path

from lakatos.tools import mounts

FOLDER = "/sandbox/work"
INPUTS = "/sandbox/input"

_ACCOUNTS = {"passwd": "sandbox:x:1000:1000::/tmp:/bin/sh\n", "group": "sandbox:x:1000:\n"}
_DEVICES = ("null", "zero", "full", "random", "urandom", "tty")


def walls(folder: Path, scratch: Path, visible: Iterable[Path], disk_bytes: int) -> list[str]:
    """`scratch` is a private folder that lasts as long as the run and has the inputs in `input`."""
    arguments = ["--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"]
    arguments += ["--uid", "1000", "--gid", "1000", "--hostname", "sandbox", "--new-session", "--die-with-parent"]
    arguments += ["--proc", "/proc", "--dev", "/dev", *_private_devices(scratch)]
    for memory_backed in ("/tmp", "/dev/shm"):  # multiprocessing keeps its locks in /dev/shm
        arguments += ["--size", str(disk_bytes), "--tmpfs", memory_backed]
    arguments += mounts.read_only([*mounts.system(), *visible])
    for name, text in _ACCOUNTS.items():
        (scratch / name).write_text(text)
        arguments += ["--ro-bind", str(scratch / name), f"/etc/{name}"]
    arguments += ["--ro-bind", str(scratch / "input"), INPUTS, "--bind", str(folder), FOLDER, "--chdir", FOLDER]
    # / and /dev would take files without a cap, and root needs no capability to write to /proc/sys.
    for mount in ("/proc", "/dev", "/"):
        arguments += ["--remount-ro", mount]
    return arguments


def _private_devices(scratch: Path) -> list[str]:
    """Root owns the machine's /dev/null and could change its mode even without capabilities, so it gets copies."""
    if sys.platform != "linux":
        return []
    arguments = []
    for name in _DEVICES if os.geteuid() == 0 else ():
        try:
            os.mknod(scratch / name, stat.S_IFCHR | 0o600, Path("/dev", name).stat().st_rdev)
            (scratch / "null").open("rb").close()  # fails on a file system that is mounted nodev
        except OSError:
            break
        arguments += ["--dev-bind", str(scratch / name), f"/dev/{name}"]
    return arguments


def thread_limit(threads: int) -> list[str]:
    """A prefix that has the kernel refuse further forks. Before Linux 5.14 it would count all the user's processes."""
    prlimit = shutil.which("prlimit", path="/usr/bin:/bin")
    kernel = [int(number) for number in re.findall(r"\d+", platform.release())[:2]]
    return [prlimit, f"--nproc={threads}:{threads}", "--"] if prlimit and kernel >= [5, 14] else []
