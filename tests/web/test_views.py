"""What the pages compute: differences, the drawn part of a graph, and a finding's place."""

import random

from bench.provider import replies
from lakatos.claims.claim_graph import annotated, split
from lakatos.web.pages import claim_graph, differences
from lakatos.workspace import ClaimNode, FindingView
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
