"""Asking about a claim, and ruling on it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from lakatos import strategies
from lakatos.claims import claim_views, rulings
from lakatos.claims.claim_views import ClaimInFull
from lakatos.claims.rulings import Change
from lakatos.events import Observer, ignore
from lakatos.papers.problem import Problem
from lakatos.runs import new_run, pages
from lakatos.runs.folders import LocalFolder
from lakatos.runs.new_run import Start
from lakatos.runs.options import Options
from lakatos.runs.report import Report
from lakatos.runs.settings import Settings
from lakatos.store import book_rows, books, claim_records, runs
from lakatos.store.claim_records import Case, Item
from lakatos.tools.sandbox import Sandbox
from lakatos.trust.facts import Checker, Retraction, handle
from lakatos.workspace.base import Base


class Claims(Base):
    def ask(self, run: str, claim: str, question: str, *, on_event: Observer = ignore, **options: Any) -> Report:
        """One call about one claim, kept as a small run of its own. The answer is in `outputs`."""
        question = self._words(question, "A question")
        given = options | {"strategy": strategies.ASK, "inputs": {"question": question}}
        return self._aside(run, claim, " ".join(question.split())[:50], "question", given, on_event)

    def formalise(
        self, run: str, claim: str, *, project: str | Path | None = None, on_event: Observer = ignore, **options: Any
    ) -> Report:
        """State a claim in Lean 4 and seek a proof in at most `rounds` tries, as a small run of its own."""
        from lakatos.strategies.verify.formalising import require_lean  # it brings in much of the ladder

        self._require_trust()
        lake = Path(project).expanduser().absolute() if project else None
        require_lean(Sandbox.find(self._configured().under(Options.of(options)).allow_unsandboxed), lake)
        given = options | {"strategy": strategies.FORMALISE, "inputs": {"project": str(lake or "")}}
        return self._aside(run, claim, "in Lean", "lean", given, on_event)

    def _aside(self, run: str, claim: str, title: str, name: str, given: dict[str, Any], on_event: Observer) -> Report:
        found = self._find(run)
        self._require_trust(found)
        with self._database.read() as conn:
            settings, claim = Settings.of(conn, found), claim_records.load(conn, found.id).find(claim)
        checker = settings.seating.seats.get("auditor")
        usual = {"model": checker and checker.choices[0].model, "models": settings.options.stated().get("models")}
        asked = Options.of(usual).under(Options.of(given)).under(Options.of({"inputs": {"claim": claim}}))
        about = Problem(settings.inputs["problem"], f"About {handle(claim)}: {title}", name)
        return self._start(Start(about, {}, found.book), asked.stated(), on_event)

    def claim(self, run: str, claim: str) -> ClaimInFull:
        found = self._find(run)
        with self._database.read() as conn:
            case = claim_records.load(conn, found.id)
            return claim_views.in_full(conn, case, case.find(claim))

    def endorse(self, run: str, claim: str, by: str, *, note: str = "", overrule: bool = False) -> list[Change]:
        """`by` has checked this claim's proof, or has compared this published theorem with its source."""
        person, note = self._person(by), note and self._words(note, "A note")
        if rulings.is_a_quotation(claim):
            return self._review(run, lambda case: rulings.source_check(case, claim, person, note, overrule))
        return self._review(run, lambda case: rulings.endorsement(case, case.find(claim), person, note, overrule))

    def object_to(self, run: str, claim: str, text: str, by: str, *, quote: str = "") -> list[Change]:
        """To a claim, or to a quotation and so to every claim that has it."""
        person, text = self._person(by), self._words(text, "An objection")
        if rulings.is_a_quotation(claim):
            return self._review(run, lambda case: rulings.dispute(case, claim, person, text))
        return self._review(run, lambda case: rulings.objection(case, case.find(claim), person, text, quote))

    def plan_objection(self, run: str, claim: str, by: str) -> list[Change]:
        """The labels that an objection would change. It stores nothing."""
        found, person = self._find(run), self._person(by)
        with self._database.read() as conn:
            case = claim_records.load(conn, found.id)
            every = [claim_records.load(conn, each.id) for each in books.connected(conn, found.id)]
        objection = rulings.objection(case, claim := case.find(claim), person, "?", "")
        holders = [each for each in every if claim in each.book.entries]
        return rulings.changes(holders, [each.supposing(objection) for each in holders])

    def withdraw_objection(self, run: str, claim: str, by: str) -> list[Change]:
        if rulings.is_a_quotation(claim):
            return self._review(run, lambda case: rulings.end_of_dispute(case, claim, self._person(by)))
        return self._review(run, lambda case: rulings.withdrawal(case, case.find(claim), self._person(by)))

    def approve(self, run: str, by: str) -> list[Change]:
        """Let the checkers of this run's own ladder raise labels, in every run of the very same workflow files."""
        return self._review(run, lambda case: rulings.approval(case, self._person(by)))

    def retract(self, run: str, claim: str, reason: str, by: str) -> list[Change]:
        person, reason = self._person(by), self._words(reason, "A reason")
        return self._review(run, lambda case: [Retraction(case.find(claim), f"Retracted: {reason}", person)])

    def amend(self, run: str, problem: str | Path | None = None, *, text: str | None = None) -> Report:
        """Change the statement. All evidence that the problem was resolved is void; `resume` searches afresh."""
        found, new = self._find_own(run), Start.read(problem, text, {}).problem.as_text()
        screen = partial(new_run.refuse_secrets, self._environment(self._configured()))
        screen(new.text)
        with self._database.write() as conn:
            rulings.amend(conn, runs.get(conn, found.id), new)
            ending, lease = runs.get(conn, found.id).ending, runs.acquire(conn, found.id)
        try:
            LocalFolder(self._database, lease, self._folder(found.id), ignore, screen).sync()
        finally:
            with self._database.write() as conn:
                runs.release(conn, lease, "stopped", ending or {})
        pages.refresh(self._database, found.id, self.path)
        return self.report(found.id)

    def _person(self, name: str) -> Checker:
        return Checker.person(" ".join(self._words(name, "A name").split()))

    def _review(self, run: str, facts: Callable[[Case], list[Item]]) -> list[Change]:
        found = self._find(run)
        with self._database.write() as conn:
            new = facts(claim_records.load(conn, found.id))
            about = set(filter(None, map(book_rows.subject, new)))
            before = [claim_records.load(conn, each.id) for each in books.connected(conn, found.id, about)]
            books.append(conn, found.id, "", new)
            after = [claim_records.load(conn, each.run) for each in before]
        pages.refresh(self._database, found.id, self.path, about)
        return rulings.changes(before, after)
