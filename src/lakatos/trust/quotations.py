"""When a quoted theorem counts as confirmed, and what follows for the claims that rest on it."""

from typing import get_args

from lakatos.trust import answers
from lakatos.trust.book import Book, Finding
from lakatos.trust.facts import Agreement, Check, Checker, Collation, External, Remark, SourceCheck

_WEIGHT = ("undecided", "absent", "differs", "same")  # of different texts, the last of these stands


def _rulings(book: Book, external: External) -> list[SourceCheck]:
    return [each for each in book.on_quotations.get(external.id, ()) if isinstance(each, SourceCheck)]


def objections(book: Book, external: External) -> list[SourceCheck]:
    """One stands until it is withdrawn, or a person here has since found that the quotation holds."""
    standing: list[SourceCheck] = []
    for ruling in _rulings(book, external):
        if ruling.stance == "objects":
            standing.append(ruling)
        elif ruling.stance == "withdraws":
            standing = [each for each in standing if _who(each.by) != _who(ruling.by)]
        elif not ruling.by.imported:
            standing = []
    return standing


def _who(person: Checker) -> tuple[str | None, bool]:
    return person.family, person.imported


def checked_by(book: Book, external: External) -> Checker | None:
    """The person who has compared it with its source."""
    people = (each.by for each in reversed(_rulings(book, external)) if each.stance == "holds")
    return next((by for by in people if not by.imported), None)


def collations(book: Book, external: External) -> dict[str, Collation]:
    """By text, the least favourable, so that asking again gains nothing. Memory can confirm only a named theorem."""
    heard = [
        each
        for each in book.on_quotations.get(external.id, ())
        if isinstance(each, Collation) and (each.verdict == "absent" or book.counts(each.by))
        if external.is_named or not each.is_recalled
    ]
    found: dict[str, Collation] = {}
    for each in sorted(heard, key=lambda each: get_args(Agreement).index(each.verdict)):
        found.setdefault(each.text, each)
    return found


def collation(book: Book, external: External) -> Collation | None:
    """The one that stands, unless a person has had the last word. A journal may have what its preprint lacks."""
    if checked_by(book, external):
        return None
    return max(collations(book, external).values(), key=lambda each: _WEIGHT.index(each.verdict), default=None)


def verdict(book: Book, external: External) -> Agreement:
    found = collation(book, external)
    return found.verdict if found else "same" if checked_by(book, external) else "undecided"


def is_confirmed(book: Book, claim: str, external: External) -> bool:
    """Where the source says less than is quoted, the proof has to have passed with the source's statement."""
    said = verdict(book, external)
    survives = any(external.id in check.read_with for check in book.passes(claim))
    return not objections(book, external) and (said == "same" or (said == "differs" and survives))


def conditions(book: Book) -> dict[str, tuple[External, ...]]:
    """For each claim, the unconfirmed quotations that it rests on, through its premises too."""
    found: dict[str, tuple[External, ...]] = {}
    for claim, entry in book.entries.items():
        own = (each for each in entry.claim.externals if not is_confirmed(book, claim, each))
        inherited = (each for premise in entry.claim.premises for each in found[premise])
        found[claim] = tuple(dict.fromkeys((*own, *inherited)))
    return found


def is_cleared(book: Book, finding: Finding) -> bool:
    """Whether it is about a quotation that is no longer in doubt in that way."""
    if finding.external is None:
        return False
    if finding.is_objection:
        return (finding.by, finding.remark.text) not in [(e.by, e.note) for e in objections(book, finding.external)]
    return not _lack_of(book, finding.external)


def is_granted(book: Book, external: External) -> bool:
    """Then it is no fault of a proof to assume it. Outside that problem it is still a condition."""
    return any(external.id in each for each in answers.granted(book).values())


def _lack_of(book: Book, external: External) -> Collation | None:
    is_lacking = verdict(book, external) == "absent" and not is_granted(book, external)
    return collation(book, external) if is_lacking else None


def findings_due(book: Book) -> list[Check]:
    """A fault in a quotation is one of each claim that quotes it. These are not on record yet."""
    due = []
    for claim, entry in book.entries.items():
        for external in entry.claim.externals:
            raised = [each for each in entry.raised if each.external == external]
            for each in objections(book, external):
                if (each.by, each.note) not in [(finding.by, finding.remark.text) for finding in raised]:
                    due.append(Check(claim, "objection", "fail", each.by, (Remark(each.note),), external=external.id))
            found = _lack_of(book, external)
            if found and all(finding.is_objection for finding in raised):
                remark = Remark(_side_by_side(external, found))
                due.append(Check(claim, "quotation", "fail", found.by, (remark,), external=external.id))
    return due


def _side_by_side(external: External, found: Collation) -> str:
    return (
        f"The cited work does not have this result: {external.source}\n\nAs quoted: {external.statement}\n\n"
        f"The nearest in {found.record}: {found.says or 'nothing.'}\n\n{found.note}"
    )
