"""Runs a Python script alike in either sandbox."""

import contextlib
import os
import sys
from collections.abc import Mapping
from pathlib import Path

from lakatos.tools import mounts, portable, portable_bytecode
from lakatos.tools.sandbox import FOLDER, INPUTS, Limits, Ran, Sandbox

VARIABLES = {
    "PYTHONHASHSEED": "0",
    "PYTHONUNBUFFERED": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONUTF8": "1",
    "MPLBACKEND": "Agg",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
}
# SymPy would take up FLINT, and a stored script might print otherwise once that is installed.
_OWN_VARIABLES = VARIABLES | {"SYMPY_GROUND_TYPES": "python"}


async def run(
    sandbox: Sandbox,
    script: str,
    inputs: Mapping[str, str | bytes],
    folder: Path,
    limits: Limits,
    cpu_seconds: float | None = None,
) -> Ran:
    """`script` is one of `inputs`. The working folder is searched, so it can import what an earlier one wrote."""
    if sandbox.deno:
        await _compile_once(sandbox)
        variables = _OWN_VARIABLES | {"PYTHONPATH": FOLDER}
        return await sandbox.run_portable(
            script, folder, limits, variables=variables, inputs=inputs, cpu_seconds=cpu_seconds
        )
    packages, search_path = mounts.python_packages(portable.PACKAGES)
    return await sandbox.run(
        [sys.executable, f"{INPUTS}/{script}"],
        folder,
        limits,
        readable=packages,
        variables=_OWN_VARIABLES | {"PYTHONPATH": os.pathsep.join([".", *search_path])},
        inputs=inputs,
        cpu_seconds=cpu_seconds,
    )


async def _compile_once(sandbox: Sandbox) -> None:
    """Where the cache cannot be written, scripts only start more slowly."""
    if portable.has_bytecode():
        return
    with contextlib.suppress(OSError):
        (folder := portable.bytecode_folder()).mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            inputs = {"compile.py": Path(portable_bytecode.__file__).read_bytes()}
            await sandbox.run_portable("compile.py", folder, Limits(), variables=_OWN_VARIABLES, inputs=inputs)
