"""Storing a bundle as a run of this workspace, with a book of its own and no workflow."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from lakatos.export.bundle import contents
from lakatos.export.bundle.archive import Refused
from lakatos.export.bundle.verifier import VerifiedBundle
from lakatos.flow.seats import Seating
from lakatos.models.ledger import encode_prompt
from lakatos.models.spec import ModelSpec
from lakatos.papers import tasks
from lakatos.runs import folders, imported
from lakatos.runs.option_layers import Options
from lakatos.runs.stored_setup import Settings
from lakatos.store import books, calls, claim_records, documents, journal, run_instructions, runs, texts, tool_uses
from lakatos.store.claim_records import Case, Item
from lakatos.trust import Label
from lakatos.trust.facts import Check, Checker, Remark, handle

_NO_WORKFLOW = "{}"
_LOG = "The sender's log: "
# What this workspace writes into a run's folder, or reads from it. A sender's document must not pass for one.
_OURS = {f"{name}.md".casefold() for name in folders.PAGE_NAMES} | {contents.PDF, "note.md", "note.tex", "note.pdf"}


def store(conn: sa.Connection, bundle: VerifiedBundle, workspace: Path) -> str:
    """Returns the run's id. A bundle that is here already is not stored again."""
    about, book = bundle.about, f"{claim_records.IMPORTED}{bundle.digest}"
    if known := runs.of_book(conn, book):
        return min(known, key=lambda run: run.created_at).id
    names = (f"{tasks.slug(about.run, 60) or 'bundle'}-{bundle.digest[:length]}" for length in range(4, 65))
    run = next(name for name in names if not (runs.exists(conn, name) or (workspace / name).exists()))
    runs.create(conn, run, about.title, _NO_WORKFLOW, _settings(bundle).to_json(), book, about.target)
    runs.release(conn, runs.Lease(run, ""), "completed", {"outputs": about.outputs}, about.active_seconds)
    books.store(conn, book, [replace(row, run=run, bundles=row.bundles + 1) for row in bundle.rows])
    books.append(conn, run, "", _disputes(claim_records.load(conn, run).as_sent))
    for each in about.documents:
        name = f"sender/{each.name}" if each.name.partition("/")[0].casefold() in _OURS else each.name
        documents.write(conn, run, name, bundle.texts[each.file], each.author, editable=False)
    for call in bundle.calls:
        said = {"prompt": encode_prompt(call.prompt), "reply": call.reply, "thinking": call.thinking}
        stored = {name: None if text is None else texts.put(conn, text) for name, text in said.items()}
        calls.add_imported(conn, run, **call.model_dump() | stored)
    for number, used in bundle.tools.items():
        for use in used:
            journal.add_record(conn, run, tool_uses.RECORD, tool_uses.as_record(run, number, use.model_dump()))
    for text in about.steering:
        run_instructions.add(conn, run, text, standing=False)
    run_instructions.retire(conn, run, [each.number for each in run_instructions.active(conn, run)])
    for kind, data in bundle.records:
        journal.add_record(conn, run, kind, {"text": _LOG + data["text"]} if kind == "news" else data)
    journal.add_record(conn, run, imported.RECORD, _summary(bundle))
    _require_showable(conn, run, workspace)
    return run


def _disputes(sent: Case) -> list[Item]:
    """The passes of a counterexample count for nothing here, so what they brought down would otherwise stand clear."""
    sender, found = replace(Checker.person("The sender"), imported=True), list[Item]()
    for claim, standing in sent.standings.items():
        if standing.label in (Label.SUSPENDED, Label.REFUTED):
            others = ", ".join(map(handle, sent.opponents[claim]))
            said = Remark(f"In the bundle this is {standing.label}: the opposite ({others}) has passed its checks.")
            found.append(Check(claim, "objection", "fail", sender, (said,)))
    return found


def _settings(bundle: VerifiedBundle) -> Settings:
    """Enough for a report. No seat has a model, so nothing that the sender chose is ever called."""
    about = bundle.about
    problem = [bundle.texts[each.file] for each in about.documents if each.name == "problem.md"][-1].strip()
    if not problem:
        raise Refused("its problem.md is empty")
    models = {
        name: ModelSpec(name=name, context=0, max_output=0, **each.model_dump()) for name, each in about.models.items()
    }
    return Settings(
        workflow=about.strategy,
        options=Options.of({"author": about.authors or None}),
        inputs={"problem": problem},
        seating=Seating(seats={}, models=models),
        budget_usd=0.0,
        verifying_roles=[],
        amendments=about.amendments,
        data=about.data,
    )


def _summary(bundle: VerifiedBundle) -> dict[str, Any]:
    said = bundle.about.model_dump(include={"run", "recording", "finished", "cost_usd"})
    return said | {"digest": bundle.digest, "models": sorted({call.model for call in bundle.calls})}


def _require_showable(conn: sa.Connection, run: str, workspace: Path) -> None:
    """A run that cannot be reported would break every listing of the workspace."""
    try:
        folders.render_pages(conn, runs.get(conn, run), workspace / run)
    except (LookupError, ValueError, TypeError, ArithmeticError) as error:
        raise Refused(f"its records do not fit together ({type(error).__name__}: {str(error)[:100]})") from None
