"""What a run hands in. It is worded alike for every strategy, and tells nothing of its labels or its making."""

import re
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

import sqlalchemy as sa

from lakatos.runs import report
from lakatos.store import claim_records, documents, runs, texts
from lakatos.store.claim_records import Case
from lakatos.studies import progress
from lakatos.studies.progress import Spend
from lakatos.trust.facts import handle


class Rank(IntEnum):
    """What the run itself knows of its result, without the judge."""

    NOTHING = 0
    CLAIMED = 1
    CONDITIONAL = 2
    PROMOTED = 3


_RANKS = {"proved": Rank.PROMOTED, "refuted": Rank.PROMOTED}
_RANKS |= dict.fromkeys(("claimed_proof", "claimed_refutation"), Rank.CLAIMED) | {"conditional": Rank.CONDITIONAL}


@dataclass(frozen=True)
class HandedIn:
    run: str
    stage: str
    reason: str
    spend: Spend
    rank: Rank = Rank.NOTHING
    text: str = ""

    @property
    def is_over(self) -> bool:
        return self.stage == "completed"


def of_run(conn: sa.Connection, run: str, workspace: Path, *, is_capped: bool = False) -> HandedIn:
    """A run that `is_capped` and has used up its own money or time is over, and hands in what it has.

    One that could not pay for a single call has not been tried.
    """
    now, spend = progress.of_run(conn, run), progress.spend(conn, [run])
    if now.stage != "completed" and not (is_capped and now.has_run_out and spend.calls):
        return HandedIn(run, now.stage, now.reason, spend)
    found = report.build(conn, runs.get(conn, run), workspace / run)
    if not (rank := _RANKS.get(found.outcome)):
        ran_out = f", when its own {now.ending.get('waiting_for')} ran out" * now.has_run_out
        return HandedIn(run, "completed", f"Its outcome is {found.outcome}{ran_out}.", spend)
    if found.claim:
        text = _written_out(case := claim_records.load(conn, run), case.find(found.claim))
    else:
        text = texts.get(conn, documents.latest(conn, run, ["proofs.md"])["proofs.md"].text).strip()
    return HandedIn(run, "completed", "", spend, rank if text else Rank.NOTHING, text)


def _written_out(case: Case, final: str) -> str:
    claims, parts = case.under(final), []
    names = {handle(claim): "Result" if claim == final else f"Claim {n}" for n, claim in enumerate(claims, 1)}
    for each in claims:
        claim = case.claim(each)
        # A title that a proof cites has to stay. Any other could tell which strategy chose it.
        is_cited = claim.title and any(claim.title in case.claim(other).proof for other in claims if other != each)
        parts.append(f"{names[handle(each)]}{f' ({claim.title})' * bool(is_cited)}. {claim.statement}")
        parts += [f"It uses this known result ({known.source}): {known.statement}" for known in claim.externals]
        parts.append(f"Proof. {claim.proof}")
        scripts = case.reruns.get(each, {}).values()
        parts += [f"The script {s.script} is:\n{s.code}\nIt prints:\n{s.output}" for s in scripts]
    return re.sub(r"C-[0-9a-f]{8}", lambda cited: names.get(cited[0], "another claim"), "\n\n".join(parts))
