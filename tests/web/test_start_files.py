import json

from playwright.sync_api import expect

from tests.papers.support import pdf_of
from tests.support import MODEL, ROOT


def test_a_list_with_unknown_headers_offers_its_columns(tab, workspace):
    topics = {"algebra": [{"text": "Is 7 prime?"}], "graphs": [{"text": "Is $K_5$ planar?", "answer": "geheim"}]}
    tab.goto("/")
    tab.get_by_label("Work through papers or a list").check()
    tab.get_by_label("Model", exact=True).fill(MODEL)
    tab.get_by_label("Rounds", exact=True).fill("1")
    tab.locator("#papers").set_input_files(ROOT / "tests/faults/german-columns.csv")
    column = tab.get_by_label("Column of the statements in german-columns.csv")
    offered = ["Choose a column", "Nr: 1", "Aufgabe: Zeige, dass jeder Baum zwei Blätter hat.", "Gebiet: Graphen"]
    expect(column.locator("option")).to_have_text(offered)
    expect(tab.locator(".forecast")).to_contain_text("Name the column")
    column.select_option("Aufgabe")
    expect(tab.locator(".forecast")).to_contain_text("To do: 2 problems")

    file = {"name": "topics.json", "mimeType": "application/json", "buffer": json.dumps(topics).encode()}
    tab.locator("#papers").set_input_files(file)
    tab.get_by_label("Column of the statements in topics.json").select_option("graphs/text")
    expect(tab.locator(".forecast")).to_contain_text("To do: 3 problems")
    assert "geheim" not in tab.content()
    tab.get_by_role("button", name="Start", exact=True).click()
    expect(tab.locator(".state").first).to_have_text("completed")
    for words in ("jeder Baum zwei Blätter", "Ist 91 eine Primzahl?", "planar?"):
        expect(tab.locator("main")).to_contain_text(words)


def test_a_pdf_stays_a_file_until_it_is_left_out(tab):
    pdf = {"name": "sheet.pdf", "mimeType": "application/pdf", "buffer": pdf_of([[(72, 700, "Is 7 prime?")]])}
    tab.goto("/")
    tab.get_by_label("Model", exact=True).fill(MODEL)
    tab.get_by_label("The problem, from a file").set_input_files(pdf)
    box = tab.get_by_label("The problem", exact=True)
    expect(tab.locator("#start")).to_contain_text("sheet.pdf: a model will transcribe it first")
    expect(box).to_be_disabled()
    expect(box).to_have_value("")
    expect(tab.locator(".forecast")).to_contain_text(MODEL)

    tab.get_by_label("Leave out sheet.pdf").click()
    expect(box).to_be_enabled()
    expect(tab.locator(".forecast")).to_contain_text("empty")
