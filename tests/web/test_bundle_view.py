"""The page that travels in a bundle."""

from bench.provider.replies import audit, block
from tests.bundles import members
from tests.support import in_turn
from tests.tree_proof import LEMMA, PROOF, SPLIT

MARKUP = "<script>document.title = 'ran'</script><img src=x.png>"


def test_it_opens_offline_and_a_models_text_stays_text(check, simulator, workspace, tmp_path, built, browser):
    quoted = block("external", MARKUP, source="Kőnig")
    split = LEMMA.replace("</claim>", f"{quoted}</claim>") + SPLIT.removeprefix(LEMMA)
    simulator.script = in_turn(splitter=[split], auditor=[audit(report=MARKUP)])
    run = check(PROOF.replace("degree one", rf"$\deg v = 1$ {MARKUP}")).run
    view = tmp_path / "index.html"
    view.write_bytes(members(workspace.export(run, formats=["bundle"]).files["bundle"])["index.html"])
    page, asked, errors = browser.new_page(offline=True), [], []
    page.on("request", lambda request: asked.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.goto(view.as_uri())
    page.wait_for_selector("article .math svg")

    assert (asked, errors, page.title()) == ([view.as_uri()], [], "Leaves")
    assert MARKUP in page.inner_text("article")
    page.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'ran = 1'}))")
    assert page.evaluate("window.ran") is None
