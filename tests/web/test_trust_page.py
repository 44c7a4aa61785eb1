"""Approving a folder in the workbench."""

from pathlib import Path

from playwright.sync_api import expect

from tests.runs.test_approvals import write, write_workflow
from tests.web.test_server import ORDER


def test_what_waits_is_shown_as_text_and_approved_on_the_page(site, tab, workspace):
    write("research/lakatos.toml", 'author = "<b>Noether</b>"')
    write_workflow("research/workflows/theirs")
    order = ORDER | {"workflow": "theirs", "options": {"model": ORDER["options"]["model"]}}
    assert "blocks.py:nothing" in site.http.post("/api/plans", json=order).json()["error"]
    assert "Noether" in site.http.post("/api/runs", json=ORDER).json()["error"]
    assert site.http.get("/workflows/theirs").status_code == 200

    tab.goto("/trust")
    expect(tab.locator("main")).to_contain_text("<b>Noether</b>")
    write("research/lakatos.toml", "allow_unsandboxed = true")
    tab.click("#approve button")
    expect(tab.locator("#approve output")).to_contain_text("has changed")
    assert (len(workspace.untrusted()), Path("ran").exists()) == (2, False)

    tab.reload()
    tab.click("#approve button")
    expect(tab.locator("main")).to_contain_text("Nothing waits")
    assert site.http.post("/api/plans", json=order).status_code == 200
    tab.click("#withdraw button")
    expect(tab.locator("main")).to_contain_text("allow_unsandboxed")
