"""A task as the writer gives it, the fresh reader's verdict on it, and its file."""

import re
from typing import Literal

from pydantic import BaseModel, Field

from lakatos.errors import LakatosError
from lakatos.flow import Context, ModelResult, Tagged
from lakatos.papers import tasks
from lakatos.strategies.extract.entries import Entry, Stated
from lakatos.strategies.extract.parts import Stored, load
from lakatos.strategies.literature.searching import Finding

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


class Draft(BaseModel):
    title: str = ""
    text: str = ""
    findings: list[str] = []
    is_final: bool = False
    passed_by: str | None = None


def compose(ctx: Context, paper: Stored, result: ModelResult) -> Draft:
    if not result.ok:
        return Draft(findings=[f"The writer's reply was unusable: {result.problem}."], is_final=True)
    said, whole = Task.model_validate(result.reply), load(ctx, paper)
    if said.unfit:
        return Draft(findings=[f"The paper does not say enough to pose it. {said.unfit}"], is_final=True)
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
        return Draft(title=title, text=text, findings=[f"Write it without the paper's macros. {error}"])
    own = set(_DEFINED.findall(whole.macros)).intersection(re.findall(r"\\[A-Za-z]+", text))
    left = sorted({*own, *_POINTER.findall(text)})
    return Draft(title=title, text=text, findings=[f"It still needs the paper for {', '.join(left)}."] * bool(left))


def judge(written: Draft, result: ModelResult | None, earlier: Draft | None) -> Draft:
    if result is None:
        return written if written.text or earlier is None else written.model_copy(update={"text": earlier.text})
    if not result.ok or result.weightless:
        why = result.problem or "the model is too small for its verdict to count"
        return written.model_copy(
            update={"findings": [f"It was not compared with the paper: {why}."], "is_final": True}
        )
    said = Comparison.model_validate(result.reply)
    if said.finding or said.verdict != "faithful":
        return written.model_copy(update={"findings": said.finding or [said.report]})
    if earlier and earlier.text == written.text:  # asking again is no way to pass
        return earlier
    return written.model_copy(update={"is_final": True, "passed_by": result.model})


def save(ctx: Context, paper: Stored, problem: Stated, finding: Finding | None, draft: Draft | None) -> Entry:
    entry = Entry.of(paper.name, problem)
    entry.literature = finding = finding or Finding(status="not checked", note="No search was asked for.")
    if draft is None:
        entry.reason = finding.in_words
        return entry
    entry.title, entry.reason = draft.title, "" if draft.passed_by else " ".join(draft.findings)
    if draft.text:
        name = "-".join(filter(None, [paper.slug, str(problem.number), tasks.slug(draft.title, 40)]))
        entry.file = f"{'tasks' if draft.passed_by else 'doubtful'}/{name}.md"
        head = {
            "source": paper.name,
            "paper": paper.title,
            "authors": paper.authors,
            "location": problem.location,
            "quote": problem.quote,
            "also_stated_at": problem.also,
            "in_the_paper": problem.in_paper,
            "literature": finding.status,
            "literature_note": finding.note,
            "evidence": [f"{each}. {each.why}" for each in finding.evidence],
            "compared_with_the_paper_by": draft.passed_by,
            "open_findings": draft.findings,
        }
        ctx.write(entry.file, tasks.render(head, draft.text))
    if draft.passed_by:
        ctx.record("news", text=f"{entry.file} is written. Literature: {finding.status}.")
    return entry
