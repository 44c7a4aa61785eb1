"""Making room. Old notes and summaries are condensed, with the originals kept. The statement and proofs never are."""

from pydantic import BaseModel

from lakatos.errors import Parked
from lakatos.flow import Context, ModelResult, quick, sized
from lakatos.models.exchange import BYTES_PER_TOKEN, estimate_tokens
from lakatos.strategies.rounds.state import INSTRUCTION_TOKENS, Documents, Handover, State, room

CONDENSE_ABOVE = 0.5  # of the room; the rest is for the provers' replies, which the verifier reads too
PARK_ABOVE = 0.8
_RECENT_NOTES = 0.08
_WORTH_CONDENSING = 0.05
_RECENT_SUMMARIES = 3


class Piece(BaseModel):
    text: str
    words: int


class Crowding(BaseModel):
    pieces: list[Piece] = []
    old_notes: str = ""
    old_summaries: int = 0


def _paragraphs(text: str, most_bytes: int) -> list[str]:
    """Pieces that join up to `text`, cut between paragraphs where it has them."""
    pieces = []
    while len(text.encode()) > most_bytes:
        head = text.encode()[:most_bytes].decode(errors="ignore")
        end = next(
            (at + len(gap) for gap in ("\n\n", "\n", " ") if (at := head.rfind(gap)) > len(head) // 4), len(head)
        )
        pieces.append(text[:end])
        text = text[end:]
    return [*pieces, text]


def require_room(problem: str, state: State, available: int) -> None:
    if (needed := state.tokens(problem)) > available * PARK_ABOVE:
        raise Parked(
            "context",
            f"The statement and documents take about {needed:,} tokens, and the models leave room for "
            f"{max(0, int(available * PARK_ABOVE)):,}. Nothing has been cut. Shorten proofs.md or notes.md yourself "
            "and resume, or resume with --model and one that reads more.",
        )


@quick
@sized("prover", "condenser", keeps=("condenser",))  # its replies are in the notes by then
def find_crowding(ctx: Context, problem: str, memory: Handover, number: int) -> Crowding:
    ctx.pause(f"Paused before round {number}.")
    documents, available = Documents.read(ctx), room(ctx)
    if State(documents=documents, memory=memory).tokens(problem) <= available * CONDENSE_ABOVE:
        return Crowding()
    # If what cannot be condensed is already too much, no call is worth paying for.
    uncut = State(documents=documents.model_copy(update={"notes": ""}), memory=Handover())
    require_room(problem, uncut, room(ctx.seating))
    recent_starts = len(documents.notes) - int(available * _RECENT_NOTES * BYTES_PER_TOKEN)
    boundary = documents.notes.find("\n\n", max(0, recent_starts))
    old_notes = "" if recent_starts <= 0 else documents.notes[: boundary if boundary >= 0 else None]
    old_summaries = memory.summaries[:-_RECENT_SUMMARIES]
    old = "\n\n".join([old_notes, *(f"Summary of round {each.number}: {each.text}" for each in old_summaries)]).strip()
    if estimate_tokens(old) < available * _WORTH_CONDENSING:
        return Crowding()
    per_call = max(256, ctx.prompt_room("condenser") - INSTRUCTION_TOKENS - estimate_tokens(problem))
    pieces = _paragraphs(old, per_call * BYTES_PER_TOKEN)
    target_tokens = min(estimate_tokens(old) / 4, available * 0.1)
    words = max(30, min(4_000, int(target_tokens / len(pieces) / 2)))
    return Crowding(
        pieces=[Piece(text=piece, words=words) for piece in pieces],
        old_notes=old_notes,
        old_summaries=len(old_summaries),
    )


def condense(ctx: Context, state: State, number: int, crowding: Crowding, results: list[ModelResult]) -> None:
    """Put the condensed pieces in place of the old notes. A piece that failed or grew stays as it was."""
    pairs = list(zip(crowding.pieces, results, strict=True))
    shorter = [result.text if result.ok and len(result.text) < len(piece.text) else None for piece, result in pairs]
    notes = state.documents.notes
    if not any(shorter) or not notes.startswith(crowding.old_notes):
        ctx.notice("The notes could not be condensed, and stay as they are.")
        return
    original = f"archive/notes-before-round-{number}.md"
    while ctx.documents(original)[original]:  # they overflowed even so, and are condensed again
        original = original.replace(".md", "-again.md")
    condensed = "\n\n".join(new or piece.text for new, piece in zip(shorter, crowding.pieces, strict=True))
    recent = notes.removeprefix(crowding.old_notes).strip()
    state.documents.notes = (
        f"## Earlier notes, condensed (in full: {original})\n\n{condensed}\n\n{recent}".strip() + "\n"
    )
    state.memory.summaries = state.memory.summaries[crowding.old_summaries :]
    ctx.write(original, notes, editable=False)
    ctx.write("notes.md", state.documents.notes)
    ctx.notice(f"The state was nearing the models' context, so old notes were condensed. The originals: {original}.")
