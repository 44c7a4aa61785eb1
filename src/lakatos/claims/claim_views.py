"""A claim as it stands, for people and for programs: its label, the reasons for it, and what would raise it."""

from dataclasses import dataclass
from typing import Literal

import sqlalchemy as sa

from lakatos.claims.error_rates import ErrorRates, of_claims
from lakatos.claims.quotation_views import ExternalView, views_of
from lakatos.store.claim_records import Case, Formalisation, Rerun
from lakatos.trust import Label, labels, lean
from lakatos.trust.facts import BY_CODE, UNSTATED, Check, Checker, handle

_MEANING: dict[str, str] = {
    "failed": "failed: it has an open finding",
    "waiting on a premise": "waiting on a premise, which has not passed the checks",
    "not examined": "not examined; read the proof before you rely on it",
    "undecided": "undecided: it has neither failed nor passed all the checks; read the proof before you rely on it",
    Label.SELF_AUDITED: "only its author has rechecked it",
    Label.SUSPENDED: "it and its opposite have both passed, so one of them is wrong",
    Label.REFUTED: "its opposite is promoted",
    Label.RETRACTED: "a person has withdrawn it",
}
_NOT_HERE = "it has not passed the checks in this workspace"
_RISKS = ("high", "medium", "low")
_MOST_RISKS = 10

RiskKind = Literal["step", "quotation", "mended", "overruled", "formal", "shortfall", "scope"]
_OF_RISKS: dict[RiskKind, str] = {
    "mended": "An earlier version failed here:",
    "overruled": "A person overruled this finding:",
    "formal": "That its formal statement in Lean says what it says.",
    "shortfall": "An earlier result fell short of the problem:",
    "scope": "That its statement is what you asked.",
}


@dataclass(frozen=True)
class FindingView:
    number: int
    claim: str  # the version that it was raised against
    quote: str
    text: str
    by: str
    is_objection: bool


@dataclass(frozen=True)
class ClaimView:
    claim: str
    title: str
    statement: str
    label: str
    citable: bool
    held_back: str | None  # why it is a candidate: failed, waiting on a premise, not examined or undecided
    basis: str  # the label, and the checks behind it
    in_words: str  # that, and what it is conditional on
    attempts: int
    premises: list[str]
    externals: list[ExternalView]
    findings: list[FindingView]
    to_raise: str
    route: str | None
    machine_checked: Formalisation | None
    scripts: list[Rerun]
    verified_by: str | None = None  # the scorer that has decided it, with no model
    senders_label: str | None = None  # if it came in a bundle

    @property
    def marked_label(self) -> str:
        marks = ["conditional"] * self.is_conditional + ["machine-checked"] * bool(self.machine_checked)
        marks += [f"verified by {self.verified_by}"] * bool(self.verified_by)
        return ", ".join([self.label + f" ({self.held_back})" * bool(self.held_back), *marks])

    @property
    def is_conditional(self) -> bool:
        return self.citable and any(each.is_assumed for each in self.externals)


@dataclass(frozen=True)
class CheckView:
    kind: str
    result: str
    by: str
    family: str | None
    capable: bool
    note: str
    closes: list[int]
    imported: bool = False  # it is a sender's word, and raises no label
    call: str = ""  # RUN/NUMBER, whose reply it is


@dataclass(frozen=True)
class ClaimInFull:
    standing: ClaimView
    proof: str
    ideas: list[str]
    checks: list[CheckView]
    dependents: list[str]
    standing_versions: list[str]  # other versions of it that are citable
    calibration: ErrorRates


@dataclass(frozen=True)
class Risk:
    claim: str
    level: str
    quote: str
    text: str  # Lakatos's words for its kind, and then the reply
    kind: RiskKind = "step"
    reply: str = ""  # the checker's own words alone


def view_of(case: Case, claim: str) -> ClaimView:
    views: dict[str, ClaimView] = case.views
    if claim not in views:
        views[claim] = _view_of(case, claim)
    return views[claim]


def _view_of(case: Case, claim: str) -> ClaimView:
    text, standing = case.claim(claim), case.standings[claim]
    externals, held_back = views_of(case, claim), labels.hold_up(case.book, case.standings, claim)
    meaning = _MEANING.get(held_back if held_back and standing.label is Label.CANDIDATE else standing.label)
    if _rests_on_a_senders_word(case, claim):
        meaning = _NOT_HERE
    said = f"{standing.label} ({meaning or _who_checked(case, claim)})"
    if standing.attempts > 1:
        said += f", attempt {standing.attempts}"
    said += _in_lean(case, claim)
    if lemma := case.lemmas.get(claim):
        said += f"; a lemma by {lemma.author}"
    if sent := case.as_sent.standings.get(claim):
        said += f"; the sender had it as {sent.label}"
    assumed = "; ".join(str(each) for each in externals if each.is_assumed)
    filing = case.filings.get(claim)
    scorers = (each.by.name for each in case.book.passes(claim) if each.kind == "scoring")
    return ClaimView(
        claim=handle(claim),
        title=text.title,
        statement=text.statement,
        label=standing.label.value,
        citable=standing.citable,
        held_back=held_back,
        basis=said,
        in_words=said + f"; conditional on {assumed}" * bool(assumed),
        attempts=standing.attempts,
        premises=list(map(handle, text.premises)),
        externals=externals,
        findings=[
            FindingView(f.number, handle(f.claim), f.remark.quote, f.remark.text, f.by.in_words, f.is_objection)
            for f in standing.findings
        ],
        to_raise=" ".join(filter(None, [_to_confirm(case, externals), _to_raise(case, claim)])),
        route=filing.route if filing else None,
        machine_checked=case.machine_checked(claim),
        scripts=list(case.reruns.get(claim, {}).values()),
        verified_by=None if standing.broken else next(scorers, None),
        senders_label=sent.label.value if sent else None,
    )


def _in_lean(case: Case, claim: str) -> str:
    if (formal := case.formalisations.get(claim)) is None:
        return ""
    if unsound := lean.objection_to(formal.version):
        return f"; its proof in Lean does not count. {unsound.rstrip('.')}"
    how = "" if formal.sandboxed else " with no sandbox"
    return f"; machine-checked in Lean {formal.version}{how}, if its formal statement says the same"


def in_full(conn: sa.Connection, case: Case, claim: str) -> ClaimInFull:
    entry, above = case.book.entries[claim], {claim}
    for other, each in case.book.entries.items():
        above |= {other} if above.intersection(each.claim.premises) else set()
    return ClaimInFull(
        view_of(case, claim),
        entry.claim.proof,
        list(entry.claim.ideas),
        [_check_view(case, each) for each in entry.checks] + _senders_lean(case, claim),
        [handle(each) for each in case.book.entries if each in above and each != claim],
        [
            handle(other)
            for other, each in case.book.entries.items()
            if (other in entry.earlier or claim in each.earlier) and case.standings[other].citable
        ],
        of_claims(conn, case, case.under(claim)),
    )


def _check_view(case: Case, check: Check) -> CheckView:
    by = check.by
    approved = "" if case.book.is_approved(by.own) else ", not approved"
    name = by.in_words + f" (the user's own prompts{approved})" * bool(by.own)
    return CheckView(
        check.kind, check.result, name, by.family, by.capable, check.note, list(check.closes), by.imported, by.call
    )


def _senders_lean(case: Case, claim: str) -> list[CheckView]:
    formal = case.on_trust.formalisations.get(claim)
    if formal is None or claim in case.formalisations:
        return []
    by = Checker(f"Lean {formal.version}", imported=True).in_words
    return [CheckView("formalisation", "pass", by, None, True, formal.statement, [], imported=True)]


def _rests_on_a_senders_word(case: Case, claim: str) -> bool:
    return case.standings[claim].label is Label.CANDIDATE and case.on_trust.standings[claim].citable


def _who_checked(case: Case, claim: str) -> str:
    entry, passed = case.book.entries[claim], case.book.passes(claim)

    def by(kind: str) -> str:
        return " and ".join(dict.fromkeys(check.by.name for check in passed if check.kind == kind))

    said = []
    overruled = labels.overruled_findings(case.book, entry)
    if (by_checks := labels.has_passed_the_checks(case.book, entry)) and by("scoring"):
        said.append(f"verified by {by('scoring')} in exact arithmetic")
    elif by_checks:
        said.append(f"survived a hostile audit by {by('audit')} and a blind reconstruction by {by('reconstruction')}")
    if any(each.succeeded for each in case.reruns.get(claim, {}).values()):
        said.append("its scripts were run again")
    if by("endorsement"):
        said.append(f"checked by {by('endorsement')}{'' if by_checks else ' in place of the models'}")
    if by("cross-audit"):
        said.append(f"also audited by {by('cross-audit')}")
    said += own_checkers(case, claim)
    if overruled:
        said.append(f"findings by {' and '.join(dict.fromkeys(each.by.name for each in overruled))} were overruled")
    return "; ".join(said)


def own_checkers(case: Case, claim: str) -> list[str]:
    reading, approvals = case.fidelity(claim), case.book.approvals
    own = {*case.own_checkers[claim], *([reading.by.own] if reading else [])}
    people = sorted({approvals[each].name for each in own if each in approvals})
    return [f"with the user's own checkers, approved by {' and '.join(people)}"] * bool(people)


def _to_confirm(case: Case, externals: list[ExternalView]) -> str:
    unseen = [each for each in externals if each.is_assumed and each.verdict != "differs" and not each.objections]
    if not unseen:
        return ""
    command = "recheck" if case.as_sent.rows and case.run in case.came_with.values() else "resume"
    endorse = f"lakatos endorse {case.run} {unseen[0].id}" + " --overrule" * (unseen[0].verdict == "absent")
    supply = f"lakatos {command} {case.run} --source FILE"
    return f"Supply the cited work (`{supply}`), or compare the two yourself: `{endorse}`."


def _unheard(case: Case, claim: str) -> str:
    """What to do about a pass that does not count."""
    passed = (
        each for each in case.book.entries[claim].checks if each.result == "pass" and each.kind in labels.EXAMINATIONS
    )
    counted = {each.kind for each in case.book.passes(claim)}
    for by in (each.by for each in passed if each.kind not in counted and not each.by.imported):
        if by.capable and not case.book.is_approved(by.own):
            run = by.call.rpartition("/")[0] or case.run
            return f"Its checkers were the user's own. If you trust them: `lakatos approve {run}`, and then resume."
        return f"{by.name} answered, which as it was set is no capable checker. Resume with --role checker=MODEL."
    return ""


def _to_raise(case: Case, claim: str) -> str:
    entry, standing = case.book.entries[claim], case.standings[claim]
    command = f"lakatos endorse {case.run} {handle(claim)}"
    endorse = f"`{command}`"
    if entry.retracted or standing.label is Label.INDEPENDENTLY_AUDITED:
        return ""
    if standing.label is Label.SUSPENDED:
        others = ", ".join(map(handle, case.opponents[claim]))
        return f"Find the error in it or in {others}, then object to or retract the wrong one."
    if own := [finding for finding in standing.findings if finding.claim == claim]:
        overrule = f" If you find that it holds as it is: `{command} --overrule`." * any(not f.external for f in own)
        return f"Mend the proof and check it again.{overrule}"
    if _rests_on_a_senders_word(case, claim) and all(check.by.imported for check in entry.checks):
        recheck = f"lakatos recheck {case.came_with.get(claim, case.run)}"
        return f"Run the checks here, with `{recheck}`, or check it and its premises: {endorse}."
    if not standing.citable and (advice := _unheard(case, claim)):
        return advice
    weak = list(map(handle, labels.weak_premises(case.book, case.standings, claim)))
    if weak and not standing.citable:
        return f"Its premises have to be promoted first: {', '.join(weak)}."
    if standing.citable and any(each.kind == "scoring" for each in entry.checks):
        return f"A check by a person ({endorse}){f', of it and of {weak[0]}' if weak else ''}."
    if standing.citable:
        unknown = " For one check to count as independent, give the command again with --author." * (
            UNSTATED in entry.claim.authors
        )
        too = f", of it and of {', '.join(weak)}" if weak else ""
        return f"A check by a person ({endorse}) or by another model family (--role referee=MODEL){too}.{unknown}"
    stuck = entry.checks[-1] if entry.checks and entry.checks[-1].result == "inconclusive" else None
    if stuck and stuck.kind in BY_CODE:
        return f"{stuck.note} Mend that and resume (the limits are under [sandbox] in lakatos.toml), or {endorse}."
    if stuck:
        return f"Its {stuck.kind} was inconclusive. Try another checker, split it into smaller lemmas, or {endorse}."
    return f"A hostile audit and a blind reconstruction by a capable model, or a person's check: {endorse}."


def _quoted(claim: str, quoted: ExternalView) -> Risk:
    level = "high" if quoted.is_assumed or quoted.verdict == "differs" else "medium"
    said = f"Quoted from {quoted}. {quoted.comparison}".strip()
    return Risk(handle(claim), level, quoted.statement, said, "quotation", quoted.comparison)


def check_first(case: Case, claim: str) -> list[Risk]:
    """What a referee should look at, the riskiest first."""
    risks = [_quoted(claim, each) for each in view_of(case, claim).externals if each.is_assumed or not each.checked_by]

    def add(about: str, kind: RiskKind, level: str, quote: str, reply: str) -> None:
        risks.append(Risk(handle(about), level, quote, f"{_OF_RISKS.get(kind, '')} {reply}".strip(), kind, reply))

    for each in case.under(claim):
        entry = case.book.entries[each]
        for closed in (case.book.findings[n - 1].remark for check in case.book.passes(each) for n in check.closes):
            add(each, "mended", "high", closed.quote, closed.text)
        for overruled in labels.overruled_findings(case.book, entry):
            add(each, "overruled", "high", overruled.remark.quote, overruled.remark.text)
        for step in (remark for check in entry.checks for remark in check.risks):
            add(each, "step", step.risk, step.quote, step.text)
    if case.machine_checked(claim):
        add(claim, "formal", "medium", "", "")
    for earlier in case.shortfalls:
        if earlier.claim != claim:
            add(claim, "shortfall", "high", "", earlier.note)
    if fidelity := case.fidelity(claim):
        add(claim, "scope", "low", "", fidelity.note)
    return sorted(dict.fromkeys(risks), key=lambda risk: _RISKS.index(risk.level))[:_MOST_RISKS]
