"""Keeping each draft, compiling it, and putting the best one in the run's folder."""

import re

from pydantic import BaseModel

from lakatos import textfiles
from lakatos.errors import LakatosError
from lakatos.flow import Context, ModelResult
from lakatos.papers import problem
from lakatos.store import texts
from lakatos.strategies.common import unfenced
from lakatos.strategies.council.replies import Revision
from lakatos.strategies.council.state import ANSWER, NOTES, REFERENCES, CouncilMemory, Desk
from lakatos.strategies.verify import scripts
from lakatos.tools import tex
from lakatos.trust.facts import fingerprint

PDF = "answer.pdf"


class TexDraft(BaseModel):
    number: int
    failure: str | None = None  # why the writer's reply was of no use
    text: str = ""  # as the critics and the ladder see it; empty if there is nothing to review
    scripts: list[str] = []  # those that it cites, with their output
    problems: list[str] = []  # that code has found, such as TeX errors
    ready: bool = False
    is_first: bool = False
    was_refused: bool = False  # asking a new critic about the same text would be a second throw of the dice
    message: str = ""
    council: str = ""
    compute: str = ""
    on_disk: str = ""


def digest(answer: str, references: str) -> str:
    return texts.digest(f"{answer.strip()}\0{references.strip()}")


def _files_of(ctx: Context, number: int) -> tuple[str, str]:
    """After an amendment the rounds count from one again."""
    amended = re.match(r"amendment\[(\d+)\]", ctx.path)
    stem = f"drafts/{f'amendment-{amended[1]}-' if amended else ''}{number:03}"
    return f"{stem}.tex", f"{stem}.bib"


def read(ctx: Context, number: int) -> tuple[str, str]:
    answer, references = ctx.documents(*_files_of(ctx, number)).values()
    return answer, references


def as_checked(answer: str, references: str) -> str:
    """The macros and the body, as a reader of the PDF has them: without comments, and with the references."""
    body = problem.from_text(answer, ANSWER, title=ANSWER).text
    return f"{body}\n\nReferences, in BibTeX:\n{references.strip()}\n" if references.strip() else f"{body}\n"


async def _compile(ctx: Context, answer: str, references: str, page_limit: int | None) -> tex.Compiled | None:
    if not (ctx.workbench.sandbox.runs_programs and tex.is_installed()):
        return None
    files = {ANSWER: answer, REFERENCES: references}
    return await tex.compile_pdf(ctx.workbench.sandbox, files, ANSWER, page_limit=page_limit)


async def keep_pdf(ctx: Context, answer: str, references: str) -> None:
    _write_pdf(ctx, await _compile(ctx, answer, references, None))


async def restore_pdf(ctx: Context, memory: CouncilMemory) -> None:
    """A fork starts without one."""
    if memory.best and memory.best.compiles and not (ctx.folder / PDF).exists():
        await keep_pdf(ctx, *read(ctx, memory.best.number))


def _write_pdf(ctx: Context, compiled: tex.Compiled | None) -> None:
    try:
        if compiled and compiled.pdf:
            textfiles.write(ctx.folder / PDF, compiled.pdf)
        else:  # that of an earlier draft would pass for this one's
            (ctx.folder / PDF).unlink(missing_ok=True)
    except OSError as error:
        ctx.notice(f"{PDF} cannot be written: {error.strerror}.")


def write_sources(ctx: Context, answer: str, references: str, last_seen: str) -> str:
    """Returns the hash of what is on disk now."""
    now = ctx.documents(ANSWER, REFERENCES)
    if digest(now[ANSWER], now[REFERENCES]) != last_seen:
        for name in (each for each in now if now[each].strip()):
            ctx.keep_copy(name, "the best draft takes its place")
    ctx.record("vouched", name=ANSWER, text=fingerprint(answer))
    ctx.write(ANSWER, answer)
    ctx.write(REFERENCES, references)
    return digest(answer, references)


async def take_draft(ctx: Context, number: int, desk: Desk, memory: CouncilMemory, result: ModelResult) -> TexDraft:
    if not result.ok:  # an edit that this writer saw is still new to the next
        return TexDraft(number=number, failure=result.problem, on_disk=memory.on_disk)
    draft = TexDraft(number=number, on_disk=desk.on_disk)
    said = Revision.model_validate(result.reply)
    draft.council, draft.compute, draft.ready = said.council, said.compute, said.ready == "yes"
    draft.message = "\n\n".join(filter(None, [said.plan and f"The plan is new: {said.plan}", said.message]))
    if said.notes:
        if ctx.documents(NOTES)[NOTES] != desk.notes:
            ctx.keep_copy(NOTES, "the author, which had not seen it, rewrote the notes")
        ctx.write(NOTES, f"{unfenced(said.notes)}\n")
    answer = f"{unfenced(said.answer)}\n" if said.answer else desk.answer
    references = desk.references if said.references is None else f"{unfenced(said.references)}\n".lstrip()
    if not answer.strip():
        return draft
    for name, text in zip(_files_of(ctx, number), (answer, references), strict=True):
        if text:
            ctx.write(name, text, editable=False)
    compiled = await _compile(ctx, answer, references, desk.page_limit)
    _inspect(ctx, draft, answer, references, desk.font_size)
    draft.problems += compiled.problems if compiled else []
    draft.is_first, draft.was_refused = memory.latest == 0, texts.digest(" ".join(draft.text.split())) in memory.refused
    if memory.best is None:  # the money or the time may run out before any review
        draft.on_disk = write_sources(ctx, answer, references, "" if desk.was_edited else desk.on_disk)
        _write_pdf(ctx, compiled)
    return draft


def _inspect(ctx: Context, draft: TexDraft, answer: str, references: str, font_size: int | None) -> None:
    try:
        draft.text = as_checked(answer, references)
    except LakatosError as error:
        draft.text = answer
        draft.problems.append(f"{ANSWER} must be one whole document. {error}")
    if font_size and not re.search(rf"^\s*\\documentclass\s*\[[^\]]*\b{font_size}pt\b", answer, re.M):
        draft.problems.append(f"The \\documentclass must have the option {font_size}pt.")
    known = ctx.computations() if (cited := scripts.cited(draft.text)) else {}
    draft.scripts = [known[name].in_full() for name in cited if name in known]
    draft.problems += [f"It cites {name}, and no such script was run." for name in cited if name not in known]
