"""A small proof, and how a scripted splitter and auditor treat it."""

from bench import harness
from bench.provider.replies import claim

CLAUDE = harness.MODELS["anthropic"]
PROOF = """Lemma 1. A longest path ends in leaves.
Proof. Suppose its last vertex had a further neighbour; then either we could extend it or we would close a cycle.

Thanks to the zookeeper.

Theorem. Pick one among finitely many paths having maximal length, which is positive because an edge exists.
By Lemma 1 both extremities have degree one, and they differ since that length is positive.
"""
LEMMA = claim("Lemma 1", "Ends of a longest path in a tree are leaves.", ideas=("Use acyclicity.",), lines="1-2")
STATEMENT = "A finite tree with an edge has two leaves."
SPLIT = LEMMA + claim("Theorem", STATEMENT, ideas=("Take a longest path.",), lines="4-5")
WHOLE = claim("Theorem", STATEMENT, lines="1-5")
GAP = ("close a cycle", "The neighbour may be its predecessor.")


def roles(simulator):
    return [call.role for call in simulator.calls]


def labels(report):
    return [each.label for each in report.claims]
