"""`python portable_bytecode.py` compiles the standard library and the mounted packages into its working folder.

It runs inside the portable sandbox, once for an installation. Otherwise every script would spend seconds on that.
"""

import contextlib
import importlib.util
import marshal
import site
import sys
import zipfile
from pathlib import Path

STDLIB = "stdlib.zip"  # written last, so it says that all is there
PACKAGES = "packages"
_NEVER_STALE = (1).to_bytes(4, "little") + bytes(8)  # PEP 552: a hash that is not checked


def main() -> None:
    if Path(STDLIB).exists():  # another run had its turn first
        return
    sys.pycache_prefix, sys.dont_write_bytecode = str(Path(PACKAGES).absolute()), False
    for package in filter(Path.is_dir, Path(site.getsitepackages()[0]).iterdir()):
        with contextlib.suppress(Exception):  # a script that needs it will say why
            importlib.import_module(package.name)
    archive, draft = next(path for path in sys.path if path.endswith(".zip")), Path(f"{STDLIB}.part")
    with zipfile.ZipFile(archive) as sources, zipfile.ZipFile(draft, "w") as compiled:
        for name in sources.namelist():
            compiled.writestr(name, source := sources.read(name))
            if name.endswith(".py"):
                code = compile(source, f"{archive}/{name}", "exec")
                compiled.writestr(f"{name}c", importlib.util.MAGIC_NUMBER + _NEVER_STALE + marshal.dumps(code))
    draft.replace(STDLIB)


if __name__ == "__main__":
    main()
