"""A rewritten statement or proof is a new claim, and so is all that is built on it."""

import re
from dataclasses import replace

from lakatos.flow import Context
from lakatos.papers.mentions import HANDLE
from lakatos.strategies.polish import credits
from lakatos.strategies.polish.manuscripts import Manuscript, Result, Rewrite
from lakatos.strategies.verify import scripts
from lakatos.strategies.verify.certificates import Certificate
from lakatos.strategies.verify.claim_entry import ClaimDraft, Filer, put
from lakatos.strategies.verify.externals import Citation
from lakatos.trust import Rejected
from lakatos.trust.facts import Claim, fingerprint, handle

_LONGEST_TITLE = 60


def file_all(ctx: Context, note: Manuscript, offered: list[Rewrite]) -> dict[str, str]:
    """The new claims, by those that they would replace. Raises `Rejected`, and files nothing, if one is unfit."""
    filer, made = Filer(ctx), dict[str, str]()
    by_claim = {_meant(note, each).claim: each for each in offered}
    for index, result in enumerate(note.results):
        old, earlier = filer.case.claim(result.claim), note.results[:index]
        given = by_claim.get(result.claim) or Rewrite(result=result.name)
        statement = note.with_handles(given.statement, earlier) or result.statement
        proof = note.with_handles(given.proof, earlier) or result.proof
        is_same = fingerprint(statement, proof) == fingerprint(result.statement, result.proof)
        if is_same and not made.keys() & set(old.premises):
            continue
        if Certificate.of(filer.case, result.claim):
            raise Rejected(
                f"{result.name} is verified by a scorer in these very words, so it and its premise must stay."
            )
        proof = f"{result.set_up}{_heading(result)}{proof}" if result.set_up else proof
        _vet(note, result, f"{statement}\n{proof}", earlier)
        for before, after in made.items():
            statement, proof = (each.replace(handle(before), handle(after)) for each in (statement, proof))
        draft = ClaimDraft(
            name=_title(result),
            uses=" ".join(handle(made.get(each, each)) for each in old.premises),
            revises=handle(result.claim),
            idea=list(old.ideas),
            external=[Citation(source=each.source, text=each.statement) for each in old.externals],
        )
        bibliography = "".join(f"\n[{key}] {entry}" for key, entry in (note.works | result.works).items())
        filer.turn_to(f"{note.macros}\n{proof}\n\nReferences\n{bibliography}", [draft])
        claim = filer.build(draft, statement, proof)
        # What the original quotes keeps its name, and with it what is known of its source.
        quoted = {each.statement for each in old.externals}
        externals = (*old.externals, *(each for each in claim.externals if each.statement not in quoted))
        if (new := filer.file(replace(claim, externals=externals), answers=result is note.results[-1])) != result.claim:
            made[result.claim] = new
    if made:
        put(ctx, filer.items)
    return made


def _title(result: Result) -> str:
    if not result.is_numbered:
        return "Main result"
    titled = f"{result.name} ({result.title})"
    return titled if result.title and len(titled) <= _LONGEST_TITLE else result.name


def _heading(result: Result) -> str:
    """It shows a note where the set-up ends."""
    return f"\n\n**{result.name if result.is_numbered else 'Main result'}.**\n\nProof. "


def argument_of(claim: Claim, result: Result) -> str:
    """The proof of a claim that was filed for this result, without its set-up."""
    return claim.proof.partition(_heading(result))[2] or claim.proof


def _meant(note: Manuscript, rewrite: Rewrite) -> Result:
    for each in note.results:
        if each.handle in rewrite.result or each.name.casefold() == rewrite.result.strip().casefold():
            return each
    raise Rejected(f"The note has no result {rewrite.result[:40]!r}.")


def _vet(note: Manuscript, result: Result, text: str, earlier: list[Result]) -> None:
    known = " ".join([note.question, *note.quoted, *map(str, note.results)])
    if invented := credits.from_memory(text, note.works, known):
        raise Rejected(f"{result.name} cites {invented!r}, which is not among the text's references.")
    if not set(re.findall(HANDLE, text)) <= {each.handle for each in earlier}:
        raise Rejected(f"{result.name} cites a claim that does not come before it.")
    # Checkers know the results by their first titles, so a number that is left in would mean another one to them.
    others = {each.name.split()[1] for each in note.results if each.is_numbered and each is not result}
    had = {str(result)[each.start : each.end] for each in note.mentions(str(result))}
    for found in note.mentions(text):
        is_ours = found.kind in ("lemma", "claim") and others & {*(found.items or found.nearby)}
        if is_ours and (said := text[found.start : found.end]) not in had:
            raise Rejected(f"{result.name} has {said!r}, and it is not certain which result that means.")
    if set(scripts.names(text)) != set(scripts.names(str(result))):
        raise Rejected(f"{result.name} does not have the scripts that it had.")
