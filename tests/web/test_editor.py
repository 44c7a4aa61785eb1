"""The workflow editor, in a real browser."""

import re
import threading
from pathlib import Path

from playwright.sync_api import expect

from bench.provider import Act
from tests.support import MODEL, PROBLEM


def node(tab, name):
    return tab.locator(f'.react-flow__node[data-id="{name}"]')


def edge(tab, source, target):
    return tab.locator(f'.react-flow__edge[data-id="{source}>{target}"]')


def press(tab, name):
    tab.get_by_role("button", name=name, exact=True).last.click()


def settle(tab):
    expect(tab.locator(".workbench")).to_have_attribute("aria-busy", "false")


def enter(tab, label, text):
    tab.get_by_label(label, exact=True).fill(text)
    tab.keyboard.press("Enter")
    settle(tab)


def open_editor(tab, name):
    tab.set_viewport_size({"width": 1400, "height": 1000})
    tab.goto("/workflows")
    tab.get_by_role("link", name=name, exact=True).click()
    settle(tab)


def test_wiring_a_node_saving_and_running_the_result(tab, workspace, simulator):
    release, asked = threading.Event(), "Find the weakest step of"
    simulator.script = lambda call: Act(until=release) if asked in call.prompt else None
    open_editor(tab, "direct")

    tab.get_by_role("button", name="Model", exact=True).drag_to(node(tab, "attempt/save"))
    expect(node(tab, "attempt/ask")).to_be_visible()
    enter(tab, "Name", "doubter")
    assert node(tab, "attempt/doubter").bounding_box()["y"] > node(tab, "attempt/prover").bounding_box()["y"]
    expect(tab.get_by_label("Name", exact=True)).to_be_focused()
    enter(tab, "Model", "openai-chat:gpt-5-mini")
    tab.get_by_role("textbox", name="Prompt").fill(f"{asked} {{{{ solution.text }}}}")
    expect(node(tab, "attempt/doubter")).to_contain_text("unknown name 'solution'")

    node(tab, "attempt/prover").locator(".source").drag_to(node(tab, "attempt/doubter"))
    enter(tab, "Condition", "prover.ok")
    enter(tab, "Pass result as", "solution")
    expect(edge(tab, "attempt/prover", "attempt/doubter")).to_contain_text("prover.ok")
    expect(tab.get_by_role("region", name="Mistakes")).to_have_count(0)

    press(tab, "Run")
    tab.get_by_role("dialog").get_by_label("Name").fill("doubting")
    press(tab, "Save")
    dialog = tab.get_by_role("dialog", name="Run doubting")
    dialog.get_by_label("Problem").fill(PROBLEM)
    dialog.get_by_label("Model").fill(MODEL)
    press(tab, "Forecast")
    expect(dialog.get_by_role("status")).to_contain_text("gpt-5-mini")
    assert simulator.calls == []
    try:
        press(tab, "Start")
        tab.wait_for_url(re.compile("/runs/.*/graph"))
        expect(node(tab, "attempt/doubter")).to_contain_text("running")
        expect(node(tab, "attempt/prover")).to_contain_text("done · 1 call")
    finally:
        release.set()
    expect(tab.locator(".workbench [role=status]")).to_contain_text("completed")
    expect(node(tab, "attempt/doubter")).to_contain_text("done · 1 call")
    node(tab, "attempt/ladder").dblclick()
    expect(node(tab, "split/splitter")).to_contain_text("done")

    assert "after: {node: prover, when: prover.ok}" in Path(workspace.workflow_file("doubting")).read_text()
    (doubt,) = (call for call in simulator.calls if asked in call.prompt)
    assert (doubt.model, simulator.calls[0].text.strip() in doubt.prompt) == ("gpt-5-mini", True)


def test_the_text_and_the_canvas_stay_in_step_through_paste_undo_and_a_reload(tab, workspace):
    text = "name: mine\nnodes:\n  # Mine.\n  open:\n    gate: true  # <img src=x>\n"
    workspace.save_workflow("mine", {"workflow.yaml": text})
    open_editor(tab, "mine")
    press(tab, "YAML")
    source = tab.get_by_role("textbox", name="The file's text")

    source.fill(f"{text}  shut: {{gate: [\n")
    expect(tab.get_by_role("region", name="Mistakes")).to_contain_text("workflow.yaml:")
    expect(node(tab, "open")).to_be_visible()
    source.fill(f"{text}  shut: {{gate: not open}}\n")
    expect(edge(tab, "open", "shut")).to_have_count(1)

    node(tab, "open").focus()
    for key in ("Enter", "Control+c", "Control+v"):
        tab.keyboard.press(key)
    expect(source).to_contain_text("# Mine.  open_2:    gate: true  # <img src=x>")
    tab.keyboard.press("Delete")
    expect(node(tab, "open_2")).to_have_count(0)
    tab.keyboard.press("Control+z")
    expect(node(tab, "open_2")).to_be_visible()
    tab.keyboard.press("Control+z")
    expect(source).not_to_contain_text("open_2")
    tab.keyboard.press("Control+Shift+z")
    expect(node(tab, "open_2")).to_be_visible()

    tab.get_by_role("button", name="Map", exact=True).press("Enter")
    expect(node(tab, "each")).to_be_visible()
    node(tab, "open_2").hover()
    tab.mouse.down()
    zone = node(tab, "each").bounding_box()
    tab.mouse.move(zone["x"] + zone["width"] / 2, zone["y"] + zone["height"] / 2, steps=4)
    tab.mouse.up()
    expect(node(tab, "each/open_2")).to_be_visible()

    tab.on("dialog", lambda warning: warning.accept())
    tab.reload()
    expect(node(tab, "each/open_2")).to_be_visible()
    tab.keyboard.press("Control+s")
    expect(tab.locator(".workbench > header [role=status]")).to_have_text("Saved")
    saved = Path(workspace.workflow_file("mine")).read_text()
    assert (saved.startswith(text), saved.count("# Mine."), "over: range(2)" in saved) == (True, 2, True)


def test_the_routes_refuse_what_is_not_registered(site):
    files = {"workflow.yaml": "name: x\nnodes: {it: {block: 'json:loads'}}"}
    (problem,) = site.http.post("/api/workflows/edits", json={"files": files}).json()["picture"]["problems"]
    assert problem["boxes"] == {"workflow.yaml": ["it"]}
    refused = site.http.put("/api/workflows/mine", json={"files": files})
    assert (refused.status_code, "not registered" in refused.json()["error"]) == (400, True)
    assert [site.http.get(page).status_code for page in ("/workflows/mine", "/runs/none/graph")] == [404, 404]
    assert all(each["is_built_in"] for each in site.http.get("/api/workflows").json())
