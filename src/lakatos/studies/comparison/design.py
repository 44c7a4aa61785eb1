"""What a comparison is made of. On each problem the baseline may spend what the strategy has spent there."""

from functools import partial
from pathlib import Path
from typing import Literal

import sqlalchemy as sa
from pydantic import BaseModel

from lakatos.events import dollars
from lakatos.plurals import counted
from lakatos.runner.forecast import Estimate
from lakatos.runner.templates import Template
from lakatos.store import texts
from lakatos.studies import seats
from lakatos.studies.comparison import attempts
from lakatos.studies.comparison.attempts import HandedIn, Rank
from lakatos.studies.jobs import StudyJob, start_of

MOST_SAMPLES = 200


class DrawnProblem(BaseModel):
    title: str
    text: str


class Arm(BaseModel):
    strategy: str
    template: Template
    cap_usd: float


class Design(BaseModel):
    name: str
    source: str
    problems: list[DrawnProblem]
    arms: list[Arm]
    problem_budget: float | None
    baseline: Template  # one sample
    judge: Template
    unit: Literal["dollars", "calls"]  # calls, where a model has no price for each

    @property
    def has_ladder(self) -> bool:
        return self.baseline.usual.seating.checking

    @property
    def templates(self) -> list[Template]:
        return [*(arm.template for arm in self.arms), self.baseline, self.judge]

    def judge_run(self, number: int, text: str) -> str:
        """Named after the text, so that it tells of no strategy and one text is judged once."""
        return f"{self.name}-{number:03}j{texts.digest(text)[:8]}"

    def attempt(self, conn: sa.Connection, number: int, arm: Arm, workspace: Path) -> HandedIn:
        run = f"{self.name}-{number:03}s{self.arms.index(arm) + 1}"
        return attempts.of_run(conn, run, workspace, is_capped=True)

    def samples(self, conn: sa.Connection, number: int, against: HandedIn, workspace: Path) -> list[HandedIn]:
        """Those that the baseline has for the cost of `against`. If the last is not over, that one is due.

        It stops early at one that no later one could displace. Every strategy is held against the same series.
        """
        best, taken, left = Rank.PROMOTED if self.has_ladder else Rank.CLAIMED, [], self._size(against)
        for sample in range(1, MOST_SAMPLES + 1):
            taken.append(last := attempts.of_run(conn, f"{self.name}-{number:03}d{sample:03}", workspace))
            if not last.is_over or last.rank >= best or (left := left - self._size(last)) <= 0:
                break
        return taken

    def _size(self, attempt: HandedIn) -> float:
        return attempt.spend.cost_usd if self.unit == "dollars" else attempt.spend.calls

    @property
    def of_a_problem(self) -> Estimate:
        """At the most: the baseline is taken to spend all that it may."""
        searches = [arm.template.estimate.capped(arm.cap_usd) for arm in self.arms]
        total = max([*searches, self.baseline.estimate], key=lambda each: (each.high_usd, each.calls))
        for each in searches:
            total = total.plus(each).plus(self.judge.estimate, 2)
        return total

    def left_to_do(self, conn: sa.Connection | None, retry: bool, workspace: Path) -> Estimate:
        from lakatos.studies.comparison.figures import pairs_of  # which is made from this

        left = self.size
        if conn is not None:
            for number in range(1, left + 1):
                holdups = (pair.holdup for pair in pairs_of(conn, self, number, workspace))
                left -= not any(each and (retry or each.verdict != "failed") for each in holdups)
        return Estimate().plus(self.of_a_problem, left)

    @property
    def size(self) -> int:
        return len(self.problems)

    @property
    def job_usd(self) -> float:
        return self.of_a_problem.high_usd

    @property
    def in_words(self) -> list[str]:
        cap = f", each strategy with up to {dollars(self.problem_budget)} for one" if self.problem_budget else ""
        choice = "that its ladder promotes, or else the first " * self.has_ladder
        return [
            f"{counted(len(self.problems), 'problem')} from {self.source}{cap}.",
            *(f"{arm.strategy}: {seats.seats_in_words(arm.template)}" for arm in self.arms),
            f"baseline: {seats.seats_in_words(self.baseline)}",
            f"It samples `direct` while it has used fewer {self.unit} on the problem than the strategy, and hands in "
            f"the first sample {choice}that claims a solution.",
            f"judge, which sees one text of each and helps neither: {seats.seats_in_words(self.judge)}",
        ]

    async def work_on(self, number: int, job: StudyJob) -> None:
        start, tried = start_of(self.problems[number - 1].text), set[str]()

        async def advance(run: str, template: Template, cap: float | None = None, **inputs: str) -> bool:
            """False if this job has been at it already."""
            if is_new := run not in tried:
                tried.add(run)
                await job.advance(run, start, template, inputs, cap)
            return is_new

        for arm in self.arms:
            read = partial(self.attempt, number=number, arm=arm, workspace=job.host.workspace)
            if not (own := job.read(read)).is_over:
                await advance(own.run, arm.template, arm.cap_usd)
                if not (own := job.read(read)).is_over:
                    continue
            series = partial(self.samples, number=number, against=own, workspace=job.host.workspace)
            while not (taken := job.read(series))[-1].is_over and await advance(taken[-1].run, self.baseline):
                pass
            for each in (own, chosen(taken)):
                if each.is_over and each.rank:
                    await advance(self.judge_run(number, each.text), self.judge, proof=each.text)


def chosen(samples: list[HandedIn]) -> HandedIn:
    """The baseline's own choice. The judge has no part in it."""
    return max(samples, key=lambda each: each.rank) if samples[-1].is_over else samples[-1]
