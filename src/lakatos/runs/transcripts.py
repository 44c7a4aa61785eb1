"""A run that is given PDFs: which model copies them out, and how its copy becomes the run's problem or proof."""

from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from lakatos import strategies, textfiles
from lakatos.claims import premises
from lakatos.errors import LakatosError
from lakatos.flow.seats import Seating
from lakatos.models import catalog
from lakatos.models.exchange import Attachment
from lakatos.papers import problem as problems
from lakatos.papers import titles
from lakatos.runs import new_run
from lakatos.runs.model_assignment import has_referee, seated_models
from lakatos.runs.new_run import PROBLEM, Start
from lakatos.runs.option_layers import Options
from lakatos.runs.stored_setup import Settings
from lakatos.store import calls, claim_records, journal, runs, texts
from lakatos.store.tables import records
from lakatos.store.tables import runs as run_table
from lakatos.strategies.transcribe.blocks import RECORD, Given, Transcription, sample_of
from lakatos.tools.data import digest_of

ROLE = "transcriber"
_LONGEST_SHOWN = 4_000
_WORTH_SAYING = 0.2  # of the words that are missing: running heads and broken words account for less


def to_transcribe(start: Start) -> list[dict[str, Any]]:
    given: dict[str, Given] = {}
    for document, pdf in start.pdfs.items():
        file = Attachment(key=texts.digest(pdf.data), pages=pdf.pages, is_required=True)
        first = Given(name=pdf.name, file=file, documents=[], words=sample_of(pdf.rough_text))
        given.setdefault(file.key, first).documents.append(document)
    return [each.model_dump() for each in given.values()]


def reader_among(seating: Seating, options: Options, start: Start) -> Options | None:
    """The options with a transcriber that reads PDFs, if the seat has none yet. It is one that the user has named."""
    readers = [spec.name for spec in seated_models(seating) if spec.reads_pdf]
    if has_referee(seating):  # a family that has had a hand in the text cannot audit it independently
        readers.sort(key=lambda name: seating.models[name].family == seating.first_choice("referee").family)
    first = seating.first_choice(ROLE)
    if first.reads_pdf:
        return None
    if not readers or (ROLE in options.roles and options.roles[ROLE].model):
        raise LakatosError(
            f"{next(iter(start.pdfs.values())).name} is a PDF, whose formulas are mangled as text, and {first.name} is "
            f"not known to read PDFs. Give its LaTeX, or name a model that does: --role {ROLE}=openai:"
        )
    return options.under(Options.of({"roles": {ROLE: {"model": readers[0]}}}))


def _bought(conn: sa.Connection, due: list[dict[str, Any]], options: Options) -> list[Transcription]:
    """The copies that this workspace has already. One is withdrawn once any run that had it is amended."""
    query = sa.select(records.c.run, records.c.kind, records.c.data).join(run_table, run_table.c.id == records.c.run)
    query = query.where(
        records.c.kind.in_([RECORD, journal.AMENDMENT]), ~run_table.c.book.startswith(claim_records.IMPORTED)
    )
    rows = conn.execute(query.order_by(run_table.c.created_at)).all()
    amended = {row.run for row in rows if row.kind == journal.AMENDMENT}
    copies = [(row.run, Transcription(**row.data)) for row in rows if row.kind == RECORD]
    withdrawn = {each.text for run, each in copies if each.is_suspect or (run in amended and PROBLEM in each.documents)}
    wish = options.roles.get(ROLE)
    wanted = [*map(catalog.full_name, wish.model or ())] if wish else []
    known = {
        each.key: each for _, each in copies if each.text not in withdrawn and each.asked in (wanted or [each.asked])
    }
    return [
        known[key].model_copy(update={"name": given["name"], "documents": given["documents"]})
        for given in due
        if (key := given["file"]["key"]) in known
    ]


def from_before(conn: sa.Connection, start: Start, options: Options) -> Start:
    """With the copies that are bought already. Naming another transcriber buys a new one."""
    found = _bought(conn, to_transcribe(start), options)
    return _with(replace(start, transcriptions=tuple(found)), found)


def _with(start: Start, found: list[Transcription]) -> Start:
    copies = {document: textfiles.tidy(each.text).strip() for each in found for document in each.documents}
    problem = start.problem
    if text := copies.get(PROBLEM):
        problem = replace(problem, text=text, title=titles.of(text) or problem.title, pdf=None)
    return replace(
        start,
        problem=problem,
        documents=start.documents | {name: f"{text}\n" for name, text in copies.items() if name != PROBLEM},
        pdfs={name: pdf for name, pdf in start.pdfs.items() if name not in copies},
    )


def of_run(conn: sa.Connection, run: str) -> list[Transcription]:
    return [Transcription(**each) for each in journal.records_of(conn, run, RECORD)]


def require_done(run: str, settings: Settings) -> None:
    if settings.inputs.get(strategies.PDFS):
        raise LakatosError(f"The PDF of {run} is not transcribed yet. Resume it first.")


def take_in(conn: sa.Connection, run: runs.Run) -> list[Transcription]:
    """Once every copy is there, give the run what it would have started with. If that is now, it returns them."""
    settings, made = Settings.of(conn, run), of_run(conn, run.id)
    due = settings.inputs.get(strategies.PDFS, [])
    lacking = [given for given in due if given["file"]["key"] not in {each.key for each in made}]
    is_ordered = lacking and any(call.status == "sent" for call in calls.of_run(conn, run.id))
    meanwhile = _bought(conn, lacking, settings.options) if lacking and not is_ordered else []
    if not due or len(meanwhile) < len(lacking):
        return []
    runs.require_idle(run)
    for each in meanwhile:
        journal.add_record(conn, run.id, RECORD, each.model_dump())
    made += meanwhile
    (waiting,) = journal.records_of(conn, run.id, new_run.WAITING)
    start = Start(problems.Problem(settings.inputs["problem"], run.title, ""), waiting["documents"])
    start = replace(_with(start, made), premises=premises.choose(conn, waiting["premises"], digest_of(settings.data)))
    sizes = start.to_check if "quotations" in settings.options.inputs else {}
    settings.inputs |= sizes | {"problem": start.problem.text, strategies.PDFS: []}
    settings.options.inputs.update(sizes | {strategies.PDFS: []})
    runs.save_settings(conn, run.id, settings.to_json())
    title = run.title if journal.records_of(conn, run.id, journal.TITLE) else start.problem.title
    runs.move(conn, run.id, title, *new_run.place(conn, run.id, start, settings))
    new_run.lay_out(conn, run.id, start)
    return made


def shown(each: Transcription) -> str:
    rest = f"\n[{each.documents[0]} has the rest.]" * (len(each.text) > _LONGEST_SHOWN)
    return f"{each.name}, as {each.model} has transcribed it:\n\n{each.text[:_LONGEST_SHOWN]}{rest}\n{_doubts(each)}"


def caveat(each: Transcription) -> str:
    said = f"All this is about {each.model}'s transcription of {each.name}. Compare {each.documents[0]} with the PDF."
    return f"{said} {_doubts(each)}".strip()


def _doubts(each: Transcription) -> str:
    said = [f"It lacks about {each.missing_share:.0%} of the PDF's words."] * (each.missing_share > _WORTH_SAYING)
    return " ".join(said + [f"The transcriber was unsure: {' '.join(each.unsure.split())[:500]}"] * bool(each.unsure))
