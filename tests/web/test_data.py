from pathlib import Path

from playwright.sync_api import expect

from lakatos import Workspace
from tests.runs.test_data import PROOF, number, whole
from tests.support import MODEL, PROBLEM

FILE = {"name": "n.txt", "mimeType": "text/plain", "buffer": b"4711"}


def test_a_request_names_no_path_of_the_server(site):
    for task, data, said in (
        ("solve", str(Path(number(1)).absolute()), "neither an upload"),
        ("referee", site.http.post("/api/uploads?name=n.txt", content=b"1").json()["upload"], "takes no data"),
    ):
        refused = site.http.post("/api/runs", json={"task": task, "text": PROBLEM, "data": [data]})
        assert (refused.status_code, said in refused.text) == (400, True)
    assert site.http.post("/api/plans", json={"text": PROBLEM, "options": {"data": ["n.txt"]}}).status_code >= 400


def test_data_is_uploaded_for_a_check_and_for_a_recheck(tab, simulator, workspace, problem, tmp_path, sandbox_here):
    simulator.script, sender = whole, Workspace(tmp_path / "sender")
    Path("proof.md").write_text(PROOF)
    sender.export(sender.check(problem, "proof.md", model=MODEL, data=number(4711)).run, "sent.zip", formats=["bundle"])
    tab.goto(f"/runs/{workspace.open_bundle('sent.zip').run}")
    tab.get_by_role("button", name="Check it again here…").click()
    tab.locator("#recheck").get_by_label("Model", exact=True).fill(MODEL)
    expect(tab.locator("#recheck .forecast")).to_contain_text("is not here: n.txt")
    tab.get_by_label("The sender's data files").set_input_files(FILE)
    expect(tab.locator("#recheck .forecast")).to_contain_text("Data: n.txt (4 bytes")

    tab.goto("/")
    tab.get_by_label("Check my proof").check()
    tab.get_by_label("Model", exact=True).fill(MODEL)
    tab.get_by_label("The problem", exact=True).fill(PROBLEM)
    tab.get_by_label("Your proof", exact=True).fill(PROOF)
    tab.get_by_label("Data files of your own").set_input_files(FILE | {"buffer": b"99"})
    expect(tab.locator(".forecast")).to_contain_text("Data: n.txt (2 bytes")
    tab.get_by_role("button", name="Start", exact=True).click()
    expect(tab.locator(".state").first).to_have_text("completed")
    expect(tab.locator("main")).to_contain_text("rests on the user's data")
    assert "odd 99" in simulator.of_role("auditor")[-1].prompt
