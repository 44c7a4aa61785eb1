"""From claims as a model wrote them to claims in the book."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import sqlalchemy as sa
from pydantic import Field

from lakatos.flow import Context, Tagged
from lakatos.store import books, claim_records, documents, near_copies, texts
from lakatos.store.claim_records import Case, Filing, Item
from lakatos.strategies.verify import text_overlap
from lakatos.strategies.verify.externals import Citation, Quotations
from lakatos.strategies.verify.roles import families_behind
from lakatos.tex.definitions import definitions, used_by
from lakatos.tex.macros import Macros
from lakatos.tex.scanner import Source
from lakatos.trust import Rejected
from lakatos.trust.facts import Claim, gist

_SIMILAR = 0.3


class ClaimDraft(Tagged):
    """What the splitter's claims and the explorers' have in common."""

    name: str = Field(min_length=1, max_length=60)
    uses: str = ""
    revises: str = ""
    statement: str = ""
    idea: list[str] = Field(default_factory=list)
    external: list[Citation] = Field(default_factory=list)
    aside: list[Citation] = Field(default_factory=list)  # cited by number, and not relied on

    def used(self, known: Iterable[str]) -> list[str]:
        """A name that is `known` may have a comma of its own, as in "Lemma 2 (for p in [0,1])"."""
        whole = "".join(f"{re.escape(name)}|" for name in sorted(known, key=len, reverse=True))
        return [name.strip() for name in re.findall(rf"\s*({whole}[^,;]+)\s*(?:[,;]|$)", self.uses) if name.strip()]


def require_order(drafts: Sequence[ClaimDraft]) -> None:
    names = [draft.name for draft in drafts]
    for index, draft in enumerate(drafts):
        if draft.name in names[:index]:
            raise ValueError(f"two claims are named {draft.name!r}")
        for name in draft.used(names[:index]):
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


def put(context: Context, items: list[Item]) -> None:
    """It takes no `ctx`, so that a workflow file cannot name it as a block and hand it checks."""
    context.commit(lambda conn, run: books.append(conn, run, context.path, items))


def problem_of(ctx: Context) -> str:
    """The run's own, whatever a workflow hands to its nodes."""

    def stored(conn: sa.Connection, run: str) -> str:
        return "".join(texts.get(conn, each.text) for each in documents.latest(conn, run, ["problem.md"]).values())

    return ctx.read(stored).strip()


def bring_near_copies(ctx: Context, proofs: Sequence[str]) -> None:
    """Before these are filed, so that they answer for what was found in their like under another problem."""

    def bring(conn: sa.Connection, run: str) -> None:
        for proof in proofs:
            near_copies.bring(conn, run, ctx.path, proof)

    if proofs:
        ctx.write_now(bring)


class Filer:
    """Files one reply's claims in turn. `items` is what there is to store."""

    def __init__(self, ctx: Context) -> None:
        self.case: Case = ctx.read(claim_records.load)
        self.book = self.case.book
        self._authors = ctx.read(lambda conn, run: families_behind(conn, run, ctx.seating)) or (None,)
        self.items: list[Item] = []
        self._problem = problem_of(ctx)
        self.data = ctx.workbench.data.digest
        failed = [claim for claim, entry in self.book.entries.items() if entry.raised]
        self._failed = {claim: text_overlap.phrases(self.case.claim(claim).proof) for claim in failed}
        self.turn_to("", [])

    def turn_to(self, text: str, drafts: Sequence[ClaimDraft]) -> None:
        """The text that the next claims are from, with its macros and its bibliography."""
        self.by_name: dict[str, str] = {}
        self._definitions = [each for part in (self._problem, text) for each in definitions(Source(part))]
        # A statement travels to other proofs and problems, where a macro may mean something else.
        self._expanded = Macros("\n".join(each.source for each in self._definitions)).expanded_if_possible
        listed = [each for draft in drafts for each in draft.external]
        self._quotations = Quotations(self._problem, text, listed, [draft.name for draft in drafts])

    def earlier(self, handles: str) -> list[str]:
        found = self.book.cited_in(handles)
        if handles.strip() and not found:
            raise Rejected(f"There is no claim {handles}.")
        return sorted(found)

    def build(self, draft: ClaimDraft, statement: str, proof: str) -> Claim:
        """Raises `Rejected` for a premise that does not exist."""
        cited = [claim for name, claim in self.by_name.items() if mentions(f"{statement} {proof}", name)]
        declared = [
            c
            for name in draft.used(self.by_name)
            for c in ([self.by_name[name]] if name in self.by_name else self.earlier(name))
        ]
        claim = Claim(
            self._expanded(statement) if statement == draft.statement else statement,
            proof,
            premises=(*declared, *cited),
            externals=self._quotations.of(draft.external, draft.aside, proof, self._expanded),
            revises=(*sorted(self.book.cited_in(draft.revises)), *self._revised_by(proof)),
            title=draft.name,
            ideas=tuple(draft.idea),
            macros=used_by(" ".join([statement, proof, *draft.idea]), self._definitions),
            data=self.data,
        )
        return self.book.with_citations(claim)

    def _revised_by(self, proof: str) -> Iterator[str]:
        """A revision inherits the findings whether or not its author says that it is one."""
        ours, words = text_overlap.phrases(proof), set(proof.split())
        for claim, theirs in self._failed.items():
            if max(text_overlap.share(ours, theirs), text_overlap.share(theirs, ours)) >= _SIMILAR:
                yield claim
        # A twin is linked before either has failed. Comparing word sets first keeps this quick among thousands.
        for claim, entry in self.case.book.entries.items():
            is_near = len(words.intersection(entry.claim.proof.split())) > 0.8 * len(words)
            if ours and is_near and text_overlap.are_twins(proof, entry.claim.proof):
                yield claim

    def _failed_as_it_is(self, claim: Claim) -> Claim | None:
        """A failed claim that differs from this one only in its commas and stops."""

        def essence(each: Claim) -> object:
            given = set(each.premises), set(each.externals), each.macros, each.data
            return gist(each.statement), gist(each.proof), given

        failed = (self.case.claim(each) for each in self._failed if self.case.standings[each].findings)
        ours = essence(claim)
        return next((each for each in failed if essence(each) == ours), None)

    def file(self, claim: Claim, *, answers: bool = False, route: str | None = None) -> str:
        """It is about the run's data, whoever has built it."""
        return self._put_forward(replace(claim, data=self.data), answers, route)

    def file_again(self, claim: str, *, answers: bool) -> None:
        """One of an earlier split. It may be a premise from a run with no data."""
        self._put_forward(self.case.claim(claim), answers, None)

    def _put_forward(self, claim: Claim, answers: bool, route: str | None) -> str:
        claim = replace(self._failed_as_it_is(claim) or claim, authors=self._authors, title=claim.title)
        self.book = self.book.plus(claim)
        self.by_name[claim.title] = claim.id
        self.items += [claim, Filing(claim.id, self.case.target if answers else None, route)]
        return claim.id
