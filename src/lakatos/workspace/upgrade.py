"""Bringing the data of a format 1 workspace up to date, where that takes more than a change of tables.

Each stored pass is held against the call behind it, as a new one would be. The rest is new indexes and seats.
"""

import json
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from lakatos.campaign.setup import Setup
from lakatos.flow import ModelResult
from lakatos.models import efforts
from lakatos.models.checker_replies import Ruling
from lakatos.papers import results
from lakatos.runner.templates import Template
from lakatos.runs import folders
from lakatos.runs.stored_setup import Settings
from lakatos.store import book_rows, books, campaign_items, claim_records, documents, format1, runs, tables, texts
from lakatos.store.book_rows import Item, Submission, Try
from lakatos.store.database import Database
from lakatos.store.tables import facts
from lakatos.strategies.assess.replies import Inspection
from lakatos.strategies.verify import checks, provenance, testimony
from lakatos.strategies.verify.externals import Quotations
from lakatos.strategies.verify.replies import Audit, Comparison, Judgement
from lakatos.strategies.verify.splitting import lines_of
from lakatos.strategies.verify.testimony import Testimony
from lakatos.trust.facts import Check, Checker, Claim, External, Fidelity, fingerprint, gist

_WITNESSES: dict[str, dict[str, type[Ruling]]] = {
    "audit": {"auditor": Audit, "inspector": Inspection},
    "rematch": {"auditor": Audit},
    "cross-audit": {"referee": Audit},
    "reconstruction": {"comparer": Comparison},
    "fidelity": {"judge": Judgement},
}
_NEW_SEATS = ("collator", "recaller", "arbiter")
_TEXTS = ("problem.md", "proofs.md")
_UNBOUND = "No clear pass by this checker is among the recorded calls."


def finish(database: Database, workspace: Path) -> None:
    with database.upgrading() as conn:
        if not conn.execute(tables.upgrades.delete()).rowcount:  # another process was first
            return
        facts_of = _Facts(conn)
        names = dict.fromkeys(conn.scalars(sa.select(facts.c.book).distinct()))
        for book in names:
            facts_of.rewrite(book)
        for book in names:
            books.take_note(conn, book, claim_records.history_of(conn, book).rows)
        facts_of.raise_forgotten_failures()
        for run in runs.oldest_first(conn):
            _put_down(conn, run)
            _give_efforts(conn, run)
        _seat_campaigns(conn)
        for run in runs.oldest_first(conn):  # its pages may say "Solved" of what no longer is
            if run.book in names and (workspace / run.id).is_dir() and not database.is_read_only:
                folders.write_pages(conn, run, workspace / run.id)


class _Facts:
    def __init__(self, conn: sa.Connection) -> None:
        self._conn = conn
        self._failures: list[tuple[Any, Check, Testimony[Any]]] = []
        self._settings = cache(lambda run: Settings.of(conn, runs.get(conn, run)))
        self._own, self._quotations = cache(self._own_checkers), lru_cache(8)(self._quotations_of)
        self._quoted: dict[str, tuple[External, ...]] = {}

    def rewrite(self, book: str) -> None:
        void: set[tuple[str, str]] = set()  # the steps whose pass no longer counts
        for row in self._conn.execute(facts.select().where(facts.c.book == book).order_by(facts.c.number)).all():
            kind, body = format1.updated(row.kind, json.loads(row.body))
            item: Item = book_rows.adapter(kind).validate_python(body)
            if isinstance(item, Claim):
                item = self._with_quotations(row.run, item)
            elif isinstance(item, Submission):
                item = self._described(row.run, item)
            elif isinstance(item, Check | Fidelity) and not (row.bundles or item.by.is_person):
                item, stands = self._bound(row, item)
                void |= set() if stands else {(row.run, row.path)}
            elif isinstance(item, Try) and (row.run, row.path) in void:
                item = replace(item, conclusive=False)
            this = (facts.c.book == book, facts.c.number == row.number)
            self._conn.execute(
                facts.update().where(*this).values(kind=kind, body=book_rows.adapter(kind).dump_json(item).decode())
            )

    def raise_forgotten_failures(self) -> None:
        for row, old, heard in self._failures:
            case, seat = claim_records.load(self._conn, row.run), ModelResult(ok=False, seat=heard.by.name)
            books.append(self._conn, row.run, row.path, [checks.audited(case, old.claim, old.kind, heard, seat)])

    def _with_quotations(self, run: str, claim: Claim) -> Claim:
        """Its copies in other books get the same."""
        if claim.id not in self._quoted:
            self._quoted[claim.id] = self._quotations(run).added_to(claim).externals
        return replace(claim, externals=self._quoted[claim.id])

    def _quotations_of(self, run: str) -> Quotations:
        latest = documents.latest(self._conn, run)
        problem, proofs = (texts.get(self._conn, latest[n].text) if n in latest else "" for n in _TEXTS)
        claims = self._conn.scalars(sa.select(facts.c.body).where(facts.c.run == run, facts.c.kind == "Claim"))
        return Quotations(problem, proofs, names=[json.loads(each).get("title", "") for each in claims])

    def _described(self, run: str, sent: Submission) -> Submission:
        versions = (texts.get(self._conn, each.text) for each in documents.history(self._conn, run, "proofs.md"))
        if (text := next((each for each in versions if fingerprint(each) == sent.text), None)) is None:
            return sent
        lines, left_out = lines_of(text), set(sent.left_out)
        used = {index for index, line in enumerate(lines) if line not in left_out}
        return replace(sent, gist=gist(text), skipped=tuple(results.skipped(lines, used)))

    def _own_checkers(self, run: str) -> str:
        files = json.loads(texts.get(self._conn, runs.get(self._conn, run).definition)).get("files", {})
        return provenance.digest_of(files) if provenance.has_own_checkers(files) else ""

    def _replies(self, row: Any, role: str) -> list[testimony.Reply]:
        seating = self._settings(row.run).seating
        return testimony.replies(self._conn, row.run, seating, testimony.group_of(row.path), role)

    def _bound(self, row: Any, item: Check | Fidelity) -> tuple[Check | Fidelity, bool]:
        """As its call bears it out, and whether it counts as much as before."""
        kind = item.kind if isinstance(item, Check) else "fidelity"
        is_favourable = item.result == "pass" if isinstance(item, Check) else item.extent == "full"
        if kind not in _WITNESSES or (isinstance(item, Check) and item.result == "fail"):
            return item, True
        asked = ((self._replies(row, role), form) for role, form in _WITNESSES[kind].items())
        heard = next((testimony.weighed(given, form) for given, form in asked if given), None)
        said = heard and heard.said
        if heard and isinstance(item, Check) and isinstance(said, Audit) and said.verdict == "fail" and not row.origin:
            self._failures.append((row, item, heard))
        if not is_favourable:
            return item, True
        if heard and said and said.rank == 0:
            by = replace(self._weakest(row, kind, heard.by), own=self._own(row.run))
            return replace(item, by=by), by.capable and not by.own
        if isinstance(item, Check):
            return replace(item, result="inconclusive", closes=(), note=f"{_UNBOUND} {item.note}"), False
        if isinstance(said, Judgement):
            return replace(item, extent=said.extent, note=said.comparison), True
        return replace(item, by=replace(item.by, capable=False)), False

    def _weakest(self, row: Any, kind: str, by: Checker) -> Checker:
        if kind != "reconstruction" or not by.capable:
            return by
        attempts = self._replies(row, "reconstructor")
        return attempts[-1].by if attempts else replace(by, capable=False)


def _put_down(conn: sa.Connection, run: runs.Run) -> None:
    """Its problem and its user's proof, so that they are known again with other commas."""
    if books.is_apart(conn, run.book) or run.book.startswith(claim_records.IMPORTED):
        return
    proofs = [each for each in documents.history(conn, run.id, "proofs.md")[:1] if each.author == documents.RESEARCHER]
    for version in (*documents.history(conn, run.id, "problem.md"), *proofs):
        text = texts.get(conn, version.text)
        target = fingerprint(text) if version.name == "problem.md" else None
        book = (books.known_by(conn, text) or (run.book,))[0]
        if not conn.execute(tables.books.select().where(tables.books.c.text == gist(text))).first():
            conn.execute(tables.books.insert().values(text=gist(text), book=book, target=target))
        conn.execute(tables.books.update().where(tables.books.c.text == fingerprint(text)).values(target=target))


def _give_efforts(conn: sa.Connection, run: runs.Run) -> None:
    """A model whose efforts were not known was never asked to think. It is when the run goes on."""
    settings = Settings.of(conn, run)
    models = settings.seating.models
    known = {name: efforts.known_efforts(spec.model_id) for name, spec in models.items() if spec.billing == "metered"}
    if newly := {name: levels for name, levels in known.items() if levels and models[name].efforts is None}:
        models.update({name: models[name].model_copy(update={"efforts": levels}) for name, levels in newly.items()})
        runs.save_settings(conn, run.id, settings.to_json())


def _seat_campaigns(conn: sa.Connection) -> None:
    """A campaign is planned once, so its templates need the ladder's new roles. They are set like the judge."""
    for campaign in campaign_items.names(conn):
        for name, key in campaign_items.setups(conn, campaign).items():
            own = Setup.model_validate_json(texts.get(conn, key))
            for template in (*own.stages, own.assessment):
                _seat(template)
            campaign_items.save_setup(conn, campaign, name, own.model_dump_json())


def _seat(template: Template) -> None:
    settings = Settings.model_validate(json.loads(template.settings))
    if judge := settings.seating.seats.get("judge"):
        for role in _NEW_SEATS:
            settings.seating.seats[role] = judge.model_copy(update={"name": role, "role": role, "instructions": ""})
            settings.verifying_roles += [role] * ("judge" in settings.verifying_roles)
        template.settings = settings.to_json()
