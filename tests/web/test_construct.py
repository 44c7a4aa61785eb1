from playwright.sync_api import expect

from tests.strategies.test_construct import EXAMPLES, giving
from tests.support import MODEL, in_turn


def test_a_request_cannot_name_a_scorer_on_the_server(site):
    order = {"task": "construct", "text": "Find a graph.", "inputs": {"scorer": str(EXAMPLES / "degree-diameter.py")}}
    refused = site.http.post("/api/plans", json=order)
    assert (refused.status_code, "upload" in refused.text) == (400, True)


def test_a_construction_is_started_with_uploads_and_its_page_leads_with_the_object(tab, simulator, sandbox_here):
    simulator.script = in_turn(programmer=[giving({"edges": [[0, n] for n in range(1, 5)] + [[1, 5], [1, 6], [1, 7]]})])
    tab.goto("/")
    tab.get_by_label("Find a construction").check()
    tab.get_by_label("Model", exact=True).fill(MODEL)
    tab.get_by_label("The problem", exact=True).fill((EXAMPLES / "degree-diameter.md").read_text())
    expect(tab.locator(".forecast")).to_contain_text("formulator")
    search = tab.locator("#options")
    search.get_by_label("Scorer").set_input_files(EXAMPLES / "degree-diameter.py")
    search.get_by_label("Start").set_input_files(EXAMPLES / "seven-cycle.json")
    expect(search.locator(".uploads li")).to_have_count(2)
    for name, value in {"Target": "41", "Rounds": "1", "Programmers": "1"}.items():
        search.get_by_label(name, exact=True).fill(value)
    expect(tab.locator(".forecast")).to_contain_text("Calls: 1,")
    tab.locator("#start button.primary").click()
    expect(tab.locator(".state").first).to_have_text("completed")
    expect(tab.locator(".headline")).to_contain_text("The best score is 8 (the start had 7; the target is 41)")
    expect(tab.locator("#object svg")).to_have_count(2)
    with tab.expect_download() as saved:
        tab.get_by_role("link", name="verify.py").click()
    assert "Verified in exact arithmetic" in saved.value.path().read_text()
    tab.get_by_role("link", name="the program P1").click()
    expect(tab.locator("main")).to_contain_text("def search(starts, seconds, seed)")
