"""What the files around a TeX document say about building it: latexmkrc, a Makefile, arXiv's 00README."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from lakatos import textfiles
from lakatos.errors import LakatosError

_MOST_FOLDERS = 500  # on a search path
_RECIPES = ("latexmkrc", ".latexmkrc", "Makefile", "makefile", "build.sh", "compile.sh")
_SEARCH_PATH = re.compile(r"(?m)^[^#\n]*?\b(?:TEX|BIB)INPUTS\b['\"} \t]*+(?:[:+?.]?=|,)([^#\n]*+)")
_ENTRY = re.compile(r"(?<![$\w{(./-])[\w./-]++")
_HERE = re.compile(r"\$[({]?(?:CURDIR|PWD|pwd|shell pwd)[)}]?")
_DEFAULT_FILES = re.compile(r"(?m)^[^#\n]*?@default_files\s*+=\s*+\(([^()]*+)\)")
_OLD_USAGE = re.compile(r"(?m)^[ \t]*+(\S++)[ \t]++(toplevel|ignore)")
# An entry of the list `sources`, in JSON or YAML.
_SOURCE = re.compile(r"\{[^{}]*+\}|^[ \t]*+- .*+(?:\n[ \t]++[^-\s].*+)*+", re.M)
_VALUE = r"\b{}['\"]?\s*+:\s*+['\"]?([^'\",}}\n]++)"


def _texts(folder: Path, names: tuple[str, ...]) -> Iterator[str]:
    for file in (folder / name for name in names):
        try:
            if file.is_file() and not file.is_symlink():
                yield textfiles.read(file, 200_000)
        except (LakatosError, OSError):
            continue  # a part that cannot be found without it is named then


def search_path(folder: Path, root: Path) -> list[Path]:
    """The folders under `root` that TEXINPUTS and BIBINPUTS name. The recipes are read, never run."""
    values = [value for text in _texts(folder, _RECIPES) for value in _SEARCH_PATH.findall(text)]
    values += filter(None, map(os.environ.get, ("TEXINPUTS", "BIBINPUTS")))
    entries = dict.fromkeys(entry for value in values for entry in _ENTRY.findall(_HERE.sub(".", value)))

    def folders() -> Iterator[Path]:
        for entry in entries:
            path = Path(os.path.realpath(folder / entry))
            if path.is_relative_to(root) and os.path.isdir(path):  # noqa: PTH112 (never raises)
                yield from _below(path) if entry.endswith("//") else [path]

    return list(islice(folders(), _MOST_FOLDERS))


def _below(top: Path) -> Iterator[Path]:
    for folder, inner, _ in os.walk(top):
        inner[:] = sorted(name for name in inner if not name.startswith("."))
        yield Path(folder)


def usages(folder: Path) -> dict[Path, str]:
    """The files that are declared "toplevel", which TeX starts from, or "ignore"."""
    named = [pair for text in _texts(folder, ("00README.XXX", "00README")) for pair in _OLD_USAGE.findall(text)]
    for text in _texts(folder, ("00README.json", "00README.yaml", "00README.yml")):
        for entry in _SOURCE.findall(text):
            name, usage = (re.search(_VALUE.format(key), entry) for key in ("filename", "usage"))
            named += [(name[1].strip(), usage[1].strip())] if name and usage else []
    for text in _texts(folder, _RECIPES[:2]):
        for files in _DEFAULT_FILES.findall(text):
            named += [(name, "toplevel") for name in re.findall(r"['\"]([^'\"*]++)['\"]", files)]
    return {folder / name: usage for name, usage in named}
