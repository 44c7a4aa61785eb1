"""From claims as a model wrote them to claims in the book."""

import re
from dataclasses import dataclass, field, replace

import sqlalchemy as sa
from pydantic import BaseModel, Field

from lakatos.flow import Context, Tagged
from lakatos.flow.seating import Seating
from lakatos.store import calls, cases, documents
from lakatos.store.cases import Case, Filing, Item
from lakatos.strategies.verify import wording
from lakatos.strategies.verify.roles import writes
from lakatos.trust import Book, Rejected
from lakatos.trust.facts import UNSTATED, Claim, External

_SIMILAR = 0.3


class Citation(BaseModel):
    source: str = Field(min_length=1)
    text: str = Field(min_length=1)


class Draft(Tagged):
    """What the splitter's claims and the explorers' have in common."""

    name: str = Field(min_length=1, max_length=60)
    uses: str = ""
    revises: str = ""
    statement: str = ""
    idea: list[str] = Field(default_factory=list)
    external: list[Citation] = Field(default_factory=list)

    @property
    def used(self) -> list[str]:
        return [name.strip() for name in re.split("[,;]", self.uses) if name.strip()]


def require_order(drafts: list[Draft]) -> None:
    names = [draft.name for draft in drafts]
    for index, draft in enumerate(drafts):
        if draft.name in names[:index]:
            raise ValueError(f"two claims are named {draft.name!r}")
        for name in draft.used:
            if name not in names[:index] and not re.fullmatch(r"(C-[0-9a-f]{8}\s*)+", name):
                raise ValueError(f"{draft.name!r} uses {name!r}, which is neither a claim above it nor a handle")


def require_no_forward_citation(proofs: dict[str, str]) -> None:
    """`proofs` is by name, in order. A name of three letters or fewer may as well be a variable."""
    names = list(proofs)
    for index, name in enumerate(names):
        if later := [other for other in names[index + 1 :] if len(other) > 3 and mentions(proofs[name], other)]:
            raise ValueError(f"the proof of {name!r} cites {later[0]!r}, which comes after it")


def mentions(text: str, name: str) -> bool:
    words = r"[\s~]+".join(map(re.escape, name.split()))
    return bool(re.search(rf"(?<!\w){words}(?!\w|\.\d)", text, re.IGNORECASE))


def put(ctx: Context, items: list[Item]) -> None:
    ctx.commit(lambda conn, run: cases.append(conn, run, ctx.path, items))


def authors(ctx: Context) -> tuple[str | None, ...]:
    return ctx.read(lambda conn, run: families_behind(conn, run, ctx.seating)) or (None,)


def families_behind(conn: sa.Connection, run: str, seating: Seating) -> tuple[str | None, ...]:
    """Every family that has written anything in this run, and the one that worded the claims."""
    found = {family for role, family in calls.families_by_role(conn, run) if writes(role, seating.seats[role].purpose)}
    versions = [each for name in ("proofs.md", "answer.tex") for each in documents.history(conn, run, name)]
    edits = [each for each in versions if each.author == documents.RESEARCHER]
    # The user may have said who wrote the text that the run started from. A later edit can come from anywhere.
    pasted = any(each.version > 1 or not seating.other_authors for each in edits)
    return tuple(sorted(found.union(seating.other_authors, [UNSTATED] * pasted), key=str))


@dataclass
class Filer:
    """Files one reply's claims in turn. `items` is what there is to store."""

    case: Case
    authors: tuple[str | None, ...]
    by_name: dict[str, str] = field(default_factory=dict)
    items: list[Item] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.book: Book = self.case.book
        failed = [claim for claim, entry in self.book.entries.items() if entry.raised]
        self._failed = {claim: wording.phrases(self.case.claim(claim).proof) for claim in failed}

    def earlier(self, handles: str) -> list[str]:
        found = self.book.cited_in(handles)
        if handles.strip() and not found:
            raise Rejected(f"There is no claim {handles}.")
        return sorted(found)

    def build(self, draft: Draft, statement: str, proof: str) -> Claim:
        """Raises `Rejected` for a premise that does not exist."""
        cited = [claim for name, claim in self.by_name.items() if mentions(f"{statement} {proof}", name)]
        declared = [
            c for name in draft.used for c in ([self.by_name[name]] if name in self.by_name else self.earlier(name))
        ]
        ours = wording.phrases(proof)
        # A revision inherits the findings whether or not its author says that it is one.
        similar = [
            c
            for c, theirs in self._failed.items()
            if max(wording.share(ours, theirs), wording.share(theirs, ours)) >= _SIMILAR
        ]
        # A twin is linked before either has failed. Comparing word sets first keeps this quick among thousands.
        words = set(proof.split())
        near = (
            c
            for c, e in self.case.book.entries.items()
            if len(words.intersection(e.claim.proof.split())) > 0.8 * len(words)
        )
        similar += [c for c in near if wording.similarity(proof, self.case.claim(c).proof) >= wording.TWINS and ours]
        claim = Claim(
            statement,
            proof,
            premises=(*declared, *cited),
            externals=tuple(External(each.text, each.source) for each in draft.external),
            revises=(*sorted(self.book.cited_in(draft.revises)), *similar),
            title=draft.name,
            ideas=tuple(draft.idea),
        )
        return self.book.with_citations(claim)

    def file(self, claim: Claim, *, answers: bool = False, route: str | None = None) -> str:
        claim = replace(claim, authors=self.authors)
        self.book = self.book.plus(claim)
        self.by_name[claim.title] = claim.id
        self.items += [claim, Filing(claim.id, self.case.target if answers else None, route)]
        return claim.id
