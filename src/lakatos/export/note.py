"""Any run as a short paper. What it says about trust is the kernel's; statements and proofs are not reworded."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import sqlalchemy as sa

from lakatos.export import disclosure, saved_files
from lakatos.export.note_parts import Banner, Block, Heading, Note, Passage, Piece, Words
from lakatos.export.paper import remarks, reservations, standing, titles
from lakatos.export.paper.bibliography import QUESTION
from lakatos.export.paper.material import Material
from lakatos.papers import references
from lakatos.runs.report import Report
from lakatos.store import journal, runs
from lakatos.strategies.common import deciding_round
from lakatos.strategies.polish import expositions

_NO_AUTHOR = "Prepared with Lakatos"
_LONGEST_IN_AN_ABSTRACT = 450  # characters of a statement
_UNCHECKED = Banner((Words("Nothing below is established. Read it before you rely on it.", "Unchecked."),))


@dataclass(frozen=True)
class Front:
    """What the user has chosen."""

    title: str = ""
    authors: tuple[str, ...] = ()


def compose(conn: sa.Connection, run: runs.Run, report: Report, front: Front) -> Note:
    found = Material(conn, run, report)
    body, title = found.body, front.title or found.title
    doubts = reservations.of(found)
    blocks: list[Block] = [_abstract(found, doubts), *_section("The question", _question(found, title))]
    if body.final:
        scope = standing.of_scope(report, body.views[body.final])
        is_established = body.views[body.final].citable
        result = [body.statement(body.final, scope), *remarks.of_scope(body, report)]
        blocks += _section("The result" if is_established else "The claim", result)
        open_findings = ((claim, each) for claim in body.claims for each in body.case.standings[claim].findings)
        blocks += _section("Objections", remarks.of_findings(body, open_findings))
        blocks += _section("Reservations", doubts.blocks)
        blocks += _section(f"The idea of the {'proof' if is_established else 'argument'}", _idea(found))
        blocks += _section("The proof" if is_established else "The argument, which is not established", _proofs(found))
    else:
        blocks += _section("Reservations", doubts.blocks)
        blocks += _section("What was established", _proofs(found)) or _documents(found)
    blocks += _section("Remarks", _remarks(found))
    blocks += _section("Computations", body.computations(found.scripts))
    works = [Piece("reference", f"[{label}]", entry) for label, entry in body.bibliography.listed()]
    blocks += _section("References", list(works))
    polishers = [model for each in (found.written, found.rewriting) if each for model in each.models]
    last = disclosure.paragraph(conn, report, found.settings, body, [*_polishing(found), *doubts.sentences], polishers)
    blocks += _section("How this note was made and checked", [Words(last)])

    moments = (*(call.ended_at or call.started_at for call in report.call_log), *(r.created_at for r in body.case.rows))
    day = datetime.fromtimestamp(max(moments, default=run.created_at), UTC)
    # Whoever opens a bundle has not written what is in it.
    usual = () if front.authors or report.imported else titles.usual_authors(found.settings.options.author or ())
    return Note(
        title,
        f"{day.day} {day:%B %Y}",
        tuple(blocks),
        body.handles(found.rewrites),
        found.problem,
        found.proofs,
        front.authors or usual or (_NO_AUTHOR,),
        tuple(found.warnings),
    )


def _section(heading: str, blocks: list[Block]) -> list[Block]:
    """They have no numbers, which a proof's mention of its own Section 2 would seem to mean."""
    return [Heading(heading, is_numbered=False), *blocks] if blocks else []


def _abstract(found: Material, doubts: reservations.Reservations) -> Piece:
    body, report, opening, text = found.body, found.report, standing.opening(found.report), ""
    warnings = standing.of_run(report)
    if final := body.final:
        warnings += filter(None, [body.notice_of(final), standing.of_scope(report, body.views[final])])
        statement = body.views[final].statement
        if found.written and found.written.abstract:
            opening, text = "", body.cited(found.written.abstract, found.written.works)
        elif len(statement) <= _LONGEST_IN_AN_ABSTRACT and "\n\n" not in statement:
            opening += f" The {'result' if body.views[final].citable else 'claim'} is this."
            text = body.worded(final, statement)
    elif body.claims:
        warnings.append("No result here answers the question. The note gives the lemmas that were proved on the way.")
        warnings += ["Some of them are conditional."] * any(map(body.notice_of, body.claims))
    else:
        warnings.append("Nothing in this note is established.")
    warnings += filter(None, [doubts.in_brief])
    warnings += ["The result seems to be known already."] * ((report.literature or {}).get("status") == "solved")
    are_established = body.claims and all(view.citable for view in body.views.values())
    notice = [*warnings, *([standing.of_checkers(body.case, body.claims)] if are_established else [])]
    return Piece("abstract", opening, text, notice=" ".join(notice), is_doubtful=bool(warnings))


def _question(found: Material, title: str) -> list[Block]:
    if not found.problem:
        return []
    cited = found.body.bibliography.cited(references.without_entries(found.question(title)), QUESTION)
    return [Piece("text", "", cited, "problem"), *(Piece("text", "Source:", each) for each in found.sources)]


def _idea(found: Material) -> list[Block]:
    body, written = found.body, found.written
    if written and written.idea:
        return [Piece("text", "", body.cited(written.idea, written.works))]
    if best := found.report.best:
        return [Piece("text", "The search:", best.idea)] if best.idea else []
    ideas = (body.worded(claim, each) for claim in body.claims[-1:] for each in body.case.claim(claim).ideas)
    text = " ".join(each + "." * (each[-1:].isalnum()) for each in map(str.strip, ideas))
    return [Piece("text", "", text, "proof")] if text else []


def _proofs(found: Material) -> list[Block]:
    body = found.body
    return [*body.quoted_results(), *(block for claim in body.claims for block in body.with_proof(claim))]


def _documents(found: Material) -> list[Block]:
    """With no claim to show, the run's documents as they stand."""
    report, case, cited = found.report, found.body.case, found.body.cited
    reported = [found.documents["output.md"]]
    if report.outcome == "outputs":
        reported += [each for each in report.outputs.values() if isinstance(each, str)]
    passages = [Passage(cited(each), "proof") for each in dict.fromkeys(map(str.strip, reported)) if each]
    blocks = _section("What is reported", [_UNCHECKED, *passages] if passages else [])
    if report.outcome != "demonstration" and (sent := case.submission):
        findings = ((claim, each) for claim in sent.claims for each in case.standings[claim].findings)
        blocks += _section("Objections", remarks.of_findings(found.body, findings))
    # From the review of the text that stands, which need not be the last one written.
    issues = deciding_round(journal.records_of(found.conn, report.run, "round")).get("blocking")
    wanting = [Passage(cited(str(each))) for each in issues] if isinstance(issues, list) else []
    blocks += _section("What its review found wanting", list(wanting))
    if proofs := references.without_entries(found.proofs):
        blocks += _section("The argument, which is not established", [_UNCHECKED, Passage(cited(proofs), "proof")])
    blocks = blocks or _section("The result", [Words("The run has written no result as text.")])
    if saved_files.is_edited(Path(report.folder, "proofs.md"), found.proofs):
        blocks.append(Words("proofs.md has an edit that the run has not read in. It is not in this note."))
    return blocks


def _remarks(found: Material) -> list[Block]:
    body, written = found.body, found.written
    blocks: list[Block] = (
        [Piece("text", "", body.cited(each, written.works)) for each in written.remarks] if written else []
    )
    blocks += [*remarks.of_novelty(body, found.report), *remarks.of_steps(body)]
    if steering := disclosure.instructions(found.conn, found.report.run):
        blocks += [Words("A person gave the models these instructions:"), *(Passage(body.cited(e)) for e in steering)]
    return blocks


def _polishing(found: Material) -> list[str]:
    said = []
    if (written := found.written) and (parts := expositions.parts_of(written)):
        said.append(
            f"The {parts} were written afterwards by {disclosure.named(written.models)}, in run {written.run}; "
            "a model held them against the statement, and they are no part of what was proved."
        )
    if made := found.rewriting:
        said.append(
            f"The text of the proof was revised for the reader by the language model {disclosure.named(made.models)}, "
            f"in run {made.run}, and the revised text is the one that was checked."
        )
    return said
