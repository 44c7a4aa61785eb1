"""A stored paper, and as much of it as a model can read at once."""

import contextlib
import posixpath
from dataclasses import replace
from functools import lru_cache

from pydantic import BaseModel, TypeAdapter

from lakatos.flow import Context, sized
from lakatos.models.exchange import Attachment
from lakatos.papers.paper import Paper
from lakatos.papers.problem import LARGEST_PDF
from lakatos.papers.scan import scan
from lakatos.store import journal, texts

PAPER_JSON = TypeAdapter(Paper)
_parse = lru_cache(16)(PAPER_JSON.validate_json)
_MOST_PAGES = 100
_LONGEST_PART = 400_000
_CHARACTERS_A_TOKEN = 2  # leaves room for the instructions, the hints and a draft


class Stored(BaseModel):
    name: str
    title: str
    authors: str
    slug: str  # no other paper of the run has it
    key: str
    pdf: Attachment | None = None
    warnings: list[str] = []


class Hint(BaseModel):
    number: int
    start: int
    quote: str


class PaperPart(BaseModel):
    number: int = 1
    of: int = 1
    front: str  # the title, the macros and the references
    text: str
    hints: list[Hint] = []
    pdf: Attachment | None = None


def attachment_of(paper: Paper, blobs: dict[str, bytes]) -> Attachment | None:
    """Its own PDF, for the models that can read one: its text has mangled formulas. The bytes are added to `blobs`."""
    pages = max((place.number for place in paper.places), default=0)
    with contextlib.suppress(OSError):
        if paper.pdf and paper.pdf.stat().st_size <= LARGEST_PDF and 0 < pages <= _MOST_PAGES:
            data = paper.pdf.read_bytes()
            blobs[key := texts.digest(data)] = data
            return Attachment(key=key, pages=pages)
    return None


def paper_under(ctx: Context, key: str) -> Paper:
    return _parse(ctx.read(lambda conn, _: texts.get(conn, key)))


def _front_and_room(ctx: Context, paper: Paper) -> tuple[str, int]:
    tokens = min(map(ctx.prompt_room, ("finder", "resolver", "writer", "proofreader")))
    room = min(_LONGEST_PART, tokens * _CHARACTERS_A_TOKEN)
    parts = {"Title": paper.title, "Authors": paper.authors, "Macros": paper.macros, "References": paper.bibliography}
    front = "\n\n".join(f"{name}:\n{text[: room // 8]}" for name, text in parts.items() if text)
    return front, room - len(front)


@sized("finder", "resolver", keeps=("finder",))
def cut(ctx: Context, paper: Stored) -> list[PaperPart]:
    """After an overflow, a part that has been read stays as it is and where it is. Only the others are split."""
    whole = paper_under(ctx, paper.key)
    front, room = _front_and_room(ctx, whole)
    earlier = [PaperPart.model_validate(each) for each in ctx.earlier or []]
    read = {part.number: part for part in earlier if _is_read(ctx, part)}
    unread = [replace(whole, text=part.text, sections=()) for part in earlier if part.number not in read]
    pieces = [piece for each in (unread if read else [whole]) for piece in each.parts(room)]
    hints = [Hint(number=number, start=each.offset, quote=each.quote) for number, each in enumerate(scan(whole), 1)]
    total = len(read) + len(pieces)
    free = (number for number in range(1, total + 1) if number not in read)
    parts, start = list(read.values()), 0
    for number, text in zip(free, pieces, strict=True):
        start = whole.text.index(text, 0 if read else start)
        inside = [hint for hint in hints if start <= hint.start < start + len(text)]
        pdf = paper.pdf if total == 1 else None
        parts.append(PaperPart(number=number, of=total, front=front, text=text, hints=inside, pdf=pdf))
    return sorted(parts, key=lambda part: part.number)


def _is_read(ctx: Context, part: PaperPart) -> bool:
    finder = posixpath.join(posixpath.dirname(ctx.path), f"reading[{part.number}]/finder")
    return ctx.read(lambda conn, run: journal.has_entry(conn, run, finder))


@sized("writer", "proofreader")
def around(ctx: Context, paper: Stored, start: int, end: int) -> PaperPart:
    """All of the paper, or else its beginning, where the definitions are, and what leads up to the problem."""
    whole = paper_under(ctx, paper.key)
    front, room = _front_and_room(ctx, whole)
    if len(whole.text) <= room:
        return PaperPart(front=front, text=whole.text, pdf=paper.pdf)
    until = min(len(whole.text), end + room // 10)
    since = min(start, until - room // 2)
    if since <= room // 2:
        return PaperPart(front=front, text=f"{whole.text[: max(room, end)]}\n\n[The rest is left out.]")
    text = f"{whole.text[: room // 2]}\n\n[A stretch of the paper is left out here.]\n\n{whole.text[since:until]}"
    return PaperPart(front=front, text=text)
