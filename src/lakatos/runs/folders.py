"""What a run's folder holds: its documents, and views of the store: status.md, PROVED.md and its strategy's own."""

import re
import textwrap
from collections.abc import Collection
from functools import partial
from pathlib import Path

import sqlalchemy as sa

from lakatos.claims.claim_views import ClaimView
from lakatos.claims.quotation_views import ExternalView
from lakatos.errors import LeaseLost, RunBusy
from lakatos.events import ignore
from lakatos.flow.sections import Section
from lakatos.models.keys import Environment
from lakatos.runs import report
from lakatos.runs.new_run import refuse_secrets
from lakatos.runs.report import Report, verdict_in_words
from lakatos.store import books, claim_records, documents, runs, texts
from lakatos.store.database import Database
from lakatos.store.folder import RunFolder, is_inside, write_view
from lakatos.store.tables import Version
from lakatos.strategies import common, report_hooks
from lakatos.strategies.construct.views import Best

PAGE_NAMES = ("status", "PROVED", *(Path(name).stem for names in report_hooks.registered("PAGES") for name in names))


class LocalFolder(RunFolder):
    """With a shared database, one of several: another machine may have written newer versions into its own."""

    def _take_edit(self, conn: sa.Connection, file: Path, newest: Version) -> bool:
        if self._database.is_shared:
            here = texts.digest(file.read_bytes())
            if any(each.text == here for each in documents.history(conn, newest.run, newest.name)):
                return False
        return super()._take_edit(conn, file, newest)


class QuietFolder(LocalFolder):
    """Looked at only at the start and the end of an advance."""

    def sync(self, names: Collection[str] | None = None) -> None:
        if names is None:
            super().sync()

    def keep_copy(self, name: str, why: str) -> None:
        if (self.path / name).exists():
            super().keep_copy(name, why)


class NoFolder(RunFolder):
    """The documents stay in the database."""

    def sync(self, names: Collection[str] | None = None) -> None:
        pass

    def keep_copy(self, name: str, why: str) -> None:
        pass


def write_files(database: Database, run: str, workspace: Path, environment: Environment) -> None:
    """Bring the folder of an idle run up to date, without changing its state. Raises `RunBusy` if it is not idle."""
    with database.read() as conn:
        as_it_is = runs.while_idle(runs.get(conn, run))
    try:
        LocalFolder(database, as_it_is, workspace / run, ignore, partial(refuse_secrets, environment)).sync()
    except LeaseLost:
        raise RunBusy(f"Another process has just taken run {run}.") from None
    refresh_pages(database, run, workspace)


def refresh_pages(database: Database, run: str, workspace: Path, about: Collection[str] = ()) -> None:
    """For every run that shares labels with this one. The write lock keeps the newest last."""
    with database.write() as conn:
        for each in books.connected(conn, run, {*about, *claim_records.load(conn, run).quoted}):
            if each.id == run or ((workspace / each.id).is_dir() and claim_records.load(conn, each.id).concerns):
                write_pages(conn, each, workspace / each.id)


def write_pages(conn: sa.Connection, run: runs.Run, run_folder: Path) -> None:
    for name, text in render_pages(conn, run, run_folder).items():
        if is_inside(run_folder, run.id, name):
            write_view(run_folder / name, text)


def render_pages(conn: sa.Connection, run: runs.Run, run_folder: Path) -> dict[str, str]:
    found, case = report.build(conn, run, run_folder), claim_records.load(conn, run.id)
    pages = {"status.md": _status(found)}  # a strategy may have its own
    if found.claims or found.pages:
        by_id = dict(zip(case.filings, found.claims, strict=True))
        proved = (_proved(by_id[c], case.claim(c).proof) for c in case.book.entries if c in by_id and by_id[c].citable)
        pages["PROVED.md"] = common.page("Proved", "The claims that may be cited today, premises first.", *proved)
    return pages | found.pages


def _status(found: Report) -> str:
    page = [found.imported.in_words if found.imported else "", " ".join([found.verdict, *found.caveats])]
    page += [found.reason or "" if found.stopped_by or found.state != "completed" else ""]
    page += _object(found.best) if found.best else []
    page += _under("What it rests on", *map(_quotation, found.quotations))
    findings = (f"{f.claim}, by {f.by}{f', at “{f.quote}”' * bool(f.quote)}: {f.text}" for f in found.findings)
    page += _under("Open findings", *findings)
    page += [f"## Question {each.number}\n\n{each.text}" for each in found.questions]
    if found.fidelity:
        page += ["## What was asked and what was proved", f"{found.fidelity.capitalize()}. {found.fidelity_note}"]
    page += map(_section, found.sections)
    risks = (f"- ({r.level}) {r.claim} {f'at “{r.quote}”: ' * bool(r.quote)}{r.text}" for r in found.check_first)
    page += _under("What to check first", *risks)
    for heading, claims in (("Claims", found.claims), ("Premises from other runs", found.premises)):
        page += _under(heading, "\n".join(f"- {each.claim} {each.title}: {each.marked_label}" for each in claims))
    for claim in (each for each in found.claims if each.machine_checked):
        page += [f"## {claim.claim} beside its formal statement", claim.statement, _formal(claim)]
    page += _under("Results that were not checked", "\n".join(f"- {each}" for each in found.skipped))
    for each in found.rounds:
        page.append(f"## Round {each.number}: {verdict_in_words(each.verdict, each.weightless, each.problem)}")
        page += [each.summary or "", *each.remarks, *(f"Blocking: {issue}" for issue in each.blocking)]
    return common.page(found.title, *page)


def _object(best: Best) -> list[str]:
    figures = ["![The best object](best.svg)" * bool(best.picture_svg), "![The best score against cost](progress.svg)"]
    return ["## The object", "It is in best.json. To verify it, run `python verify.py` in this folder.", *figures]


def _under(heading: str, *paragraphs: str) -> list[str]:
    return [f"## {heading}", *paragraphs] if any(paragraphs) else []


def _section(section: Section) -> str:
    """A block's words are no markup, so they cannot make a heading or a label of their own."""
    heading = re.sub(r"[\\`*_<\[&]", r"\\\g<0>", section.heading)
    return f"## {heading}\n\n{textwrap.indent(section.text, '    ' * section.is_quoted)}"


def _quotation(quoted: ExternalView) -> str:
    says = f"\n\nThe source has: {quoted.source_says}" * bool(quoted.source_says and quoted.verdict == "differs")
    return f"{quoted}.\n\nAs quoted: {quoted.statement}{says}"


def _proved(claim: ClaimView, proof: str) -> str:
    premises = f" Premises: {', '.join(claim.premises)}." if claim.premises else ""
    heading = f"## {claim.claim}: {claim.title}\n\nLabel: {claim.in_words}.{premises}"
    assumed = "".join(f"It assumes {each.id}: {each.statement}\n\n" for each in claim.externals if each.is_assumed)
    return f"{heading}\n\n{claim.statement}\n\n{assumed}{_formal(claim)}### Proof\n\n{proof}"


def _formal(claim: ClaimView) -> str:
    return f"{textwrap.indent(claim.machine_checked.statement.strip(), '    ')}\n\n" if claim.machine_checked else ""
