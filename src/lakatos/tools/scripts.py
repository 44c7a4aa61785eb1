"""Runs a script in Python or in a computer algebra system."""

import re
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from lakatos.errors import LakatosError, suggest
from lakatos.tools import fail_on, inventory, mounts, python_scripts
from lakatos.tools.sandbox import INPUTS, Limits, Ran, Sandbox

Language = Literal["python", "sage", "gap", "singular", "gp"]

_DESCRIPTIONS: dict[Language, str] = {
    "sage": "SageMath (show results with print)",
    "gap": "GAP, for groups and discrete algebra (show results with Print)",
    "singular": "Singular, for polynomial ideals and Groebner bases",
    "gp": "PARI/GP, for number theory (put braces around a statement of several lines)",
}
SUFFIXES: dict[Language, str] = {"python": ".py", "sage": ".sage", "gap": ".g", "singular": ".sing", "gp": ".gp"}

_PROGRAMS: dict[Language, str] = {"sage": "sage", "gap": "gap", "singular": "Singular", "gp": "gp"}
_DEBIAN_PACKAGES = {"sage": "sagemath", "gap": "gap-core", "singular": "singular", "gp": "pari-gp"}
_DEBIAN_DATA = (Path("/var/lib/gap"), Path("/etc/sagemath"))
# GAP drops a last line of output that has no line end, unless it gets as far as our own Print("\c").
_FINAL_QUIT = re.compile(r"\b(QUIT|quit)\s*;*\s*\Z")
# What `sage FILE` does, without writing a translation beside the file.
_SAGE_DRIVER = """import sys
from sage.all_cmdline import *
exec(compile(sage.repl.preparse.preparse_file(open(sys.argv[1]).read()), "script.sage (preparsed)", "exec"))
"""


def available() -> list[Language]:
    return ["python", *(language for language, program in _PROGRAMS.items() if shutil.which(program))]


def runnable(sandbox: Sandbox) -> list[Language]:
    return available() if sandbox.runs_programs else ["python"] if sandbox.can_run else []


def description(sandbox: Sandbox, language: Language) -> str:
    """What a model is told that it has. For Python, each package and compiler has been tried in that sandbox."""
    return inventory.in_words(sandbox) if language == "python" else _DESCRIPTIONS[language]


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
    if language == "python":
        given = {**files, "script.py": code + "\n"}
        return await python_scripts.run(sandbox, "script.py", given, folder, limits, cpu_seconds)
    program = _find(language)
    name = f"script{SUFFIXES[language]}"
    inputs = {name: _FINAL_QUIT.sub("", code) + "\n" if language == "gap" else code + "\n"}
    readable = [*mounts.installation(program), *_DEBIAN_DATA]
    if language in ("gap", "singular"):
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
        variables=python_scripts.VARIABLES,
        inputs={**files, **inputs},
        cpu_seconds=cpu_seconds,
    )


def _find(language: Language) -> Path:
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
        case _:
            stack = limits.memory_mb * 2**20 * 3 // 4
            defaults = ["recover=0", "debugmem=0", "nbthreads=1", f"parisizemax={stack}"]
            return [program, "-q", "-f", *(word for default in defaults for word in ("-D", default))]
