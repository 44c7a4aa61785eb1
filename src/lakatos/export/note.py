"""Any run as a short paper. What it says about trust is the kernel's; statements and proofs are not reworded."""

import itertools
import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import sqlalchemy as sa

from lakatos.claims import claim_views, error_rates
from lakatos.claims.claim_graph import with_paragraphs
from lakatos.claims.claim_views import ClaimView, FindingView, Risk
from lakatos.export import disclosure, saved_files
from lakatos.export.disclosure import listed
from lakatos.export.note_parts import Banner, Block, ClaimHead, Heading, Note, Passage, Words
from lakatos.export.prose.reader import PassageReader
from lakatos.export.prose.tree import Verbatim
from lakatos.plurals import counted
from lakatos.runs import report
from lakatos.runs.lookup import submitted_text
from lakatos.runs.report import Report
from lakatos.runs.stored_setup import Settings
from lakatos.store import claim_records, documents, journal, runs, texts
from lakatos.store.claim_records import Case
from lakatos.tex.scanner import Source
from lakatos.trust.facts import handle

_DOCUMENTS = ("problem.md", "proofs.md", "output.md")
_UNTITLED = "A note on a mathematical question"
_OWN_BOX = re.compile(r"(?:[∎□■]|\\(?:blacksquare|square|Box|qed)|Q\.?E\.?D)\W*\Z")
_NUMBERED = r"(?:lemma|claim|proposition|theorem|corollary)[ ~](\d+(?:\.\d+)*)"
_UNFINISHED = {"running": "is still running", "parked": "is waiting", "stopped": "was stopped", "failed": "failed"}
_FIDELITY = {
    "full": "A model that compared this statement with the question found that it answers all of it.",
    "partial": "A model that compared this statement with the question found that it answers only part of it.",
    "different": "A model that compared this statement with the question found that it is about something else.",
    None: "Whether this statement answers the question has not been judged.",
}
_ABOUT_LABELS = (
    "Lakatos computes each label from the checks on record. Only a claim that is promoted or independently audited "
    "is called a lemma, proposition or theorem. No label is a guarantee: models can agree and be wrong. "
    "Indented text is quoted from the record."
)


def compose(conn: sa.Connection, run: runs.Run, folder: Path) -> Note:
    found, case, settings = report.build(conn, run, folder), claim_records.load(conn, run.id), Settings.of(conn, run)
    latest = documents.latest(conn, run.id)  # a user's workflow may have no problem, and none of these
    now = {name: texts.get(conn, latest[name].text) if name in latest else "" for name in _DOCUMENTS}
    final = case.find(found.claim) if found.claim else None
    shown = case.under(final) if final else _promoted(case, found)
    proofs = submitted_text(conn, case) if shown else now["proofs.md"]
    title, problem = _titled(now["problem.md"]) if now["problem.md"] else (run.title, "")
    title = run.title if journal.records_of(conn, run.id, journal.TITLE) else title
    names = _names_of(case, shown, final, found, PassageReader(problem, proofs, {}))
    paper = _Paper(found, case, final, {claim: claim_views.view_of(case, claim) for claim in shown}, names, proofs)
    sources = [str(each.get("text", "")).strip() for each in journal.records_of(conn, run.id, "source")]
    question: list[Block] = [Heading("The question"), Passage(problem, "problem")]
    blocks: list[Block] = [
        paper.outcome(),
        *(question if problem else []),
        *(block for source in sources if source for block in _source(source)),
        *(paper.checked() if shown else paper.unchecked(now, _blocking(conn, run.id))),
        *([] if shown else _unread_edit(folder, now["proofs.md"])),
        *paper.what_to_check(),
        Heading("How AI was used"),
        *disclosure.of_models(found, settings, case, shown),
        *disclosure.of_people(conn, settings, case, {claim: names[handle(claim)] for claim in shown}),
        *(
            [Words(error_rates.of_claims(conn, case, shown).in_words.replace("`", ""), "Calibration.")]
            if found.label or shown
            else []
        ),
        *_novelty(found),
        Words(_ABOUT_LABELS, "About this note."),
    ]
    moments = (*(call.ended_at or call.started_at for call in found.call_log), *(row.created_at for row in case.rows))
    day = datetime.fromtimestamp(max(moments, default=run.created_at), UTC)
    byline = f"Lakatos run {run.id} ({found.strategy}), as recorded on {day.day} {day:%B %Y}"
    return Note(title, byline, tuple(blocks), names, problem, proofs)


def _novelty(found: Report) -> list[Block]:
    if found.literature is None:
        return [Words("Whether the result is new has not been judged.", "Novelty.")]
    return [Words("A search cannot show that a result is new.", "Novelty."), Passage(found.literature["in_words"])]


def _extras(view: ClaimView) -> list[Block]:
    """The further evidence that follows a claim's proof."""
    count = len(view.findings)
    blocks: list[Block] = [Words(f"This claim has {counted(count, 'open finding')}, listed above.")] * bool(count)
    for each in view.scripts:
        ended = "without an error" if each.succeeded else "and did not succeed"
        blocks += [
            Words(f"It was run again, alone, {ended}.", f"Script {each.script}."),
            Verbatim(each.code, each.language),
        ]
        blocks += [Words("It printed:"), Verbatim(each.output.rstrip() or "(nothing)", "text")]
    if formal := view.machine_checked:
        said = f"Lean {formal.version} accepts a proof of the statement below. Compare it with the claim."
        blocks += [Words(said, "Machine-checked."), Verbatim(formal.statement.strip(), "lean")]
    return blocks


@dataclass(frozen=True)
class _Paper:
    report: Report
    case: Case
    final: str | None
    views: dict[str, ClaimView]  # of the claims that are shown, premises first
    names: dict[str, str]
    proofs: str

    def outcome(self) -> Banner:
        said = [Words(self.report.in_words, "Outcome.")]
        if state := _UNFINISHED.get(self.report.state):
            said.append(Words(f"The run {state}, so the outcome may change.", "Not finished."))
        return Banner(tuple(said))

    def checked(self) -> list[Block]:
        lemmas = [block for claim in self.views if claim != self.final for block in self._lemma(claim)]
        if self.final is None:
            said = "No claim answers the question. These were promoted on the way, and are given premises first."
            return [Heading("What was established"), Words(said), *self._externals(), *lemmas]
        view = self.views[self.final]
        result = [Heading("The result"), *self._statement(view), Words(_FIDELITY[self.report.fidelity], "Scope.")]
        result += [Passage(self.report.fidelity_note)] * bool(self.report.fidelity_note)
        return [
            *result,
            *self._findings(list(self.views.values())),
            Heading("The proof" if view.citable else "The argument, which is not established"),
            *self._externals(),
            *lemmas,
            *self._proof(self.final),
        ]

    def unchecked(self, now: dict[str, str], blocking: list[str]) -> list[Block]:
        """With no claim to show, the run's documents as they stand."""
        blocks: list[Block] = []
        warning = Banner((Words("Nothing below is established. Read it before you rely on it.", "Unchecked."),))
        reported = [now["output.md"]]
        if self.report.outcome == "outputs":
            reported += [each for each in self.report.outputs.values() if isinstance(each, str)]
        if passages := [Passage(each, "proof") for each in dict.fromkeys(map(str.strip, reported)) if each]:
            blocks += [Heading("What the run reports"), warning, *passages]
        if self.report.outcome != "demonstration" and (sent := self.case.submission):
            blocks += self._findings([claim_views.view_of(self.case, claim) for claim in sent.claims])
        if blocking:
            blocks += [Heading("What its review found wanting"), *map(Passage, blocking)]
        if now["proofs.md"].strip():
            blocks += [Heading("The argument, which is not established"), warning, Passage(now["proofs.md"], "proof")]
        return blocks or [Heading("The result"), Words("The run has written no result as text.")]

    def what_to_check(self) -> list[Block]:
        blocks: list[Block] = []
        for risk in self._risks():
            place = f"{self.names.get(risk.claim, risk.claim)}, {risk.level} risk."
            blocks += [Words("", place), *_remark(risk.quote, risk.text)]
        sent = self.case.submission
        if sent and sent.skipped and self.views.keys() & set(sent.claims):
            blocks += [Words("These results of the text are in no claim.", "Not checked."), *map(Passage, sent.skipped)]
        if not blocks and (self.views or self.proofs.strip()):
            has_findings = any(view.findings for view in self.views.values())
            blocks = [Words("The open findings above." if has_findings else "No step was singled out. Read all of it.")]
        return [Heading("What to check first"), *blocks] if blocks else []

    def _risks(self) -> list[Risk]:
        if self.final:
            return self.report.check_first
        used = {premise for view in self.views.values() for premise in view.premises}
        tops = (claim for claim in self.views if handle(claim) not in used)
        return list(dict.fromkeys(risk for claim in tops for risk in claim_views.check_first(self.case, claim)))

    def _lemma(self, claim: str) -> list[Block]:
        return [*self._statement(self.views[claim]), *self._proof(claim)]

    def _statement(self, view: ClaimView) -> list[Block]:
        name = self.names[view.claim]
        head = ClaimHead(name, _other_title(view.title, name), view.claim, f"Label: {view.in_words}.")
        return [head, Passage(view.statement)]

    def _proof(self, claim: str) -> list[Block]:
        view = self.views[claim]
        premises = [name for each, name in self.names.items() if each in view.premises]
        uses = [*premises, *(each.id for each in self.case.claim(claim).externals)]
        name = f"the {self.names[view.claim].lower()}" if claim == self.final else self.names[view.claim]
        lead = f"Proof of {name}, as checked." if view.citable else f"Argument offered for {name}."
        proof = Passage(with_paragraphs(self.case.claim(claim).proof, [self.proofs]), "proof")
        said = Words(f"It rests on {listed(uses)}." if uses else "", lead)
        return [said, replace(proof, is_proved=view.citable and not _OWN_BOX.search(proof.text[-40:])), *_extras(view)]

    def _externals(self) -> list[Block]:
        blocks: list[Block] = []
        quoted = (each for view in self.views.values() for each in view.externals)
        for each in {each.id: each for each in sorted(quoted, key=lambda each: each.is_assumed)}.values():
            blocks += [
                Words(f"{each.standing[0].upper()}{each.standing[1:]}.", f"Quoted result {each.id}."),
                Passage(each.statement),
                Passage(f"({each.source})"),
            ]
            if each.verdict == "differs":
                blocks += [Words("The source has:"), Passage(each.source_says)]
        return blocks

    def _findings(self, views: list[ClaimView]) -> list[Block]:
        blocks: list[Block] = []
        for view in views:
            for finding in view.findings:
                place = self.names.get(view.claim) or f"Claim {view.claim}"
                blocks += [Words(_raised(finding, view), f"{place}."), *_remark(finding.quote, finding.text)]
        return [Heading("Open findings"), *blocks] if blocks else []


def _raised(finding: FindingView, view: ClaimView) -> str:
    version = "" if finding.claim == view.claim else f", against an earlier version ({finding.claim})"
    return f"{'Objection' if finding.is_objection else 'Finding'} by {finding.by}{version}:"


def _remark(quote: str, text: str) -> list[Block]:
    """Two passages, since a quotation may stop in the middle of a formula."""
    return [Passage(each) for each in (f"At “{quote.strip()}”:" * bool(quote.strip()), text) if each]


def _source(source: str) -> list[Block]:
    is_a_name = re.fullmatch(r"[^\s$]+|[/~].*\.\w+", source)
    return [Words(source, "Source.")] if is_a_name else [Words("", "Source."), Passage(source)]


def _promoted(case: Case, found: Report) -> list[str]:
    if found.outcome in ("demonstration", "answer"):
        return []
    wanted = {each for claim in case.filings if case.standings[claim].citable for each in case.under(claim)}
    return [claim for claim in case.book.entries if claim in wanted]


def _blocking(conn: sa.Connection, run: str) -> list[str]:
    """From the review of the text that stands, which need not be the last one written."""
    judged = [each for each in journal.records_of(conn, run, "round") if each.get("verdict")]
    issues = next((each.get("blocking") for each in reversed(judged) if not each.get("set_aside")), None)
    return list(map(str, issues)) if isinstance(issues, list) else []


def _unread_edit(folder: Path, stored: str) -> list[Block]:
    if saved_files.is_edited(folder / "proofs.md", stored):
        return [Words("proofs.md has an edit that the run has not read in. It is not in this note.")]
    return []


def _titled(problem: str) -> tuple[str, str]:
    """The problem's own title, and the rest of it."""
    if (heading := re.match(r"#+ +(.+)\n", problem)) and problem[heading.end() :].strip():
        return heading[1], problem[heading.end() :].strip()
    if command := re.search(r"^\\title\b", problem, re.M):
        title, end = Source(problem).group(command.end())
        if title:
            return title, problem[: command.start()] + problem[end:]
    return _UNTITLED, problem


def _names_of(case: Case, shown: list[str], final: str | None, found: Report, reader: PassageReader) -> dict[str, str]:
    """By handle. A lemma keeps the number that its text gives it, since the other proofs cite it by that."""
    lemmas = [claim for claim in shown if claim != final]
    numbers: dict[str, str] = {}
    for claim in lemmas:
        text = case.claim(claim)
        stated, titled = reader.theorem_in(text.proof), re.match(_NUMBERED, text.title, re.I)
        number = stated.number if stated else titled and titled[1]
        # An explorer's "Lemma 1" is only the first of its reply.
        if number and number not in numbers.values() and case.submission and claim in case.submission.claims:
            numbers[claim] = number
    taken = set(numbers.values())
    free = (number for number in map(str, itertools.count(1)) if number not in taken)

    def called(claim: str, established: str, otherwise: str) -> str:
        name = f"Conditional {established.lower()}" if case.conditions(claim) else established
        return name if case.standings[claim].citable else otherwise

    names = {handle(claim): f"{called(claim, 'Lemma', 'Claim')} {numbers.get(claim) or next(free)}" for claim in lemmas}
    if final is not None:
        established = "Theorem" if found.outcome in ("proved", "refuted", "conditional") else "Proposition"
        names[handle(final)] = called(final, established, "Main claim")
    return names


def _other_title(title: str, name: str) -> str:
    """The text's own name for a claim, unless it adds nothing, or would call an unproved claim a theorem."""
    if re.fullmatch(r"(?:the )?(?:main )?(?:result|theorem|claim)", title, re.I):
        return ""
    numbered = re.fullmatch(_NUMBERED, title, re.I)
    return "" if numbered and name.endswith(f" {numbered[1]}") else title
