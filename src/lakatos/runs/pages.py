"""The pages in a run's folder that are views of the store: status.md, PROVED.md and those of `routes`."""

import textwrap
from collections.abc import Collection
from pathlib import Path

import sqlalchemy as sa

from lakatos.claims.claim_views import ClaimView
from lakatos.claims.quotation_views import ExternalView
from lakatos.events import dollars
from lakatos.runs import report
from lakatos.runs.report import Report, RouteView, verdict_in_words
from lakatos.runs.settings import Settings
from lakatos.store import books, claim_records, folder, runs
from lakatos.store.database import Database

NAMES = ("status", "PROVED", "STATEMENT", "REGISTRY", "FAILED")


def refresh(database: Database, run: str, workspace: Path, about: Collection[str] = ()) -> None:
    """For every run that shares labels with this one. The write lock keeps the newest last."""
    with database.write() as conn:
        for each in books.connected(conn, run, {*about, *claim_records.load(conn, run).quoted}):
            if each.id == run or ((workspace / each.id).is_dir() and claim_records.load(conn, each.id).concerns):
                write(conn, each, workspace / each.id)


def write(conn: sa.Connection, run: runs.Run, run_folder: Path) -> None:
    for name, text in render(conn, run, run_folder).items():
        if folder.is_inside(run_folder, run.id, name):
            folder.write_view(run_folder / name, text)


def render(conn: sa.Connection, run: runs.Run, run_folder: Path) -> dict[str, str]:
    found, case = report.build(conn, run, run_folder), claim_records.load(conn, run.id)
    pages = {"status.md": _status(found)}
    if found.claims or found.strategy == "routes":
        by_id = dict(zip(case.filings, found.claims, strict=True))
        proved = (_proved(by_id[c], case.claim(c).proof) for c in case.book.entries if c in by_id and by_id[c].citable)
        pages["PROVED.md"] = _page("Proved", "The claims that may be cited today, premises first.", *proved)
    if found.strategy == "routes":
        problem = Settings.of(conn, run).inputs["problem"]
        pages["STATEMENT.md"] = _page(
            "Statement", f"Frozen. Only `lakatos amend {run.id} PROBLEM` changes it.", problem
        )
        pages["REGISTRY.md"] = _page("Routes", *map(_route, found.routes))
        pages["FAILED.md"] = _page(
            "Blocked routes", *(_route(each) for each in found.routes if each.status == "blocked")
        )
    return pages


def _page(title: str, *parts: str) -> str:
    return "\n\n".join([f"# {title}", *filter(None, parts)]) + "\n"


def _status(found: Report) -> str:
    page = [found.imported.in_words if found.imported else "", " ".join([found.verdict, *found.caveats])]
    page += [found.reason or "" if found.stopped_by else ""]
    page += ["## What it rests on", *map(_quotation, found.quotations)] * bool(found.quotations)
    page += ["## Open findings"] * bool(found.findings)
    page += [
        f"{each.claim}, by {each.by}{f', at “{each.quote}”' * bool(each.quote)}: {each.text}" for each in found.findings
    ]
    page += [f"## Question {each.number}\n\n{each.text}" for each in found.questions]
    if found.fidelity:
        page += ["## What was asked and what was proved", f"{found.fidelity.capitalize()}. {found.fidelity_note}"]
    page += ["## Is it known?", found.literature["in_words"]] if found.literature else []
    page += ["## What to check first"] * bool(found.check_first)
    page += [
        f"- ({each.level}) {each.claim} {f'at “{each.quote}”: ' * bool(each.quote)}{each.text}"
        for each in found.check_first
    ]
    if found.claims:
        page += ["## Claims", "\n".join(f"- {each.claim} {each.title}: {each.marked_label}" for each in found.claims)]
    if found.premises:
        offered = (f"- {each.claim} {each.title}: {each.marked_label}" for each in found.premises)
        page += ["## Premises from other runs", "\n".join(offered)]
    for claim in (each for each in found.claims if each.machine_checked):
        page += [f"## {claim.claim} beside its formal statement", claim.statement, _formal(claim)]
    if found.skipped:
        page += ["## Results that were not checked", "\n".join(f"- {each}" for each in found.skipped)]
    for each in found.rounds:
        page.append(f"## Round {each.number}: {verdict_in_words(each.verdict, each.weightless, each.problem)}")
        page += [text for text in (each.summary, *each.remarks) if text]
        page += [f"Blocking: {issue}" for issue in each.blocking]
    return _page(found.title, *page)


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


def _route(route: RouteView) -> str:
    stall = {"method": "a failure of method", "evidence": "evidence against the statement"}.get(route.stall or "")
    fields = {
        "Mechanism": route.mechanism,
        "Claim": route.claim,
        "Remaining gap": route.gap,
        "Obstruction": route.obstruction,
        "Next test": route.test,
        "Stall": stall,
        "Blocked": route.blocked,
        "Claims": ", ".join(route.claims),
        "Spend": dollars(route.spend_usd),
    }
    lines = [
        *(f"**{name}:** {text}" for name, text in fields.items() if text),
        *(f"**News:** {each}" for each in route.news),
    ]
    return "\n\n".join([f"## {route.id} ({route.kind}): {route.status}", *lines])
