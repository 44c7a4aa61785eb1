"""The note as a claim in the book, and the audit's decision. Code makes it, and whatever is unresolved is a no."""

from pydantic import BaseModel

from lakatos.flow import Context, ModelResult
from lakatos.papers.paper import Paper
from lakatos.store import claim_records
from lakatos.store.claim_records import Case, Item, Submission
from lakatos.strategies.assess.reading import Excerpt
from lakatos.strategies.assess.replies import Inspection, Note
from lakatos.strategies.verify import checks
from lakatos.strategies.verify.claim_entry import ClaimDraft, Filer, bring_near_copies, put
from lakatos.strategies.verify.testimony import Hearing
from lakatos.trust import Rejected, standings
from lakatos.trust.facts import Check, Extent, Fidelity, fingerprint, gist


class Filed(BaseModel):
    title: str
    question: str
    claim: str = ""
    why_not: str = ""


class NoteDecision(BaseModel):
    title: str
    claim: str
    passed: bool = False
    why_not: list[str]
    asked: str = ""  # the source's own words, as code has found them there
    reading: str = ""
    report: str = ""
    completeness: str = "unknown"
    limits: str = ""
    severity: str = "unknown"
    fixable: str = "unclear"
    priority: int = 1
    by: str | None = None


def file_note(ctx: Context, result: ModelResult) -> Filed:
    note = Note.model_validate(result.reply)
    filed = Filed(title=" ".join(note.title.split()), question=note.question)
    if not note.statement:
        return filed.model_copy(update={"why_not": "The editor found no result to write up."})
    text = f"# {filed.title}\n\n{note.question}\n\n## Result\n\n{note.statement}\n\n## Proof\n\n{note.proof}\n"
    ctx.write("proofs.md", text)
    bring_near_copies(ctx, [note.proof])
    filer = Filer(ctx)
    try:
        draft = ClaimDraft(
            name="Main result", idea=note.idea, external=note.external, aside=note.aside, statement=note.statement
        )
        filer.turn_to(text, [draft])
        filed.claim = filer.file(filer.build(draft, note.statement, note.proof), answers=True)
    except Rejected as error:
        return filed.model_copy(update={"why_not": f"The note cannot be checked. {error}"})
    sent = Submission(fingerprint(text), filer.case.target, (filed.claim,), filed.claim, (), gist(text))
    put(ctx, [*filer.items, sent])
    return filed


def _quoted(excerpt: Excerpt, quote: str) -> str:
    if quote.split() and quote.split() == excerpt.text.split():  # a whole statement can be very short
        return excerpt.text
    span = Paper("", "", "", "pdf" if excerpt.is_pdf else "latex", excerpt.text, excerpt.macros).find(quote)
    return excerpt.text[slice(*span)] if span else ""


def _conditions(said: Inspection, asked: str, check: Check, case: Case) -> list[str]:
    standing = standings(case.book.plus(check))[check.claim]
    failed = {
        "The source is not shown to pose this problem.": said.supported != "yes",
        "The inspector's quotation is not in the source.": not asked,
        "It does not bear on the source's question.": said.completeness == "none",
        "The proof is not shown to be correct.": check.result != "pass" or said.severity in ("major", "fatal"),
        "It has an open finding, or rests on a claim that has fallen.": check.result == "pass"
        and (standing.broken or bool(standing.findings)),
        f"{check.by.name} is not a capable checker.": not check.by.capable,
    }
    return [why for why, holds in failed.items() if holds]


def decide(ctx: Context, note: Filed, excerpt: Excerpt, result: ModelResult | None) -> NoteDecision:
    if result is None:
        return NoteDecision(title=note.title, claim=note.claim, why_not=[note.why_not])
    hearing, case = Hearing(ctx), ctx.read(claim_records.load)
    heard = hearing.testimony("inspector", result, Inspection)
    check = checks.audited(case, note.claim, "audit", heard, result)
    if not (heard and (said := heard.whole)):
        put(ctx, [check] * (check.result == "fail"))
        why = f"The inspector's reply was unusable: {result.problem}."
        return NoteDecision(title=note.title, claim=note.claim, why_not=[why], priority=3)
    if check.result == "pass" and said.severity in ("major", "fatal"):  # a reply at odds with itself is no pass
        check = Check(note.claim, "audit", "inconclusive", check.by, risks=check.risks, note=check.note)
    asked = _quoted(excerpt, said.asked)
    facts: list[Item] = [*hearing.approvals, *checks.with_twins(case, check)]
    # That it answers all of the task is left for the ladder's own reader and judge to say.
    if said.supported == "no" or said.completeness != "full":
        extent: Extent = "partial" if said.supported != "no" and said.completeness == "partial" else "different"
        facts.append(Fidelity(note.claim, case.target, extent, said.side, check.by, f"{said.reading} {said.limits}"))
    put(ctx, facts)
    why_not = _conditions(said, asked, check, case)
    graded = said.model_dump(include={"reading", "report", "completeness", "limits", "severity", "fixable", "priority"})
    return NoteDecision(
        title=note.title, claim=note.claim, passed=not why_not, why_not=why_not, asked=asked, by=check.by.name, **graded
    )
