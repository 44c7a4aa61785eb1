"""What a calibration is made of. Each proof gets two runs: `check` as it is, and a single critic."""

import re
from functools import reduce
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel

from lakatos.runner.forecast import Estimate
from lakatos.runner.templates import Template
from lakatos.studies import progress, seats
from lakatos.studies.calibration import corpus
from lakatos.studies.calibration.corpus import Graded
from lakatos.studies.jobs import StudyJob, start_of
from lakatos.trust.facts import fingerprint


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
            if now.stage != "completed" or not (changed := altered(proof, now.ending["outputs"])):
                return
            proof = changed
        await job.advance(self.ladder_run(number), start_of(statement, proof), self.ladder, {})
        await job.advance(self.critic_run(number), start_of(statement), self.critic, {"proof": proof})


def altered(proof: str, planted: dict[str, Any]) -> str | None:
    """A model words one line, and code changes that line and no other. None if it named no line, or changed none."""
    lines, number = proof.split("\n"), planted["line"]
    if number > len(lines):
        return None
    lines[number - 1] = re.sub(rf"\A{number}\| ", "", planted["replacement"])
    changed = "\n".join(lines)
    return None if fingerprint(changed) == fingerprint(proof) else changed
