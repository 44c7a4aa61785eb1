"""A strategy's own options in the API, on the start page and in the editor's Run dialog."""

import re

import pytest
from playwright.sync_api import expect

from tests.settings.own_strategy import prompt_for, write_strategy
from tests.support import MODEL, PROBLEM, eventually

ORDER = {"text": PROBLEM, "workflow": "mine", "options": {"model": MODEL, "verify": False}}


@pytest.fixture(autouse=True)
def mine(workspace):
    write_strategy(workspace.path / "workflows/mine")


def first_prompt(simulator):
    return eventually(lambda: simulator.calls)[0].prompt.strip()


def test_the_api_reads_and_checks_them(site, simulator):
    refused = {
        "brief must be true or false": {"inputs": {"brief": "perhaps"}},
        "did you mean 'word_count'?": {"inputs": {"word_cuont": 3}},
        "options.notes": {"options": {"notes": "leaves.md"}},
        "options.sandbox": {"options": {"sandbox": {"seconds": 1}}},
        "options.strategy": {"options": {"strategy": "direct"}},
        "takes no 'allow_unsandboxed'": {"inputs": {"allow_unsandboxed": True}},
    }
    for cause, change in refused.items():
        answer = site.http.post("/api/plans", json=ORDER | change)
        assert (answer.status_code, cause in answer.json()["error"]) == (400, True), answer.text
    site.http.post("/api/runs", json=ORDER | {"inputs": {"brief": "False", "word_count": 3}}).raise_for_status()
    assert first_prompt(simulator) == prompt_for(words=3)


def test_the_start_page_has_the_fields_of_the_chosen_strategy(tab, simulator):
    tab.goto("/")
    tab.get_by_label("Provers", exact=True).fill("3")
    tab.get_by_label("Answers to order.").check()
    expect(tab.get_by_label("Provers", exact=True)).to_have_count(0)
    tab.get_by_label("The problem", exact=True).fill(PROBLEM)
    tab.get_by_label("Model", exact=True).fill(MODEL)
    tab.get_by_label("Edition").fill("1.10")
    tab.get_by_label("Word count").fill("7")
    tab.get_by_label("Brief").select_option("true")
    tab.get_by_role("button", name="Start", exact=True).click()
    assert first_prompt(simulator) == prompt_for("1.10", 7, True)


def test_the_run_dialog_keeps_text_as_text_and_takes_false_for_false(tab, simulator):
    tab.goto("/workflows/mine")
    tab.get_by_role("button", name=re.compile("^Run")).click()
    dialog = tab.get_by_role("dialog", name="Run mine")
    for label, typed in {"Problem": PROBLEM, "Model": MODEL, "edition": "1.10", "brief": "Flase"}.items():
        dialog.get_by_label(label).fill(typed)
    dialog.get_by_role("button", name="Forecast").click()
    expect(dialog.get_by_role("alert")).to_contain_text("brief must be true or false")
    dialog.get_by_label("brief").fill("False")
    dialog.get_by_role("button", name="Forecast").click()
    dialog.get_by_role("button", name="Start").click()
    assert first_prompt(simulator) == prompt_for("1.10")
