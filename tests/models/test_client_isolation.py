"""What the real Codex and Claude Code clients send, and who is taken to have answered."""

# ruff: noqa: F811 (fixtures are imported)

import base64
import json
import tempfile
import time

import pytest

from bench.provider import Act
from lakatos import LakatosError
from tests.front import front  # noqa: F401
from tests.models.test_subscriptions import home  # noqa: F401
from tests.support import PROBLEM, statuses

SKILL = "---\nname: {}\ndescription: PRIVATE-WORDS\n---\nPRIVATE-WORDS"
both = pytest.mark.parametrize("model", ["codex:", "claude-code:"])


@pytest.fixture
def using(front, program, home):
    def options(model):
        is_codex = model.startswith("codex")
        facts = {"program": program("codex" if is_codex else "claude"), "base_url": front.url + "/v1" * is_codex}
        return {"model": model, "models": {model: facts}}

    return options


@pytest.fixture
def private_files(home, tmp_path, monkeypatch):
    """In the user's home, and in a repository above the folder that a client works in."""
    above = tmp_path / "repository"
    (above / ".git").mkdir(parents=True)
    (above / ".git/HEAD").write_text("ref: refs/heads/main\n")
    (above / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(above / "tmp"))
    names = "AGENTS.md AGENTS.override.md CLAUDE.md CLAUDE.local.md memories/memory_summary.md rules/own.md"
    for root in (home, above):
        for folder in (root, root / ".codex", root / ".claude", root / ".agents"):
            for name in (*names.split(), "skills/n/SKILL.md", "agents/n.md"):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_text(SKILL.format("n"))
        (root / ".codex/config.toml").write_text('instructions = "PRIVATE-WORDS"\n')
        (root / ".claude/settings.json").write_text(json.dumps({"language": "PRIVATE-WORDS"}))


@both
@pytest.mark.usefixtures("private_files")
def test_none_of_the_users_instructions_is_sent(solve, simulator, using, model):
    solve(text=f"{PROBLEM} It has $n$ vertices, and $n > 1$.", strategy="direct", **using(model))
    (call,) = simulator.calls
    assert "PRIVATE-WORDS" not in json.dumps(call.body)


@both
@pytest.mark.usefixtures("private_files", "sandbox_here")
def test_none_is_sent_when_the_client_has_the_sandbox_either(workspace, simulator, using, tmp_path, model):
    (tmp_path / "ask.md").write_text("Compute $n$ for $n > 1$.")
    nodes = {"worker": {"agent": "worker", "prompt": "ask.md"}}
    (tmp_path / "own.yaml").write_text(json.dumps({"name": "own", "roles": {"worker": {}}, "nodes": nodes}))
    workspace.run("own.yaml", **using(model))

    assert "run_script" in json.dumps(simulator.calls[0].body.get("tools") or simulator.calls[0].body["input"][0])
    assert "PRIVATE-WORDS" not in json.dumps([call.body for call in simulator.calls])


def token(name, lifetime):
    account = {"chatgpt_plan_type": "pro", "chatgpt_account_id": "account"}
    claims = {"sub": name, "exp": int(time.time() + lifetime), "https://api.openai.com/auth": account}
    parts = (base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in ({}, claims, {}))
    return ".".join(parts)


@pytest.mark.usefixtures("private_files")
@pytest.mark.parametrize(
    "afterwards", ["", 'cp "$login" "$login.new" && echo >> "$login.new" && mv "$login.new" "$login"']
)
def test_codex_uses_the_login_and_a_refreshed_token_reaches_the_user(
    solve,
    simulator,
    front,
    program,
    home,
    tmp_path,
    afterwards,
):
    old, new = token("old", -3600), token("new", 10**6)
    tokens = {"id_token": old, "access_token": old, "refresh_token": "spent", "account_id": "account"}
    login = home / ".codex/auth.json"
    login.write_text(json.dumps({"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": "2020-01-01T00:00:00Z"}))
    front.answer("POST /oauth/token", 200, {"id_token": new, "access_token": new, "refresh_token": "fresh"})
    front.answer("/backend-api", 404, {})
    # The real client, with all of ChatGPT's addresses at the front.
    wrapper = tmp_path / "codex"
    wrapper.write_text(f"""#!/bin/sh
export CODEX_REFRESH_TOKEN_URL_OVERRIDE={front.url}/oauth/token
login="$CODEX_HOME/auth.json"
[ "$1" = exec ] && own=--config=model_providers.own.requires_openai_auth=true
{program("codex")} "$@" --config='chatgpt_base_url="{front.url}/backend-api"' $own
[ "$1" = exec ] || exit
{afterwards}
""")
    wrapper.chmod(0o755)
    report = solve(model="codex:", models={"codex:": {"program": str(wrapper), "base_url": f"{front.url}/v1"}})

    assert statuses(report) == ["answered"] * 3
    assert {call.headers["authorization"] for call in simulator.calls} == {f"Bearer {new}"}
    assert (json.loads(login.read_text())["tokens"]["refresh_token"], len(front.asked("/oauth/token"))) == ("fresh", 1)
    assert login.read_text().endswith("\n\n\n") == bool(afterwards)  # a client that replaces the file
    assert "PRIVATE-WORDS" not in json.dumps([call.body for call in simulator.calls])


def test_codex_without_a_login_is_refused(solve, program, home):
    wrapper = home / "codex"  # it can answer questions, and cannot call a model
    wrapper.write_text(f'#!/bin/sh\n[ "$1" = exec ] || exec {program("codex")} "$@"\n')
    wrapper.chmod(0o755)
    with pytest.raises(LakatosError, match="Run `codex login`"):
        solve(model="codex:", models={"codex:": {"program": str(wrapper)}})


@pytest.mark.parametrize(
    ("model", "used"),
    [("codex:", "gpt-6.3-astra"), ("claude-code:", "claude-opus-5-6"), ("claude-code:opus[1m]", "claude-opus-5-6")],
)
def test_a_client_with_no_model_named_runs_the_ladder_at_its_highest_effort(check, simulator, using, model, used):
    report = check("One line.", effort="max", **using(model))

    assert (report.outcome, {call.model for call in simulator.calls}) == ("proved", {used})
    assert {call.usage["served_by"] for call in report.call_log} == {used}
    assert all('"effort": "max"' in json.dumps(call.body) for call in simulator.calls)


@pytest.mark.parametrize("model", ["codex:", "codex:gpt-6.2-astra", "claude-code:"])
def test_a_pass_by_a_weaker_model_that_the_client_used_does_not_count(check, simulator, front, using, model):
    front.extra_headers = {"openai-model": "gpt-5.6-luna"}
    simulator.script = lambda call: Act(served_by="claude-sonnet-5-6") if call.protocol == "messages" else None
    report = check("One line.", **using(model))

    assert simulator.of_role("auditor")
    assert (report.label, report.outcome) == ("candidate", "claimed_proof")


def test_claude_codes_own_default_is_no_capable_checker(check, using):
    with pytest.raises(LakatosError, match="not a capable checker"):
        check("One line.", **using("claude-code:default"))


def test_claude_code_gets_its_whole_cap_and_nothing_that_it_would_lower(solve, simulator, using):
    solve(strategy="direct", **using("claude-code:"))
    assert simulator.calls[0].max_tokens == 128_000
    with pytest.raises(LakatosError, match="writes at most 128,000"):
        solve(max_tokens=200_000, **using("claude-code:"))
    with pytest.raises(LakatosError, match="might be ignored"):
        solve(effort="high", **using("claude-code:claude-haiku-4-5"))


def test_a_prompt_that_codex_is_refused_is_not_sent_again(solve, front, using):
    said = {"code": "bio_policy", "message": "This request has been flagged for possible biological risk."}
    front.answer("POST /v1/responses", 400, {"error": said})
    report = solve(strategy="direct", **using("codex:"))
    assert (statuses(report), len(front.asked("POST"))) == (["refused"], 1)
