"""What the assessment reads: the run's package, and the source of its task."""

from pydantic import BaseModel

from lakatos.flow import Context, quick, sized
from lakatos.store import texts
from lakatos.strategies.extract.parts import Stored, paper_under

_LONGEST_EXCERPT = 300_000


class TaskSource(BaseModel):
    """A paper if there is one; else the passage that a task file quotes; else the problem is its own source."""

    words: str = ""
    title: str = ""
    authors: str = ""
    quote: str = ""
    paper: Stored | None = None


class Excerpt(BaseModel):
    text: str
    macros: str = ""
    is_pdf: bool = False
    passage: str = ""  # where the extraction found the problem


@quick
def package_of(ctx: Context, package: str) -> str:
    return ctx.read(lambda conn, _: texts.get(conn, package))


@sized("appraiser", "inspector")
def excerpt(ctx: Context, problem: str, source: TaskSource) -> Excerpt:
    if source.paper is None:
        return Excerpt(text=source.quote or problem)
    paper = paper_under(ctx, source.paper.key)
    room = min(_LONGEST_EXCERPT, *map(ctx.prompt_room, ("appraiser", "inspector")))  # a third of it, in characters
    pieces = paper.parts(room if len(paper.text) <= room else room // 2)
    shown = dict.fromkeys([pieces[0], next((each for each in pieces if source.quote[:200] in each), pieces[0])])
    text = "\n\n[…]\n\n".join(shown)
    return Excerpt(text=text, macros=paper.macros[: room // 8], is_pdf=paper.form == "pdf", passage=source.quote)
