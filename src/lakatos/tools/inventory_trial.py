"""Runs inside a sandbox, tries each module and program of names.json, and leaves a file for each that works."""

import contextlib
import importlib
import json
import subprocess
from pathlib import Path

_SOURCES = {
    "cc": ("trial.c", '#include <stdio.h>\nint main(void) { return puts("") < 0; }\n'),
    "c++": ("trial.cpp", "#include <vector>\nint main() { return std::vector<int>(1)[0]; }\n"),
}


def _try(name: str) -> None:
    if name in _SOURCES:
        file, source = _SOURCES[name]
        Path(file).write_text(source)
        subprocess.run([name, file, "-o", "trial"], check=True)
        subprocess.run(["./trial"], check=True)
    elif name.endswith("geng"):
        subprocess.run([name, "3"], check=True)
    else:
        importlib.import_module(name)


if __name__ == "__main__":
    for each in json.loads(Path(__file__).with_name("names.json").read_bytes()):
        with contextlib.suppress(Exception):
            _try(each)
            Path(f"{each}.works").touch()
