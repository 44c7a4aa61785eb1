"""Putting a paper's claims in the book, each with what is known of its earlier versions."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from lakatos.flow import Context
from lakatos.plurals import counted
from lakatos.store import claim_records
from lakatos.store.claim_records import Case, Filing, Item, Submission
from lakatos.strategies.referee import dossiers
from lakatos.strategies.referee.assembly import Assembly
from lakatos.strategies.referee.records import Docket, Past
from lakatos.strategies.referee.versions import Version
from lakatos.strategies.verify import passages, scope, text_overlap
from lakatos.strategies.verify.claim_entry import bring_near_copies, put
from lakatos.strategies.verify.roles import families_behind
from lakatos.trust import Book
from lakatos.trust.book import Entry
from lakatos.trust.facts import UNSTATED, Check, Claim, Retraction, fingerprint

_OF_THE_TEXT = ("audit", "reconstruction", "cross-audit", "endorsement", "objection")
_SIMILAR = 0.5


@dataclass
class Lineage:
    """How new claims stand to those in a book."""

    book: Book
    past: Past
    assembly: Assembly
    _phrases: dict[str, set[text_overlap.Phrase]] = field(default_factory=dict)

    def facts_for(self, claim: Claim) -> list[Check | Retraction]:
        """A checker sees only the statements of the premises. So what it said holds after their proofs are edited.

        That goes for a failure and for a person's word too, or such an edit would be a way to ask again.
        """
        alike = self._examined.get(_as_examined(claim, self.assembly.claims), [])
        raised = [(each, each.number in entry.dismissed) for entry in alike for each in entry.raised]
        dismissed = {each.remark for each, is_dismissed in raised if is_dismissed}
        # What a person has overruled is not raised again, and the label then rests on that person.
        was_overruled = any(is_dismissed and not each.is_objection for each, is_dismissed in raised)
        # Their findings are raised anew here, so no auditor need be asked to answer them.
        repeated = {each.number for each, _ in raised if each.claim != claim.id}
        known = self.book.entries.get(claim.id, Entry(claim, frozenset()))
        own, seen, found = {each.number for each in known.raised}, set(map(_gist, known.checks)), []
        for check in (each for entry in alike for each in entry.checks if _is_of_the_text(each)):
            remarks = tuple(each for each in check.findings if each not in dismissed)
            is_void = not remarks and (check.result == "fail" or (was_overruled and check.kind == "reconstruction"))
            if not is_void and _gist(check) not in seen:
                closes = {*check.closes, *(repeated if check.result == "pass" else ())} - own
                found.append(replace(check, claim=claim.id, findings=remarks, closes=tuple(sorted(closes))))
            seen.add(_gist(check))
        checked = {remark for entry in alike for check in entry.checks for remark in check.findings}
        reasons = [each for each, _ in raised if each.remark not in checked and not known.retracted]
        return [*found, *(Retraction(claim.id, each.remark.text, each.by) for each in reasons[:1])]

    def revised_by(self, result: str, claim: Claim) -> Iterator[str]:
        """Its last version, and each failed proof that it resembles and that no other result answers for."""
        yield from [self._last[result]] if result in self._last else []
        for other in self._orphans:
            ours, theirs = self._phrases_of(claim), self._phrases_of(self.book.entries[other].claim)
            if min(text_overlap.share(ours, theirs), text_overlap.share(theirs, ours)) >= _SIMILAR:
                yield other

    def _phrases_of(self, claim: Claim) -> set[text_overlap.Phrase]:
        if claim.id not in self._phrases:
            self._phrases[claim.id] = text_overlap.phrases(passages.own(claim.proof))
        return self._phrases[claim.id]

    @cached_property
    def _last(self) -> dict[str, str]:
        return {each.id: each.claim for docket in self.past.dockets for each in docket.results}

    @cached_property
    def _orphans(self) -> list[str]:
        items = self.assembly.version.manuscript.items
        kept = {each.claim for docket in self.past.dockets for each in docket.results if each.id in items}
        return [claim for claim, entry in self.book.entries.items() if entry.raised and claim not in kept]

    @cached_property
    def _examined(self) -> dict[str, list[Entry]]:
        claims, found = {name: entry.claim for name, entry in self.book.entries.items()}, defaultdict(list)
        for entry in self.book.entries.values():
            found[_as_examined(entry.claim, claims)].append(entry)
        return found


def _is_of_the_text(check: Check) -> bool:
    return check.kind in _OF_THE_TEXT and not (check.external or check.by.imported)


def _gist(check: Check) -> object:
    """What its copies share. A model's has its call, and a person's has only their words."""
    return check.kind, check.result, check.by, check.note, check.findings * check.by.is_person


def _as_examined(claim: Claim, claims: dict[str, Claim]) -> str:
    given = sorted([*(claims[each].asserts for each in claim.premises), *(each.id for each in claim.externals)])
    return fingerprint(claim.statement, claim.proof, claim.macros, claim.data, *given)


def scope_of(assembly: Assembly) -> scope.Scope:
    order = assembly.version.order
    wanted = [assembly.placed[each.id] for each in dossiers.wanted(assembly.version, assembly.dossiers)]
    proved = {each.claim for each in wanted if each.how == "proved"}
    climbing = proved if order.full or order.only else set()
    return scope.Scope(quoting={each.claim for each in wanted}, audited=proved, promoted=climbing)


def file(ctx: Context) -> None:
    version = Version.of(ctx)
    known = ctx.read(lambda conn, run: dossiers.on_hand(conn, run, dossiers.Archive.of(conn, version, run)))
    assembly = Assembly(version, known)
    bring_near_copies(ctx, [passages.own(assembly.claims[e.claim].proof) for e in assembly.placed.values() if e.proof])
    case, authors = ctx.read(claim_records.load), ctx.read(lambda conn, run: families_behind(conn, run, ctx.seating))
    lineage = Lineage(case.book, ctx.read(Past.of_book), assembly)
    put(ctx, list(_items(case, lineage, authors or (UNSTATED,))))
    within, wanted = scope_of(assembly), [each.id for each in dossiers.wanted(version, known)]
    for each in known.values():  # whatever is new in the paper from now on is new to these
        if each.paper != version.order.paper:
            each.model_copy(update={"paper": version.order.paper}).keep(ctx)
    Docket(results=list(assembly.placed.values()), wanted=wanted).keep(ctx)
    ctx.record(scope.RECORD, **within.model_dump(mode="json"))
    ctx.record("news", text=f"The paper has {counted(len(version.manuscript.items), 'result')}.")


def _items(case: Case, lineage: Lineage, authors: tuple[str | None, ...]) -> Iterator[Item]:
    assembly = lineage.assembly
    results = {each.claim: each.id for each in assembly.placed.values()}
    for claim in assembly.claims.values():
        earlier = lineage.revised_by(results[claim.id], claim) if claim.id in results else ()
        yield replace(claim, authors=authors, revises=tuple(each for each in earlier if each != claim.id))
        yield Filing(claim.id)
        yield from lineage.facts_for(claim)
    text = fingerprint(assembly.version.manuscript.paper.text)
    yield Submission(text, case.target, tuple(assembly.claims), None, (), for_lemmas=True)
