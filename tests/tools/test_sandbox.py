import asyncio
import os
import signal
import socket
import stat
import subprocess
import sys
import time
import uuid
import venv
from pathlib import Path

import psutil
import pytest
from pydantic import ValidationError

from lakatos.errors import LakatosError
from lakatos.tools import mounts
from lakatos.tools.sandbox import FOLDER, INPUTS, Limits, Sandbox
from tests.support import ROOT

OPTED_IN = Sandbox(bwrap=None, problem="None here.", allow_unsandboxed=True)


@pytest.fixture
def sandbox(program):
    program("bwrap")
    found = Sandbox.find()
    assert found.problem is None
    return found


@pytest.fixture(params=["sandboxed", "opted in"])
def either(request):
    return request.getfixturevalue("sandbox") if request.param == "sandboxed" else OPTED_IN


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "work"


@pytest.fixture
def python(folder):
    def run(sandbox, code, readable=(), **limits):
        command = [sys.executable, "-uc", f"import os, sys, time\n{code}"]
        return asyncio.run(sandbox.run(command, folder, Limits(**{"seconds": 60} | limits), readable=readable))

    return run


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def processes_with(mark):
    return [each for each in psutil.process_iter(["cmdline"]) if mark in " ".join(each.info["cmdline"] or [])]


def test_a_command_gets_its_inputs_and_leaves_its_files(either, folder):
    script = f'cat - {INPUTS}/given; echo "$COLOUR" >&2; pwd; echo kept > note; exit 3'
    options = {"stdin": "typed\n", "inputs": {"given": "filed\n"}, "variables": {"COLOUR": "red"}}
    ran = asyncio.run(either.run(["sh", "-c", script], folder, Limits(), **options))
    assert ran.output == f"typed\nfiled\nred\n{FOLDER}\n"
    assert (ran.exit_code, ran.ended, ran.ok, ran.truncated) == (3, "exit", False, False)
    assert ran.sandboxed == (either is not OPTED_IN)
    assert (folder / "note").read_text() == "kept\n"


HOLD = "held = b'x' * {} * 2**20; time.sleep(60)"


@pytest.mark.parametrize(
    ("code", "limits", "ended"),
    [
        ("while True: pass", {"seconds": 0.3}, "time"),
        ("os.close(1); os.close(2); time.sleep(60)", {"seconds": 0.3}, "time"),
        (HOLD.format(200), {"memory_mb": 100}, "memory"),
        ("os.fork(); os.fork(); " + HOLD.format(40), {"memory_mb": 100}, "memory"),
        (
            "if os.fork(): time.sleep(60)\nif os.fork(): sys.exit()\nos.setsid(); " + HOLD.format(200),
            {"memory_mb": 100},
            "memory",
        ),
        ("for _ in range(300):\n    if not os.fork(): break\ntime.sleep(60)", {"processes": 8}, "processes"),
        ("while True: print('x' * 1000)", {}, "output"),
        ("for n in range(200): open(str(n), 'wb').write(bytes(2**18))\ntime.sleep(60)", {"disk_mb": 2}, "disk"),
        ("for n in range(1000): open(str(n), 'w').close()", {"disk_mb": 1}, "disk"),
        ("open('big', 'wb').write(bytes(2**24))", {"disk_mb": 2}, "disk"),
        ("for _ in range(9): os.write(os.memfd_create(''), bytes(2**20))\ntime.sleep(60)", {"disk_mb": 2}, "disk"),
    ],
    ids=["loop", "silent", "memory", "children", "orphan", "forks", "output", "files", "empty", "big", "nameless"],
)
def test_a_limit_ends_the_whole_tree(either, python, code, limits, ended):
    mark = uuid.uuid4().hex
    ran = python(either, f"{code}  # {mark}", **limits)
    assert (ran.ended, ran.exit_code, ran.ok) == (ended, None, False)
    assert len(ran.output) < 20_100
    assert not processes_with(mark)


BURN = "while time.process_time() < 0.2: pass"


@pytest.mark.parametrize("reaping", ["os.wait()", "signal.signal(signal.SIGCHLD, signal.SIG_IGN); time.sleep(0.3)"])
def test_the_cpu_time_of_ended_children_counts(either, folder, reaping):
    code = f"import os, signal, time\nwhile os.fork(): {reaping}\n{BURN}"
    ran = asyncio.run(either.run([sys.executable, "-c", code], folder, Limits(seconds=60), cpu_seconds=0.7))
    assert ran.ended == "time"
    assert 0.7 <= ran.cpu_seconds < 10


def test_cpu_time_is_reported_and_sleep_is_not_in_it(either, python):
    ran = python(either, f"time.sleep(1)\nif os.fork(): os.wait()\n{BURN}")
    assert 0.35 <= ran.cpu_seconds < 1


def test_reserved_and_shared_memory_is_not_held_against_a_program(sandbox, python):
    code = "import mmap; room = mmap.mmap(-1, 2**30, mmap.MAP_PRIVATE); held = b'x' * 2**26\n"
    assert python(sandbox, code + "os.fork(); os.fork(); time.sleep(0.4)", memory_mb=150).ok


def test_an_overfilled_folder_can_be_emptied(sandbox, python, folder):
    folder.mkdir()
    (folder / "big").write_bytes(bytes(2**22))
    assert python(sandbox, "time.sleep(0.1); os.remove('big')", disk_mb=1).ok


def test_long_output_keeps_its_head_and_tail_as_text(sandbox, python):
    ran = python(sandbox, r"os.write(1, b'head\0\xff' + 'é'.encode() * 5000 + b'tail')", output_bytes=101)
    assert ran.ok
    assert ran.truncated
    assert ran.output.startswith("head\ufffd\ufffdé")
    assert ran.output.endswith("étail")
    assert "9,909 bytes left out" in ran.output


def test_no_variable_is_inherited(either, python, monkeypatch):
    monkeypatch.setenv("MADE_UP_API_KEY", "made-up-value")
    ran = python(either, "print(os.environ)")
    assert "PATH" in ran.output
    assert "made-up-value" not in ran.output


def test_no_other_process_or_outside_file_is_seen(sandbox, python, tmp_path):
    (tmp_path / "secret").write_text("hidden")
    (tmp_path / "lent").write_text("shown")
    outside = [str(path) for path in (tmp_path / "secret", ROOT / "pyproject.toml", "/etc/hostname")]
    code = f"""print(open({str(tmp_path / "lent")!r}).read(), any(map(os.path.exists, {outside})))
print(sorted(name for name in os.listdir('/proc') if name.isdigit()))"""
    assert python(sandbox, code, [tmp_path / "lent"]).output == "shown False\n['1', '2']\n"


def test_only_the_folder_and_capped_memory_are_writable(sandbox, python, tmp_path):
    (tmp_path / "lent").mkdir()
    places = ["/", "/etc", "/dev", "/usr/lib", "/proc/sys/kernel/core_pattern", INPUTS, str(tmp_path / "lent")]
    code = f"""print([place for place in {[*places, ".", "/tmp"]} if os.access(place, os.W_OK)])
print([os.statvfs(place).f_blocks * os.statvfs(place).f_frsize >> 20 for place in ('/tmp', '/dev/shm')])"""
    assert python(sandbox, code, [tmp_path / "lent"], disk_mb=3).output == "['.', '/tmp']\n[3, 3]\n"


def test_there_is_no_privilege_to_use_or_to_gain(sandbox, python):
    code = """import ctypes, socket
print(next(line for line in open('/proc/self/status') if line.startswith('CapEff')).split()[1].strip('0') or 'none')
print(ctypes.CDLL(None).unshare(0x10000000))
socket.socket(socket.AF_VSOCK)"""
    output = python(sandbox, code).output
    assert output.startswith("none\n-1\n")
    assert "PermissionError" in output


def test_the_machines_loopback_is_out_of_reach(sandbox, python):
    with socket.create_server(("127.0.0.1", 0)) as server:
        code = f"import socket; socket.create_connection({server.getsockname()})"
        assert "ConnectionRefusedError" in python(sandbox, code).output
        assert python(OPTED_IN, code).ok


def test_only_plain_files_are_left_in_the_folder(sandbox, python, folder, tmp_path):
    (tmp_path / "secret").write_text("hidden")
    code = f"""os.mkdir('shut'); os.symlink({str(tmp_path)!r}, 'shut/out'); os.mkfifo('shut/pipe'); os.chmod('shut', 0)
open('program', 'w').close(); os.chmod('program', 0o6755)
for _ in range(40): os.mkdir('d' * 200); os.chdir('d' * 200)
os.symlink({str(tmp_path / "secret")!r}, 'deep')"""
    python(sandbox, code)
    assert [path.name for path in folder.rglob("*") if not stat.S_ISDIR(path.lstat().st_mode)] == ["program"]
    assert stat.S_IMODE((folder / "program").stat().st_mode) == 0o755
    assert stat.S_IMODE((folder / "shut").stat().st_mode) == 0o700
    assert (tmp_path / "secret").read_text() == "hidden"


def test_runs_in_one_folder_take_turns(sandbox, folder):
    command = ["sh", "-c", "mkdir turn && sleep 0.3 && rmdir turn"]

    async def both():
        return await asyncio.gather(*(sandbox.run(command, folder, Limits()) for _ in range(2)))

    assert [ran.ok for ran in asyncio.run(both())] == [True, True]


def test_a_supervisor_serves_again_with_nothing_left_over_and_a_dead_one_is_replaced(sandbox, python):
    def supervisor():
        return psutil.Process(int(python(OPTED_IN, "print(os.getppid())").output))

    first = supervisor()
    descriptors = first.num_fds()
    assert python(sandbox, "os.fork(); time.sleep(60)", seconds=0.1).ended == "time"
    assert (supervisor(), first.num_fds(), first.children()) == (first, descriptors, [])
    first.kill()
    os.waitid(os.P_PID, first.pid, os.WEXITED | os.WNOWAIT)
    assert supervisor() != first


def test_a_supervisor_that_fails_says_why(folder, tmp_path):
    (tmp_path / "program").write_text("neither a script nor a binary")
    (tmp_path / "program").chmod(0o755)
    with pytest.raises(LakatosError, match=r"The sandbox failed: .*Exec format error"):
        asyncio.run(OPTED_IN.run([str(tmp_path / "program")], folder, Limits()))


def test_cancelling_ends_the_command(either, folder):
    mark = uuid.uuid4().hex

    async def cancel():
        task = asyncio.create_task(either.run(["sh", "-c", f"ln -s / up; sleep 600; : {mark}"], folder, Limits()))
        await asyncio.to_thread(wait_until, (folder / "up").is_symlink)
        assert processes_with(mark)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(cancel())
    assert not processes_with(mark)
    assert not list(folder.iterdir())


HOST = """import asyncio, pathlib, signal, sys
from lakatos.tools.sandbox import Limits, Sandbox
signal.signal(signal.SIGINT, lambda *_: pathlib.Path("work/go").touch())
sandbox = Sandbox(sys.argv[1] or None, allow_unsandboxed=True)
print(asyncio.run(sandbox.run(["sh", "-c", sys.argv[2]], pathlib.Path("work"), Limits(seconds=60))).output)
"""


@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGKILL])
def test_ctrl_c_spares_the_command_and_kill_ends_it(either, folder, tmp_path, blow):
    mark = uuid.uuid4().hex
    script = f"ln -s / up; until [ -e go ]; do sleep 0.05; done; echo finished # {mark}"
    command = [sys.executable, "-c", HOST, either.bwrap or "", script]
    variables = os.environ | {"PYTHONPATH": str(ROOT / "src"), "TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=variables, start_new_session=True) as host:
        wait_until((folder / "up").is_symlink)
        os.killpg(host.pid, blow)
        assert ("finished" in host.stdout.read()) == (blow == signal.SIGINT)
    wait_until(lambda: not processes_with(mark) and not list(tmp_path.glob("lakatos-*")))
    assert not (folder / "up").is_symlink()


def test_a_project_that_is_its_own_virtual_environment_stays_hidden(sandbox, folder, tmp_path, monkeypatch):
    venv.create(tmp_path, symlinks=True)
    (tmp_path / ".env").write_text("KEY=made-up")
    with monkeypatch.context() as patched:
        patched.setattr(sys, "prefix", str(tmp_path))
        patched.setattr(sys, "executable", str(tmp_path / "bin/python"))
        visible = mounts.installation(tmp_path / "bin/python")
    look = (
        "import os, sys; print([os.path.exists(f'{sys.prefix}/{n}') for n in ('pyvenv.cfg', '.env', 'bin/activate')])"
    )
    ran = asyncio.run(
        sandbox.run(["env", str(tmp_path / "bin/python"), "-c", look], folder, Limits(), readable=visible)
    )
    assert ran.output == "[True, False, False]\n"


@pytest.mark.parametrize("prefix", ["home", "home/.local"])
def test_a_program_installed_at_home_brings_only_its_own_files(sandbox, folder, tmp_path, monkeypatch, prefix):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    files = {"bin/tool": f"#!/bin/sh\ncat {tmp_path / prefix}/*/*/* {tmp_path / prefix}/bin/other"}
    for name, text in (files | {"share/tool/data": "own", "share/keys/key": "hidden", "bin/other": "hidden"}).items():
        (path := tmp_path / prefix / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755)
    output = asyncio.run(sandbox.run([str(tmp_path / prefix / "bin/tool")], folder, Limits())).output
    assert output.startswith("own")
    assert "hidden" not in output


@pytest.mark.parametrize(
    ("complaint", "advice"),
    [(None, "apt install"), ("Unknown option --disable-userns", "too old"), ("No permissions", "user namespaces")],
)
def test_without_a_working_bwrap_nothing_runs_unless_the_user_opts_in(folder, tmp_path, monkeypatch, complaint, advice):
    if complaint:
        Path("bwrap").write_text(f"#!/bin/sh\necho {complaint} >&2; exit 1")
        Path("bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert advice in Sandbox.find().why_no_programs
    monkeypatch.setenv("LAKATOS_DENO", "none")
    assert not Sandbox.find().can_run
    with pytest.raises(LakatosError, match=advice):
        asyncio.run(Sandbox.find().run(["/bin/true"], folder, Limits()))
    assert asyncio.run(Sandbox.find(allow_unsandboxed=True).run(["/bin/true"], folder, Limits())).ok


@pytest.mark.parametrize("wrong", [*({name: 0} for name in Limits.model_fields), {"seconds": "nan"}, {"second": 1}])
def test_limits_are_checked(wrong):
    with pytest.raises(ValidationError):
        Limits(**wrong)
