"""Builds the pages' scripts and styles with npm. Without Node the package is built without them."""

import hashlib
import shutil
import subprocess
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Assets(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, object]) -> None:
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
