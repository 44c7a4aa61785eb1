"""A setting is declared once, and a strategy's options come from its own folder."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import lakatos
from lakatos import LakatosError, Workspace, flow
from lakatos.runs.stored_setup import Settings
from lakatos.settings import declarations
from lakatos.store import runs
from tests.settings import keywords
from tests.settings.own_strategy import prompt_for, write_strategy
from tests.support import MODEL, PROBLEM, ROOT

PLAIN = ("--model", MODEL, "--no-verify")


@pytest.fixture
def mine():
    return write_strategy(Path("mine"))


def configure(workspace, text):
    workspace.path.mkdir(exist_ok=True)
    (workspace.path / "lakatos.toml").write_text(text)
    workspace.trust()


def test_the_keywords_for_editors_are_those_of_the_declarations():
    written = keywords.FILE.read_text()
    # A strategy's new option works at once. Editors complete it when the file is next written.
    assert written == keywords.module(is_listed=lambda option: f" {option}: " in written)


def test_an_option_of_a_strategy_is_a_flag(cli, simulator, problem, mine):
    flags = ("--brief", problem, "--edition", "1.10", "--word-count", 7, "--strategy", mine)
    assert cli("solve", *flags, *PLAIN).code == 0
    assert (
        cli("solve", problem, "--strategy", "mine", "--set", "edition=2.50", "--set", "brief=False", *PLAIN).code == 0
    )
    assert [call.prompt.strip() for call in simulator.calls] == [prompt_for("1.10", 7, True), prompt_for("2.50")]
    assert "How long the answer is. [default: 100]" in " ".join(cli("solve", "--strategy", mine, "--help").out.split())


def test_it_is_a_key_of_lakatos_toml_and_a_flag_goes_before_that(cli, simulator, problem, workspace, mine):
    configure(workspace, f'strategy = "{mine}"\nedition = "3.0"\n[inputs]\nword_count = 8')
    assert [cli("solve", problem, *more, *PLAIN).code for more in ((), ("--word-count", 9, "--brief"))] == [0, 0]
    assert [call.prompt.strip() for call in simulator.calls] == [prompt_for("3.0", 8), prompt_for("3.0", 9, True)]
    assert workspace.plan(text=PROBLEM, model=MODEL, strategy="direct").calls


def test_it_is_a_keyword_and_only_a_resumable_one_changes_later(cli, solve, simulator, workspace, mine):
    run = solve(strategy=mine, word_count=5, brief="no").run
    assert simulator.calls[0].prompt.strip() == prompt_for(words=5)
    with pytest.raises(LakatosError, match="word_count cannot be changed"):
        workspace.resume(run, word_count=6)
    with pytest.raises(LakatosError, match="did you mean 'budget'"):
        workspace.resume(run, bugdet=6)
    assert [cli("resume", run, flag, 3).code for flag in ("--patience", "--word-count")] == [0, 2]
    assert (workspace.resume(run, patience=2).state, len(simulator.calls)) == ("completed", 1)


def test_a_built_in_strategy_is_only_a_new_folder(problem, tmp_path):
    package = shutil.copytree(Path(lakatos.__file__).parent, tmp_path / "copy/lakatos")
    write_strategy(package / "strategies/mine")
    script = f"""
from lakatos import Workspace
from lakatos.cli.commands import app
from lakatos.web.api.choices import Choices
app(["campaign", "--help"], standalone_mode=False)
options = Choices(model="{MODEL}", word_count=7).stated()
print(Workspace().plan("{problem.name}", strategy="mine", **options).settings.inputs["word_count"])
"""
    variables = os.environ | {"PYTHONPATH": str(package.parent)}
    said = subprocess.run([sys.executable, "-c", script], env=variables, capture_output=True, text=True, check=True)
    assert "--word-count N How long the answer is. [mine: 100]" in " ".join(said.stdout.split())
    assert said.stdout.endswith("\n7\n")


def test_a_fork_has_the_flags_of_its_parents_workflow(cli, solve, workspace):
    file = Workspace.copy_workflow("rounds", "copy")
    file.write_text(file.read_text().replace("inputs:\n", 'inputs:\n  edition: {default: "1"}\n'))
    run = solve(strategy=str(file), rounds=1, provers=1).run
    fork = cli("fork", run, "--edition", "1.10", "--json").json["run"]
    with workspace.database.read() as conn:
        assert Settings.of(conn, runs.get(conn, fork)).inputs["edition"] == "1.10"


def test_a_misspelt_option_is_named_wherever_it_is_given(cli, problem, workspace, mine):
    def error(*flags):
        result = cli("solve", problem, "--strategy", mine, *flags, *PLAIN, "--dry-run")
        assert result.code == 2
        return result.err

    assert "--word-count" in error("--word-cuont", 3)
    assert "did you mean 'word_count'?" in error("--set", "word_cuont=3")
    with pytest.raises(LakatosError, match="takes no 'word_cuont'; did you mean 'word_count'"):
        workspace.plan(text=PROBLEM, model=MODEL, strategy=mine, word_cuont=3)
    configure(workspace, "word_cuont = 3")
    assert "lakatos.toml: word_cuont: there is no such setting; did you mean 'word_count'?" in error()
    configure(workspace, "bugdet = 3")
    with pytest.raises(LakatosError, match="did you mean 'budget'"):
        workspace.plan_check(problem, problem, model=MODEL)


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"brief": "perhaps"}, "brief must be true or false, not 'perhaps'"),
        ({"word_count": True}, "word_count must be a whole number from 1 to 500"),
        ({"word_count": 2.5}, "word_count must be a whole number"),
        ({"word_count": 501}, "from 1 to 500"),
        ({"word_count": None}, "word_count must be a whole number"),
        ({"edition": 1.10}, "edition must be text, not 1.1. Put it in quotes"),
        ({"warmth": "nan"}, "warmth must be a number"),
        ({"topics": "trees"}, "topics must be a list"),
    ],
)
def test_a_value_of_another_type_is_refused(workspace, mine, given, said):
    with pytest.raises(LakatosError, match=said):
        workspace.plan(text=PROBLEM, model=MODEL, strategy=mine, inputs=given)


def test_text_is_read_as_the_inputs_type(workspace, mine):
    given = {"brief": "False", "word_count": "12", "warmth": ".5", "topics": '["a"]', "edition": "true", "extra": "12"}
    inputs = workspace.plan(text=PROBLEM, model=MODEL, strategy=mine, inputs=given).settings.inputs
    assert json.dumps([inputs[name] for name in given]) == '[false, 12, 0.5, ["a"], "true", "12"]'


@pytest.mark.parametrize(
    ("declared", "said"),
    [
        ("{type: text, default: 1.10}", "`default` must be text"),
        ("{type: integer, default: 0, minimum: 1}", "`default` must be a whole number of at least 1"),
        ("{type: text, minimum: 1}", "only a number has a `minimum`"),
        ("{type: word}", "Input should be 'text'"),
    ],
)
def test_a_declaration_that_contradicts_itself_is_reported_with_its_line(declared, said):
    Path("own.yaml").write_text(f"name: own\ninputs:\n  size: {declared}\nnodes:\n  a: {{gate: true}}\n")
    with pytest.raises(flow.WorkflowError, match=f"own.yaml:3: .*{said}"):
        flow.load("own.yaml")


def test_a_copy_from_before_inputs_had_types_keeps_its_limits_and_seats(workspace):
    with zipfile.ZipFile(ROOT / "tests/stored/copies.zip") as stored:
        stored.extractall()

    def inputs(**options):
        return workspace.plan(text=PROBLEM, model=MODEL, strategy="my-rounds", **options).settings.inputs

    assert inputs(roles={"prover3": MODEL})["provers"] == 3
    assert inputs(inputs={"promote_lemmas": "False"})["promote_lemmas"] is False
    with pytest.raises(LakatosError, match="from 1 to 64"):
        inputs(provers=65)
    with pytest.raises(LakatosError, match="needs the ladder"):
        inputs(promote_lemmas=True, verify=False)


def test_a_run_that_stored_a_value_of_another_type_goes_on_with_it(solve, simulator, workspace, mine):
    """As one did that was given `--set patience=False` before inputs had types."""
    run = solve(
        strategy=mine,
    ).run
    with workspace.database.write() as conn:
        settings = Settings.of(conn, runs.get(conn, run))
        settings.inputs["patience"] = settings.options.inputs["patience"] = "False"
        runs.save_settings(conn, run, settings.to_json())
    assert (workspace.resume(run).state, len(simulator.calls)) == ("completed", 1)
    with workspace.database.read() as conn:
        assert Settings.of(conn, runs.get(conn, run)).inputs == settings.inputs


def test_a_copy_of_the_ladder_under_any_name_needs_a_proof_and_a_search_named_verify_does_not(workspace):
    ladder, search = Workspace.copy_workflow("verify", "mine"), Workspace.copy_workflow("direct", "own/verify")
    with pytest.raises(LakatosError, match="checks a proof"):
        workspace.plan(text=PROBLEM, model=MODEL, strategy=str(ladder))
    plan = workspace.plan(text=PROBLEM, model=MODEL, strategy=str(search), verify=False)
    assert (plan.workflow.name, plan.calls) == ("verify", 1)


def test_no_setting_that_can_run_code_or_redirect_a_key_has_a_web_field():
    sensitive = ("models", "sandbox", "allow_unsandboxed", "strategy", "campaign", "source", "context")
    assert [name for name in sensitive if declarations.setting_of(declarations.DECLARED[name]).web] == []
