"""`doctor`: the age of the facts about models, and live calls."""

import re

import pytest

from bench.harness import KEY
from bench.literature import SEMANTIC_SCHOLAR, SERVICES
from bench.provider import Act

DEFAULTS = ["openai:gpt-6.3-astra", "anthropic:claude-opus-5-6", "google:gemini-4-carbon"]


@pytest.fixture
def literature(services):
    services.add("Prime gaps", arxiv_id="2001.00001")
    return services


def test_the_age_of_the_almanac_and_of_the_price_list_is_shown(cli, simulator):
    found = {each["name"]: each["detail"] for each in cli("doctor", "--json").json["findings"]}

    assert re.search(r"checked on 20\d\d-\d\d-\d\d, \d+ days? ago", found["almanac"])
    assert re.search(r"genai-prices [\d.]+, .* 20\d\d-\d\d-\d\d, \d+ days? ago", found["price list"])
    assert simulator.calls == []


@pytest.mark.usefixtures("every_key")
def test_each_provider_and_service_gets_one_call_which_is_recorded(cli, simulator, literature, workspace):
    result = cli("doctor", "--live", "--json")
    live = result.json["live"]

    assert (result.code, live["worked"]) == (0, True)
    assert [each["name"] for each in live["trials"]] == [*DEFAULTS, "openrouter:openai/gpt-6.3-astra", *SERVICES]
    assert [call.max_tokens for call in simulator.calls] == [2000] * 4
    assert live["cost_usd"] == pytest.approx(simulator.billed_usd) == sum(run.cost_usd for run in workspace.runs())
    assert f"These calls cost ${simulator.calls[0].billed_usd:.2f}" in cli("doctor", "--live", "--model", "openai:").out
    assert len(literature.requests) == 6  # never from the cache


@pytest.mark.usefixtures("every_key")
def test_what_fails_is_named_with_its_cause_and_stops_nothing_else(cli, simulator, literature):
    faults = {"responses": "bad_key", "messages": "drop"}
    simulator.script = lambda call: Act(faults.get(call.protocol))
    literature.fail(SEMANTIC_SCHOLAR, 403)
    result = cli("doctor", "--live")

    assert (result.code, len(simulator.calls), KEY in result.out + result.err) == (1, 4, False)
    for line in (
        r"openai:gpt-6.3-astra +no +HTTP 401",
        r"anthropic:claude-opus-5-6 +no +the connection dropped",
        r"google:gemini-4-carbon +yes",
        r"Semantic Scholar +no .*SEMANTIC_SCHOLAR_API_KEY",
        r"Up to \$0.\d+ more may be billed",
    ):
        assert re.search(line, result.out), line
    assert ("no runs" in cli("resume").err, len(simulator.calls)) == (True, 4)


def test_the_configured_model_is_tried_whatever_the_settings_for_runs(workspace, simulator, literature):
    workspace.path.mkdir()
    (workspace.path / "lakatos.toml").write_text(
        'model = "openai:gpt-5.5"\neffort = "xhigh"\nmax_tokens = 99000\nrounds = 5\nstrategy = "council"\n'
        '[roles]\nreferee = "none"\ncritic = "anthropic:"\nauthor = "relay:gpt-5.5-pro"\n'
    )
    trials = {each.name: each for each in workspace.checkup().trials}

    assert [call.model for call in simulator.calls] == ["gpt-5.5", "openai/gpt-6.3-astra"]
    assert (simulator.calls[0].max_tokens, simulator.calls[0].body["reasoning"]) == (2000, {"effort": "low"})
    assert "Set ANTHROPIC_API_KEY" in trials["anthropic:claude-opus-5-6"].detail
