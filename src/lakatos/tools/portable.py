"""The arguments that make Deno a sandbox for Python, which runs in it as WebAssembly (Pyodide).

Deno's permissions are the wall. In front of it, Python is given no JavaScript globals and can compile no JavaScript.
"""

import functools
import json
import os
import re
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from lakatos.tools import cache, mounts, portable_bytecode, portable_site, supervisor
from lakatos.tools.bubblewrap import FOLDER, INPUTS

PACKAGES = ("sympy", "mpmath", "networkx")  # pure Python, so this installation's copies serve
BREAKDOWN = "The portable sandbox broke down"

_PYODIDE = Path(__file__).resolve().with_name("pyodide")  # hatch_build.py puts it there
_LAUNCHER = _PYODIDE.with_name("portable_launcher.mjs")
_SITE_PACKAGES = "/lib/python3.14/site-packages"
_BYTECODE = "/sandbox/bytecode"
_OLDEST_DENO = (2, 9)
_STACK_KB = 3500 if sys.platform == "win32" else 7000  # nearly all that Deno has, for deep recursion
_CLOSED = (
    *("--no-prompt", "--no-lock", "--no-remote", "--no-npm", "--no-code-cache", "--cached-only"),
    *("--deny-net", "--deny-import", "--deny-env", "--deny-run", "--deny-ffi", "--deny-sys", "--quiet"),
    "--v8-flags=--disallow-code-generation-from-strings,"
    f"--stack-size={_STACK_KB},--wasm-stack-switching-stack-size={_STACK_KB}",
)


def find() -> tuple[str | None, str | None]:
    """A Deno that has been seen to start, or else why there is no portable sandbox."""
    given = os.environ.get("LAKATOS_DENO")
    if given == "none":
        return None, "LAKATOS_DENO turns the portable sandbox off."
    try:
        if not given:
            import deno

            given = deno.find_deno_bin()
    except (ImportError, FileNotFoundError):
        return None, "For the portable sandbox, run this in Lakatos's folder: pip install '.[portable]'"
    if not (_PYODIDE / "pyodide.mjs").exists():
        return None, "Lakatos was built without Pyodide, which the portable sandbox needs. Install it again, online."
    return _probe(str(Path(given).absolute()))


@functools.cache
def _probe(deno: str) -> tuple[str | None, str | None]:
    try:
        said = subprocess.run([deno, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=60).stdout
    except (OSError, subprocess.TimeoutExpired) as error:
        return None, f"The portable sandbox cannot start {deno} ({type(error).__name__})."
    version = re.match(rb"deno (\d+)\.(\d+)", said)
    if not version or tuple(map(int, version.groups())) < _OLDEST_DENO:
        return None, f"The portable sandbox needs Deno {'.'.join(map(str, _OLDEST_DENO))} or later, and {deno} is not."
    return deno, None


def _packages() -> list[Path]:
    return [package.resolve() for package in mounts.python_packages(PACKAGES)[0]]


def bytecode_folder() -> Path:
    sources = [_PYODIDE / "python_stdlib.zip", *(package / "__init__.py" for package in _packages())]
    return cache.place("bytecode", sources).resolve()


def has_bytecode() -> bool:
    return os.access(bytecode_folder() / portable_bytecode.STDLIB, os.R_OK)


def walls(folder: Path, scratch: Path, readable: list[Path]) -> list[str]:
    """Deno makes no symbolic link without a permission for every path, and the folder is swept of any before a run."""
    allowed = {"read": [str(path) for path in (folder, *readable)], "write": [str(folder)]}
    config = scratch / "deno.json"  # on the command line, a comma in a path would split it
    config.write_text(json.dumps({"permissions": {"script": allowed}}))
    return ["run", *_CLOSED, f"--config={config}", "--permission-set=script"]


def command(deno: str, script: str, folder: Path, scratch: Path, variables: Mapping[str, str]) -> list[str]:
    """`scratch` is a private folder that lasts as long as the run and has the inputs in `input`."""
    shown = {FOLDER: folder, INPUTS: scratch / "input"} | {f"{_SITE_PACKAGES}/{it.name}": it for it in _packages()}
    variables, stdlib = {"HOME": "/tmp", "LANG": "C.UTF-8", "_": "python", **variables}, None
    if has_bytecode():
        shown[_BYTECODE] = bytecode_folder()
        variables["PYTHONPYCACHEPREFIX"] = f"{_BYTECODE}/{portable_bytecode.PACKAGES}"
        stdlib = str(shown[_BYTECODE] / portable_bytecode.STDLIB)
    orders = {
        "script": f"{INPUTS}/{script}",
        "folder": FOLDER,
        "mounts": {inside: str(real) for inside, real in shown.items()},
        "variables": variables,
        "stdlib": stdlib,
        "site": Path(portable_site.__file__).read_text(encoding="utf-8"),
        "begun": supervisor.BEGUN.decode(),
        "breakdown": BREAKDOWN,
    }
    return [deno, *walls(folder, scratch, [_PYODIDE, *shown.values()]), str(_LAUNCHER), json.dumps(orders)]


def environment(scratch: Path) -> dict[str, str]:
    """Deno's own. Its storage (localStorage, the Cache API) needs no permission, so its folders lie under a file."""
    nowhere = dict.fromkeys(("DENO_DIR", "TMPDIR", "TMP", "TEMP"), str(_LAUNCHER / "nowhere"))
    home = dict.fromkeys(("HOME", "USERPROFILE"), str(scratch / "tmp"))
    return nowhere | home | {"DENO_NO_UPDATE_CHECK": "1", "DENO_NO_PACKAGE_JSON": "1", "NO_COLOR": "1"}
