"""A claim as it stands, for people and for programs: its label, the reasons for it, and what would raise it."""

from dataclasses import dataclass

import sqlalchemy as sa

from lakatos.runs.calibration import ErrorRates, of_claims
from lakatos.store.cases import Case, Formalisation, Lookup, Rerun
from lakatos.trust import Label, labels
from lakatos.trust.book import Finding
from lakatos.trust.facts import UNSTATED, Checker, External, handle

_MEANING = {
    Label.CANDIDATE: "it has not passed the checks; read the proof before you rely on it",
    Label.SELF_AUDITED: "only its author has rechecked it",
    Label.SUSPENDED: "it and its opposite have both passed, so one of them is wrong",
    Label.REFUTED: "its opposite is promoted",
    Label.RETRACTED: "a person has withdrawn it",
}
_NOT_HERE = "it has not passed the checks in this workspace"
_RISKS = ("high", "medium", "low")
_MOST_RISKS = 10


@dataclass(frozen=True)
class FindingView:
    number: int
    claim: str  # the version that it was raised against
    quote: str
    text: str
    by: str
    is_objection: bool


@dataclass(frozen=True)
class ExternalView:
    id: str
    statement: str
    source: str
    checked_by: str | None  # a person
    lookup: Lookup | None = None

    @property
    def standing(self) -> str:
        if self.checked_by:
            return f"source checked by {self.checked_by}"
        return self.lookup.in_words if self.lookup else "unchecked"

    def __str__(self) -> str:
        return f"{self.source} ({self.id}, {self.standing})"


@dataclass(frozen=True)
class ClaimView:
    claim: str
    title: str
    statement: str
    label: str
    citable: bool
    in_words: str
    attempts: int
    premises: list[str]
    externals: list[ExternalView]
    findings: list[FindingView]
    to_raise: str
    route: str | None
    machine_checked: Formalisation | None
    scripts: list[Rerun]
    senders_label: str | None = None  # if it came in a bundle

    @property
    def marked_label(self) -> str:
        return f"{self.label}, machine-checked" if self.machine_checked else self.label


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
    text: str


def view_of(case: Case, claim: str) -> ClaimView:
    views: dict[str, ClaimView] = case.views
    if claim not in views:
        views[claim] = _view_of(case, claim)
    return views[claim]


def _view_of(case: Case, claim: str) -> ClaimView:
    text, standing = case.claim(claim), case.standings[claim]
    checked = case.book.source_checks
    externals = [
        ExternalView(
            e.id, e.statement, e.source, checked[e.id].name if e.id in checked else None, case.lookups.get(e.id)
        )
        for e in case.externals[claim]
    ]
    meaning = _NOT_HERE if _rests_on_a_senders_word(case, claim) else _MEANING.get(standing.label)
    said = f"{standing.label} ({meaning or _who_checked(case, claim)})"
    if standing.attempts > 1:
        said += f", attempt {standing.attempts}"
    if externals:
        said += f", resting on {'; '.join(map(str, externals))}"
    if formal := case.formalisations.get(claim):
        how = "" if formal.sandboxed else " with no sandbox"
        said += f"; machine-checked in Lean{how}, if its formal statement says the same"
    if sent := case.as_sent.standings.get(claim):
        said += f"; the sender had it as {sent.label}"
    filing = case.filings.get(claim)
    return ClaimView(
        claim=handle(claim),
        title=text.title,
        statement=text.statement,
        label=standing.label.value,
        citable=standing.citable,
        in_words=said,
        attempts=standing.attempts,
        premises=list(map(handle, text.premises)),
        externals=externals,
        findings=[
            FindingView(f.number, handle(f.claim), f.remark.quote, f.remark.text, f.by.in_words, f.is_objection)
            for f in standing.findings
        ],
        to_raise=_to_raise(case, claim),
        route=filing.route if filing else None,
        machine_checked=formal,
        scripts=list(case.reruns.get(claim, {}).values()),
        senders_label=sent.label.value if sent else None,
    )


def in_full(conn: sa.Connection, case: Case, claim: str) -> ClaimInFull:
    entry, above = case.book.entries[claim], {claim}
    for other, each in case.book.entries.items():
        above |= {other} if above.intersection(each.claim.premises) else set()
    return ClaimInFull(
        view_of(case, claim),
        entry.claim.proof,
        list(entry.claim.ideas),
        [
            CheckView(c.kind, c.result, c.by.in_words, c.by.family, c.by.capable, c.note, list(c.closes), c.by.imported)
            for c in entry.checks
        ]
        + _senders_lean(case, claim),
        [handle(each) for each in case.book.entries if each in above and each != claim],
        [
            handle(other)
            for other, each in case.book.entries.items()
            if (other in entry.earlier or claim in each.earlier) and case.standings[other].citable
        ],
        of_claims(conn, case, case.under(claim)),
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
    passed = labels.passes(case.book.entries[claim])

    def by(kind: str) -> str:
        return " and ".join(dict.fromkeys(check.by.name for check in passed if check.kind == kind))

    said = []
    overruled = _overruled(case, claim)
    if by_models := by("audit") and by("reconstruction") and not any(each.claim == claim for each in overruled):
        said.append(f"survived a hostile audit by {by('audit')} and a blind reconstruction by {by('reconstruction')}")
    if any(each.succeeded for each in case.reruns.get(claim, {}).values()):
        said.append("its scripts were run again")
    if by("endorsement"):
        said.append(f"checked by {by('endorsement')}{'' if by_models else ' in place of the models'}")
    if by("cross-audit"):
        said.append(f"also audited by {by('cross-audit')}")
    if overruled:
        said.append(f"findings by {' and '.join(dict.fromkeys(each.by.name for each in overruled))} were overruled")
    return "; ".join(said)


def _overruled(case: Case, claim: str) -> list[Finding]:
    entry = case.book.entries[claim]
    versions = (case.book.entries[each] for each in (claim, *entry.earlier))
    numbers = sorted({number for each in versions for number in each.dismissed})
    return [finding for number in numbers if not (finding := case.book.findings[number - 1]).is_objection]


def _to_raise(case: Case, claim: str) -> str:
    entry, standing = case.book.entries[claim], case.standings[claim]
    command = f"lakatos endorse {case.run} {handle(claim)}"
    endorse = f"`{command}`"
    if entry.retracted or standing.label is Label.INDEPENDENTLY_AUDITED:
        return ""
    if standing.label is Label.SUSPENDED:
        others = ", ".join(map(handle, case.opponents[claim]))
        return f"Find the error in it or in {others}, then object to or retract the wrong one."
    if any(finding.claim == claim for finding in standing.findings):
        return f"Mend the proof and check it again. If you find that it holds as it is: `{command} --overrule`."
    if _rests_on_a_senders_word(case, claim) and all(check.by.imported for check in entry.checks):
        recheck = f"lakatos recheck {case.came_with.get(claim, case.run)}"
        return f"Run the checks here, with `{recheck}`, or check it and its premises: {endorse}."
    needed = (Label.INDEPENDENTLY_AUDITED,) if standing.citable else labels.CITABLE
    weak = [handle(premise) for premise in entry.claim.premises if case.standings[premise].label not in needed]
    if weak and not standing.citable:
        return f"Its premises have to be promoted first: {', '.join(weak)}."
    if standing.citable:
        unknown = " For one check to count as independent, give the command again with --author." * (
            UNSTATED in entry.claim.authors
        )
        too = f", of it and of {', '.join(weak)}" if weak else ""
        return f"A check by a person ({endorse}) or by another model family (--role referee=MODEL){too}.{unknown}"
    stuck = entry.checks[-1] if entry.checks and entry.checks[-1].result == "inconclusive" else None
    if stuck and stuck.kind == "rerun":
        return f"{stuck.note} Mend that and resume (the limits are under [sandbox] in lakatos.toml), or {endorse}."
    if stuck:
        return f"Its {stuck.kind} was inconclusive. Try another checker, split it into smaller lemmas, or {endorse}."
    return f"A hostile audit and a blind reconstruction by a capable model, or a person's check: {endorse}."


def _quoted(case: Case, claim: str, external: External) -> Risk:
    lookup = case.lookups.get(external.id)
    if lookup is None or lookup.status not in ("source-checked", "differs"):
        said = f"Quoted from {external.source}, and not checked against it ({external.id})."
        return Risk(handle(claim), "high", external.statement, said)
    said = f"Quoted from {external.source} ({external.id}): {lookup.in_words}. {lookup.note}"
    return Risk(handle(claim), "high" if lookup.status == "differs" else "medium", external.statement, said)


def check_first(case: Case, claim: str) -> list[Risk]:
    """What a referee should look at, the riskiest first."""
    risks = [_quoted(case, claim, each) for each in case.externals[claim] if each.id not in case.book.source_checks]
    for each in case.under(claim):
        entry = case.book.entries[each]
        closed = [case.book.findings[n - 1].remark for check in labels.passes(entry) for n in check.closes]
        risks += [Risk(handle(each), "high", r.quote, f"An earlier version failed here: {r.text}") for r in closed]
        overruled = (finding.remark for finding in _overruled(case, each))
        risks += [Risk(handle(each), "high", r.quote, f"A person overruled this finding: {r.text}") for r in overruled]
        risks += [Risk(handle(each), r.risk, r.quote, r.text) for check in entry.checks for r in check.risks]
    if claim in case.formalisations:
        risks.append(Risk(handle(claim), "medium", "", "That its formal statement in Lean says what it says."))
    for earlier in case.shortfalls:
        if earlier.claim != claim:
            risks.append(
                Risk(handle(claim), "high", "", f"An earlier result fell short of the problem: {earlier.note}")
            )
    if fidelity := case.fidelity(claim):
        risks.append(Risk(handle(claim), "low", "", f"That its statement is what you asked. {fidelity.note}"))
    return sorted(dict.fromkeys(risks), key=lambda risk: _RISKS.index(risk.level))[:_MOST_RISKS]
