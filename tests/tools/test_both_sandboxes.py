"""A Python script behaves alike in bubblewrap and in the portable sandbox."""

import asyncio
import socket

import psutil
import pytest

from lakatos.tools.sandbox import Limits
from lakatos.tools.scripts import run_script
from tests.support import ROOT


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "a folder, with a comma"


@pytest.fixture
def run(either_sandbox, folder):
    def script(code, files={}, cpu_seconds=None, **limits):  # noqa: B006
        limits, code = Limits(**{"seconds": 120} | limits), f"import os, sys, time\n{code}"
        ran = asyncio.run(run_script(either_sandbox, "python", code, folder, limits, files, cpu_seconds))
        assert (ran.sandboxed, ran.portable) == (True, either_sandbox.bwrap is None)
        return ran

    return script


def test_a_script_has_its_files_its_folder_and_the_libraries(run, folder):
    code = """import atexit, beside, mpmath, networkx, sympy
print(sys.path[0], os.getcwd(), __name__, beside.WORD, open(os.path.dirname(__file__) + '/data/x.csv').read())
print(sympy.prime(5), networkx.petersen_graph().size(), mpmath.nstr(mpmath.pi, 3), repr(sys.stdin.read()))
atexit.register(print, 'last', file=sys.stderr)
left_open = open('found.py', 'w'); left_open.write('prime = 101')"""
    ran = run(code, {"beside.py": "WORD = 'é'", "data/x.csv": b"1,2"})
    assert (ran.ok, ran.output) == (True, "/sandbox/input /sandbox/work __main__ é 1,2\n11 15 3.14 ''\nlast\n")
    assert run("import found; print(found.prime)").output == "101\n"
    assert [path.name for path in folder.iterdir()] == ["found.py"]


TRACEBACK = 'Traceback (most recent call last):\n  File "/sandbox/input/script.py", line 2, in <module>\n'


@pytest.mark.parametrize(
    ("code", "exit_code", "output"),
    [
        ("raise KeyError(7)", 1, f"{TRACEBACK}    raise KeyError(7)\nKeyError: 7\n"),
        ("print('half', end=''); sys.exit(3)", 3, "half"),
        ("sys.exit('why')", 1, "why\n"),
        ("os._exit(4)", 4, ""),
    ],
    ids=["raise", "number", "text", "at once"],
)
def test_it_ends_as_in_cpython(run, code, exit_code, output):
    ran = run(code)
    assert (ran.ended, ran.exit_code, ran.output) == ("exit", exit_code, output)


def test_the_clocks_run_and_sleep_is_no_cpu_time(run):
    code = """clocks = time.time, time.monotonic, time.process_time
before = [clock() for clock in clocks]
time.sleep(2)
print([clock() - start > 1.9 for clock, start in zip(clocks, before)])
while time.process_time() < 0.5: pass"""
    ran = run(code)
    assert ran.output == "[True, True, False]\n"
    assert 0.3 < ran.cpu_seconds < ran.seconds


def test_what_was_saved_outlasts_the_limit_of_cpu_time(run, folder):
    code = """for n in range(10**9):
    with open('draft', 'w') as file: file.write(f'best {n}')
    os.replace('draft', 'best')
    assert open('best').read() == f'best {n}' and os.listdir() == ['best']"""
    ran = run(code, cpu_seconds=1)
    assert (ran.ended, ran.output, ran.cpu_seconds >= 1) == ("time", "", True)
    assert (folder / "best").read_text().startswith("best ")


@pytest.mark.parametrize(
    ("code", "limits", "ended"),
    [
        ("time.sleep(600)", {"seconds": 2}, "time"),
        ("held = b'x' * 600 * 2**20; time.sleep(600)", {"memory_mb": 600}, "memory"),
        ("while True: print('x' * 1000)", {}, "output"),
        ("for n in range(99): open(str(n), 'wb').write(bytes(2**18))\ntime.sleep(600)", {"disk_mb": 2}, "disk"),
        ("open('big', 'wb').write(bytes(2**24))", {"disk_mb": 2}, "disk"),
    ],
    ids=["time", "memory", "output", "files", "big"],
)
def test_a_limit_ends_it(run, code, limits, ended):
    ran = run(f"print('so far')\n{code}", **limits)
    assert (ran.ended, ran.exit_code, ran.output[:7]) == (ended, None, "so far\n")
    assert len(ran.output) < 20_100
    assert not [each for each in psutil.Process().children(recursive=True) if each.name() in ("deno", "bwrap")]


def test_it_has_no_keys_no_network_and_no_other_files(run, tmp_path, monkeypatch):
    monkeypatch.setenv("MADE_UP_API_KEY", "made-up-value")
    (secret := tmp_path / "secret").write_text("hidden")
    with socket.create_server(("127.0.0.1", 0)) as server:
        code = f"""import socket, sympy
print(os.environ)
for attempt in (
    lambda: open({str(secret)!r}),
    lambda: open({str(ROOT / "pyproject.toml")!r}),
    lambda: open('../secret'),
    lambda: (os.symlink({str(secret)!r}, 'link'), open('link')),
    lambda: open(__file__, 'w'),
    lambda: open(sympy.__file__, 'a'),
    lambda: socket.create_connection({server.getsockname()}),
):
    try: attempt()
    except OSError: print('refused')"""
        ran = run(code)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert (ran.ok, ran.output.count("refused"), "made-up-value" in ran.output) == (True, 7, False)
