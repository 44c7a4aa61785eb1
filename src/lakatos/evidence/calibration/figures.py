"""A calibration as it stands. A proof without a verdict counts neither way, and is listed."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from lakatos.evidence.calibration import verdicts
from lakatos.evidence.calibration.design import Design
from lakatos.evidence.calibration.verdicts import ACCEPTED, DECIDED, REJECTED, RUNGS, Verdict
from lakatos.evidence.studies import progress, statistics
from lakatos.evidence.studies.progress import Waiting
from lakatos.evidence.studies.statistics import Difference, Rate
from lakatos.store import runs, texts
from lakatos.store.studies import Study


@dataclass(frozen=True)
class Proof:
    row: int
    graded: str  # correct or incorrect
    ladder: Verdict
    critic: Verdict


@dataclass(frozen=True)
class Errors:
    false_accepts: int
    false_rejects: int
    false_accept_rate: Rate  # among the incorrect proofs that got a verdict
    false_reject_rate: Rate  # among the correct ones
    undecided: dict[str, int]  # by cause


@dataclass(frozen=True)
class Calibration:
    name: str
    folder: str
    created_at: float
    state: runs.State
    reason: str | None
    design: list[str]
    corpus: str
    sample: int
    seed: int
    false_accepts: int  # of the ladder
    false_rejects: int
    ladder: Errors
    rungs: dict[str, Errors]  # each on the proofs that reached it
    critic: Errors
    ladder_minus_critic: dict[str, Difference]
    calls: int
    cost_usd: float
    possibly_billed_usd: float
    budget_usd: float
    spend: dict[str, progress.Spend]
    proofs: list[Proof]
    relay: list[Waiting]

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


def errors(said: Iterable[tuple[str, str]]) -> Errors:
    """From pairs of a grade and a verdict."""
    counts = Counter(pairs := list(said))
    accepts, rejects = counts["incorrect", ACCEPTED], counts["correct", REJECTED]
    return Errors(
        accepts,
        rejects,
        statistics.rate(accepts, accepts + counts["incorrect", REJECTED]),
        statistics.rate(rejects, rejects + counts["correct", ACCEPTED]),
        dict(Counter(verdict for _, verdict in pairs if verdict not in DECIDED)),
    )


def _rungs(proofs: list[Proof]) -> dict[str, Errors]:
    reached = {rung: [(p.graded, p.ladder.rungs[rung]) for p in proofs if rung in p.ladder.rungs] for rung in RUNGS}
    return {rung: errors(said) for rung, said in reached.items() if said}


def _against_the_critic(proofs: list[Proof], graded: str, mistake: str) -> Difference:
    both = ((p.ladder.verdict, p.critic.verdict) for p in proofs if p.graded == graded)
    return statistics.paired((a == mistake, b == mistake) for a, b in both if a in DECIDED and b in DECIDED)


def of(conn: sa.Connection, study: Study, workspace: Path) -> Calibration:
    design = Design.model_validate_json(texts.get(conn, study.design))
    proofs = [
        Proof(
            each.row,
            "correct" if each.is_correct else "incorrect",
            verdicts.of_ladder(conn, design.ladder_run(number)),
            verdicts.of_critic(conn, design.critic_run(number)),
        )
        for number, each in enumerate(design.proofs, 1)
    ]
    state, reason = progress.overall(each.verdict for p in proofs for each in (p.ladder, p.critic))
    ladder, total = errors((p.graded, p.ladder.verdict) for p in proofs), progress.spend(conn, design.planned)
    return Calibration(
        name=study.name,
        folder=str(workspace / study.name),
        created_at=study.created_at,
        state=state,
        reason=reason,
        design=design.in_words,
        corpus=design.corpus,
        sample=len(proofs),
        seed=design.seed,
        false_accepts=ladder.false_accepts,
        false_rejects=ladder.false_rejects,
        ladder=ladder,
        rungs=_rungs(proofs),
        critic=errors((p.graded, p.critic.verdict) for p in proofs),
        ladder_minus_critic={
            "false_accepts": _against_the_critic(proofs, "incorrect", ACCEPTED),
            "false_rejects": _against_the_critic(proofs, "correct", REJECTED),
        },
        calls=total.calls,
        cost_usd=total.cost_usd,
        possibly_billed_usd=total.possibly_billed_usd,
        budget_usd=progress.money(conn, study.name)[1] or 0.0,
        spend={
            "ladder": progress.spend(conn, (p.ladder.run for p in proofs)),
            "critic": progress.spend(conn, (p.critic.run for p in proofs)),
        },
        proofs=proofs,
        relay=progress.relayed(conn, study.name, workspace),
    )
