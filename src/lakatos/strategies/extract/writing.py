"""A task as the writer gives it, and the fresh reader's verdict on it."""

import re
from typing import Literal

from pydantic import BaseModel, Field

from lakatos.errors import LakatosError
from lakatos.flow import Context, ModelResult, Tagged
from lakatos.strategies.extract.parts import Stored, paper_under

_POINTER = re.compile(r"\\(?:[cC]ref|eqref|autoref|ref|cite[a-z]*|label|input)\b")
_DEFINED = re.compile(r"\\(?:newcommand|def|Declare\w+|NewDocumentCommand)\*?\s*\{?(\\[A-Za-z]+)")


class Task(Tagged):
    title: str = Field(min_length=1, max_length=200)
    definitions: str
    problem: str = Field(min_length=1)
    known: str
    answer: str = Field(min_length=1)
    unfit: str = ""


class Comparison(Tagged):
    report: str = Field(min_length=1)
    finding: list[str] = Field(default_factory=list)
    verdict: Literal["faithful", "unfaithful"]


class FirstReading(Tagged):
    report: str = Field(min_length=1)
    finding: list[str] = Field(default_factory=list)
    verdict: Literal["complete", "incomplete"]


class TaskDraft(BaseModel):
    title: str = ""
    text: str = ""
    findings: list[str] = []
    is_final: bool = False
    passed_by: str | None = None
    rejected: bool = False


def compose(ctx: Context, paper: Stored, result: ModelResult) -> TaskDraft:
    if result.rejected:
        return TaskDraft(findings=[f"No task was written: {result.problem}"], is_final=True, rejected=True)
    if not result.ok:
        return TaskDraft(findings=[f"The writer's reply was unusable: {result.problem}."], is_final=True)
    said, whole = Task.model_validate(result.reply), paper_under(ctx, paper.key)
    if said.unfit:
        return TaskDraft(findings=[f"The paper does not say enough to pose it. {said.unfit}"], is_final=True)
    title = " ".join(said.title.split())
    sections = {
        "Definitions and conventions": said.definitions,
        "Problem": said.problem,
        "Known results": said.known,
        "What counts as an answer": said.answer,
    }
    text = "\n\n".join([f"# {title}", *(f"## {heading}\n\n{body}" for heading, body in sections.items() if body)])
    try:
        text = whole.expand(text)
    except LakatosError as error:
        return TaskDraft(title=title, text=text, findings=[f"Write it without the paper's macros. {error}"])
    own = set(_DEFINED.findall(whole.macros)).intersection(re.findall(r"\\[A-Za-z]+", text))
    left = sorted({*own, *_POINTER.findall(text)})
    return TaskDraft(title=title, text=text, findings=[f"It still needs the paper for {', '.join(left)}."] * bool(left))


def judge(written: TaskDraft, results: list[ModelResult], earlier: TaskDraft | None) -> TaskDraft:
    """`results` are the proofreader's and the newcomer's, unless code has found a fault first."""
    if not results:
        return written if written.text or earlier is None else written.model_copy(update={"text": earlier.text})
    if failed := next((each for each in results if not each.ok or each.weightless), None):
        why = failed.problem or "the model is too small for its verdict to count"
        said = f"The {failed.seat} has not checked it: {why.rstrip('.')}."
        return written.model_copy(update={"findings": [said], "is_final": True, "rejected": failed.rejected})
    verdicts = (Comparison.model_validate(results[0].reply), FirstReading.model_validate(results[1].reply))
    against = (each for each in verdicts if each.finding or each.verdict not in ("faithful", "complete"))
    if findings := [finding for each in against for finding in each.finding or [each.report]]:
        return written.model_copy(update={"findings": findings})
    if earlier and earlier.text == written.text:  # asking again is no way to pass
        return earlier
    return written.model_copy(update={"is_final": True, "passed_by": results[0].model})
