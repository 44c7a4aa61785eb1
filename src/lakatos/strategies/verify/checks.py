"""From a checker's reply to facts. Whatever is not a whole, clear pass by a capable model is no pass."""

import re
from dataclasses import replace

from lakatos.errors import LakatosError
from lakatos.flow import Context, ModelResult
from lakatos.store import calls, cases
from lakatos.store.cases import Case, Item, Reading, Try
from lakatos.strategies.verify import wording
from lakatos.strategies.verify.filing import put
from lakatos.strategies.verify.replies import Audit, Comparison, Flaw, Judgement
from lakatos.strategies.verify.steps import Step, givens, setup_of
from lakatos.trust import Label, labels
from lakatos.trust.facts import Check, Checker, Fidelity, Kind, Remark, handle

_UNUSABLE = "reply was unusable"


def was_unusable(check: Check) -> bool:
    """Whether it is inconclusive because a reply was cut off, refused or out of form."""
    return check.result == "inconclusive" and bool(re.match(rf"The \w+'s {_UNUSABLE}: ", check.note))


def checker_of(result: ModelResult) -> Checker:
    return Checker(result.model or result.seat, result.family, result.capable)


def require_a_call(ctx: Context, *results: ModelResult | None) -> None:
    """A workflow file can spell a result out by hand. A fork's may be those of its parent's calls."""
    answered = {model for _, model, _ in ctx.read(calls.seats_used)}
    if any(each and each.ok and each.model not in answered for each in results) and not ctx.records("fork"):
        raise LakatosError("A check must be the result of a model node. This one names no call of the run.")


def record_step(ctx: Context, step: Step, result: ModelResult | None, reconstruction: ModelResult | None) -> None:
    require_a_call(ctx, result, reconstruction)
    case = ctx.read(cases.load)
    model = setup_of(ctx.seating, step)
    found: list[Item] = []
    if step.kind in ("reading", "fidelity"):
        if result and result.ok and result.capable:
            found = [Reading(case.target, result.text)] if step.kind == "reading" else _fidelity(case, step, result)
        conclusive = bool(found)
    elif step.kind == "rerun":  # only in a run whose own copy of the ladder has no node for it
        conclusive = False
    elif step.kind == "unblindable":
        note = "The statement carries the proof's own text, so no reconstruction could be blind."
        found, conclusive = [Check(step.claim, "reconstruction", "inconclusive", Checker("Lakatos"), note=note)], True
    else:
        check = _check(case, step, step.kind, result, reconstruction)
        counts = check.by.capable and (
            step.kind != "cross-audit" or labels.is_independent(check.by.family, case.claim(step.claim))
        )
        found, conclusive = (
            [check, *against_twins(case, check)],
            check.result == "fail" or (check.result == "pass" and counts),
        )
    put(ctx, [*found, Try(step.claim, step.key, model, conclusive)])


def _fidelity(case: Case, step: Step, result: ModelResult) -> list[Item]:
    said = Judgement.model_validate(result.reply)
    if said.extent == "full" and case.shortfalls and not said.closed:
        return []
    note = f"{said.comparison}\n{said.closed}".strip()
    return [Fidelity(step.claim, case.target, said.extent, said.side, checker_of(result), note)]


def against_twins(case: Case, check: Check) -> list[Check]:
    """A fault in words that an all but identical earlier version has too is a fault of that version."""
    claim, found = case.claim(check.claim), []
    for twin in map(case.claim, sorted(case.book.entries[claim.id].earlier)):
        is_same = (twin.asserts, twin.premises, twin.externals) == (claim.asserts, claim.premises, claim.externals)
        if is_same and case.standings[twin.id].citable and wording.similarity(twin.proof, claim.proof) >= wording.TWINS:
            shared = tuple(each for each in check.findings if wording.is_quoted_from(each.quote, twin.proof))
            found += [replace(check, claim=twin.id, findings=shared, risks=())] if shared else []
    return found


def _check(case: Case, step: Step, kind: Kind, result: ModelResult | None, reconstruction: ModelResult | None) -> Check:
    last = result or reconstruction
    assert last is not None
    check = Check(step.claim, kind, "inconclusive", checker_of(last))
    if not last.ok:
        return replace(check, note=f"The {last.seat}'s {_UNUSABLE}: {last.problem}.")
    if reconstruction is None:
        return audited(case, check, Audit.model_validate(last.reply))
    by = replace(checker_of(reconstruction), capable=reconstruction.capable and last.capable)
    return _compared(case, replace(check, by=by), Comparison.model_validate(last.reply))


def audited(case: Case, check: Check, audit: Audit) -> Check:
    claim = case.claim(check.claim)

    def placed(flaw: Flaw) -> Remark:
        if wording.is_quoted_from(flaw.quote, claim.proof, *givens(case, claim)):
            return Remark(flaw.reason, flaw.quote)
        return Remark(f"{flaw.reason}\n(The checker's quotation is not in the text: {flaw.quote})")

    check = replace(
        check, note=audit.report, risks=tuple(replace(placed(each), risk=each.level) for each in audit.risk)
    )
    if audit.finding or audit.verdict == "fail":
        return replace(check, result="fail", findings=tuple(map(placed, audit.finding)) or (Remark(audit.report),))
    inherited = {finding.number for finding in case.standings[claim.id].findings if finding.claim != claim.id}
    closed = {int(number) for each in audit.closed for number in re.findall(r"\d{1,9}", each.finding)}
    if unanswered := sorted(inherited - closed):
        return replace(check, note=f"It did not close the earlier findings {unanswered}. {audit.report}")
    return replace(check, result=audit.verdict, closes=tuple(sorted(inherited)))


def _compared(case: Case, check: Check, comparison: Comparison) -> Check:
    claim = case.claim(check.claim)
    withheld = len(claim.ideas) - len(wording.blind_ideas(claim.ideas, claim.proof, claim.statement))
    note = comparison.report + (
        f"\n(Key ideas withheld, as too close to the proof or too long: {withheld}.)" * bool(withheld)
    )
    if comparison.verdict in ("weaker", "contradicts"):
        what = "reached only a weaker conclusion" if comparison.verdict == "weaker" else "contradicts the statement"
        finding = Remark(f"The blind reconstruction {what}. {comparison.report}", claim.statement)
        return replace(check, result="fail", findings=(finding,), note=note)
    return replace(check, result="pass" if comparison.verdict == "valid" else "inconclusive", note=note)


def announce(ctx: Context, steps: list[Step]) -> None:
    """Only what a person would want to be told: promotions, failures and contradictions."""
    case = ctx.read(cases.load)
    for step in (each for each in steps if each.kind != "reading"):
        standing, name = case.standings[step.claim], f"{handle(step.claim)} ({case.claim(step.claim).title})"
        others = ", ".join(map(handle, case.opponents[step.claim]))
        if step.kind == "fidelity":
            if (found := case.fidelity(step.claim)) and found.extent != "full":
                what = "only a part of the problem" if found.extent == "partial" else "a different problem"
                ctx.record("news", text=f"{name} answers {what}.")
        elif standing.label is Label.SUSPENDED:
            said = (
                f"Contradiction: {name} and {others} have both passed. Both are suspended, and all built on them falls."
            )
            ctx.record("news", text=said)
        elif failures := [each for each in standing.findings if each.claim == step.claim and not each.is_objection]:
            ctx.record("news", text=f"{name} failed its {step.kind}: {' '.join(failures[0].remark.text.split())[:300]}")
        elif standing.citable:
            ctx.record("news", text=f"{name} is {standing.label}." + (f" It refutes {others}." if others else ""))
        elif (checks := case.book.entries[step.claim].checks) and (last := checks[-1]).result == "inconclusive":
            why = f" {last.note}" if last.kind == "rerun" else ""
            ctx.record("news", text=f"{name}: the {last.kind} was inconclusive.{why}")
