"""Builds the pages' scripts and styles with npm, and fetches Pyodide for the portable sandbox.

Without Node the package is built without the pages, and Deno, from PyPI, fetches Pyodide in npm's place.
"""

import hashlib
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The launcher uses parts of Pyodide that are not public, and tools/portable.py names its Python.
PYODIDE = "314.0.8"
PYODIDE_FILES = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip", "pyodide-lock.json")
PYODIDE_SHA256 = "8545dca6c58d36f0a5f02bb5ef3c09c5cfd11cade21aa26e63a128390c02926f"  # of those, joined
PYODIDE_NOTICE = f"""These are unchanged files of Pyodide {PYODIDE}, under the Mozilla Public License 2.0.
Its source and licence are at https://github.com/pyodide/pyodide. It holds CPython, under the PSF License.
"""


def is_pyodide(folder: Path) -> bool:
    files = [folder / name for name in PYODIDE_FILES if (folder / name).is_file()]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest() == PYODIDE_SHA256


def npm_client() -> list[str]:
    if npm := shutil.which("npm"):
        return [npm, "install", "--no-audit", "--no-fund", "--ignore-scripts"]
    return [shutil.which("deno") or "deno", "install", "--quiet"]


class Assets(BuildHookInterface):
    def dependencies(self) -> list[str]:
        machines = ("x86_64", "aarch64") if platform.libc_ver()[0] == "glibc" else ()
        has_wheel = sys.platform == "darwin" or platform.machine() in ("AMD64", *machines)
        return ["deno>=2.9,<3"] if has_wheel and not shutil.which("npm") else []

    def initialize(self, version: str, build_data: dict[str, object]) -> None:
        self.build_pages()
        self.fetch_pyodide()

    def fetch_pyodide(self) -> None:
        target = Path(self.root, "src/lakatos/tools/pyodide")
        if is_pyodide(target):
            return
        shutil.rmtree(target, ignore_errors=True)
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "package.json").write_text(json.dumps({"dependencies": {"pyodide": PYODIDE}}))
            try:
                for_deno = {"DENO_TLS_CA_STORE": "system,mozilla", "DENO_DIR": str(Path(folder, "cache"))}
                subprocess.run(npm_client(), cwd=folder, env=for_deno | dict(os.environ), check=True)
            except (OSError, subprocess.CalledProcessError) as error:
                self.app.display_warning(f"Pyodide was not fetched, so there will be no portable sandbox: {error}")
                return
            fetched = Path(folder, "node_modules/pyodide")
            if not is_pyodide(fetched):
                raise ValueError(f"The registry's Pyodide {PYODIDE} does not have the expected SHA-256.")
            target.mkdir()
            for name in PYODIDE_FILES:
                shutil.copyfile(fetched / name, target / name)
        (target / "NOTICE").write_text(PYODIDE_NOTICE)

    def build_pages(self) -> None:
        frontend, stamp = Path(self.root, "frontend"), Path(self.root, "src/lakatos/assets/built-from")
        sources = sorted(file for file in [*frontend.iterdir(), *(frontend / "src").rglob("*")] if file.is_file())
        digest = hashlib.sha256(b"".join(file.read_bytes() for file in sources)).hexdigest()
        if stamp.exists() and stamp.read_text() == digest:
            return
        if (npm := shutil.which("npm")) is None:
            self.app.display_warning("npm is not installed, so `lakatos serve` will not work. The rest will.")
            return
        try:
            for command in (["ci", "--no-audit", "--no-fund"], ["run", "build"]):
                subprocess.run([npm, *command], cwd=frontend, check=True)
        except subprocess.CalledProcessError as error:
            self.app.display_warning(f"The pages were not built, so `lakatos serve` will not work: {error}")
            return
        stamp.write_text(digest)
