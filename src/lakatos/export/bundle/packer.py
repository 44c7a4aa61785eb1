"""From a run to the files of its bundle."""

import contextlib
import re
from dataclasses import asdict
from pathlib import Path, PurePath
from typing import Any

import sqlalchemy as sa
from pydantic import ValidationError

from lakatos.claims import claim_views
from lakatos.errors import LakatosError
from lakatos.export import disclosure, saved_files
from lakatos.export.bundle import archive, contents, view
from lakatos.export.bundle.archive import Refused, as_json
from lakatos.export.bundle.redaction import Scrubber
from lakatos.export.saved_files import Exported
from lakatos.models.keys import Environment
from lakatos.runs import call_views, report
from lakatos.runs.report import Report
from lakatos.runs.stored_setup import Settings
from lakatos.store import book_rows, calls, claim_records, documents, journal, runs, tables, texts
from lakatos.store.claim_records import Case
from lakatos.trust.facts import handle

_CITED_WORK = re.compile(r"(?s)(<(source_*)>\n[^\n]*\n).*?(\n</\2>)")
_PAPER_READ = re.compile(r"(?s)(<(output_*)>\n\S+, part \d+ of \d+:[^\n]*\n).*?(\n</\2>)")
_LEFT_OUT = "[The text of the work is left out.]"
_DATA_LEFT_OUT = (
    "The bundle names your data files, and has what scripts printed of them. It does not carry the files: "
    "send them too if the scripts are to be run again."
)
_UNFINISHED = {"sent": "unknown", "waiting": "withdrawn"}


def export(
    conn: sa.Connection, run: runs.Run, folder: Path, file: Path, environment: Environment, *, recording: bool
) -> Exported:
    found, case, settings = report.build(conn, run, folder), claim_records.load(conn, run.id), Settings.of(conn, run)
    if found.review:
        raise LakatosError(f"{run.id} refereed a paper, and has no bundle. Send its report: lakatos export {run.id}")
    if not settings.inputs["problem"]:
        raise LakatosError(f"{run.id} has no problem and no claims, so there is nothing to referee. Send its folder.")
    scrub = Scrubber(environment, folder.parent, settings.options.stated())
    _require_clean_claims(case, scrub)
    exchanges = [scrub(_call(conn, call)) for call in calls.of_run(conn, run.id)]
    listed, written = _documents(conn, run.id, scrub)
    about = scrub(_about(conn, found, case, settings, recording) | {"documents": listed})
    files = {contents.RUN: as_json(about), contents.CLAIMS: as_json(scrub(_facts(case)))}
    files |= {name: text.encode() for name, text in written.items()}
    for number, each in enumerate(exchanges, 1):
        files[contents.call_file(number)] = as_json({name: each[name] for name in contents.CallEntry.model_fields})
        files |= {contents.tools_file(number): as_json(each["tools"])} if each["tools"] else {}
    if quoted := {each.title: each.text for each in found.sections if each.is_quoted}:
        files[contents.SECTIONS] = as_json(scrub(quoted))
    pdf, warnings = _pdf(conn, run.id, folder, scrub)
    files |= {contents.PDF: pdf} if pdf else {}
    warnings += [_DATA_LEFT_OUT] * bool(settings.data)
    shown = dict.fromkeys(each for claim in case.concerns for each in case.under(claim))
    page = view.render(
        about=about,
        report=scrub(found.as_json()),
        claims=scrub([asdict(claim_views.in_full(conn, case, claim)) for claim in shown]),
        documents={each["name"]: written[each["file"]] for each in listed},
        calls=exchanges,
        has_pdf=bool(pdf),
        digest=archive.digest(files),
    )
    try:
        packed = archive.pack({archive.VIEW: page.encode(errors="replace"), **files})
        warnings += _unread_edits(conn, run.id, folder) + saved_files.write(file, packed, _is_a_bundle, "kept")
    except Refused as error:
        raise LakatosError(f"The bundle of {run.id} would be too large to open: {error}.") from None
    except OSError as error:
        raise LakatosError(f"{file} cannot be written: {error.strerror}.") from None
    return Exported({"bundle": file}, warnings)


def _require_clean_claims(case: Case, scrub: Scrubber) -> None:
    for claim in map(case.claim, case.book.entries):
        quoted = (text for each in claim.externals for text in (each.statement, each.source))
        if found := scrub.finds((claim.statement, claim.proof, claim.macros, *quoted)):
            raise LakatosError(
                f"{handle(claim.id)} contains {found}, which must not travel. Its checks are about exactly that text, "
                "so it cannot be taken out. Check a proof without it in a new workspace, and bundle that run."
            )


def _facts(case: Case) -> list[dict[str, Any]]:
    """The whole book, since a finding in another run on the problem counts against this one's claims."""
    return [
        {"kind": kind, "item": book_rows.adapter(kind).dump_python(row.written, mode="json")}
        | {"path": row.path, "at": row.created_at, "bundles": row.bundles}
        for row in case.rows
        if (kind := type(row.written).__name__) in contents.KINDS
        if row.run == case.run or not isinstance(row.item, book_rows.Filing | book_rows.Submission | book_rows.Premise)
    ]


def _without_the_work(role: str, prompt: str) -> str:
    """A cited work may be paywalled, or private. The words that were found in it are among the facts."""
    prompt = _PAPER_READ.sub(rf"\1{_LEFT_OUT}\3", prompt)
    return _CITED_WORK.sub(rf"\1{_LEFT_OUT}\3", prompt, 1) if role == "collator" else prompt


def _call(conn: sa.Connection, call: tables.Call) -> dict[str, Any]:
    exchange = call_views.exchange_of(conn, call, live=False)
    prompt = [each | {"text": _without_the_work(call.role, each["text"])} for each in exchange.prompt]
    said = {"prompt": prompt, "reply": exchange.reply, "thinking": exchange.thinking}
    every = vars(call) | said | {"status": _UNFINISHED.get(call.status, call.status)}
    return {name: every[name] for name in contents.CallEntry.model_fields} | {"tools": list(map(_use, exchange.tools))}


def _use(use: call_views.ToolUse) -> dict[str, Any]:
    title = use.output.partition("\n")[0]
    return asdict(use) | ({"output": f"{title}\n{_LEFT_OUT}"} if use.tool == "read_paper" and not use.failed else {})


def _documents(conn: sa.Connection, run: str, scrub: Scrubber) -> tuple[list[dict[str, str]], dict[str, str]]:
    versions = documents.history(conn, run)
    newest = {each.name: each.version for each in versions}
    listed, written = [], {}
    for each in versions:
        file = f"documents/{each.name}" if each.version == newest[each.name] else f"earlier/{each.version}/{each.name}"
        listed.append({"name": each.name, "author": each.author, "file": file})
        written[file] = scrub.text(texts.get(conn, each.text))
    return listed, written


def _about(conn: sa.Connection, found: Report, case: Case, settings: Settings, recording: bool) -> dict[str, Any]:
    sent = found.imported
    outputs = {name: found.outputs.get(name) for name in ("stopped_by", "reason", "answer")}
    specs = settings.seating.models
    return {
        "run": found.run,
        "title": found.title,
        "strategy": found.strategy,
        "target": case.target,
        "recording": recording or bool(sent and sent.recording),
        "finished": sent.finished if sent else found.state == "completed",
        "cost_usd": sent.cost_usd if sent else found.cost_usd,
        "active_seconds": found.active_seconds,
        "amendments": settings.amendments,
        "authors": list(settings.options.author or ()),
        "outputs": {name: text for name, text in outputs.items() if isinstance(text, str)},
        "labels": {claim: standing.label.value for claim, standing in case.standings.items()},
        "models": {
            name: spec.model_dump(include=set(contents.ModelEntry.model_fields)) for name, spec in specs.items()
        },
        "calls": len(found.call_log),
        "steering": disclosure.instructions(conn, case.run),
        "records": {kind: kept for kind in contents.RECORDS if (kept := _records(conn, case.run, kind))},
    } | ({"data": found.data} if found.data else {})


def _records(conn: sa.Connection, run: str, kind: str) -> list[dict[str, Any]]:
    kept = []
    for data in journal.records_of(conn, run, kind):
        with contextlib.suppress(ValidationError):  # a user's own workflow may put anything on record
            kept.append(contents.RECORDS[kind].model_validate(data).model_dump(mode="json"))
    if kind == "source":
        return [{"text": PurePath(text).name if (text := each["text"]).startswith("/") else text} for each in kept]
    return list({each["id"]: each for each in kept}.values()) if kind == "route" else kept


def _pdf(conn: sa.Connection, run: str, folder: Path, scrub: Scrubber) -> tuple[bytes, list[str]]:
    sources = documents.latest(conn, run, ("answer.tex", "references.bib")).values()
    if not (sources and (folder / contents.PDF).is_file()):
        return b"", []
    pdf = (folder / contents.PDF).read_bytes()
    if found := scrub.finds([pdf.decode("latin-1"), *(texts.get(conn, each.text) for each in sources)]):
        return b"", [f"{contents.PDF} is left out, because it or its source contains {found}."]
    return pdf, []


def _unread_edits(conn: sa.Connection, run: str, folder: Path) -> list[str]:
    return [
        f"{name} has an edit that the run has not read in. It is not in the bundle."
        for name, newest in documents.latest(conn, run).items()
        if newest.editable and newest.mirrored and saved_files.is_edited(folder / name, texts.get(conn, newest.text))
    ]


def _is_a_bundle(file: Path) -> bool:
    with contextlib.suppress(Refused):
        return bool(archive.unpack(file))
    return False
