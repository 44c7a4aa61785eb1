"""Finds Lean and a Lake project's built libraries. Lake and elan are never run: they may build or download."""

import functools
import json
import os
import re
import shutil
import subprocess
import tomllib
from dataclasses import dataclass
from pathlib import Path

from lakatos import textfiles
from lakatos.errors import LakatosError

_VERSION = re.compile(r"\d+\.\d+\.\d+(?:-rc\d+)?")


@dataclass(frozen=True)
class Toolchain:
    lean: Path
    version: str
    libraries: tuple[Path, ...]


def find(project: Path | None) -> Toolchain:
    libraries = _libraries(project) if project else ()
    pin = project / "lean-toolchain" if project else None
    wanted = textfiles.read(pin).strip() if pin and pin.is_file() else None
    lean = (wanted and _from_elan(wanted)) or _on_path() or (None if wanted else _elan_default())
    if lean is None:
        how = f"Run: elan toolchain install {wanted}" if wanted else "Install it with elan, or conda-forge's lean4."
        raise LakatosError(f"Lean 4 is not installed. {how}")
    version = _version(lean)
    if wanted and (pinned := _VERSION.search(wanted)) and pinned[0] != version:
        raise LakatosError(f"{project} needs Lean {pinned[0]}, not {version}. Run: elan toolchain install {wanted}")
    return Toolchain(lean, version, libraries)


def _on_path() -> Path | None:
    found = shutil.which("lean")
    if found is None:
        return None
    lean = Path(found).resolve()
    elan = lean.with_name("elan")
    is_proxy = lean.name.startswith("elan") or (elan.exists() and elan.stat().st_size == lean.stat().st_size)
    return None if is_proxy else lean


def _elan_home() -> Path:
    return Path(os.environ.get("ELAN_HOME") or "~/.elan").expanduser()


def _from_elan(name: str) -> Path | None:
    if _VERSION.fullmatch(name.removeprefix("v")):
        name = f"leanprover/lean4:v{name.removeprefix('v')}"
    name = re.sub(r":(?=\d)", ":v", name)
    lean = _elan_home() / "toolchains" / name.replace("/", "--").replace(":", "---") / "bin" / "lean"
    return lean.resolve() if lean.is_file() else None


def _elan_default() -> Path | None:
    """The default is often a channel such as `stable`, which has no folder. Then the newest one installed serves."""
    try:
        default = tomllib.loads((_elan_home() / "settings.toml").read_text("utf-8")).get("default_toolchain")
    except (OSError, ValueError):
        default = None
    installed = _elan_home().glob("toolchains/leanprover--lean4---v*/bin/lean")
    newest = max(installed, key=lambda lean: [*map(int, re.findall(r"\d+", lean.parts[-3]))], default=None)
    return (_from_elan(default) if default else None) or (newest.resolve() if newest else None)


@functools.cache
def _version(lean: Path) -> str:
    try:
        said = subprocess.run([lean, "--version"], capture_output=True, text=True, timeout=60).stdout
    except (OSError, subprocess.TimeoutExpired):
        said = ""
    version = re.match(r"Lean \(version (4\.[^,)]+)", said)
    if version is None:
        raise LakatosError(f"{lean} is not a working Lean 4.")
    return version[1]


def _libraries(project: Path) -> tuple[Path, ...]:
    if not any((project / name).is_file() for name in ("lakefile.toml", "lakefile.lean")):
        raise LakatosError(f"{project} is not a Lake project: it has no lakefile.toml or lakefile.lean.")
    built = (package / ".lake/build/lib/lean" for package in (project, *_dependencies(project)))
    libraries = tuple(folder.resolve() for folder in built if folder.is_dir())
    if not libraries:
        raise LakatosError(
            f"{project} has not been built. Run `lake build` there, after `lake exe cache get` for Mathlib."
        )
    return libraries


def _dependencies(project: Path) -> list[Path]:
    path = project / "lake-manifest.json"
    if not path.is_file():
        return []
    try:
        manifest = json.loads(textfiles.read(path))
        fetched = project / (manifest.get("packagesDir") or ".lake/packages")
        return [
            project / package["dir"]
            if package["type"] == "path"
            else fetched / package["name"].strip("«»") / (package.get("subDir") or "")
            for package in manifest["packages"]
        ]
    except (ValueError, KeyError, TypeError, AttributeError):
        raise LakatosError(f"{path} cannot be understood. Run `lake update` in the project.") from None
