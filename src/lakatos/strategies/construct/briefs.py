"""What each programmer is asked to do and is shown, and filing the programs that come back."""

import ast
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

from lakatos.flow import Context, ModelResult, Tagged
from lakatos.strategies.common import unfenced
from lakatos.strategies.construct import views
from lakatos.strategies.construct.course import Turn
from lakatos.strategies.construct.given import parsed
from lakatos.strategies.construct.records import Population, Program, put_on_record, written
from lakatos.tools import scripts

_MOST_TOLD = 30  # programs
_LONGEST_IDEA = 700
_LONGEST_OBJECT = 4_000
_ANGLES = 3  # that programmer.md has


def python_with(function: str) -> AfterValidator:
    """A slip of syntax is sent back for repair, which costs less than a round."""

    def checked(text: str) -> str:
        tree = parsed(code := unfenced(text).strip())
        if not any(isinstance(each, ast.FunctionDef) and each.name == function for each in tree.body):
            raise ValueError(f"it defines no function {function}")
        return code

    return AfterValidator(checked)


class Proposal(Tagged):
    idea: str = Field(min_length=1)
    program: Annotated[str, python_with("search")]


class Job(BaseModel):
    kind: Literal["fresh", "improve", "mend"]
    angle: int = 0
    parent: str = ""
    code: str = ""
    output: str = ""


class Brief(BaseModel):
    scorer: str
    form: str
    minimise: bool
    target: str
    machine: str
    data: str
    seconds: float
    best: str  # its score
    object: str
    tried: list[str]
    notes: str
    steering: list[str]
    jobs: list[Job]


def _jobs(ctx: Context, now: Population, turn: Turn) -> list[Job]:
    """Every other seat starts afresh, which keeps the population varied. After a round with no gain, the first."""
    recent = [each for each in now.trials if each.round == turn.number - 1 and each.program in now.programs]
    broken = [e.program for e in recent if e.ending == "failed" and not e.find and not now.programs[e.program].parent]
    parents = list(dict.fromkeys([*list(now.by_program)[:1], *broken, *now.by_program]))
    has_gained = any(each.round == turn.number - 1 for each in now.gains())
    jobs: list[Job] = []
    for seat in range(turn.programmers):
        if not parents or seat % 2 == (has_gained or bool(broken)):
            fresh = sum(not each.parent for each in now.programs.values()) + sum(e.kind == "fresh" for e in jobs)
            jobs.append(Job(kind="fresh", angle=fresh % _ANGLES))
            continue
        parent = parents.pop(0)
        (code,) = ctx.documents(now.search.file(f"programs/{parent}.py")).values()
        output = next(each.output for each in reversed(now.trials) if each.program == parent)
        jobs.append(Job(kind="mend" if parent in broken else "improve", parent=parent, code=code, output=output))
    return jobs


def open_round(ctx: Context, turn: Turn) -> Brief:
    ctx.pause(f"Paused before round {turn.number} of the search.")
    now = Population.load(ctx, turn.name)
    search, best = now.search, now.best
    text = "".join(ctx.documents(search.file_of(best)).values()) if best else ""
    told = list(dict.fromkeys([*list(now.by_program)[:5], *reversed(now.programs)]))[:_MOST_TOLD]
    return Brief(
        scorer=search.standard.code,
        form=search.standard.form,
        minimise=search.standard.minimise,
        target="" if search.target is None else written(search.target),
        machine=scripts.description(ctx.workbench.sandbox, "python").rstrip("."),
        data=ctx.workbench.data.offer,
        seconds=turn.seconds,
        best=now.score(best) if best else "",
        object=text[:_LONGEST_OBJECT] + "\n[The rest is left out.]" * (len(text) > _LONGEST_OBJECT),
        tried=[views.account_of(now, name) for name in now.programs if name in told],
        notes="" if turn.name else ctx.documents("notes.md")["notes.md"],
        steering=[] if turn.name else ctx.steering(),  # a caller's own models are to get it
        jobs=_jobs(ctx, now, turn),
    )


def file_programs(ctx: Context, turn: Turn, brief: Brief, results: list[ModelResult]) -> None:
    now = Population.load(ctx, turn.name)
    usable = [(job, Proposal.model_validate(e.reply)) for job, e in zip(brief.jobs, results, strict=True) if e.ok]
    for number, (job, said) in enumerate(usable, len(now.programs) + 1):
        idea = " ".join(said.idea.split())[:_LONGEST_IDEA]
        put_on_record(ctx, Program(name=turn.name, id=f"P{number}", round=turn.number, idea=idea, parent=job.parent))
        ctx.write(now.search.file(f"programs/P{number}.py"), f"{said.program}\n", editable=False)
