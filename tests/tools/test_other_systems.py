"""What can be checked on Linux of macOS and Windows. `.ci/run` also has mypy read the source as each of them."""

import asyncio
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from lakatos.tools import client_tool
from lakatos.tools.mcp_server import Messenger
from lakatos.tools.sandbox import Sandbox
from tests.support import ROOT

# Only for our own imports, since a library chooses its modules by the system that it finds itself on.
IMPORTING = """import builtins, importlib, pkgutil, sys, lakatos
POSIX_ONLY = {"fcntl", "grp", "posix", "pty", "pwd", "readline", "resource", "syslog", "termios", "tty"}
names = [each.name for each in pkgutil.walk_packages(lakatos.__path__, "lakatos.")]
names = [name for name in names if not name.endswith(("__main__", "migrations.env"))]  # these act when imported
usual = builtins.__import__
def choosy(name, scope=None, *rest, **more):
    if name in POSIX_ONLY and (scope or {}).get("__name__", "").startswith("lakatos"):
        raise ModuleNotFoundError(name)
    return usual(name, scope, *rest, **more)
for name in [name for name in sys.modules if name.startswith("lakatos")]:
    del sys.modules[name]
builtins.__import__ = choosy
print(len([importlib.import_module(name) for name in names]))
"""


def test_every_module_imports_without_those_that_windows_lacks():
    ran = subprocess.run([sys.executable, "-c", IMPORTING], capture_output=True, text=True)
    assert ran.stderr == ""
    assert int(ran.stdout) > 400


AS_MACOS = "import asyncio, ctypes, psutil, pydantic.main, sys, zoneinfo\nsys.platform, psutil.LINUX = 'darwin', False"
ON_MACOS = """import asyncio, pathlib
from lakatos.tools.sandbox import Limits, Sandbox
from lakatos.tools.scripts import run_script
print((sandbox := Sandbox.find()).why_portable)
for code in ("open('a', 'w')", "while True: pass", "import time; held = b'x' * 600 * 2**20; time.sleep(600)"):
    limits, cpu_seconds = Limits(memory_mb=600), 1 if "while" in code else None
    print(asyncio.run(run_script(sandbox, "python", code, pathlib.Path("work"), limits, {}, cpu_seconds)).ended)
"""


def test_the_supervisor_keeps_its_limits_by_the_means_that_macos_has(no_bubblewrap, tmp_path, monkeypatch):
    Path("sitecustomize.py").write_text(AS_MACOS)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path), str(ROOT / "src")]))
    monkeypatch.setenv("LAKATOS_DENO", Sandbox.find().deno)
    ran = subprocess.run([sys.executable, "-c", ON_MACOS], capture_output=True, text=True)
    assert ran.stdout.startswith("Bubblewrap needs Linux"), ran.stderr
    assert (ran.stdout.split()[-3:], os.listdir("work")) == (["exit", "time", "memory"], ["a"])  # noqa: PTH208


def test_without_unix_sockets_a_client_needs_the_password_for_the_tools(tmp_path):
    async def answer(name, arguments):
        return f"{name} {arguments}", False

    async def use():
        with pytest.MonkeyPatch.context() as patch:
            patch.delattr(socket, "AF_UNIX")
            async with client_tool.serving([], answer) as command:
                port, _ = json.loads(Path(command[-1]).read_text())
                (forged := tmp_path / "forged").write_text(json.dumps([port, "guess"]))
                return port, [await Messenger(card).call_tool("add", {}) for card in (Path(command[-1]), forged)]

    port, (right, wrong) = asyncio.run(use())
    assert (type(port), right.content[0].text, right.is_error, wrong.is_error) == (int, "add {}", False, True)
