"""A proof that quotes a theorem, and the work that it cites."""

from bench.provider import Act
from bench.provider.replies import block, claim

THEOREM = "Every finite tree with n vertices has exactly n - 1 edges, as one sees by induction."
TITLE = "A theorem on trees and their edges"
CITED = f"A. Cayley, {TITLE}, 2020, Theorem 4"
PROOF = f"By Theorem 4 of A. Cayley, {TITLE}, 2020, the degrees sum to 2n - 2. So two of them are 1."
RESULT = "A finite tree with an edge has two leaves."


def paper(theorem=THEOREM, title=TITLE, before=""):
    front = rf"\documentclass{{article}}\title{{{title}}}\author{{A. Cayley}}\begin{{document}}\maketitle"
    return f"{front}\n{before}\n\nTheorem 4. {theorem}\n\n\\end{{document}}"


def publish(services, theorem=THEOREM):
    return services.add(TITLE, authors=["A. Cayley"], arxiv_id="2001.00001", source=paper(theorem).encode())


def quotes(theorem=THEOREM, source=CITED, then=lambda call: None, **given):
    """A script whose splitter makes one claim of the first line, which quotes this."""
    split = claim("Main result", RESULT, more=block("external", theorem, source=source, **given), lines="1")
    return lambda call: then(call) or (Act(text=split) if call.role == "splitter" else None)
