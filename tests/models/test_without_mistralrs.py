"""A machine for which mistralrs has no wheel."""

import sys
import tomllib

import pytest
from packaging.requirements import Requirement

from tests.support import MODEL, ROOT


@pytest.mark.parametrize(
    ("system", "machine", "has_wheel"),
    [
        ("linux", "x86_64", True),
        ("linux", "aarch64", True),
        ("darwin", "arm64", True),
        ("win32", "AMD64", True),
        ("darwin", "x86_64", False),
        ("linux", "ppc64le", False),
        ("win32", "ARM64", False),
    ],
)
def test_it_is_required_only_where_it_has_a_wheel(system, machine, has_wheel):
    required = map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    (marker,) = (each.marker for each in required if each.name == "mistralrs")
    assert marker.evaluate({"sys_platform": system, "platform_machine": machine}) == has_wheel


@pytest.fixture
def absent(monkeypatch):
    monkeypatch.setitem(sys.modules, "mistralrs", None)
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)  # nothing is to be downloaded


def test_with_no_key_solve_and_doctor_say_what_is_missing_and_what_to_do(absent, cli, problem, workspace):
    refused = cli("solve", problem)
    found = {each["name"]: each for each in cli("doctor", "--json").json["findings"]}

    assert (refused.code, workspace.runs()) == (2, [])
    assert (found["default"]["found"], found["embedded"]["found"]) == (False, False)
    for said in (" ".join(refused.err.split()), found["embedded"]["detail"]):
        assert all(words in said for words in ("mistralrs", "Intel Macs", "OPENAI_API_KEY", "ollama:"))


def test_with_a_key_all_works(absent, cli, solve):
    found = {each["name"]: each["found"] for each in cli("doctor", "--json").json["findings"]}
    assert (solve(model=MODEL).state, found["default"], found["embedded"]) == ("completed", True, False)
