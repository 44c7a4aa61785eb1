"""From a checker's reply to facts. Whatever is not a whole, clear pass by a capable model is no pass."""

import re
from dataclasses import replace

from lakatos.flow import Context, ModelResult
from lakatos.models.tags import quoted
from lakatos.store import claim_records
from lakatos.store.claim_records import Case, Item, Reading
from lakatos.strategies import releases
from lakatos.strategies.verify import provenance, text_overlap
from lakatos.strategies.verify.claim_entry import problem_of, put
from lakatos.strategies.verify.replies import Audit, Comparison, Compatibility, Flaw, Judgement
from lakatos.strategies.verify.rungs import givens
from lakatos.strategies.verify.testimony import Hearing, Testimony
from lakatos.strategies.verify.tries import Step, tried
from lakatos.trust import Label
from lakatos.trust.facts import BY_CODE, Arbitration, Check, Checker, Fidelity, Kind, Remark, handle

_UNUSABLE = "reply was unusable"
_UNBLINDABLE = "The statement carries the proof's own text, so no reconstruction could be blind."
_NOT_BLIND = "The reconstructor had a tool that could show it the proof, so its work does not count."


def was_unusable(check: Check) -> bool:
    """Whether it is inconclusive because a reply was cut off, refused or out of form."""
    return check.result == "inconclusive" and bool(re.match(rf"The \w+'s {_UNUSABLE}: ", check.note))


def checker_of(result: ModelResult) -> Checker:
    return Checker(result.model or result.seat, result.family, result.capable)


def record_step(ctx: Context, step: Step, result: ModelResult | None, reconstruction: ModelResult | None) -> None:
    case, hearing = ctx.read(claim_records.load), Hearing(ctx)
    found: list[Item] = []
    is_vacant = step.kind == "cross-audit" and step.role not in ctx.seating.seats
    if is_vacant and not hearing.replies(step.role, result):
        return
    if step.kind == "reading" and result:
        found += _readings(ctx, hearing, "reader", result)
    elif step.kind == "fidelity":
        found += _fidelity(ctx, hearing, case, step, result)
    elif step.kind == "arbitration":
        heard = hearing.testimony(step.role, result, Compatibility)
        if heard and heard.said:
            found += [Arbitration(step.claim, step.about, heard.said.rank == 0, heard.by, heard.said.report)]
    elif step.kind == "unblindable":
        found += [Check(step.claim, "reconstruction", "inconclusive", Checker("Lakatos"), note=_UNBLINDABLE)]
    elif step.kind == "reconstruction" and reconstruction:
        found += with_twins(case, _reconstructed(hearing, case, step, reconstruction, result))
    elif step.kind in ("audit", "cross-audit", "rematch") and result:
        heard_audit = hearing.testimony(step.role, result, Audit)
        check = audited(case, step.claim, step.kind, heard_audit, result)
        found += with_twins(case, replace(check, read_with=tuple(step.differing)))
    settles = step.kind == "unblindable" or any(_settles(case, step, hearing, each) for each in found[:1])
    put(ctx, [*hearing.approvals, *found, *([] if is_vacant else [tried(ctx.seating, step, conclusive=settles)])])


def _settles(case: Case, step: Step, hearing: Hearing, item: Item) -> bool:
    """Whether the step need not be taken again. A ladder of the user's own settles it only for itself."""
    if isinstance(item, Check) and item.result != "pass":
        return item.result == "fail"
    by = item.by if isinstance(item, Check | Fidelity | Arbitration) else None
    own = item.own if isinstance(item, Reading) else by.own if by else ""
    is_heard = case.book.is_approved(own) or bool(step.own or hearing.approvals)
    is_fresh = step.kind != "cross-audit" or (by and by.family == step.about)
    return bool(is_heard and is_fresh and (by is None or by.capable))


def put_reading(context: Context, role: str, result: ModelResult) -> None:
    """For a reading that is made before the ladder. Like `put`, it cannot be named as a block."""
    hearing = Hearing(context)
    found = _readings(context, hearing, role, result)
    put(context, [*hearing.approvals, *found])


def _readings(ctx: Context, hearing: Hearing, role: str, result: ModelResult) -> list[Item]:
    """A capable model's restatement of the problem, if it gave one and could not have seen a proof."""
    every = hearing.replies(role, result)
    given = [each for each in every if each.is_whole and each.by.capable]
    if not (given and result.ok and hearing.were_blind(every)):
        return []
    asked = releases.todays("verify/prompts/reader.md").partition("{{")[0] + quoted(problem_of(ctx), "problem")
    last = given[-1]
    own = "" if hearing.prompt_of(last.by).strip() == asked else last.by.own or provenance.digest_of(ctx.files())
    return [Reading(ctx.read(claim_records.load).target, last.text.strip(), own)]


def _fidelity(ctx: Context, hearing: Hearing, case: Case, step: Step, result: ModelResult | None) -> list[Item]:
    heard, problem = hearing.testimony(step.role, result, Judgement), problem_of(ctx)
    if not (heard and (said := heard.said) and heard.by.capable):
        return []
    if said.extent == "full" and case.shortfalls and not said.closed:
        return []
    by = heard.by
    if not provenance.own(ctx) and quoted(problem, "problem") not in hearing.prompt_of(by):
        by = replace(by, own=provenance.digest_of(ctx.files()))  # the workflow handed the ladder another problem
    named = " ".join(each.theorem for each in said.granted if text_overlap.is_a_passage_of(each.text, problem))
    granted = tuple(each.id for each in case.externals[step.claim] if each.id in named)
    note = f"{said.comparison}\n{said.closed}".strip()
    return [Fidelity(step.claim, case.target, said.extent, said.side or "proves", by, note, granted)]


def with_twins(case: Case, check: Check) -> list[Check]:
    """A fault in words that an all but identical earlier version has too is a fault of that version."""
    claim, found = case.claim(check.claim), [check]
    for twin in map(case.claim, sorted(case.book.entries[claim.id].earlier)):
        is_same = (twin.asserts, twin.premises, twin.externals) == (claim.asserts, claim.premises, claim.externals)
        if is_same and case.standings[twin.id].citable and text_overlap.are_twins(twin.proof, claim.proof):
            shared = tuple(each for each in check.findings if text_overlap.is_quoted_from(each.quote, twin.proof))
            found += [replace(check, claim=twin.id, findings=shared, risks=(), closes=())] if shared else []
    return found


def _unusable(claim: str, kind: Kind, by: Checker, result: ModelResult, remains: str = "") -> Check:
    note = f"The {result.seat}'s {_UNUSABLE}: {result.problem or 'it gave no clear verdict'}."
    return Check(claim, kind, "inconclusive", by, note=note + f" It wrote:\n\n{remains}" * bool(remains.strip()))


def audited(case: Case, name: str, kind: Kind, heard: Testimony[Audit] | None, result: ModelResult) -> Check:
    if heard is None:
        return _unusable(name, kind, checker_of(result), result)
    if (audit := heard.said) is None:
        return _unusable(name, kind, heard.by, result, heard.remains)
    claim = case.claim(name)
    shown = [claim.proof, *givens(case, claim), *(f"{each.source} {each.statement}" for each in claim.externals)]

    def placed(flaw: Flaw) -> Remark:
        if not flaw.quote or text_overlap.is_quoted_from(flaw.quote, *shown):
            return Remark(flaw.reason, flaw.quote)
        return Remark(f"{flaw.reason}\n(The checker's quotation is not in the text: {flaw.quote})")

    risks = tuple(replace(placed(each), risk=each.level) for each in audit.risk)
    check = Check(name, kind, "inconclusive", heard.by, risks=risks, note=audit.report)
    inherited = {finding.number for finding in case.standings[name].findings if finding.claim != name}
    closed = {int(number) for each in audit.closed for number in re.findall(r"\d{1,9}", each.finding)}
    if audit.verdict == "fail":
        check = replace(check, closes=tuple(sorted(inherited & closed)))  # for the author; only a pass clears them
        repeated = {each.quote or each.reason for each in audit.finding}
        earlier = {each.quote or each.reason: each for said in heard.on_the_way for each in said.finding}
        flaws = [*audit.finding, *(each for place, each in earlier.items() if place not in repeated)]
        return replace(check, result="fail", findings=tuple(map(placed, flaws)) or (Remark(audit.report),))
    if unanswered := sorted(inherited - closed):
        return replace(check, note=f"It did not close the earlier findings {unanswered}. {audit.report}")
    return replace(check, result=audit.verdict, closes=tuple(sorted(inherited)))


def _reconstructed(
    hearing: Hearing, case: Case, step: Step, reconstruction: ModelResult, result: ModelResult | None
) -> Check:
    attempts = hearing.replies(step.role, reconstruction)
    by = attempts[-1].by if attempts else checker_of(reconstruction)
    if not (reconstruction.ok and result):
        return _unusable(step.claim, "reconstruction", by, reconstruction)
    heard = hearing.testimony("comparer", result, Comparison)
    if not (heard and (comparison := heard.said)):
        return _unusable(step.claim, "reconstruction", by, result)
    claim = case.claim(step.claim)
    # The check is no stronger than the weaker of the two, and is named after that one.
    by = by if heard.by.capable else heard.by
    withheld = len(claim.ideas) - len(text_overlap.blind_ideas(claim.ideas, claim.proof, claim.statement))
    remark = f"\n(Key ideas withheld, as too close to the proof or too long: {withheld}.)"
    note = comparison.report + remark * bool(withheld)
    check = Check(step.claim, "reconstruction", "inconclusive", replace(by, own=by.own or heard.by.own), note=note)
    if comparison.verdict == "valid" and not hearing.were_blind(attempts):
        return replace(check, note=_NOT_BLIND)
    if comparison.verdict in ("weaker", "contradicts"):
        what = "reached only a weaker conclusion" if comparison.verdict == "weaker" else "contradicts the statement"
        finding = Remark(f"The blind reconstruction {what}. {comparison.report}", claim.statement)
        return replace(check, result="fail", findings=(finding,))
    return replace(check, result="pass") if comparison.verdict == "valid" else check


def announce(ctx: Context, steps: list[Step]) -> None:
    """Only what a person would want to be told: promotions, failures and contradictions."""
    case = ctx.read(claim_records.load)
    about_claims = (each for each in steps if each.claim in case.book.entries)
    for text in dict.fromkeys(filter(None, (_news_of(case, step) for step in about_claims))):
        ctx.record("news", text=text)


def _news_of(case: Case, step: Step) -> str:
    standing, name = case.standings[step.claim], f"{handle(step.claim)} ({case.claim(step.claim).title})"
    others = ", ".join(map(handle, case.opponents[step.claim]))
    if step.kind == "fidelity":
        found = case.fidelity(step.claim)
        what = "only a part of the problem" if found and found.extent == "partial" else "a different problem"
        return f"{name} answers {what}." if found and found.extent != "full" else ""
    if standing.label is Label.SUSPENDED:
        return f"Contradiction: {name} and {others} have both passed. Both are suspended, and all built on them falls."
    if step.kind == "arbitration":
        return ""
    checks = [check for check in case.book.entries[step.claim].checks if check.kind != "quotation"]
    if checks and checks[-1].result == "fail":
        return f"{name} failed its {step.kind}: {' '.join(checks[-1].findings[0].text.split())[:300]}"
    if standing.citable:
        resting = " It rests on a quotation that is not confirmed." * bool(case.conditions(step.claim))
        return f"{name} is {standing.label}.{resting}" + f" It refutes {others}." * bool(others and not resting)
    if checks and (last := checks[-1]).result == "inconclusive":
        return f"{name}: the {last.kind} was inconclusive." + f" {last.note}" * (last.kind in BY_CODE)
    return ""
