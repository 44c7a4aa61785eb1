"""What a Python script really has inside a sandbox, and whether it failed for want of something."""

import contextlib
import functools
import importlib.util
import json
import re
import shutil
import sys
import tempfile
from pathlib import Path

from lakatos import textfiles
from lakatos.coroutines import wait_for
from lakatos.errors import LakatosError
from lakatos.plurals import listed
from lakatos.tools import cache, portable, python_scripts
from lakatos.tools.sandbox import SYSTEM_PATH, Limits, Ran, Sandbox

# By the module whose import proves it.
_MODULES = {
    "sympy": "SymPy",
    "mpmath": "mpmath",
    "networkx": "NetworkX",
    "numpy": "NumPy",
    "scipy.optimize": "SciPy",
    "pysat.solvers": "`pysat` (SAT solvers)",
    "ortools.sat.python.cp_model": "`ortools` (CP-SAT)",
    "pynauty": "`pynauty` (canonical labels and automorphisms of graphs)",
    "flint": "`flint` (fast exact integers, rationals, polynomials and matrices, and ball arithmetic)",
    "gmpy2": "`gmpy2`",
}
_PROGRAMS = {
    "cc": "the C compiler `cc`",
    "c++": "the C++ compiler `c++`",
    "geng": "nauty's `geng`",
    "nauty-geng": "nauty's `nauty-geng`",
}
_PORTABLE = (
    "; it runs as 32-bit WebAssembly, two or three times slower than usual, in one process with no subprocess, "
    "threads or signals"
)
_TRIAL = Path(__file__).with_name("inventory_trial.py")
_MISSING_MODULE = re.compile(r"^ModuleNotFoundError: No module named '([\w.]+)'$", re.M)
_NOT_PORTABLE = re.compile(
    rf"^(?:{portable.BREAKDOWN}.*|MemoryError.*|OverflowError: .*(?:C ssize_t|C long|index-sized integer).*"
    r"|OSError: \[Errno (?:52|138)\].*|RuntimeError: can't start new thread|NotImplementedError: This Python build.*"
    r"|AttributeError: module '(?:os|signal)' has no attribute.*)\s*\Z",
    re.M,
)


def installed(sandbox: Sandbox) -> dict[str, Path]:
    """What may work there, with a file of each. It tries nothing, so it is quick."""
    found = {}
    for module in portable.PACKAGES if sandbox.deno else _MODULES:
        if (spec := importlib.util.find_spec(module.partition(".")[0])) and spec.origin:
            found[module] = Path(spec.origin)
    for name in () if sandbox.deno else _PROGRAMS:
        if program := shutil.which(name, path=SYSTEM_PATH):
            found[name] = Path(program)
    return found


def fingerprint(sandbox: Sandbox) -> str:
    """It changes with the kind of sandbox, and with what is installed for it."""
    return " ".join(["portable" if sandbox.deno else "native", *installed(sandbox)])


def in_words(sandbox: Sandbox) -> str:
    if not sandbox.can_run:
        return "Python 3, which needs a sandbox"
    working = _working(sandbox, tuple(installed(sandbox).items()))
    modules, programs = (listed(words[name] for name in words if name in working) for words in (_MODULES, _PROGRAMS))
    said = f"Python 3 with {modules}" if modules else "Python 3"
    if sandbox.deno:
        return f"{said}, and no other package{_PORTABLE}"
    said += f"; through subprocess, {programs}" * bool(programs)
    return said + "; no C compiler" * ("cc" not in working)


@functools.cache
def _working(sandbox: Sandbox, candidates: tuple[tuple[str, Path], ...]) -> list[str]:
    """The trial takes seconds, so a full success is kept on disk. What failed may be mended by the next time."""
    names = [name for name, _ in candidates]
    files = [Path(sys.executable), _TRIAL, *(file for _, file in candidates)]
    mark = cache.place("tried", files, sandbox.bwrap, sandbox.deno)
    with contextlib.suppress(OSError):
        if mark.exists():
            return names
    with tempfile.TemporaryDirectory(prefix="lakatos-", ignore_cleanup_errors=True) as folder:
        given = {"script.py": _TRIAL.read_bytes(), "names.json": json.dumps(names).encode()}
        with contextlib.suppress(LakatosError):  # the first script will say why the sandbox fails
            wait_for(python_scripts.run(sandbox, "script.py", given, Path(folder), Limits(seconds=120)))
        working = [name for name in names if Path(folder, f"{name}.works").exists()]
    if working == names:
        with contextlib.suppress(OSError):
            textfiles.write(mark, "\n".join(names))
    return working


def missing_module(ran: Ran) -> str | None:
    """The module for want of which a Python script ended."""
    found = _MISSING_MODULE.fullmatch(ran.output.rstrip().rpartition("\n")[2])
    return found[1].partition(".")[0] if found and not ran.ok else None


def beyond_portable(ran: Ran) -> str | None:
    """The error, if a script ended on something that only the portable sandbox cannot do."""
    found = _NOT_PORTABLE.search(ran.output) if ran.portable and not ran.ok else None
    return found[0].strip()[:200] if found else None
