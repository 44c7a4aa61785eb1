"""The blocks of `direct`."""

from pydantic import BaseModel, Field

from lakatos.flow import Context, ModelResult, Tagged
from lakatos.store.texts import digest
from lakatos.strategies.common import RoundRecord, Verdict, appended


class Solution(Tagged):
    argument: str = Field(min_length=1)
    outcome: str = Field(min_length=1)
    verdict: Verdict


class Start(BaseModel):
    notes: str
    proofs: str
    steering: list[str]


def read_start(ctx: Context) -> Start:
    found = ctx.documents("notes.md", "proofs.md")
    return Start(notes=found["notes.md"], proofs=found["proofs.md"], steering=ctx.steering())


def save_solution(ctx: Context, result: ModelResult) -> None:
    record = RoundRecord(number=1, problem=result.problem, judge=result.model, weightless=result.weightless)
    if result.ok:
        solution = Solution.model_validate(result.reply)
        now = ctx.documents("proofs.md", "output.md")
        proofs = appended(now["proofs.md"], solution.argument)
        ctx.write("proofs.md", proofs)
        ctx.write("output.md", appended(now["output.md"], solution.outcome))
        ctx.record("summary", number=1, text=solution.outcome)
        record.verdict, record.proofs_hash = solution.verdict, digest(proofs)
        record.remarks = ["The verdict is the prover's own: no other model has read the argument."]
    ctx.record("round", **record.model_dump())
