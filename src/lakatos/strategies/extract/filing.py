"""A task's file. When a later search knows more, only the literature in its head changes."""

from typing import Any

from lakatos.flow import Context
from lakatos.papers import tasks
from lakatos.store import texts
from lakatos.strategies.extract.entries import Disposition, Stated
from lakatos.strategies.extract.parts import Stored
from lakatos.strategies.extract.writing import TaskDraft
from lakatos.strategies.literature.novelty import Novelty


def _literature(finding: Novelty) -> dict[str, Any]:
    evidence = [f"{each}. {each.why}" for each in finding.evidence]
    return {"literature": finding.status, "literature_note": finding.note, "evidence": evidence}


def _text(paper: Stored, problem: Stated, finding: Novelty, draft: TaskDraft) -> str:
    head = {
        "source": paper.name,
        "paper": paper.title,
        "authors": paper.authors,
        "location": problem.location,
        "quote": problem.quote,
        "also_stated_at": problem.also,
        "in_the_paper": problem.in_paper,
        **_literature(finding),
        "compared_with_the_paper_by": draft.passed_by,
        "open_findings": draft.findings,
    }
    return tasks.render(head, draft.text)


def save(ctx: Context, paper: Stored, problem: Stated, finding: Novelty | None, draft: TaskDraft | None) -> Disposition:
    entry = Disposition.of(paper.name, problem)
    entry.literature = finding = finding or Novelty(status="not checked", note="No search was asked for.")
    if draft is None:
        entry.reason = finding.in_words
    else:
        entry.title, entry.rejected = draft.title, draft.rejected
        entry.reason = "" if draft.passed_by else " ".join(draft.findings)
    filed = next((each for each in reversed(ctx.records("filed")) if each["path"] == ctx.path), None)
    version = texts.digest(draft.model_dump_json()) if draft else ""
    if filed and version in ("", filed["draft"]):
        entry.file = filed["file"]
        text = ctx.documents(entry.file)[entry.file]
        ctx.write(entry.file, tasks.updated(text, filed["literature"], _literature(finding)))
        ctx.record("news", text=f"{entry.file} was searched for again. Literature: {finding.status}.")
    elif draft and draft.text:
        name = "-".join(filter(None, [paper.slug, str(problem.number), tasks.slug(draft.title, 40)]))
        entry.file = f"{'tasks' if draft.passed_by else 'doubtful'}/{name}.md"
        if filed and filed["file"] == entry.file:  # it may have been edited, so the new draft goes beside it
            entry.file = entry.file.replace(".md", f"-{version[:6]}.md")
        ctx.write(entry.file, _text(paper, problem, finding, draft))
        if draft.passed_by:
            ctx.record("news", text=f"{entry.file} is written. Literature: {finding.status}.")
    if entry.file:
        ctx.record("filed", path=ctx.path, file=entry.file, draft=version, literature=_literature(finding))
    return entry
