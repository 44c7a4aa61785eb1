"""How many labelled problems the scan covers, with how many candidates, and how fast.

python -m bench.scan [--data FOLDER] [--show] [PAPER...]
"""

import argparse
import json
import time
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from lakatos.papers.paper_files import read
from lakatos.papers.scan import Candidate, scan

DATA = Path(__file__).parent.parent.parent / "shared" / "data" / "papers"


@dataclass
class Score:
    name: str
    candidates: list[Candidate]
    problems: int
    missed: list[str]
    commented_out: list[str]  # the decoys of this kind that were taken for problems
    other_decoys: list[str]
    seconds: float


def _folded(text: str) -> str:
    """Without white space, of which PDF readers make different amounts."""
    return "".join(unicodedata.normalize("NFKC", text).split())


def score(folder: Path) -> Score:
    """A label is covered if a candidate's quote holds all of it. The product's own tolerant search has no part."""
    labels = json.loads((folder / "labels.json").read_text(encoding="utf-8"))
    began = time.perf_counter()
    candidates = scan(read(folder / labels["main"]))
    seconds = time.perf_counter() - began
    quotes = [_folded(candidate.quote) for candidate in candidates]

    def covered(label: dict[str, str]) -> bool:
        return any(_folded(label["quote"]) in quote for quote in quotes)

    decoys = [decoy for decoy in labels["not_problems"] if covered(decoy)]
    return Score(
        folder.name,
        candidates,
        len(labels["problems"]),
        [problem["quote"] for problem in labels["problems"] if not covered(problem)],
        [decoy["quote"] for decoy in decoys if "comment" in decoy["why"]],
        [decoy["quote"] for decoy in decoys if "comment" not in decoy["why"]],
        seconds,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("papers", nargs="*", help="how the names of the papers to score begin; all by default")
    parser.add_argument("--data", type=Path, default=DATA, help="a folder of paper folders, each with labels.json")
    parser.add_argument("--show", action="store_true", help="print each candidate")
    options = parser.parse_args()
    folders = sorted(labels.parent for labels in options.data.glob("*/labels.json"))
    scores = [score(folder) for folder in folders if folder.name.startswith(tuple(options.papers) or "")]
    if not scores:
        parser.error(f"{options.data} has no such labelled papers.")
    for one in scores:
        covered = f"{one.problems - len(one.missed)}/{one.problems}"
        print(f"{one.name:45} {covered:>5} covered {len(one.candidates):3} candidates {one.seconds:5.2f} s")
        for quote in one.missed:
            print(f"    missed: {quote}")
        for candidate in one.candidates if options.show else ():
            print(f"    {candidate.found} {candidate.kind}, {candidate.location}: {' '.join(candidate.quote.split())}")
    problems, candidates = sum(one.problems for one in scores), sum(len(one.candidates) for one in scores)
    found = problems - sum(len(one.missed) for one in scores)
    print(f"Covered: {found} of {problems} ({found / max(problems, 1):.0%})")
    print(f"Candidates: {candidates} ({candidates / max(problems, 1):.2f} for each labelled problem)")
    print(f"Commented-out decoys taken: {sum(len(one.commented_out) for one in scores)}")
    print(f"Other decoys taken, for a model to exclude: {sum(len(one.other_decoys) for one in scores)}")
    print(f"Slowest paper, read and scanned: {max(one.seconds for one in scores):.2f} s")


if __name__ == "__main__":
    main()
