"""`check` on proofs that people graded: a seeded draw from the Open Proof Corpus, half of them graded correct.

Run it again to go on. With a relay: model it lists the prompts that wait. The grades reach no model.
"""

import argparse
import json
import random
from pathlib import Path

from lakatos import Workspace


def draw(corpus: Path, seed: int, count: int) -> list[dict]:
    rows = [json.loads(line) for line in corpus.read_text(encoding="utf-8").splitlines()]
    chance = random.Random(seed)
    halves = ([row for row in rows if row["human_label"] == grade] for grade in ("correct", "incorrect"))
    return sorted((row for half in halves for row in chance.sample(half, count // 2)), key=lambda row: row["row"])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.trial", description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", required=True)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=20)
    args = parser.parse_args()
    for row in draw(args.corpus, args.seed, args.count):
        workspace = Workspace(args.folder / str(row["row"]))  # one each, so that no proof inherits another's findings
        if earlier := workspace.runs():
            report = earlier[0] if earlier[0].state == "completed" else workspace.resume(earlier[0].run)
        else:
            workspace.path.mkdir(parents=True, exist_ok=True)
            for name in ("problem", "proof"):
                (workspace.path / f"{name}.md").write_text(row[name], encoding="utf-8")
            report = workspace.check(workspace.path / "problem.md", workspace.path / "proof.md", model=args.model)
        if report.state == "completed":
            print(row["row"], row["human_label"], report.outcome, report.label, report.calls, sep="\t")
        for prompt in report.relay:
            print("waiting", prompt.prompt_file, sep="\t")


if __name__ == "__main__":
    main()
