"""Quoted theorems and a user's own checkers, in the workbench."""

from pathlib import Path

from playwright.sync_api import expect

from bench.provider.replies import collation
from tests.quotations import PROOF, THEOREM, paper, quotes
from tests.support import MODEL, PROBLEM, in_turn
from tests.web.test_pages import HOSTILE, press


def test_an_upload_settles_a_conditional_result_and_a_person_can_still_object(tab, simulator, check):
    simulator.script = quotes(f"{THEOREM} {HOSTILE}")
    tab.goto(f"/runs/{check(PROOF).run}")
    expect(tab.locator("#outcome")).to_contain_text("Conditional: the problem is solved if")
    card = tab.locator(".quotation")
    expect(card).to_contain_text("NOT CONFIRMED")

    Path("cayley.tex").write_text(paper())
    tab.get_by_label("Supply a cited work").set_input_files("cayley.tex")
    expect(tab.locator("#supply")).to_contain_text("It is kept.")
    press(tab, "Resume the checks")
    expect(tab.locator("#outcome")).to_contain_text("Solved, as far as")
    expect(card).to_contain_text("cayley.tex")

    card.get_by_text("Confirm it, or object").click()
    card.get_by_label("What is wrong with the quotation").fill("It is only for binary trees.")
    press(card, "Object to the quotation")
    expect(tab.locator("#outcome")).to_contain_text("not established")
    assert tab.evaluate("window.broken") is None


def test_a_check_that_is_started_with_its_source_shows_the_two_statements_side_by_side(tab, simulator):
    nearest = "Every finite binary tree with n leaves has exactly n - 1 inner vertices."
    simulator.script = quotes(then=in_turn(collator=[collation("absent", nearest)]))
    Path("cayley.tex").write_text(paper(nearest))
    tab.goto("/")
    tab.get_by_label("Check my proof").check()
    tab.get_by_label("The problem", exact=True).fill(PROBLEM)
    tab.get_by_label("Your proof", exact=True).fill(PROOF)
    tab.get_by_label("Cited works").set_input_files("cayley.tex")
    expect(tab.locator("#sources-uploads")).to_contain_text("cayley.tex")
    tab.get_by_label("Model", exact=True).fill(MODEL)
    expect(tab.locator(".forecast")).to_contain_text(MODEL)
    press(tab, "Start")
    expect(tab.locator("#outcome")).to_contain_text("does not stand")
    expect(tab.locator(".quotation .pair section")).to_contain_text([THEOREM, nearest])


def test_ones_own_checkers_are_approved_on_the_runs_page(tab, workspace, problem):
    prompt = workspace.copy_workflow("verify", "mine").parent / "prompts" / "auditor.md"
    prompt.write_text(f"{prompt.read_text()}\nBe brief.")
    Path("given.md").write_text("Take a longest path.")
    run = workspace.solve(problem, proofs="given.md", model=MODEL, strategy="mine/workflow.yaml").run
    tab.goto(f"/runs/{run}")
    press(tab, "Approve its checkers")
    expect(tab.locator("#approve")).to_have_count(0)
    press(tab, "Resume the checks")
    expect(tab.locator("#outcome")).to_contain_text("with the user's own checkers, approved by")
