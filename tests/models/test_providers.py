"""What reaches each provider, and what is made of its answers."""

import sqlite3
import zlib

import pytest

from bench.harness import KEY, MODELS, variables_for
from bench.provider import Act
from lakatos import LakatosError
from lakatos.models.almanac import family_of
from tests.support import PROBLEM, in_turn, statuses


@pytest.fixture
def simulator(simulator, monkeypatch):
    """With every family's key."""
    for name, value in variables_for(simulator.url).items():
        monkeypatch.setenv(name, value)
    return simulator


every_protocol = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)


@every_protocol
def test_tokens_and_cost_agree_with_the_providers_bill(solve, simulator, workspace, model):
    report = solve(model=model, rounds=2)

    assert (report.state, report.calls) == ("completed", 6)
    assert any(call.cache_read_tokens for call in simulator.calls)
    for ours, theirs in zip(report.call_log, simulator.calls, strict=True):
        for kind in ("input", "output", "reasoning", "cache_read", "cache_write"):
            assert ours.usage.get(f"{kind}_tokens", 0) == getattr(theirs, f"{kind}_tokens")
        assert ours.cost_usd == pytest.approx(theirs.billed_usd)
        exchange = workspace.call(report.run, ours.number)
        assert (exchange.prompt, exchange.reply) == ([{"role": "user", "text": theirs.prompt}], theirs.text)


def effort_in(body):
    gemini = body.get("generationConfig", {}).get("thinkingConfig", {})
    level = gemini.get("thinkingLevel") or gemini.get("thinking_level") or ""
    nested = body.get("reasoning") or body.get("output_config") or {}
    return body.get("reasoning_effort") or nested.get("effort") or level.lower()


@pytest.mark.parametrize(
    ("model", "asked", "sent"),
    [
        ("openai:gpt-5.5", "max", "xhigh"),
        ("openai:gpt-5.5", "none", "none"),
        ("openai:gpt-5.5-pro", "medium", "medium"),
        ("openai:gpt-6.2-astra", "max", "max"),
        ("openai-chat:gpt-5.5", "xhigh", "xhigh"),
        ("openrouter:openai/gpt-5.5", "xhigh", "xhigh"),
        ("openrouter:anthropic/claude-opus-5.5", "max", "max"),
        ("anthropic:claude-opus-5-5", "xhigh", "xhigh"),
        ("anthropic:claude-opus-5-6", "max", "max"),
        ("google:gemini-3.1-pro-preview", "max", "high"),
        ("google:gemini-4-carbon", "medium", "medium"),
    ],
)
def test_an_effort_reaches_the_provider_as_asked(solve, simulator, model, asked, sent):
    report = solve(model=model, effort=asked, strategy="direct")
    assert effort_in(simulator.calls[0].body) == report.call_log[0].effort == sent


@pytest.mark.parametrize(
    ("model", "asked", "message"),
    [
        ("google:gemini-4-carbon", "xhigh", "It takes: low, medium, high"),
        ("openai:gpt-5.5-pro", "low", "It takes: medium, high, xhigh"),
        ("openai-chat:my-model", "high", "might be ignored"),
        ("relay:chatgpt", "high", "in the chat window"),
    ],
)
def test_an_effort_that_would_not_arrive_is_refused_before_any_call(solve, simulator, model, asked, message):
    with pytest.raises(LakatosError, match=message):
        solve(model=model, effort=asked)
    assert simulator.calls == []


def test_openai_jobs_are_stored_in_the_background_and_never_truncated(solve, simulator):
    solve(model=MODELS["responses"], rounds=2)
    first, second = (call.body for call in simulator.of_role("prover"))

    assert (first["background"], first["store"], first["truncation"]) == (True, True, "disabled")
    assert first["prompt_cache_key"] == second["prompt_cache_key"]


@pytest.mark.parametrize("model", ["openai:gpt-5.5", "google:gemini-4-carbon"])
def test_flex_is_used_until_it_runs_short(solve, simulator, model):
    simulator.script = in_turn(prover=[Act("rate_limit")] * 2)
    report = solve(model=model)

    assert [call.flex for call in simulator.calls] == [True, True, False, True, True]
    assert report.cost_usd == pytest.approx(simulator.billed_usd)


def test_flex_can_be_turned_off(solve, simulator):
    solve(model="openai:gpt-5.5", models={"openai:gpt-5.5": {"flex": False}}, strategy="direct")
    assert simulator.calls[0].body["service_tier"] == "default"


def test_anthropic_is_continued_with_its_token_and_its_finished_blocks(solve, simulator, workspace):
    simulator.script = in_turn(prover=[Act("pause", text="A long proof.")])
    report = solve(model=MODELS["anthropic"])
    first, second = simulator.of_role("prover")

    assert "resumption-2026-10-08" in first.headers["anthropic-beta"]
    assert second.body["resumption"] == {"type": "enabled", "token": "token1"}
    thought = {"type": "thinking", "thinking": "Some thoughts.", "signature": "sig1"}
    assert second.body["messages"] == [*first.body["messages"], {"role": "assistant", "content": [thought]}]
    assert workspace.call(report.run, 2).reply == "A long proof."


@pytest.mark.parametrize("model", [MODELS["anthropic"], MODELS["gemini"]])
def test_a_reply_that_never_stops_pausing_is_cut_off(solve, simulator, model):
    simulator.script = lambda call: Act("pause")
    report = solve(model=model)

    assert (statuses(report), report.rounds[0].problem) == (["paused"] * 4, "no prover answered")
    assert report.cost_usd == pytest.approx(simulator.billed_usd)


def test_a_long_prompt_is_charged_at_the_long_context_rate(solve, simulator, tmp_path):
    (tmp_path / "notes.md").write_text("word " * 240_000)
    report = solve(strategy="direct", notes="notes.md")

    (call,) = simulator.calls
    assert call.input_tokens > 272_000
    assert report.cost_usd == pytest.approx((call.input_tokens * 5 * 2 + call.output_tokens * 30 * 1.5) / 1e6)


@pytest.mark.parametrize(
    ("name", "family"),
    [
        ("gpt-5.5-pro", "openai"),
        ("openai/o3", "openai"),
        ("anthropic/claude-opus-5.5", "anthropic"),
        ("google/gemma-3-27b", "google"),
        ("deepseek-ai/DeepSeek-R1-Distill-Llama-70B", "deepseek"),
        ("ChatGPT Pro", "openai"),
        ("openrouter/auto", None),
        ("metamath-7b", None),
    ],
)
def test_a_model_has_its_makers_family(name, family):
    assert family_of(name) == family


def test_the_user_can_set_the_family_of_an_unknown_model(solve):
    model = "openai-chat:my-model"
    assert solve(model=model, strategy="direct").call_log[0].family is None
    assert solve(model=model, strategy="direct", models={model: {"family": "qwen"}}).call_log[0].family == "qwen"


@pytest.mark.parametrize(
    ("variable", "provider"),
    [
        ("OPENAI_API_KEY", "openai"),
        ("ANTHROPIC_API_KEY", "anthropic"),
        ("GEMINI_API_KEY", "google"),
        ("OPENROUTER_API_KEY", "openrouter"),
        ("UNRELATED", "embedded"),
    ],
)
def test_the_default_model_follows_the_key_in_dot_env(workspace, tmp_path, variable, provider):
    (tmp_path / ".env").write_bytes(f"# keys\r\nexport {variable}='{KEY}'\r\n".encode("utf-8-sig"))
    assert {line.model.partition(":")[0] for line in workspace.plan(text=PROBLEM).lines} == {provider}


def test_a_missing_key_is_named_and_no_run_is_left_behind(workspace):
    with pytest.raises(LakatosError, match="Set ANTHROPIC_API_KEY"):
        workspace.solve(text=PROBLEM, model=MODELS["anthropic"])
    assert workspace.runs() == []


def test_two_servers_each_get_their_own_key(solve, simulator, monkeypatch):
    monkeypatch.setenv("DEPARTMENT", "the-departments-own-key")
    other = "openai-chat:my-model"
    solve(roles={"verifier": other}, models={other: {"key_variable": "DEPARTMENT", "base_url": f"{simulator.url}/v1"}})

    sent = [call.headers["authorization"].removeprefix("Bearer ") for call in simulator.calls]
    assert sent == [KEY, "the-departments-own-key", KEY]


@every_protocol
def test_a_key_reaches_no_file_and_no_output(cli, simulator, problem, workspace, model):
    simulator.script = in_turn(prover=[f"The key is {KEY}."], verifier=[Act("bad_key")])
    parked = cli("solve", problem, "--model", model, "--rounds", 1, "--provers", 1, "--json")
    run = parked.json["run"]
    shown = [parked, cli("doctor"), cli("show", run), cli("show", run, "--call", 1), cli("show", run, "--call", 2)]

    assert "This key is not known: [" in parked.json["reason"]
    assert not any(KEY in each.out + each.err for each in shown)
    assert not any(KEY.encode() in file.read_bytes() for file in workspace.path.rglob("*") if file.is_file())
    assert not any(KEY in text for text in stored_texts(workspace))


def stored_texts(workspace):
    database = sqlite3.connect(workspace.path / ".lakatos/lakatos.db")
    return [zlib.decompress(body).decode() for (body,) in database.execute("SELECT body FROM texts")]


def test_a_problem_that_holds_a_key_is_refused(solve, simulator):
    with pytest.raises(LakatosError, match="contains the value of"):
        solve(text=f"Prove it. {KEY}")
    assert simulator.calls == []


def test_thinking_left_in_the_text_is_kept_apart(solve, simulator, workspace):
    simulator.script = in_turn(prover=["<think>\nPerhaps it is false.\n</think>\n\nIt is true."])
    exchange = workspace.call(solve(model="openai-chat:qwen3").run, 1)

    assert (exchange.thinking.strip(), exchange.reply.strip()) == ("Perhaps it is false.", "It is true.")
    assert "Perhaps" not in simulator.of_role("verifier")[0].prompt


def test_a_key_pasted_into_a_document_is_neither_stored_nor_sent(solve, simulator, workspace):
    report = solve()
    (workspace.path / report.run / "notes.md").write_text(f"My key: {KEY}")
    workspace.resume(report.run, rounds=1)
    assert not any(KEY in text for text in [*stored_texts(workspace), *(call.prompt for call in simulator.calls)])
