"""Models are told what really works in their sandbox."""

import asyncio
import importlib.util
import os
from pathlib import Path

import pytest

from lakatos.tools.sandbox import Limits, Sandbox
from lakatos.tools.scripts import description, run_script

SCIENCE = """import ctypes, subprocess, flint, numpy, pynauty, scipy.optimize, sympy
from ortools.sat.python import cp_model
from pysat.solvers import Solver
print(round(numpy.linalg.det([[1, 2], [3, 4]])), round(scipy.optimize.linprog([1], bounds=[(2, 5)]).fun))
print([Solver(name='cadical195', bootstrap_with=[[1, 2], [-1], *more]).solve() for more in ([], [[-2]])])
model, solver = cp_model.CpModel(), cp_model.CpSolver()
x = model.new_int_var(0, 99, 'x'); model.add(7 * x <= 50); model.maximize(x); solver.solve(model)
print(solver.value(x), int(pynauty.autgrp(pynauty.Graph(5, adjacency_dict={i: [(i + 1) % 5] for i in range(5)}))[1]))
print(flint.fmpz(2**32 + 1).factor(), sympy.external.gmpy.GROUND_TYPES)
open('a.c', 'w').write('int twice(int n) { return 2 * n; }')
subprocess.run(['cc', '-shared', '-fPIC', 'a.c', '-o', 'a.so'], check=True)
print(ctypes.CDLL('./a.so').twice(21))"""


def test_the_science_extra_and_the_compiler_work_in_bubblewrap(sandbox_here, program, tmp_path):
    program("cc")
    if not importlib.util.find_spec("pynauty"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("The extra `science` is not installed")
    ran = asyncio.run(run_script(Sandbox.find(), "python", SCIENCE, tmp_path / "work", Limits()))
    assert ran.output == "-2 2\n[True, False]\n7 10\n[(641, 1), (6700417, 1)] python\n42\n"
    said = description(Sandbox.find(), "python")
    assert all(name in said for name in ("SymPy", "NumPy", "SciPy", "pysat", "CP-SAT", "pynauty", "flint", "`cc`"))


def test_a_package_that_imports_only_outside_is_not_offered(sandbox_here, monkeypatch, tmp_path):
    Path("gmpy2.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr("lakatos.tools.inventory.SYSTEM_PATH", str(tmp_path))
    said = description(Sandbox.find(), "python")
    assert ("SymPy" in said, "gmpy2" in said, "no C compiler" in said) == (True, False, True)
    assert not (tmp_path / "cache").exists()


def test_doctor_says_what_the_portable_sandbox_has_and_how_to_set_up_each_system(cli, no_bubblewrap):
    found = {each["name"]: each for each in cli("doctor", "--json").json["findings"]}
    assert [found[name]["found"] for name in ("sandbox", "python", "gp", "lean")] == [True, True, False, False]
    assert found["python"]["detail"].startswith("Python 3 with SymPy, mpmath and NetworkX, and no other package")
    said = cli("doctor").out
    for words in ("Python only", "tested on Debian 12 only", "apparmor_parser", "brew install", "winget install"):
        assert words in said
