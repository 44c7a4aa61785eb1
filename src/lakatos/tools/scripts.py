"""Runs a script in Python or in a computer algebra system."""

import os
import re
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from lakatos.errors import LakatosError, suggest
from lakatos.tools import fail_on, mounts
from lakatos.tools.sandbox import INPUTS, Limits, Ran, Sandbox

Language = Literal["python", "sage", "gap", "singular", "gp"]

DESCRIPTIONS: dict[Language, str] = {
    "python": "Python 3 with SymPy, mpmath and NetworkX",
    "sage": "SageMath (show results with print)",
    "gap": "GAP, for groups and discrete algebra (show results with Print)",
    "singular": "Singular, for polynomial ideals and Groebner bases",
    "gp": "PARI/GP, for number theory (put braces around a statement of several lines)",
}
SUFFIXES: dict[Language, str] = {"python": ".py", "sage": ".sage", "gap": ".g", "singular": ".sing", "gp": ".gp"}

_PROGRAMS: dict[Language, str] = {"sage": "sage", "gap": "gap", "singular": "Singular", "gp": "gp"}
_DEBIAN_PACKAGES = {"sage": "sagemath", "gap": "gap-core", "singular": "singular", "gp": "pari-gp"}
_PYTHON_PACKAGES = ("sympy", "mpmath", "networkx")
_DEBIAN_DATA = (Path("/var/lib/gap"), Path("/etc/sagemath"))
_VARIABLES = {
    "PYTHONHASHSEED": "0",
    "PYTHONUNBUFFERED": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONUTF8": "1",
    "MPLBACKEND": "Agg",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
}
# GAP drops a last line of output that has no line end, unless it gets as far as our own Print("\c").
_FINAL_QUIT = re.compile(r"\b(QUIT|quit)\s*;*\s*\Z")
# What `sage FILE` does, without writing a translation beside the file.
_SAGE_DRIVER = """import sys
from sage.all_cmdline import *
exec(compile(sage.repl.preparse.preparse_file(open(sys.argv[1]).read()), "script.sage (preparsed)", "exec"))
"""


def available() -> list[Language]:
    return ["python", *(language for language, program in _PROGRAMS.items() if shutil.which(program))]


def description(sandbox: Sandbox, language: Language) -> str:
    """What a model is told that it has."""
    return DESCRIPTIONS[language]


async def run_script(
    sandbox: Sandbox,
    language: Language,
    code: str,
    folder: Path,
    limits: Limits,
    files: Mapping[str, str | bytes] = {},
    cpu_seconds: float | None = None,
) -> Ran:
    """Run `code` in `folder`, with `files` read-only beside it. An error gives an exit code other than 0."""
    program = _find(language)
    name = f"script{SUFFIXES[language]}"
    inputs = {name: _FINAL_QUIT.sub("", code) + "\n" if language == "gap" else code + "\n"}
    readable = [*mounts.installation(program), *_DEBIAN_DATA]
    variables = dict(_VARIABLES)
    if language == "python":
        packages, search_path = mounts.python_packages(_PYTHON_PACKAGES)
        readable += packages
        # The working folder is searched so that a script can import what an earlier one wrote.
        variables["PYTHONPATH"] = os.pathsep.join([".", *search_path])
    elif language in ("gap", "singular"):
        inputs["fail_on.py"] = Path(fail_on.__file__).read_text()
    command = _command(language, str(program), f"{INPUTS}/{name}", limits)
    # gp silently drops the rest of a file, but not of stdin, when a script resizes the stack.
    stdin = inputs[name] if language == "gp" else ""
    return await sandbox.run(
        command,
        folder,
        limits,
        readable=readable,
        stdin=stdin,
        variables=variables,
        inputs={**files, **inputs},
        cpu_seconds=cpu_seconds,
    )


def _find(language: Language) -> Path:
    if language == "python":
        return Path(sys.executable)
    if language not in _PROGRAMS:
        raise LakatosError(f"Scripts cannot be written in {language!r}; {suggest(language, SUFFIXES)}")
    if found := shutil.which(_PROGRAMS[language]):
        return Path(found).absolute()
    raise LakatosError(
        f"{_PROGRAMS[language]} is not installed (on Debian: apt install {_DEBIAN_PACKAGES[language]}). "
        f"Scripts can be run in: {', '.join(available())}."
    )


def _command(language: Language, program: str, script: str, limits: Limits) -> list[str]:
    failing_on = [sys.executable, "-I", "-S", f"{INPUTS}/fail_on.py"]
    match language:
        case "python":
            return [program, script]
        case "sage":
            return [program, "--python", "-c", _SAGE_DRIVER, script]
        case "gap":
            # --quitonbreak does not cover syntax errors. Unless told otherwise, GAP wraps its output at 80 columns.
            unwrapped = 'SetPrintFormattingStatus("*stdout*", false);'
            options = ["-q", "-b", "-r", "--quitonbreak", "-o", "0", "-x", "4096", "-c", unwrapped]
            return [*failing_on, r"Syntax error: ", program, *options, script, "-c", r'Print("\c");']
        case "singular":
            options = ["-q", "-t", "--no-rc", "--random=1", "--cpus=1"]
            return [*failing_on, r"\n   \? |   \? error occurred", program, *options, "-c", f'< "{script}";']
        case "gp":
            stack = limits.memory_mb * 2**20 * 3 // 4
            defaults = ["recover=0", "debugmem=0", "nbthreads=1", f"parisizemax={stack}"]
            return [program, "-q", "-f", *(word for default in defaults for word in ("-D", default))]
