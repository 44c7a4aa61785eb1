"""What can be checked on Linux of macOS and Windows. `.ci/run` also has mypy read the source as each of them."""

import asyncio
import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from lakatos.tools import client_tool
from lakatos.tools.mcp_server import Messenger

# Only for our own imports, since a library chooses its modules by the system that it finds itself on.
IMPORTING = """import builtins, importlib, pkgutil, sys, lakatos
POSIX_ONLY = {"fcntl", "grp", "posix", "pty", "pwd", "readline", "resource", "syslog", "termios", "tty"}
names = [each.name for each in pkgutil.walk_packages(lakatos.__path__, "lakatos.") if "__main__" not in each.name]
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
