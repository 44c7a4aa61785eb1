"""What a new run starts from, and its first rows."""

import secrets
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from lakatos.claims.premises import Offer, accept
from lakatos.errors import LakatosError
from lakatos.models.almanac import family_of
from lakatos.models.keys import Environment
from lakatos.papers import latex, tasks
from lakatos.papers import problem as problems
from lakatos.runs.data_files import GivenData
from lakatos.runs.plans import Plan
from lakatos.runs.stored_setup import Settings
from lakatos.store import books, claim_records, documents, journal, run_instructions, runs, texts
from lakatos.strategies.common import DOCUMENTS
from lakatos.strategies.transcribe.blocks import RECORD, Transcription
from lakatos.tools.data import digest_of
from lakatos.trust.facts import UNSTATED, Checker, fingerprint

PROBLEM = "problem.md"
WAITING = "untranscribed"  # the record of what a run starts with, while it waits for the text of a PDF
_BYTES_A_PAGE = 3_000
_LONGEST_CLAIM = 12_000  # characters, in a text with no headings


@dataclass(frozen=True)
class Start:
    problem: problems.Problem
    documents: dict[str, str]
    book: str | None = None  # of the run that this one asks about
    source: str = ""  # where the problem is from
    blobs: tuple[bytes, ...] = ()  # to be stored; the inputs name them by hash
    usual_size: int = 0  # of one of the papers, for the forecast
    passage: str = ""  # for source.md
    is_apart: bool = False  # it has a book of its own: it inherits no findings, and leaves none
    target: str | None = None  # if it takes up a problem as another run had it
    filed: tuple[claim_records.Item, ...] = ()  # what it puts forward of the claims that are in its book already
    computations: tuple[dict[str, Any], ...] = ()  # those that these claims cite
    premises: dict[str, Offer] = field(default_factory=dict)  # by claim
    pdfs: dict[str, problems.Pdf] = field(default_factory=dict)  # by the document that each is yet to become
    transcriptions: tuple[Transcription, ...] = ()  # of PDFs that an earlier run was given
    warnings: tuple[str, ...] = ()  # about its files
    file: str = ""  # of the problem, as the user named it
    authors: tuple[str | None, ...] | None = None  # the families behind its documents, if another run wrote them
    data: GivenData = field(default_factory=GivenData)

    @classmethod
    def read(cls, problem: str | Path | None, text: str | None, files: dict[str, str | Path | None]) -> "Start":
        if (problem is None) == (text is None):
            raise LakatosError("Give the problem either as a file or as text=.")
        statement = problems.from_text(text or "") if problem is None else problems.read(problem)
        given = {name: problems.read_document(Path(file).expanduser()) for name, file in files.items() if file}
        if file := files.get("proofs.md"):
            proofs = given["proofs.md"]
            references = latex.references_beside(proofs.text, Path(file).expanduser())
            given["proofs.md"] = replace(proofs, text=proofs.text + references)
        return cls._of(statement, problem, given)

    @classmethod
    def with_proof(cls, problem: str | Path, proof: str | Path) -> "Start":
        if problem == proof == "-":
            raise LakatosError("Only one of the problem and the proof can come from standard input.")
        return cls._of(problems.read(problem), problem, {"proofs.md": problems.read_proof(proof)})

    @classmethod
    def _of(cls, problem: problems.Problem, file: str | Path | None, given: dict[str, problems.Problem]) -> "Start":
        pdfs = {name: each.pdf for name, each in ({PROBLEM: problem} | given).items() if each.pdf}
        written = {name: each.text for name, each in given.items()}
        warnings = tuple(each.warning for each in (problem, *given.values()) if each.warning)
        source = problem.source or _file_name(file)
        return cls(problem, written, source=source, pdfs=pdfs, warnings=warnings, file=str(file or ""))

    @classmethod
    def without_problem(cls, title: str) -> "Start":
        return cls(problems.Problem("", title, title), {})

    @property
    def to_check(self) -> dict[str, int]:
        """For the forecast: about how many claims and quoted theorems its proof has."""
        from lakatos.papers import references, results  # slow to load, and only `check` and `recheck` need them
        from lakatos.strategies.verify.splitting import MOST_CLAIMS

        proof = self.documents.get("proofs.md", "")
        known = references.entries(proof)
        filed = sum(isinstance(item, claim_records.Filing) for item in self.filed)
        claims = max(1, len(results.headings(proof.splitlines())), len(proof) // _LONGEST_CLAIM)
        quotations = max(len(references.numbered_citations(proof, known)), len(known))
        return {"claims": filed or min(claims, MOST_CLAIMS), "quotations": quotations}

    @property
    def size(self) -> int:
        given = (self.problem.text, *self.documents.values(), *(each.statement for each in self.premises.values()))
        pages = sum(pdf.pages for pdf in self.pdfs.values())
        return self.usual_size + pages * _BYTES_A_PAGE + sum(len(text.encode()) for text in given)


def _file_name(problem: str | Path | None) -> str:
    return "" if problem in (None, "-") else Path(problem).name


def refuse_secrets(environment: Environment, *given: str) -> None:
    for text in given:
        if variable := environment.secret_in(text):
            raise LakatosError(
                f"The input contains the value of {variable}, which would be stored and sent. Remove it."
            )


def new_id(name: str) -> str:
    return f"{tasks.slug(name, 30) or 'problem'}-{secrets.token_hex(3)}"


def other_authors(start: Start, named: tuple[str, ...] | None) -> tuple[str | None, ...]:
    """A proof that the user brings may come from any model, unless the user says who wrote it."""
    if start.authors is not None:
        return start.authors
    if named is None:
        return (UNSTATED,) if "proofs.md" in start.documents else ()
    named += tuple(each.model for each in start.transcriptions if "proofs.md" in each.documents)
    people = (Checker.person(name.partition(":")[2].strip()).family for name in named if name.startswith("person:"))
    return (*people, *(family_of(name.split(":", 1)[-1]) for name in named if not name.startswith("person:")))


def _put_forward(
    conn: sa.Connection, run: str, filed: tuple[claim_records.Item, ...], authors: tuple[str | None, ...]
) -> None:
    """Filing a claim again is how the user names its authors."""
    case = claim_records.load(conn, run)
    claims = [
        case.claim(item.claim) for item in filed if isinstance(item, claim_records.Filing) and UNSTATED not in authors
    ]
    books.append(conn, run, "", [*(replace(claim, authors=authors) for claim in claims), *filed])


def place(conn: sa.Connection, run: str, start: Start, settings: Settings) -> tuple[str, str]:
    """The run's book and target. A problem or a proof that differs only in its commas is in the known one's book."""
    data = digest_of(settings.data)
    problem, proof = (books.on_data(text, data) for text in (start.problem.text, start.documents.get("proofs.md", "")))
    target = start.target or fingerprint(problem or run)
    if start.is_apart:
        return run, target
    asked, offered = (books.known_by(conn, text) if text.strip() else None for text in (problem, proof))
    book = start.book or (asked or offered or (target,))[0]
    if asked and asked[0] == book and asked[1] not in (None, target) and not start.target:
        target = f"{asked[1]}/{target}"
    books.put_down(conn, problem, book, fingerprint(problem))
    books.put_down(conn, proof, book)
    return book, target


def lay_out(conn: sa.Connection, run: str, start: Start) -> None:
    """What needs the problem's text, or the run's book."""
    if start.problem.text:
        documents.write(conn, run, PROBLEM, f"{start.problem.text}\n", documents.RESEARCHER, editable=False)
    for name in DOCUMENTS if start.problem.text else ():
        author = documents.RESEARCHER if name in start.documents else "lakatos"
        documents.write(conn, run, name, start.documents.get(name, ""), author)
    accept(conn, run, start.premises)


def create(conn: sa.Connection, run: str, start: Start, plan: Plan) -> None:
    book, target = (run, run) if start.pdfs else place(conn, run, start, plan.settings)
    runs.create(conn, run, start.problem.title, plan.workflow.source.to_json(), plan.settings.to_json(), book, target)
    if start.pdfs:
        offered = [f"{each.run}/{claim}" for claim, each in start.premises.items()]
        journal.add_record(conn, run, WAITING, {"documents": start.documents, "premises": offered})
    else:
        lay_out(conn, run, start)
    for blob in (*start.blobs, *(pdf.data for pdf in start.pdfs.values())):
        texts.put(conn, blob)
    start.data.keep(conn)
    for each in start.transcriptions:
        journal.add_record(conn, run, RECORD, each.model_dump())
    if start.passage:
        documents.write(conn, run, "source.md", f"{start.passage}\n", "lakatos", editable=False)
    if start.source:
        journal.add_record(conn, run, "source", {"text": start.source})
    for computation in start.computations:
        journal.add_record(conn, run, "computation", computation)
    if start.filed:
        _put_forward(conn, run, start.filed, plan.settings.seating.other_authors)
    if plan.settings.options.instructions:
        run_instructions.add(conn, run, plan.settings.options.instructions, standing=True)
