"""A run with 3,000 promoted claims and 9,000 edges: how long a retraction takes, and how long prompts get."""

import os
import random
import statistics
import tempfile
import time

from bench import harness
from bench.provider import Simulator, replies
from lakatos import Workspace, trust
from lakatos.store import books, claim_records
from lakatos.store.database import Database
from lakatos.trust.facts import Check, Checker, Claim, Retraction

CLAIMS = 3_000
_CHECKER = Checker("simulator", "openai", capable=True)


def _database(workspace: Workspace) -> Database:
    return Database(workspace.path / ".lakatos" / "lakatos.db")


def fill(workspace: Workspace, run: str, needle: str = "") -> list[str]:
    """Each claim has three earlier ones as premises, so all are built on the first."""
    chance, made, items = random.Random(0), [], []
    for number in range(CLAIMS):
        statement = needle if needle and number == CLAIMS // 2 else replies.prose(chance, 300)
        premises = tuple(chance.sample(made, min(3, number)))
        claim = Claim(statement, replies.prose(chance, 2_000), premises, authors=("openai",), title=f"Lemma {number}")
        made.append(claim.id)
        items += [
            claim,
            claim_records.Filing(claim.id),
            *(Check(claim.id, k, "pass", _CHECKER) for k in ("audit", "reconstruction")),
        ]
    with _database(workspace).write() as conn:
        books.append(conn, run, "", items)
    return made


def main() -> None:
    with Simulator() as simulator, tempfile.TemporaryDirectory() as folder:
        for name in harness.provider_variables():
            del os.environ[name]
        os.environ.update(harness.variables_for(simulator.url))
        workspace = Workspace(folder)
        run = workspace.solve(text="Prove it.", model=harness.MODELS["chat"], strategy="routes", rounds=1).run
        first = fill(workspace, run)[0]
        workspace.resume(run, rounds=1)
        longest = max(len(call.prompt.encode()) for call in simulator.calls)
        with _database(workspace).read() as conn:
            book = claim_records.load(conn, run).book
        seconds = []
        for _ in range(21):
            began = time.perf_counter()
            found = trust.standings(book.plus(Retraction(first, "Wrong.", Checker.person("bench"))))
            seconds.append(time.perf_counter() - began)
        began = time.perf_counter()
        changes = workspace.retract(run, first, "Wrong.", by="bench")
        whole = time.perf_counter() - began
    print(f"claims {len(found)}, edges {sum(len(each.claim.premises) for each in book.entries.values())}")
    print(f"relabelling {len(changes)} claims: {statistics.median(seconds) * 1000:.0f} ms, the median of 21")
    print(f"the same with storing it and rewriting the run's files: {whole:.2f} s")
    print(f"longest prompt: {longest / 1000:.0f} kB")


if __name__ == "__main__":
    main()
