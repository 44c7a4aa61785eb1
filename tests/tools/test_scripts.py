import asyncio

import pytest

from lakatos.errors import LakatosError
from lakatos.tools.sandbox import Limits, Sandbox
from lakatos.tools.scripts import available, run_script


@pytest.fixture
def run(program, tmp_path):
    def script(language, code, **limits):
        program("bwrap")
        if language != "python":
            program("Singular" if language == "singular" else language)
        limits = Limits(**{"seconds": 60} | limits)
        return asyncio.run(run_script(Sandbox.find(), language, code, tmp_path / "work", limits))

    return script


@pytest.mark.parametrize(
    ("language", "code", "output"),
    [
        ("python", "import sympy, networkx as nx\nprint(sympy.prime(5), nx.petersen_graph().size())", "11 15"),
        ("python", "import multiprocessing as m\nwith m.Pool(2) as p: print(p.map(abs, [-1]))", "[1]"),
        ("gp", 'default(parisize, "32M");\nfactor(2^32 + 1)[1, 1]', "641"),
        ("gp", "print(#vector(10^6, i, i))", "1000000"),
        ("gap", "Print(Size(SymmetricGroup(4)), [], 10^100);\nQUIT;", "24[  ]1" + "0" * 100),
        ("singular", 'LIB "primdec.lib";\nring r = 0, (x, y), dp;\nsize(primdecGTZ(ideal(x2, xy)));\nquit;', "2"),
    ],
    ids=["libraries", "pool", "gp resized", "gp grows", "gap", "singular"],
)
def test_each_language_computes(run, language, code, output):
    ran = run(language, code)
    assert (ran.ok, ran.output.strip()) == (True, output)


@pytest.mark.parametrize(
    ("language", "code", "said"),
    [
        ("python", "input()", 'script.py", line 1'),
        ("gp", "1/0\nprint(2)", "impossible inverse"),
        ("gp", "{for(i = 1, 2, print(i)", "syntax error"),
        ("gap", "1/0;\nPrint(2);", "must not be zero"),
        ("gap", "if true then", "Syntax error"),
        ("singular", "missing(3);\nquit;", "undefined"),
        ("singular", "for (int i = 1; i < 3; i++) { 1 div 0; }\nprint(2);", "div. by 0"),
        ("singular", "if (1) { print(1);", "premature end"),
    ],
)
def test_an_error_is_a_failure(run, language, code, said):
    ran = run(language, code)
    assert ran.ended == "exit"
    assert ran.exit_code != 0
    assert said in ran.output


def test_an_error_in_output_that_was_left_out_is_still_a_failure(run):
    ran = run("singular", "intvec v = 1..500; v;\nif (1) { 1 div 0; }\nv;", output_bytes=200)
    assert "div. by 0" not in ran.output
    assert ran.exit_code == 1


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("python", "print('so far')\nwhile True: pass"),
        ("gp", 'print("so far")\nwhile(1, )'),
        ("singular", 'print("so far");\nwhile (1) { int i = 1; kill i; }'),
    ],
)
def test_output_before_a_time_out_is_kept(run, language, code):
    ran = run(language, code, seconds=2)
    assert (ran.ended, ran.output) == ("time", "so far\n")


def test_the_folder_persists_and_holds_only_what_scripts_wrote(run, tmp_path):
    assert run("gp", 'write("found.py", "prime = ", nextprime(100))').ok
    ran = run("python", "import found; print(found.prime); open(__file__, 'w')")
    assert ran.output.startswith("101\n")
    assert "Read-only" in ran.output
    assert [path.name for path in (tmp_path / "work").iterdir()] == ["found.py"]


def test_python_gives_the_same_output_twice(run):
    first, second = (run("python", "print(hash('knot'))") for _ in range(2))
    assert first.ok
    assert first.output == second.output


@pytest.mark.parametrize(("language", "advice"), [("gap", "apt install gap-core"), ("pyton", "did you mean 'python'")])
def test_a_missing_language_is_named(monkeypatch, tmp_path, language, advice):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert available() == ["python"]
    with pytest.raises(LakatosError, match=advice):
        asyncio.run(run_script(Sandbox.find(True), language, "1;", tmp_path, Limits()))
