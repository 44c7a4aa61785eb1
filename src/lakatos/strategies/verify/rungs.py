"""What each claim needs next. It is audited assuming its premises, and reconstructed once all of them have passed."""

from dataclasses import dataclass
from functools import cached_property

from lakatos.flow.seats import Seating
from lakatos.store.claim_records import Case, Submission
from lakatos.strategies.verify import scripts, text_overlap
from lakatos.strategies.verify.certificates import Certificate
from lakatos.strategies.verify.roles import adds_an_opinion, asks_the_referee
from lakatos.strategies.verify.tries import Step, StepKind
from lakatos.trust import Label, quotations
from lakatos.trust.facts import Claim

NOT_TO_BE_ASSUMED = (Label.RETRACTED, Label.SUSPENDED)


def givens(case: Case, claim: Claim) -> list[str]:
    return [claim.statement, *(case.claim(premise).statement for premise in claim.premises)]


def suspended_opponent(case: Case, claim: str) -> list[str]:
    return [each for each in case.opponents[claim] if case.standings[each].label is Label.SUSPENDED][-1:]


def has_failed(case: Case, claim: str) -> bool:
    """A fault in a quotation ends nothing: the author is to hear of all faults at once, and it may yet be cleared."""
    own = (finding for finding in case.standings[claim].findings if finding.claim == claim)
    return any(not (finding.is_objection or finding.external) for finding in own)


@dataclass
class Climb:
    case: Case
    seating: Seating
    bench: str  # where scripts run: with other limits or programs, one that did not finish is tried again

    def next_steps(self, claim: str) -> list[Step]:
        case, steps = self.case, []
        if case.filings[claim].answers == case.target and self._needs_judging(claim):
            fidelity = Step(claim=claim, kind="fidelity", about=case.target)
            steps.append(fidelity if case.reading else Step(claim=case.target, kind="reading"))
        if self._is_ready[claim] and case.filings[claim].answers == case.target:
            rivals = {case.claim(each).asserts: each for each in case.uncompared(claim) if self._is_ready[each]}
            steps += (Step(claim=claim, kind="arbitration", about=each) for each in rivals.values())
        return [*steps, *filter(None, [self._next_rung(claim)])]

    def _needs_judging(self, claim: str) -> bool:
        """Another proof of a statement may assume what the judge has not seen, and the problem may grant that."""
        if (reading := self.case.fidelity(claim)) is None:
            return True
        has_seen_all = set(self.case.externals[reading.claim]).issuperset(self.case.conditions(claim))
        return reading.extent == "full" and not has_seen_all

    def _passed(self, claim: str) -> set[str]:
        return {check.kind for check in self.case.book.passes(claim)}

    def _differing(self, claim: str) -> list[str]:
        book, externals = self.case.book, self.case.claim(claim).externals
        differing = (each for each in externals if quotations.verdict(book, each) == "differs")
        return [each.id for each in differing if not quotations.is_granted(book, each)]

    def _is_audited(self, claim: str) -> bool:
        """With the source's own statement in place of each quotation that says more."""
        read_with = {each for check in self.case.book.passes(claim) for each in check.read_with}
        return bool(self._passed(claim) & {"audit", "endorsement", "scoring"}) and read_with.issuperset(
            self._differing(claim)
        )

    @cached_property
    def _is_ready(self) -> dict[str, bool]:
        """Whether it and all that it rests on have passed the audit. A refuted claim may be: each disproof is one."""
        found: dict[str, bool] = {}
        for claim, entry in self.case.book.entries.items():
            standing = self.case.standings[claim]
            faults = [each for each in standing.findings if not (each.is_objection and each.claim == claim)]
            is_clear = not (faults or standing.label in NOT_TO_BE_ASSUMED) and self._is_audited(claim)
            below = (found[each] and not self.case.standings[each].findings for each in entry.claim.premises)
            found[claim] = standing.citable or (is_clear and all(below))
        return found

    @cached_property
    def _held_back(self) -> set[str]:
        """The claims that are only in proofs of which some part has not passed."""
        sent = [row.item for row in self.case.rows if row.run == self.case.run and isinstance(row.item, Submission)]
        free = [each for each in sent if each.for_lemmas or not each.final or self._is_ready[each.final]]
        return {claim for each in sent for claim in each.claims} - {claim for each in free for claim in each.claims}

    def _next_rung(self, claim: str) -> Step | None:
        case = self.case
        entry, standing, differing = case.book.entries[claim], case.standings[claim], self._differing(claim)
        if standing.label is Label.SUSPENDED:
            opponent = "".join(suspended_opponent(case, claim))
            return Step(claim=claim, kind="rematch", about=opponent, differing=differing)
        if has_failed(case, claim) or entry.retracted or self._has_lost_its_ground(claim):
            return None
        if Certificate.of(case, claim):  # no model is asked about it
            return None if "scoring" in self._passed(claim) else Step(claim=claim, kind="rerun", about=self.bench)
        computed = scripts.relies_on_scripts(f"{entry.claim.statement}\n{entry.claim.proof}")
        was_rerun = any(c.kind == "rerun" and c.result == "pass" and not c.by.imported for c in entry.checks)
        if computed and not (was_rerun or standing.citable):
            return Step(claim=claim, kind="rerun", about=self.bench)
        inherited = [str(finding.number) for finding in standing.findings if finding.claim != claim]
        if inherited or not self._is_audited(claim):
            return Step(claim=claim, kind="audit", about=" ".join([*inherited, *differing]), differing=differing)
        if standing.citable:
            return self._cross_audit(entry.claim)
        if self._passed(claim) & {"reconstruction", "endorsement"} or claim in self._held_back:
            return None
        kind: StepKind = "reconstruction" if self._can_be_blind(entry.claim) else "unblindable"
        return Step(claim=claim, kind=kind, computed=computed) if self._is_ready[claim] else None

    def _has_lost_its_ground(self, claim: str) -> bool:
        """The text that was last sent is audited whole, even above a lemma that has failed."""
        premises = [self.case.standings[each] for each in self.case.claim(claim).premises]
        is_current = bool(self.case.submission and claim in self.case.submission.claims)
        return any(each.label in NOT_TO_BE_ASSUMED or (each.broken and not is_current) for each in premises)

    def _cross_audit(self, claim: Claim) -> Step | None:
        referees = (check.by.family for check in self.case.book.passes(claim.id) if check.kind == "cross-audit")
        if not asks_the_referee(self.seating, claim.authors):
            return None
        if any(adds_an_opinion(self.seating, family, claim.authors) for family in referees):
            return None
        family = self.seating.first_choice("referee").family
        return Step(claim=claim.id, kind="cross-audit", about=family or "", differing=self._differing(claim.id))

    def _can_be_blind(self, claim: Claim) -> bool:
        """A proof may be little more than a theorem that it quotes, unless that is a name which nobody knows."""
        doubtful = [e for e in claim.externals if e.is_named and quotations.verdict(self.case.book, e) != "same"]
        shown = [*givens(self.case, claim), *(each.statement for each in doubtful)]
        return not text_overlap.gives_proof_away(shown, claim.proof)
