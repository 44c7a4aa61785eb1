"""Which of the machine's files a sandboxed program can see."""

import functools
import importlib.util
import os
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path

# Never a prefix as a whole: projects live in /usr/src, and conda keeps a user's variables in etc and conda-meta.
_PARTS_OF_A_PREFIX = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "share", "include")
_SYSTEM_DATA = (
    *("/etc/ld.so.cache", "/etc/alternatives", "/etc/fonts", "/etc/papersize", "/etc/texmf", "/var/lib/texmf"),
    *("/nix/store", "/gnu/store"),
)


@functools.cache
def system() -> tuple[Path, ...]:
    programs = [Path(prefix, part) for prefix in ("/", "/usr", "/usr/local") for part in _PARTS_OF_A_PREFIX]
    return (*programs, *map(Path, _SYSTEM_DATA))


def installation(program: Path) -> list[Path]:
    """The program and what it was installed with."""
    if program == Path(sys.executable):
        return _this_python()
    real = program.resolve()
    prefix = next((folder.parent for folder in real.parents[:2] if folder.name == "bin"), None)
    if prefix is None:  # GAP and SageMath, built from source, are run from the top of their tree
        is_built_tree = any((real.parent / part).is_dir() for part in ("lib", "local"))
        return [program, real.parent] if is_built_tree and not _is_personal(real.parent) else [program]
    if _is_personal(prefix):
        stem = program.name.lower()
        own = [path for part in ("lib", "libexec", "share") for path in prefix.glob(f"{part}/{stem}*")]
        return [program, *own, *_shared_libraries(prefix)]
    return [program, *(prefix / part for part in _PARTS_OF_A_PREFIX)]


def _is_personal(folder: Path) -> bool:
    """Whether it is a place for the user's own files, and not only for a program's."""
    home = Path(os.path.expanduser("~")).resolve()  # noqa: PTH111 (Path.home raises where there is none)
    holds_the_user = any(place.is_relative_to(folder) for place in (home, Path.cwd()))
    return holds_the_user or folder == home / ".local" or (folder / ".env").exists()


def _shared_libraries(prefix: Path) -> list[Path]:
    return [*prefix.glob("lib/*.so"), *prefix.glob("lib/*.so.*")]


def _this_python() -> list[Path]:
    """Without the rest of `bin`, since people export keys from `activate`."""
    paths = [Path(sys.executable), Path(sys.prefix, "pyvenv.cfg")]
    for prefix in {Path(sys.prefix), Path(sys.base_prefix), Path(sys.base_exec_prefix)}:
        if _is_personal(prefix.resolve()):
            paths += [*prefix.glob(f"lib*/python{sysconfig.get_python_version()}*"), *_shared_libraries(prefix)]
        else:
            paths += [prefix / "lib", prefix / "lib64"]
    return paths


def python_packages(names: Iterable[str]) -> tuple[list[Path], list[str]]:
    """Their files, and a PYTHONPATH for those outside Python's own folders, as after `pip install --user`."""
    origins = [Path(spec.origin) for spec in map(importlib.util.find_spec, names) if spec and spec.origin]
    packages = [origin.parent if origin.stem == "__init__" else origin for origin in origins]
    return packages, sorted({str(package.parent) for package in packages if not package.is_relative_to(sys.prefix)})


def read_only(paths: Iterable[Path]) -> list[str]:
    """Arguments that show each path that exists under its own name, with the symbolic links that lead to it."""
    links: dict[Path, Path] = {}
    targets = {_follow(path.absolute(), links) for path in paths if os.access(path, os.F_OK)}
    arguments = []
    for target in sorted(targets):
        if targets.isdisjoint(target.parents):
            arguments += ["--ro-bind", str(target), str(target)]
    for link, destination in links.items():
        if targets.isdisjoint(link.parents):
            arguments += ["--symlink", str(destination), str(link)]
    return arguments


def _follow(path: Path, links: dict[Path, Path]) -> Path:
    """Resolve a path that exists, and note in `links` each link on the way."""
    reached = Path("/")
    for part in path.parts[1:]:
        reached = reached.parent if part == ".." else reached / part
        if reached.is_symlink():
            links[reached] = reached.readlink()
            reached = _follow(reached.parent / links[reached], links)
    return reached
