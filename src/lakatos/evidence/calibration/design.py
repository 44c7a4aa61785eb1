"""What a calibration is made of. Each proof gets two runs: `check` as it is, and a single critic."""

from functools import partial
from typing import Any

from pydantic import BaseModel

from lakatos import strategies
from lakatos.campaign.setup import Planner, Template, template_of
from lakatos.evidence.calibration import corpus
from lakatos.evidence.calibration.corpus import Graded
from lakatos.evidence.studies import seats
from lakatos.evidence.studies.sitting import Job, Sitting
from lakatos.papers import problem
from lakatos.runs.planning import Plan
from lakatos.runs.starting import Start
from lakatos.store import texts


class Design(BaseModel):
    name: str
    corpus: str
    seed: int
    excluded: list[int]
    proofs: list[Graded]
    ladder: Template
    critic: Template

    def ladder_run(self, number: int) -> str:
        """Proofs are numbered from 1, in the order of the draw. No name tells of a row or a grade."""
        return f"{self.name}-{number:03}a"

    def critic_run(self, number: int) -> str:
        return f"{self.name}-{number:03}b"

    @property
    def planned(self) -> dict[str, Template]:
        numbers = range(1, len(self.proofs) + 1)
        return {self.ladder_run(n): self.ladder for n in numbers} | {self.critic_run(n): self.critic for n in numbers}

    @property
    def jobs(self) -> list[Job]:
        usual = self.ladder.estimate.high_usd + self.critic.estimate.high_usd
        return [
            Job(partial(self._check, number, each.problem, each.proof), usual)
            for number, each in enumerate(self.proofs, 1)
        ]

    @property
    def in_words(self) -> list[str]:
        left_out = f", with {len(self.excluded)} rows left out" * bool(self.excluded)
        return [
            f"{corpus.in_words(self.proofs)}, from {self.corpus} by seed {self.seed}{left_out}.",
            f"ladder: {seats.seats_in_words(self.ladder)}",
            f"single critic: {seats.seats_in_words(self.critic)}",
        ]

    async def _check(self, number: int, statement: str, proof: str, sitting: Sitting) -> None:
        await sitting.advance(self.ladder_run(number), start_of(statement, proof), self.ladder, {})
        await sitting.advance(self.critic_run(number), start_of(statement), self.critic, {"proof": proof})


def start_of(statement: str, proof: str = "") -> Start:
    return Start(problem.from_text(statement), {"proofs.md": f"{proof}\n"} if proof else {})


def plans(planner: Planner, proofs: list[Graded], options: dict[str, Any]) -> tuple[Plan, Plan]:
    """Of the ladder and the critic, for a proof of middling size. The critic is set like the auditor."""
    usual = sorted(proofs, key=lambda each: len(each.proof))[len(proofs) // 2]
    start = start_of(usual.problem, usual.proof)
    ladder = planner(start, seats.without(options, "grader") | seats.UNATTENDED | {"strategy": "verify"}, None)
    like_the_auditor = seats.seated_like(ladder.settings.seating.seats["auditor"], "grader", options)
    critic = planner(start, like_the_auditor | {"inputs": {"proof": ""}}, strategies.source_of(strategies.GRADE))
    return ladder, critic


def key_of(proofs: list[Graded], ladder: Plan, critic: Plan) -> str:
    drawn = [[each.problem, each.proof, each.is_correct] for each in proofs]
    return texts.digest(texts.to_json([drawn, seats.identity(ladder), seats.identity(critic)]))


def make(
    name: str, source: str, seed: int, excluded: list[int], proofs: list[Graded], both: tuple[Plan, Plan]
) -> Design:
    ladder, critic = (template_of(each, name) for each in both)
    return Design(name=name, corpus=source, seed=seed, excluded=excluded, proofs=proofs, ladder=ladder, critic=critic)
