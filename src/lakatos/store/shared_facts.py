"""What one book has to be told of another, so that a claim that is in both has one history."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from lakatos.store.book_rows import Formalisation, Item, Lookup, Recollection, Rerun, Row
from lakatos.trust import Book, answers
from lakatos.trust.facts import Arbitration, Check, Claim, Collation, Dismissal, Fidelity, Retraction, SourceCheck

_OnClaim = Check | Arbitration | Dismissal | Retraction | Fidelity | Rerun | Formalisation
_Finding = tuple[str, int]  # the origin of the row that raised it, and its place there


def missing(
    source: Book, its_rows: Sequence[Row], target: Book, known: Sequence[Row], offered: Collection[str] = ()
) -> list[Row]:
    """The rows of the source that bear on an offered or shared claim, with the target's numbers for findings."""
    claims = _bearing_on(source, {*offered, *(source.entries.keys() & target.entries.keys())})
    externals = {each.id for claim in claims for each in source.entries[claim].claim.externals}
    present, theirs = {row.origin for row in known}, dict(enumerate(_findings(its_rows), 1))
    ours = {finding: number for number, finding in enumerate(_findings(known), 1)}
    filed_there = {row.item.id for row in known if isinstance(row.item, Claim) and not row.bundles}

    def renumbered(numbers: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(ours[theirs[number]] for number in numbers if theirs[number] in ours)

    found = []
    for row in its_rows:
        item, subject = row.written, _subject(row.item)
        if row.origin in present or not (subject in claims or subject in externals):
            continue
        if isinstance(item, Arbitration) and item.other not in claims:
            continue
        # A sender has no say on this workspace's own claims and problems.
        if row.bundles and (subject in filed_there or isinstance(item, Fidelity)):
            continue
        if isinstance(item, Check):
            item = replace(item, closes=renumbered(item.closes))
        elif isinstance(item, Dismissal):
            item = replace(item, findings=renumbered(item.findings))
        for finding in _findings([row]):
            ours[finding] = len(ours) + 1
        found.append(replace(row, written=item, is_copy=True))
    return found


def _bearing_on(book: Book, claims: set[str]) -> set[str]:
    """With all that their labels depend on: premises, other versions and opposites."""
    opponents, waiting = answers.opponents(book), list(claims)
    while waiting:
        entry = book.entries[claim := waiting.pop()]
        same = book.by_statement[entry.claim.asserts]
        new = {*entry.claim.premises, *entry.earlier, *same, *opponents[claim]} - claims
        claims |= new
        waiting += new
    return claims


def _subject(item: Item) -> str | None:
    """The claim or the published theorem that it is about. What is only about a run stays in that run's book."""
    if isinstance(item, Claim):
        return item.id
    if isinstance(item, SourceCheck | Collation | Lookup | Recollection):
        return item.external
    return item.claim if isinstance(item, _OnClaim) else None


def _findings(rows: Sequence[Row]) -> Iterator[_Finding]:
    for row in rows:
        count = len(row.item.findings) if isinstance(row.item, Check) else isinstance(row.item, Retraction)
        yield from ((row.origin, place) for place in range(count))
