"""What a calibration is made of. Each proof gets two runs: `check` as it is, and a single critic."""

from functools import reduce
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel

from lakatos import strategies
from lakatos.runner.forecast import Estimate
from lakatos.runner.templates import Planner, Template
from lakatos.runs.plans import Plan
from lakatos.store import texts
from lakatos.studies import progress, seats
from lakatos.studies.calibration import corpus, planted_errors
from lakatos.studies.calibration.corpus import Graded
from lakatos.studies.jobs import StudyJob, start_of


class Design(BaseModel):
    name: str
    corpus: str
    seed: int
    excluded: list[int]
    proofs: list[Graded]
    ladder: Template
    critic: Template
    planted: int = 0  # how many of the correct proofs are checked again with an error in them
    planter: Template | None = None

    def ladder_run(self, number: int) -> str:
        """Proofs are numbered from 1, in the order of the draw. No name tells of a row or a grade."""
        return f"{self.name}-{number:03}a"

    def critic_run(self, number: int) -> str:
        return f"{self.name}-{number:03}b"

    def planter_run(self, number: int) -> str:
        return f"{self.name}-{number:03}c"

    @property
    def hosts(self) -> dict[int, Graded]:
        """The proofs that get an error, by the numbers of their altered copies."""
        return dict(enumerate([each for each in self.proofs if each.is_correct][: self.planted], len(self.proofs) + 1))

    @property
    def templates(self) -> list[Template]:
        return [self.ladder, self.critic, *filter(None, [self.planter])]

    @property
    def planned(self) -> dict[str, Template]:
        numbers = range(1, self.size + 1)
        planting = {self.planter_run(number): self.planter for number in self.hosts if self.planter}
        return (
            {self.ladder_run(n): self.ladder for n in numbers}
            | {self.critic_run(n): self.critic for n in numbers}
            | planting
        )

    def left_to_do(self, conn: sa.Connection | None, retry: bool, workspace: Path) -> Estimate:
        """A run that has begun counts in full."""
        over, planned = ("completed",) if retry else ("completed", "failed"), self.planned
        left = (each for run, each in planned.items() if conn is None or progress.of_run(conn, run).stage not in over)
        return reduce(Estimate.plus, (each.estimate for each in left), Estimate())

    @property
    def size(self) -> int:
        return len(self.proofs) + len(self.hosts)

    @property
    def job_usd(self) -> float:
        return self.ladder.estimate.high_usd + self.critic.estimate.high_usd

    @property
    def in_words(self) -> list[str]:
        left_out = f", with {len(self.excluded)} rows left out" * bool(self.excluded)
        return [
            f"{corpus.in_words(self.proofs)}, from {self.corpus} by seed {self.seed}{left_out}.",
            f"ladder: {seats.seats_in_words(self.ladder)}",
            f"single critic: {seats.seats_in_words(self.critic)}",
            *([f"errors planted in {self.planted}: {seats.seats_in_words(self.planter)}"] if self.planter else []),
        ]

    async def work_on(self, number: int, job: StudyJob) -> None:
        """No run is given a grade."""
        graded = self.hosts.get(number) or self.proofs[number - 1]
        statement, proof = graded.problem, graded.proof
        if number in self.hosts:
            assert self.planter is not None
            lines = {"lines": proof.split("\n")}
            now = await job.advance(self.planter_run(number), start_of(statement), self.planter, lines)
            if now.stage != "completed" or not (changed := planted_errors.altered(proof, now.ending["outputs"])):
                return
            proof = changed
        await job.advance(self.ladder_run(number), start_of(statement, proof), self.ladder, {})
        await job.advance(self.critic_run(number), start_of(statement), self.critic, {"proof": proof})


def plans(planner: Planner, proofs: list[Graded], options: dict[str, Any], *, plants: bool) -> list[Plan]:
    """Of the ladder, the critic and any planter, for a proof of middling size. The two are set like the auditor."""
    usual = sorted(proofs, key=lambda each: len(each.proof))[len(proofs) // 2]
    start = start_of(usual.problem, usual.proof)
    own = seats.without(options, "grader", "planter") | seats.UNATTENDED | {"strategy": "verify"}
    ladder = planner(start, own, None)

    def beside(file: str, role: str, **inputs: Any) -> Plan:
        seated = seats.seated_like(ladder.settings.seating.seats["auditor"], role, options)
        return planner(start, seated | {"inputs": inputs}, strategies.source_of(file))

    planting = [beside(strategies.PLANT, "planter", lines=[])] if plants else []
    return [ladder, beside(strategies.GRADE, "grader", proof=""), *planting]


def key_of(proofs: list[Graded], ladder: Plan, critic: Plan) -> str:
    """Planted errors are no part of it, so that they can be added later."""
    drawn = [[each.problem, each.proof, each.is_correct] for each in proofs]
    return texts.digest(texts.to_json([drawn, seats.identity(ladder), seats.identity(critic)]))
