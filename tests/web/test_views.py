"""What the pages compute: differences, the drawn part of a graph, and a finding's place."""

import random

from bench.provider import replies
from lakatos.claims.claim_graph import annotated, split
from lakatos.web.pages import claim_graph, differences
from lakatos.workspace import ClaimNode, FindingView
from tests.sections import small_cases
from tests.support import in_turn


def test_a_changed_quantifier_is_marked_alone():
    old = "Lemma.\nFor all $x$ in the set, $f(x) < 1$ holds.\n" + "Same.\n" * 9 + "Gone."
    new = "Lemma.\nFor some $x$ in the set, $f(x) < 1$ holds.\n" + "Same.\n" * 9
    blocks = differences.between(old, new)
    assert [each.kind for each in blocks] == ["same", "changed", "same", "skipped", "same", "removed"]
    assert blocks[1].html == "For <del>all</del><ins>some</ins> $x$ in the set, $f(x) &lt; 1$ holds."


def test_among_thousands_the_neighbours_are_drawn_above_their_premises_and_apart():
    chance = random.Random(0)
    nodes = [
        ClaimNode(str(n), "", "promoted", list(map(str, chance.sample(range(n), min(3, n)))), 0, None, False)
        for n in range(3000)
    ]
    drawn = claim_graph.around(nodes, "1500")
    assert len({(box.x, box.y) for box in drawn.boxes}) == claim_graph.MOST_DRAWN
    assert {"1500", *nodes[1500].premises} <= {box.node.claim for box in drawn.boxes}
    assert all(above.y < below.y for above, below in drawn.edges)
    assert all(0 <= box.x <= drawn.width - claim_graph.WIDTH for box in drawn.boxes)


def test_a_paragraph_never_ends_inside_a_display_a_list_or_code():
    whole = ["\\begin{proof} One.", "\\[ a \\\\[2pt]\n\nb \\]", "\\begin{itemize}\\item a\n\n\\item b\\end{itemize}"]
    whole += ["```\nx\n\ny\n```", "$$a\n\nb$$", "Two. \\end{proof}"]
    assert split("\n\n".join(whole)) == whole


def test_a_finding_stands_at_the_paragraph_that_it_quotes():
    proof = "Let $x$ be the least of all the counterexamples there are.\n\nThen $x-1$ is one too.\n\nSo there is none."
    quotes = ("then x-1 is one", "", "nowhere said", f"{proof[:70]}", "So there is none.")
    findings = [FindingView(number, "C-0", quote, "Why?", "a", False) for number, quote in enumerate(quotes)]
    placed = [[finding.number for finding in each.findings] for each in annotated("All is well.", proof, findings)]
    assert placed == [[1, 2], [3], [0], [4]]


def test_a_proof_that_was_split_from_a_text_keeps_its_paragraphs(check, simulator, workspace):
    paragraphs = ["Take a longest path.\nIt has two ends.", "An end has no other neighbour.", "So each is a leaf."]
    whole = replies.claim("Main result", "There are two leaves.", ideas=("Go far.",), lines="1-4")
    simulator.script = in_turn(splitter=[whole])
    report = check("\n\n".join(paragraphs))
    assert [each.text for each in workspace.paragraphs(report.run, report.claim)[1:]] == paragraphs


def test_a_strategys_own_section_is_set_apart_as_text(site, solve):
    report = solve(strategy=small_cases(), inputs={"title": "<i>Cases", "remark": " <script>alert(1)</script>"})
    html = site.http.get(f"/runs/{report.run}").text
    assert "<h2>From the workflow, unchecked: &lt;i&gt;Cases</h2>" in html
    assert '<blockquote class="prose"><p>No counterexample up to 3. &lt;script&gt;' in html


def test_the_board_of_routes_is_offered_by_what_a_run_has_and_not_by_its_name(site, solve, workspace):
    for built_in, name, has_board in [("routes", "my-routes", True), ("direct", "routes", False)]:
        run = solve(strategy=str(workspace.copy_workflow(built_in, name)), verify=True).run
        assert (f'href="/runs/{run}/routes"' in site.http.get(f"/runs/{run}").text) == has_board
        assert f" · {name} · " in site.http.get("/runs").text
