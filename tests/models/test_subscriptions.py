"""The real Codex and Claude Code clients, from the tests' own copy, with a scratch home, against the simulator."""

import json
import re
import subprocess
import time
from datetime import datetime
from pathlib import Path

import pytest

from bench.harness import KEY
from bench.provider import Act
from lakatos import LakatosError
from lakatos.models.backends.codex import seconds_to_reset
from tests.support import PROBLEM, in_turn, statuses

CODEX, CLAUDE = "codex:gpt-6.2-astra", "claude-code:claude-opus-5-5"
both = pytest.mark.parametrize("model", [CODEX, CLAUDE])


@pytest.fixture
def home(tmp_path, monkeypatch):
    folder = tmp_path / "home"
    (folder / ".claude").mkdir(parents=True)
    monkeypatch.setenv("HOME", str(folder))
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "DBUS_SESSION_BUS_ADDRESS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "a-made-up-subscription")
    return folder


@pytest.fixture
def on(solve, simulator, program, home):
    facts = {
        CODEX: {"program": program("codex"), "base_url": f"{simulator.url}/v1"},
        CLAUDE: {"program": program("claude"), "base_url": simulator.url},
    }
    return lambda model, **options: solve(model=model, models=facts, **options)


@both
@pytest.mark.usefixtures("every_key")
def test_a_round_runs_with_no_tools_no_key_and_an_empty_folder(on, simulator, home, tmp_path, model):
    (home / ".claude/settings.json").write_text(json.dumps({"env": {"ANTHROPIC_API_KEY": KEY}}))
    for name in ("AGENTS.md", "CLAUDE.md", "private.txt"):
        (tmp_path / name).write_text("PRIVATE-WORDS")
    said = []
    text = f"{PROBLEM} See @{tmp_path}/private.txt {'x' * 200_000}"  # more than a command line holds
    report = on(model, text=text, effort="xhigh", on_event=said.append)

    assert (report.outcome, report.cost_usd, len(simulator.calls)) == ("claimed_proof", 0, 3)
    assert "the cap is best effort" in said[0].text
    for ours, theirs in zip(report.call_log, simulator.calls, strict=True):
        sent = json.dumps([theirs.body, theirs.headers])
        assert (ours.usage["input_tokens"], ours.usage["output_tokens"]) == (theirs.input_tokens, theirs.output_tokens)
        assert not re.search(r'"tools": \[\{', sent)
        assert '"effort": "xhigh"' in sent
        assert KEY not in sent
        assert "PRIVATE-WORDS" not in sent
        assert not Path(re.search(r"(?:<cwd>|working directory: )([^<\\]+)", sent)[1]).exists()


@both
def test_a_usage_limit_parks_the_run_until_its_reset(on, simulator, workspace, model):
    simulator.script = in_turn(verifier=[Act("usage_limit", retry_after=1800)])
    before = time.time()
    report = on(model)

    assert (report.state, report.waiting_for, statuses(report)) == ("parked", "reset", ["answered", "failed"])
    assert before + 1795 <= report.until <= time.time() + 1805
    assert (workspace.resume(report.run).state, len(simulator.of_role("prover"))) == ("completed", 1)


@pytest.mark.usefixtures("every_key")
def test_a_waiting_run_goes_on_by_itself_at_the_reset(on, simulator, cli):
    simulator.script = in_turn(prover=[Act("usage_limit", retry_after=3)] * 2)
    assert on(CLAUDE).waiting_for == "reset"
    assert cli("resume", "--wait", "--json").json["state"] == "completed"


@both
@pytest.mark.parametrize("fault", ["cut_off", "early_end", "drop_midway", "error_in_200", "refusal"])
def test_an_unfinished_reply_is_no_answer(on, simulator, model, fault):
    simulator.script = lambda call: Act(fault)
    report = on(model, strategy="direct", retries=0)
    assert (report.outcome, report.documents["proofs.md"]) == ("unresolved", 1)


@both
@pytest.mark.parametrize(("fault", "cause"), [("bad_key", "key"), ("overflow", "context"), ("rate_limit", None)])
def test_a_clients_failure_is_classed(on, simulator, model, fault, cause):
    simulator.script = lambda call: Act(fault) if cause or call.number == 1 else None
    assert on(model, strategy="direct").waiting_for == cause


@both
@pytest.mark.usefixtures("every_key")
def test_a_login_with_an_api_key_is_refused(on, simulator, program, home, monkeypatch, model):
    monkeypatch.delenv("CLAUDE_CODE_OAUTH_TOKEN")
    (home / ".claude.json").write_text(json.dumps({"primaryApiKey": "sk-ant-made-up"}))
    subprocess.run([program("codex"), "login", "--with-api-key"], input=b"made-up", check=True, capture_output=True)

    with pytest.raises(LakatosError, match="logged in with an API key"):
        on(model)
    assert simulator.calls == []


def test_a_missing_client_is_named(solve):
    with pytest.raises(LakatosError, match="npm install -g @openai/codex"):
        solve(model=CODEX, models={CODEX: {"program": "no-such-program"}})


@pytest.mark.parametrize(
    ("said", "minutes"),
    [("Try again at 3:05 PM.", 66), ("or try again at Dec 26th, 2026 12:00 AM.", 601), ("Try again later.", 30)],
)
def test_codexs_reset_time_is_read(said, minutes):
    assert seconds_to_reset(said, datetime(2026, 12, 25, 14, 0)) == minutes * 60
